"""Learning who stops from the early phase, with the evidence for it."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from msgspec.structs import replace as changed

from earlybell.analyses.strategies import auditing, learning, readiness
from earlybell.analyses.strategies.clustering import Settings
from earlybell.analyses.strategies.model import Evidence, StrategiesModel
from earlybell.analyses.strategies.predictors import Predictors
from earlybell.analyses.strategies.study import Study
from earlybell.analyses.strategies.testing import CHOSEN, Cases, figures, how_early, tested
from earlybell.evaluation import families
from earlybell.evaluation.leaks import LeakAudit
from earlybell.evaluation.shuffling import shuffle_test
from earlybell.learn.counting import Flags
from earlybell.learn.resampling import FOLDS
from earlybell.progress import working
from earlybell.words import counted

# With this many students, one fold is enough to show what shuffled outcomes give.
MANY = 1500
NO_OUTCOME = (
    "no outcome is known. Give --fail with a table of students, or a log with a phase column, or "
    "--week N to make the first N weeks the early phase"
)


class NoRiskError(Exception):
    """Why nothing can be predicted. The archetypes stand all the same."""


@dataclass(frozen=True)
class Prediction:
    model: StrategiesModel
    # who, risk and flagged; with `family` for those who were learned from, and so held out.
    risks: pl.DataFrame
    audit: LeakAudit


def applied(model: StrategiesModel, study: Study) -> pl.DataFrame:
    """who, risk and flagged, for each student with early sequences."""
    assert model.predictor
    early = auditing.without(study.early, model.unseen, model.unseen_at_end)
    predictors = Predictors(early, study.marks)
    risks = learning.probabilities(model.predictor, predictors)
    flagged = risks > model.predictor.threshold
    return pl.DataFrame({"who": predictors.who, "risk": risks, "flagged": flagged})


def predicted(model: StrategiesModel, study: Study, settings: Settings) -> Prediction:
    plain = Predictors(study.early, study.marks)
    outcomes = study.stopped.gather(plain.who)
    if not outcomes.count():
        raise NoRiskError(NO_OUTCOME)
    rows, stopped = outcomes.is_not_null().arg_true().to_numpy(), outcomes.drop_nulls().to_numpy()
    who = pl.Series(plain.who[rows])
    students = study.work.students["student"].gather(who)
    naive = Cases(plain, rows.astype(np.intp), stopped, families.together(students), settings)
    _require_enough(naive)
    with working("Looking for leaks", len(rows) > MANY):
        family, found = auditing.copies(study, who), auditing.restating(study)
    early = auditing.without(study.early, found.anywhere, found.at_end)
    cases = replace(
        naive,
        predictors=Predictors(early, study.marks.drop(found.marks)),
        groups=families.together(students, family),
    )
    _require_enough(cases, ", counting near-copies once")
    leaks = found.leaks + families.duplicates(family, "student")

    test = tested(cases, "Testing on unseen students")
    measured = {
        method: figures(cases, risks, test.flags[method])
        for method, risks in test.risks.items()
        if not np.isnan(risks).any()
    }
    chosen = measured.pop(CHOSEN)
    naive_auc = tested(naive, "Testing without the audit").auc(stopped) if leaks else None
    count = 1 if len(rows) > MANY else FOLDS

    def with_outcomes(shuffled: Flags) -> float | None:
        again = replace(cases, stopped=shuffled)
        return tested(again, "Testing with shuffled outcomes", count).auc(shuffled)

    shuffled_auc, failed = shuffle_test(
        with_outcomes, stopped, cases.groups, settings.seed, count / FOLDS
    )
    early_aucs = how_early(cases, test.inverse_penalties)
    with working("Learning from all students", len(rows) > MANY):
        predictor = learning.best(cases.learned(slice(None)))
    sizes = len(rows), int(stopped.sum())
    model = changed(
        model,
        predictor=predictor,
        evidence=Evidence(*sizes, chosen, measured, early_aucs, naive_auc, shuffled_auc),
        unseen=found.anywhere,
        unseen_at_end=found.at_end,
        leaks=leaks + failed,
        usual_actions=readiness.usual_actions(study.early.join(who.to_frame("who"), "who", "semi")),
    )
    held_out = pl.DataFrame(
        {
            "who": who,
            "risk": test.risks[CHOSEN],
            "flagged": test.flags[CHOSEN],
            "family": cases.groups,
        }
    )
    others = applied(model, study).join(held_out, "who", "anti")
    audit = LeakAudit(
        model.leaks,
        families.members(family, students),
        chosen.auc.value,
        naive_auc,
        "AUC",
        shuffled_auc,
    )
    return Prediction(model, pl.concat([held_out, others], how="diagonal"), audit)


def _require_enough(cases: Cases, aside: str = "") -> None:
    stop, go_on = (len(np.unique(cases.groups[side])) for side in (cases.stopped, ~cases.stopped))
    if min(stop, go_on) < FOLDS or len(np.unique(cases.groups)) < 2 * FOLDS:
        raise NoRiskError(
            f"{counted(stop, 'student')} had the outcome and {go_on:,} did not{aside}. "
            f"At least {FOLDS} of each are needed to learn from"
        )
