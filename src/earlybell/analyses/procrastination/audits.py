"""The leak audit and the fairness audit of the predicted levels."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from earlybell.analyses.procrastination import methods, trial
from earlybell.analyses.procrastination.scale import MODERATE, Levels
from earlybell.analyses.procrastination.trial import Trial
from earlybell.evaluation import families
from earlybell.evaluation.copied_logs import log_families
from earlybell.evaluation.copied_rows import row_families
from earlybell.evaluation.fairness import Fairness, audit_fairness
from earlybell.evaluation.ids import telling_id
from earlybell.evaluation.leaks import Leak, LeakAudit, restatement
from earlybell.evaluation.metrics import auc
from earlybell.evaluation.shuffling import shuffle_test
from earlybell.readers.sheet import match
from earlybell.tables import ENROLMENT

SHUFFLED_FOLDS = 3


@dataclass(frozen=True)
class Screening:
    """What was found before any learning."""

    # The profile without the columns that restate the level, and those columns.
    answers: pl.DataFrame
    copies: pl.DataFrame
    # Course, student and `kin`: a number shared by all who must stay in one fold.
    kin: pl.DataFrame
    leaks: list[Leak]
    families: list[list[str]]


def screen(
    levels: pl.DataFrame, answers: pl.DataFrame, events: pl.DataFrame, use: list[str]
) -> Screening:
    """`levels` has course, student and level. A column in `use` stays, whatever it is."""
    students, level = levels["student"].cast(pl.String), levels["level"]
    own = levels.select(ENROLMENT).join(answers, on=ENROLMENT, how="left", maintain_order="left")
    found = (restatement(values, level, students) for values in own.drop(ENROLMENT))
    leaks = [replace(leak, left_out=not match(leak.column, use)) for leak in found if leak]
    copied = [leak.column for leak in leaks if leak.left_out]
    leaks += filter(None, [telling_id(students, level, students)])

    likenesses = [log_families(events, levels.select(ENROLMENT))] if events.height else []
    if (predictors := own.drop(*ENROLMENT, *copied)).width:
        likenesses.append(row_families(predictors, students))
    kin = families.together(students, *likenesses)
    is_shared = pl.col("student").n_unique().over("kin") > 1
    rows = levels.select(ENROLMENT).with_columns(kin=kin)
    people = rows.unique("student", maintain_order=True).select(
        "student", family=pl.when(is_shared).then("kin")
    )
    return Screening(
        answers=answers.drop(copied),
        copies=answers.select(*ENROLMENT, *copied),
        kin=rows,
        leaks=leaks + families.duplicates(people["family"], "student"),
        families=families.members(people["family"], people["student"]),
    )


def leak_audit(screening: Screening, main: Trial, seed: int) -> LeakAudit:
    naive = None
    if screening.families or screening.copies.width > len(ENROLMENT):
        known = main.lesson.known.join(screening.copies, on=ENROLMENT, how="left")
        alone = screening.kin.with_columns(kin=pl.col("student").cast(pl.String).rank("dense"))
        unaudited = trial.run(replace(main.lesson, known=known), alone, seed)
        naive = unaudited.stage.tested.kappa if isinstance(unaudited, Trial) else None
    everyone = main.examples
    shuffled_auc, found = shuffle_test(
        lambda is_worse: _short_test(everyone, is_worse.astype(np.int64), seed),
        _worse_half(everyone.levels),
        everyone.people,
        seed,
    )
    kappa = main.stage.tested.kappa
    return LeakAudit(
        screening.leaks + found, screening.families, kappa, naive, "kappa", shuffled_auc
    )


def _worse_half(levels: Levels) -> Levels:
    """1 above the cut that parts the class most evenly, and 0 below."""
    cut = min(range(levels.max()), key=lambda cut: abs(np.mean(levels > cut) - 0.5))
    return (levels > cut).astype(np.int64)


def _short_test(everyone: methods.Examples, levels: Levels, seed: int) -> float | None:
    """The AUC of the default, with selection and choice, in a few folds."""
    shuffled = replace(everyone, severity=levels.astype(float), levels=levels)
    fold, predicted = methods.folds_of(shuffled, SHUFFLED_FOLDS, seed), np.zeros(len(levels))
    learning = [shuffled.only(fold != number) for number in range(SHUFFLED_FOLDS)]
    runs = [methods.RUNS_IN_A_FOLD] * SHUFFLED_FOLDS
    for number, fit in enumerate(methods.fit_each(learning, runs, seed)):
        predicted[fold == number] = fit.default.predict(everyone.known.filter(fold == number))
    area: float | None = pl.select(auc(pl.lit(predicted), pl.lit(levels > 0))).item()
    return area


def fairness(main: Trial | None, students: pl.DataFrame, groups: pl.DataFrame) -> list[Fairness]:
    """Of the held-out predictions; where there are none in use, of who has an action."""
    if groups.width == len(ENROLMENT):
        return []
    rows = students.select(*ENROLMENT, flagged="needs_action")
    if main and main.stage.predictor:
        rows = main.students.select(
            *ENROLMENT,
            flagged=pl.col("predicted_level") >= MODERATE,
            outcome=pl.col("later_level") >= MODERATE,
            score="predicted_level",
            family="kin",
        )
    own = rows.select(ENROLMENT).join(groups, on=ENROLMENT, how="left", maintain_order="left")
    return audit_fairness(rows, own.drop(ENROLMENT))
