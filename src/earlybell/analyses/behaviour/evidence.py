"""The detector's figures, beside a baseline and beside the steps that lead up to it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.behaviour import learners
from earlybell.analyses.behaviour.encoding import matrix, names_in
from earlybell.analyses.behaviour.learners import Learner
from earlybell.analyses.behaviour.model import ENSEMBLE, Evidence, Figures, Step
from earlybell.analyses.behaviour.testing import SMALL, Coded, HeldOut, hold_out
from earlybell.evaluation.detection import Interval, curves, resampled
from earlybell.features.clips import CONTEXT, FIVE, READY, SUMMARIES
from earlybell.learn import soft_voting
from earlybell.learn.counting import Floats

REPEATS, REPEATS_IF_LARGE = 5, 2
FEATURE_STEPS = {
    READY: "the ready features",
    FIVE: "the log's five features",
    SUMMARIES: "summaries of the log's columns",
    CONTEXT: "the preceding context",
}
ENSEMBLE_STEPS = {
    soft_voting.TUNED: "+ tuning",
    soft_voting.BALANCED: "+ SMOTE",
    soft_voting.VOTE: "+ soft vote with logistic regression and SVM",
    soft_voting.ELIMINATED: "+ elimination to ten features",
}


@dataclass(frozen=True)
class Trial:
    """`groups` are the coded clips' features."""

    groups: dict[str, pl.DataFrame]
    coded: Coded

    @property
    def repeats(self) -> int:
        return REPEATS if len(self.coded.positive) <= SMALL else REPEATS_IF_LARGE

    def run(self, learner: Learner, groups: list[str], what: str) -> dict[str, HeldOut]:
        table = matrix(self.groups, names_in(self.groups, groups))
        return hold_out(learner, table, self.coded, self.repeats, f"Testing {what}")

    def draws(self, held: HeldOut) -> Floats:
        coded = self.coded
        return resampled(held.probabilities, held.flagged, coded.positive, coded.groups, coded.seed)


def weigh(trial: Trial, students: int) -> tuple[Evidence, HeldOut]:
    steps = _of_ensemble(trial) if trial.coded.method == ENSEMBLE else _of_regression(trial)
    draws = [trial.draws(held) for held in steps.values()]
    final, positive = [*steps.values()][-1], trial.coded.positive
    simple = trial.run(learners.best_single_feature, list(trial.groups), "the baseline")[""]
    log_adds = None
    if READY in trial.groups and len(trial.groups) > 1:
        log_adds = _figures(draws[1 if trial.coded.method == ENSEMBLE else -1] - draws[0])
    roc, precisions = curves(final.probabilities, positive)
    hits, flags = (final.flagged & positive).sum(), final.flagged.sum()
    evidence = Evidence(
        clips=len(positive),
        positives=int(positive.sum()),
        students=students,
        repeats=trial.repeats,
        figures=_figures(draws[-1]),
        precision=float(hits / flags) if flags else None,
        recall=float(final.flagged[:, positive].mean()),
        false_alarms=float(final.flagged[:, ~positive].mean()),
        baseline=Step("Baseline: the best single feature", _figures(trial.draws(simple))),
        steps=[
            Step(name, _figures(own), _figures(own - draws[place - 1]) if place else None)
            for place, (name, own) in enumerate(zip(steps, draws, strict=True))
        ],
        log_adds=log_adds,
        roc=np.round(roc, 4).tolist(),
        precisions=np.round(precisions, 4).tolist(),
    )
    return evidence, final


def _of_regression(trial: Trial) -> dict[str, HeldOut]:
    steps, groups = {}, list(trial.groups)
    for count, group in enumerate(groups, start=1):
        name = FEATURE_STEPS[group]
        held = trial.run(learners.regression, groups[:count], name)[""]
        steps[f"+ {name}" if count > 1 else f"Regression on {name}"] = held
    return steps


def _of_ensemble(trial: Trial) -> dict[str, HeldOut]:
    stages = trial.run(learners.ensemble_by_step, list(trial.groups), "the ensemble")
    plain = stages[soft_voting.PLAIN]
    if READY not in trial.groups:
        first = {"Forest on the log's features": plain}
    elif len(trial.groups) == 1:
        first = {"Forest on the ready features": plain}
    else:
        alone = trial.run(learners.forest, [READY], FEATURE_STEPS[READY])[""]
        first = {"Forest on the ready features": alone, "+ the log's features": plain}
    return first | {name: stages[stage] for stage, name in ENSEMBLE_STEPS.items()}


def _figures(draws: Floats) -> Figures:
    return Figures(*map(Interval.of, draws))
