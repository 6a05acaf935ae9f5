"""Saved answers of Canvas's submissions API: a record for each student and assignment."""

import re
from typing import Any

import polars as pl
import polars.selectors as cs
from msgspec import Struct

from earlybell.errors import InputError
from earlybell.readers.opening.fields import table
from earlybell.readers.opening.records import Layout
from earlybell.readers.options import Options
from earlybell.readers.parts import APART, OTHER_IDS, Parts, Roster, Work, count_skipped
from earlybell.readers.platforms import streams
from earlybell.readers.sheet import Sheet
from earlybell.tables import ENROLMENT, FLAG, ID, NUMBER, OFFSET_SUFFIX, TEXT

HEADERS: list[str] = []

COURSE_IN_ADDRESS = re.compile(r"/courses/(\d+)/")
TIMES = ["due", "submitted", "first_submitted", "graded"]


class Assignment(Struct, gc=False):
    name: str | None = None
    course_id: int | str | None = None
    points_possible: float | None = None
    published: bool | None = None


class User(Struct, gc=False):
    name: str | None = None
    email: str | None = None
    login_id: str | None = None
    sis_user_id: str | None = None


class Attempt(Struct, gc=False):
    submitted_at: str | None = None


class Submission(Struct, gc=False):
    user_id: int | str
    assignment_id: int | str
    course_id: int | str | None = None
    preview_url: str | None = None
    workflow_state: str | None = None
    cached_due_date: str | None = None
    submitted_at: str | None = None
    graded_at: str | None = None
    score: float | None = None
    seconds_late: float | None = None
    excused: bool | None = None
    late: bool | None = None
    missing: bool | None = None
    late_policy_status: str | None = None
    custom_grade_status_id: int | str | None = None
    grader_id: int | str | None = None
    assignment_visible: bool | None = None
    assignment: Assignment | None = None
    user: User | None = None
    submission_history: list[Attempt | None] | None = None


NO_ASSIGNMENT, NO_USER = Assignment(), User()
COLUMNS: dict[str, pl.DataType] = {
    **dict.fromkeys(["course", "student", "task_id", "title", *TIMES, "status", "grader"], TEXT),
    **dict.fromkeys(["name", "email", "login_id", "sis_user_id"], TEXT),
    **dict.fromkeys(["points", "maximum", "seconds_late"], NUMBER),
    **dict.fromkeys(["excused", "late", "missing", "is_withheld"], FLAG),
}


def _row(work: Submission) -> tuple[Any, ...]:
    task, user = work.assignment or NO_ASSIGNMENT, work.user or NO_USER
    address = COURSE_IN_ADDRESS.search(work.preview_url or "")
    attempts = [each.submitted_at for each in work.submission_history or [] if each]
    return (
        task.course_id or work.course_id or (address and address[1]),
        *(work.user_id, work.assignment_id, (task.name and task.name.strip()) or None),
        *(work.cached_due_date, work.submitted_at, min(filter(None, attempts), default=None)),
        work.graded_at,
        "custom" if work.custom_grade_status_id else work.late_policy_status,
        work.grader_id,
        *(user.name, user.email, user.login_id, user.sis_user_id),
        *(work.score, task.points_possible, work.seconds_late),
        *(work.excused, work.late, work.missing),
        work.workflow_state == "deleted" or False in (task.published, work.assignment_visible),
    )


LAYOUT = Layout(
    "Canvas submissions",
    lambda record: (
        {"user_id", "assignment_id"} <= record.keys()
        and not record.keys().isdisjoint({"submitted_at", "cached_due_date"})
    ),
    rb'"(cached_due_date|submitted_at)"\s*:',
    Submission,
    lambda records: table(map(_row, records), COLUMNS),
)

recognise = LAYOUT.role_of


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    rows = _with_courses(streams.stacked(sheets, COLUMNS, TIMES, options), sheets)
    rows = streams.described(rows, "task_id", "title", "maximum")
    # Of two copies of one submission, the one that is further along is the newer.
    rows = rows.sort("submitted", "graded", maintain_order=True)
    same = ["student", "task_id"]
    is_untouched = pl.all_horizontal(pl.col("submitted", "points", "grader", "status").is_null())
    rows = streams.skipping(
        rows,
        {
            "a repeat of a submission": ~pl.struct(same).is_last_distinct(),
            "deleted, unpublished or not set to the student": pl.col("is_withheld"),
            "of extra credit that was not taken up": (pl.col("maximum") == 0)
            & pl.col("submitted").is_null()
            & (pl.col("points").fill_null(0) == 0)
            & pl.col("status").is_null()
            & ~pl.col("missing").fill_null(False),
            # Overdue and yet not missing is how Canvas shows work on paper that awaits its mark.
            "of work that is not handed in through Canvas": is_untouched
            & (pl.col("seconds_late") > 0)
            & ~pl.col("missing")
            & ~pl.col("excused").fill_null(False),
        },
    )
    count_skipped(rows, [sheet.account for sheet in sheets])
    rows = streams.titled(
        rows.with_columns(task="task_id", time="graded"), "task", "title", ["course"]
    ).with_columns(
        task=pl.when(pl.col("task") == pl.col("task_id"))
        .then("Assignment " + pl.col("task"))
        .otherwise("task")
    )
    rows = rows.with_columns(pl.col(*ENROLMENT, "task").cast(ID))
    absent = ["course"] if rows["course"].is_null().all() else []
    work = _work(rows.filter(pl.col("skipped").is_null()))
    parts.work.append(Work(work.drop(absent), sheets[0].account))
    parts.rosters.append(Roster(_students(rows).drop(absent), sheets[0].account))


def _with_courses(rows: pl.DataFrame, sheets: list[Sheet]) -> pl.DataFrame:
    rows = streams.described(rows, "task_id", "course")
    courses = rows["course"].drop_nulls().unique()
    if len(courses) == 1:
        return rows.with_columns(course=pl.lit(courses[0]))
    nameless = rows.filter(pl.col("course").is_null())
    if len(courses) and nameless.height:
        raise InputError(
            f"{sheets[nameless['file'][0]].name} does not name its course, and the other "
            "submissions are of several. Save it again with include[]=assignment."
        )
    return rows


def _work(rows: pl.DataFrame) -> pl.DataFrame:
    """A status that the teacher set outweighs the dates."""
    status, submitted, first = pl.col("status"), pl.col("submitted"), pl.col("first_submitted")
    stands = status.ne_missing("missing")
    is_done = stands & (submitted.is_not_null() | (status == "late") | (pl.col("points") > 0))
    is_done = is_done.fill_null(False)
    # An extension has no date in these records, so the work cannot be held to any.
    is_let_off = status.is_in(["extended", "none", "custom"]) & ~is_done
    return rows.select(
        *ENROLMENT,
        *("task", "task_id", "due", "points", "maximum"),
        cs.ends_with(OFFSET_SUFFIX),
        submitted=pl.when(stands).then(submitted),
        first_submitted=pl.when(stands & (first < submitted)).then(first),
        graded=pl.when(pl.col("points").is_not_null()).then("graded"),
        excused=pl.col("excused").fill_null(False) | is_let_off.fill_null(False),
        is_done=pl.when(is_done & submitted.is_null()).then(True),
        is_late=pl.when(is_done).then("late"),
        has_own_deadline=pl.when(pl.col("due").is_not_null()).then(True),
    )


def _students(rows: pl.DataFrame) -> pl.DataFrame:
    """Canvas keeps a record for every student, whether or not they handed anything in."""
    details = pl.col("name", "email", "login_id", "sis_user_id").last(ignore_nulls=True)
    return (
        rows.group_by(ENROLMENT)
        .agg(details)
        .sort(ENROLMENT)
        .select(
            *ENROLMENT,
            "name",
            "email",
            pl.concat_list("login_id", "sis_user_id").list.drop_nulls().alias(OTHER_IDS),
            pl.when(pl.col("name") == "Test Student").then(pl.lit("test student")).alias(APART),
        )
    )
