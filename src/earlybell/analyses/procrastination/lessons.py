"""What was known at a cut-off, beside what came of the tasks that fell due after it."""

from dataclasses import dataclass, replace

import polars as pl

from earlybell.analyses.procrastination.behaviour import behaviour_of
from earlybell.analyses.procrastination.record import ClassRecord, records
from earlybell.tables import ENROLMENT, WEEK, Tables, as_of, end_of_week

FEWEST_LATER_TASKS = 2


@dataclass(frozen=True)
class Lesson:
    # The cut-off, which is 0 for the profile alone, and how many tasks were due by then.
    week: int
    tasks: int
    # Course, student and the columns to predict from, for everyone of whom anything was known.
    known: pl.DataFrame
    later: dict[str, ClassRecord]


def from_profile(answers: pl.DataFrame, states: pl.DataFrame, seed: int) -> Lesson:
    return Lesson(0, 0, with_anything_known(answers), _later(states, seed))


def from_week(
    tables: Tables, week: pl.Expr, answers: pl.DataFrame, states: pl.DataFrame, seed: int
) -> Lesson | None:
    """`week` is an expression over the courses. None if none of them has gone beyond it."""
    is_past = pl.col("week").is_not_null() & (end_of_week(week) < pl.col("moment"))
    courses = tables.courses.with_columns(cut=week.cast(pl.Int64)).filter(is_past)
    if courses.is_empty():
        return None
    then = as_of(replace(tables, courses=courses), end_of_week(pl.col("cut")), with_undated=False)
    behaviour, earlier = behaviour_of(then, seed)
    # A deadline that was extended after the cut-off would otherwise count on both sides.
    later = (
        states.join(then.courses.select("course", "cutoff"), on="course", maintain_order="left")
        .filter(pl.col("due") > pl.col("cutoff"))
        .join(earlier, on=[*ENROLMENT, "task"], how="anti", maintain_order="left")
    )
    due = earlier.group_by("course").agg(pl.col("task").n_unique())["task"]
    return Lesson(
        week=courses["cut"].sort()[courses.height // 2],
        tasks=due.sort()[len(due) // 2] if len(due) else 0,
        known=with_anything_known(together(behaviour, answers)),
        later=_later(later, seed),
    )


def usual_cutoffs(tables: Tables, states: pl.DataFrame) -> pl.Expr:
    """For each course, the week by whose end a third of the tasks were due."""
    due = pl.col("due").sort()
    weeks = (
        states.group_by("course", "task")
        .agg(pl.median("due"))
        .drop_nulls()
        .group_by("course")
        .agg(due.get((pl.len() - 1) // 3))
        .join(tables.courses.select("course", "start"), on="course")
        .select("course", week=((pl.col("due") - pl.col("start")) / WEEK).ceil().clip(1))
    )
    courses = pl.col("course").cast(pl.String)
    return courses.replace_strict(dict(weeks.rows()), default=None, return_dtype=pl.Int64)


def together(behaviour: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    return behaviour.join(answers, on=ENROLMENT, how="left", maintain_order="left")


def with_anything_known(rows: pl.DataFrame) -> pl.DataFrame:
    columns = [values.is_not_null() for values in rows.drop(ENROLMENT)]
    return rows.filter(pl.any_horizontal(False, *columns))


def _later(states: pl.DataFrame, seed: int) -> dict[str, ClassRecord]:
    return records(states.filter(pl.len().over(ENROLMENT) >= FEWEST_LATER_TASKS), seed)
