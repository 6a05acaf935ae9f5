"""Putting together what is known of one class."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from earlybell.analyses.procrastination.actions import with_actions
from earlybell.analyses.procrastination.advice import Advice, advice_for
from earlybell.analyses.procrastination.levels import Stability, stability
from earlybell.analyses.procrastination.playbook import Playbook
from earlybell.analyses.procrastination.prediction import NoPrediction, Prediction
from earlybell.analyses.procrastination.record import ClassRecord
from earlybell.analyses.procrastination.scale import LEVELS, MODERATE
from earlybell.analyses.risk.moment import last_day
from earlybell.features.punctuality import tally
from earlybell.tables import ENROLMENT, is_session, shown_as

level, predicted = pl.col("level"), pl.col("predicted_level")


@dataclass(frozen=True)
class ClassParts:
    """One course's row of the courses table, and its rows of everything else."""

    about: dict[str, Any]
    record: ClassRecord | None
    prediction: Prediction | NoPrediction
    students: pl.DataFrame
    states: pl.DataFrame
    submissions: pl.DataFrame
    signs: pl.DataFrame
    suspended: pl.DataFrame


@dataclass(frozen=True)
class ClassHabits:
    course: str
    # Both are None where the files have no dates, or the course has not begun.
    week: int | None
    today: date | None
    # The worst first. Levels are numbers, from 0 for none.
    students: pl.DataFrame
    states: pl.DataFrame
    # None where too few tasks are due for levels.
    stability: Stability | None
    prediction: Prediction | NoPrediction
    advice: list[Advice]
    without_deadline: list[str]
    # Mostly handed in, but with a deadline after the last thing that the files show.
    not_yet_due: list[str]
    suspended: list[str]


def habits_of(parts: ClassParts, playbook: Playbook, seed: int) -> ClassHabits:
    about, own = parts.about, parts.record
    students = with_actions(_students(parts), parts.signs, playbook)
    themes = students.drop_nulls("action")["theme"]
    deadlines = parts.submissions.filter(~is_session()).group_by("task").agg(pl.median("due"))
    mostly_in = parts.submissions.filter(
        (pl.col("submitted") < about["moment"]).fill_null(False).mean().over("task") > 0.5
    )
    ahead = mostly_in.filter(pl.col("due") > about["moment"]).join(
        parts.states, on="task", how="anti"
    )
    unjudged = deadlines.filter(pl.col("due").is_null()).join(parts.states, on="task", how="anti")
    now = None if about["week"] == 0 else about["moment"]
    return ClassHabits(
        course=about["course"],
        week=about["week"] or None,
        today=last_day(about["moment"]) if about["week"] else None,
        students=students,
        states=parts.states,
        stability=stability(own.grid, own.grouping, seed) if own else None,
        prediction=parts.prediction,
        advice=advice_for(parts.states, deadlines.drop_nulls(), themes, now, playbook),
        without_deadline=sorted(unjudged["task"]),
        not_yet_due=sorted(ahead["task"].unique()),
        suspended=sorted(parts.suspended.select(shown_as()).to_series()),
    )


def _students(parts: ClassParts) -> pl.DataFrame:
    unknown = pl.lit(None, pl.Int64)
    counts = (
        parts.record.with_levels
        if parts.record
        else tally(parts.states).with_columns(level=unknown)
    )
    students = parts.students.join(counts, on=ENROLMENT, how="left")
    is_expected = pl.lit(False)
    if isinstance(parts.prediction, Prediction):
        students = students.join(parts.prediction.students, on=ENROLMENT, how="left")
        if not parts.prediction.is_looking_back:
            is_expected = predicted >= MODERATE
            # The model learned from fewer tasks than are due now, and would slight the record.
            near_level = predicted.clip(
                (level - 1).fill_null(0), (level + 1).fill_null(len(LEVELS))
            )
            is_enrolled = ~pl.col("has_left")
            students = students.with_columns(pl.when(is_enrolled).then(near_level)).with_columns(
                pl.when(is_expected).then("predicted_from")
            )
    else:
        students = students.with_columns(
            predicted_level=unknown, predicted_from=pl.lit(None, pl.String)
        )
    return (
        students.filter(~pl.col("has_left") | level.is_not_null())
        .with_columns(
            pl.col("tasks", "late", "missing").fill_null(0),
            shown_as=shown_as(),
            needs_action=((level >= MODERATE) | is_expected).fill_null(False) & ~pl.col("has_left"),
        )
        .sort(
            "has_left",
            "needs_action",
            "level",
            "severity",
            "predicted_level",
            "shown_as",
            "student",
            descending=[False, True, True, True, True, False, False],
            nulls_last=True,
        )
    )
