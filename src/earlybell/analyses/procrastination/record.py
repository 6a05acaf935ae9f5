"""What every student did with the work that was due, at one moment."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from earlybell.analyses.procrastination.levels import Grouping, grid_of, group
from earlybell.analyses.procrastination.scale import FEWEST_TASKS, level_of
from earlybell.analyses.risk.moment import UNDATED, last_day, moments
from earlybell.features.enrolment import enrolments
from earlybell.features.punctuality import tally, task_states
from earlybell.features.work import tasks
from earlybell.learn.counting import Floats
from earlybell.tables import ENROLMENT, ByCourse, Tables, as_of, data_ends
from earlybell.words import counted, full_day

HAS_RESULT = pl.any_horizontal(pl.col("submitted", "score", "is_done", "is_late").is_not_null())
DEADLINE_REMEDY = (
    "Add a table with the columns task and due, or a download that has the deadlines, such as "
    "Moodle's grading worksheets or Canvas's submissions."
)


@dataclass(frozen=True)
class ClassRecord:
    """One course. `students` are those who owed any task, in the order of the rows of `grid`."""

    states: pl.DataFrame
    seed: int

    @property
    def tasks(self) -> int:
        return self.states["task"].n_unique()

    @cached_property
    def students(self) -> pl.DataFrame:
        return tally(self.states)

    @cached_property
    def grid(self) -> Floats:
        return grid_of(self.states, self.students["student"])

    @cached_property
    def grouping(self) -> Grouping:
        return group(self.grid, self.seed)

    @cached_property
    def with_levels(self) -> pl.DataFrame:
        levels = level_of(self.students["severity"].to_numpy(), self.grouping.cuts)
        return self.students.with_columns(level=pl.Series(levels, dtype=pl.Int64))


def records(states: pl.DataFrame, seed: int) -> dict[str, ClassRecord]:
    return {course: ClassRecord(rows, seed) for course, rows in ByCourse(states).items()}


def states_of(known: Tables) -> pl.DataFrame:
    return task_states(tasks(known, enrolments(known)).collect())


def at_their_moments(tables: Tables, week: int | None) -> tuple[Tables, dict[str, str]]:
    """As `moments`, but a course in which nothing has happened yet is kept, in week 0."""
    active = pl.concat(
        [tables.events["course"].unique(), tables.submissions.filter(HAS_RESULT)["course"]]
    )
    has_begun = pl.col("course").is_in(active.implode()) & ~(
        pl.col("data_end") < pl.col("start")
    ).fill_null(False)
    courses = data_ends(tables)
    waiting = courses.filter(~has_begun).with_columns(moment=UNDATED, week=pl.lit(0, pl.Int64))
    if waiting.is_empty():
        return moments(tables, week)
    begun = tables.only(courses.filter(has_begun)["course"].to_list())
    begun, problems = moments(begun, week) if begun.courses.height else (begun, {})
    rosters = tables.only(waiting["course"].to_list()).students
    return replace(
        begun,
        courses=pl.concat([begun.courses, waiting], how="diagonal"),
        students=pl.concat([begun.students, rosters]),
    ), problems


def with_leavers(tables: Tables) -> Tables:
    """The tables at each course's `moment`, keeping those who left, with the work due before."""
    left = tables.students.join(tables.courses.select("course", "moment"), on="course").filter(
        pl.col("withdrawn") < pl.col("moment")
    )
    has_stayed = pl.col("withdrawn").is_null()
    is_before = (pl.col("due") < pl.col("withdrawn")).fill_null(False)
    work = (
        tables.submissions.select(pl.exclude("withdrawn"))
        .join(left.select(*ENROLMENT, "withdrawn"), on=ENROLMENT, how="left")
        .filter(has_stayed | is_before)
    )
    everyone = replace(
        tables,
        events=tables.events.clear(),
        students=tables.students.with_columns(pl.when(False).then("withdrawn")),
        submissions=work,
    )
    known = as_of(everyone, pl.col("moment"))
    leavers = left.select(*ENROLMENT, has_left=True)
    students = known.students.select(*ENROLMENT, "name", "email", "enrolled")
    students = students.join(leavers, on=ENROLMENT, how="left", maintain_order="left")
    return replace(known, students=students.with_columns(pl.col("has_left").fill_null(False)))


def why_no_levels(about: dict[str, Any], work: pl.DataFrame, record: ClassRecord | None) -> str:
    """`work` is all that the files hold of the course's submissions."""
    course, due = about["course"], record.tasks if record else 0
    if work.is_empty():
        return (
            f"The files show no tasks of {course}, so nothing can be late. Add its submissions, "
            "with their deadlines."
        )
    if not (work["due"].count() or work["is_late"].any()):
        return (
            f"The files give no deadlines for {course}, so late work cannot be told from work "
            f"on time. {DEADLINE_REMEDY}"
        )
    if not work.filter(HAS_RESULT).height:
        return (
            f"The files show no hand-in by anyone in {course}. If work has come in, add a download "
            "that says when; if not, predict the levels with --model, saved from an earlier class."
        )
    lacking = work["task"].n_unique() - work.drop_nulls("due")["task"].n_unique()
    more = f" The files give no deadline for {counted(lacking, 'task')}. {DEADLINE_REMEDY}"
    by = f" by {full_day(last_day(about['moment']))}" if about["week"] else ""
    return (
        f"Too few tasks are due in {course} to show a habit: levels need {FEWEST_TASKS} that "
        f"anyone handed in, and {due} fell due{by}. Run this again when more are due, or "
        "predict the levels with --model, saved from an earlier class." + more * bool(lacking)
    )
