"""Which cut-offs a model is learned at."""

import polars as pl

from earlybell.analyses.procrastination import lessons, trial
from earlybell.analyses.procrastination.trial import Trial
from earlybell.errors import InputError
from earlybell.tables import ENROLMENT, Tables


def learn(
    tables: Tables, states: pl.DataFrame, answers: pl.DataFrame, cutoff: int | None, seed: int
) -> tuple[list[Trial], str | None]:
    """A trial for a class that is beginning and one for a class under way, and why either lacks.

    A beginning class is predicted from the profile or, where that fails, from its first week too.
    """
    has_profile = answers.width > len(ENROLMENT)
    if cutoff == 0 and not has_profile:
        raise InputError(
            "--cutoff 0 predicts from the profile alone, and there is no usable one. Add "
            "--profile, or choose a later week."
        )
    found: list[Trial | str] = []

    def add(week: pl.Expr) -> None:
        lesson = lessons.from_week(tables, week, answers, states, seed)
        if lesson is None:
            found.append("the files do not reach beyond the week to predict from")
        elif lesson.week not in [each.stage.week for each in found if isinstance(each, Trial)]:
            found.append(trial.run(lesson, seed))

    if has_profile:
        found.append(trial.run(lessons.from_profile(answers, states, seed), seed))
    if tables.courses["week"].count() and cutoff != 0:
        can_begin = any(isinstance(each, Trial) and each.stage.predictor for each in found)
        if not can_begin and tables.events.height:
            add(pl.lit(1))
        add(pl.lit(cutoff) if cutoff else lessons.usual_cutoffs(tables, states))
    elif cutoff or not found:
        found.append("the files have no dates, so there is no earlier behaviour to predict from")
    if cutoff and isinstance(found[-1], str):
        raise InputError(
            f"Nothing can be learned from week {cutoff}: {found[-1]}. Choose another --cutoff, "
            "or leave the option out."
        )
    whys = [each for each in found if isinstance(each, str)]
    return [each for each in found if isinstance(each, Trial)], whys[0] if whys else None
