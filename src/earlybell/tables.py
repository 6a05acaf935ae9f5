"""The four tables that every reader produces, and `as_of`, the only door to the past."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path

import polars as pl
import polars.selectors as cs

ID = pl.Categorical()
TIME = pl.Datetime("us")
TEXT = pl.String()
NUMBER = pl.Float64()
FLAG = pl.Boolean()

ENROLMENT = ["course", "student"]
WEEK = timedelta(days=7)

SCHEMAS: dict[str, dict[str, pl.DataType]] = {
    "events": {
        "course": ID,
        "student": ID,
        "time": TIME,
        "action": ID,
        "item": ID,
        "count": pl.Int64(),
    },
    "students": {
        "course": ID,
        "student": ID,
        "name": TEXT,
        "email": TEXT,
        "enrolled": TIME,
        "withdrawn": TIME,
        "failed": FLAG,
        "suspended": TIME,
        "reinstated": TIME,
        "first_seen": TIME,
    },
    "submissions": {
        "course": ID,
        "student": ID,
        "task": ID,
        "due": TIME,
        "submitted": TIME,
        "first_submitted": TIME,
        "score": NUMBER,
        "graded": TIME,
        "weight": NUMBER,
        "excused": FLAG,
        "retracted": TIME,
        "resubmitted": TIME,
        "is_done": FLAG,
        "is_late": FLAG,
        "first_score": NUMBER,
        "first_graded": TIME,
        "extended": TIME,
        "usual_due": TIME,
    },
    "courses": {"course": ID, "start": TIME, "end": TIME, "subject": TEXT},
}

# A time column's companion, present where the file gave offsets: minutes east of UTC.
OFFSET_SUFFIX = "__utc_offset__"
# Joined to tables that hold users' own columns, so it has a name that none will have.
CUTOFF = "__cutoff__"
# A register's sessions are rows of submissions, told from tasks by their names. One with no date
# has its number in the register. Those attended on a known day are also events of this action.
SESSION = r"^Register(?: (\d+))?: "
ATTENDED = "attendance"

_HANDED_IN = pl.coalesce("first_submitted", "submitted")
_IS_DONE, _IS_LATE = pl.col("is_done"), pl.col("is_late")


@dataclass
class FileAccount:
    """What a file was taken for, and what became of its rows."""

    file: str
    role: str
    rows: int = 0
    skipped: dict[str, int] = field(default_factory=dict)

    @property
    def used(self) -> int:
        return self.rows - sum(self.skipped.values())

    def skip(self, why: str, rows: int) -> None:
        if rows:
            self.skipped[why] = self.skipped.get(why, 0) + rows


@dataclass(frozen=True)
class Apart:
    """Someone in the files who is not ranked as a student."""

    course: str
    student: str
    name: str | None
    why: str

    @property
    def shown_as(self) -> str:
        return self.name or self.student


@dataclass
class Account:
    """What was read, assumed and left out."""

    files: list[FileAccount] = field(default_factory=list)
    apart: list[Apart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    outcome_columns: list[str] = field(default_factory=list)
    # A gradebook's columns are further columns of the students table too, which --fail can name.
    task_of_column: dict[str, str] = field(default_factory=dict)
    timezone: str | None = None
    has_class_list: bool = False

    @classmethod
    def of_paths(cls, *given: object) -> "Account":
        """Of those things given that are files, which no result may then replace."""
        return cls(paths=[Path(each) for each in given if isinstance(each, str | PathLike)])

    def __add__(self, other: "Account") -> "Account":
        """A new account, with what was read besides."""
        return replace(
            self,
            files=self.files + other.files,
            notes=self.notes + other.notes,
            paths=self.paths + other.paths,
        )


@dataclass(frozen=True)
class Tables:
    """Events, students, submissions and courses, with times in the course's local time."""

    events: pl.DataFrame
    students: pl.DataFrame
    submissions: pl.DataFrame
    courses: pl.DataFrame
    account: Account = field(default_factory=Account, repr=False)

    def named(self) -> dict[str, pl.DataFrame]:
        return {name: getattr(self, name) for name in SCHEMAS}

    def only(self, courses: list[str]) -> "Tables":
        """The same tables for some of the courses."""
        wanted = pl.col("course").is_in(courses)
        kept = {name: table.filter(wanted) for name, table in self.named().items()}
        return Tables(**kept, account=self.account)

    def further_student_columns(self) -> list[str]:
        columns = self.students.select(~cs.ends_with(OFFSET_SUFFIX)).columns
        return [name for name in columns if name not in SCHEMAS["students"]]


class ByCourse(dict[str, pl.DataFrame]):
    """A table's rows for each course. One that it lacks has no rows."""

    def __init__(self, table: pl.DataFrame) -> None:
        parts = table.partition_by("course", as_dict=True)
        super().__init__({str(course): rows for (course,), rows in parts.items()})
        self.empty = table.clear()

    def __missing__(self, course: str) -> pl.DataFrame:
        return self.empty


def conform(table: pl.DataFrame, kind: str) -> pl.DataFrame:
    """The standard columns first, in their types and empty where absent, then any further ones."""
    schema = SCHEMAS[kind]
    absent = {name: pl.lit(None, dtype) for name, dtype in schema.items() if name not in table}
    if not table.width:
        return pl.DataFrame(schema=schema)
    return table.with_columns(**absent).select(
        *(pl.col(name).cast(dtype) for name, dtype in schema.items()), ~cs.by_name(*schema)
    )


def session_name(label: str, number: int | None = None) -> str:
    return f"Register {number}: {label}" if number else f"Register: {label}"


def is_session() -> pl.Expr:
    return pl.col("task").cast(TEXT).str.contains(SESSION)


def shown_as() -> pl.Expr:
    """The name, with the id where two students share it; or the id, where there is no name."""
    name, student = pl.col("name"), pl.col("student").cast(pl.String)
    is_shared = pl.len().over("course", "name") > 1
    return pl.coalesce(
        pl.when(is_shared).then(name + " (id " + student + ")").otherwise(name), student
    )


def data_ends(tables: Tables) -> pl.DataFrame:
    """Each course with `data_end`: the last thing that happened in it, which a deadline is not.

    Only where nothing else has a date is it the last deadline that half the class has met.
    """
    if "data_end" in tables.courses:
        return tables.courses
    last_event = tables.events.lazy().group_by("course").agg(pl.col("time").max())
    last_work = (
        tables.submissions.lazy()
        .group_by("course")
        .agg(time=pl.max_horizontal("submitted", "first_submitted", "graded").max())
    )
    ends = pl.concat([last_event, last_work]).group_by("course").agg(data_end=pl.max("time"))
    is_met = pl.col("is_done").fill_null(False).mean().over("course", "task") >= 0.5
    met = tables.submissions.lazy().filter(is_met).group_by("course").agg(met=pl.max("due"))
    return (
        tables.courses.join(ends.collect(), on="course", how="left", maintain_order="left")
        .join(met.collect(), on="course", how="left", maintain_order="left")
        .with_columns(pl.col("data_end").fill_null(pl.col("met")))
        .drop("met")
    )


def end_of_week(week: int | pl.Expr) -> pl.Expr:
    """Over the courses table: the first instant that no longer belongs to the week."""
    return pl.col("start") + pl.duration(weeks=week)


def as_of(tables: Tables, moment: datetime | pl.Expr, with_undated: bool = True) -> Tables:
    """Cut all four tables to what was known strictly before a moment.

    The moment is one time for all, or an expression over the courses table such as
    `end_of_week(3)`. Students who were not yet enrolled, had withdrawn or were suspended are
    dropped with their rows, and nobody's outcome is known. `courses` gains the column `cutoff`.
    Results with no date are known once the data have ended, and never without `with_undated`.
    """
    cutoff = pl.lit(moment) if isinstance(moment, datetime) else moment
    courses = tables.courses.with_columns(cutoff=cutoff.cast(TIME)).drop_nulls("cutoff")
    students = _students_present(tables, courses)
    present = students.lazy().select(*ENROLMENT, CUTOFF)
    # The first filter is only for speed: it spares the join most rows of an early week.
    latest = courses["cutoff"].max()
    events = (
        tables.events.lazy()
        .filter(pl.col("time") < pl.lit(latest, TIME))
        .join(present, on=ENROLMENT)
        .filter(_known("time"))
    )
    work = _work_known(tables, present, with_undated)
    events_then, work_then = pl.collect_all([events.drop(CUTOFF), work.drop(CUTOFF)])
    return replace(
        tables,
        events=events_then,
        students=students.drop(CUTOFF),
        submissions=work_then,
        courses=courses.drop("data_end", strict=False),
    )


def suspended_at(tables: Tables, cutoffs: pl.DataFrame) -> pl.DataFrame:
    """Students suspended before their course's cutoff who had done nothing between the two."""
    suspended = tables.students.join(_cutoffs(cutoffs), on="course").filter(
        _known("suspended"), ~_known("reinstated")
    )
    if suspended.is_empty():
        return suspended
    since = suspended.select(*ENROLMENT, "suspended", CUTOFF)
    back = (
        tables.events.select(*ENROLMENT, "time")
        .join(since, on=ENROLMENT)
        .filter(_known("time"), pl.col("time") > pl.col("suspended"))
    )
    return suspended.join(back, on=ENROLMENT, how="anti")


def _cutoffs(courses: pl.DataFrame) -> pl.DataFrame:
    return courses.select("course", pl.col("cutoff").alias(CUTOFF))


def _known(column: str) -> pl.Expr:
    return (pl.col(column) < pl.col(CUTOFF)).fill_null(False)


def _if_known(column: str) -> pl.Expr:
    return pl.when(_known(column)).then(column)


def _students_present(tables: Tables, courses: pl.DataFrame) -> pl.DataFrame:
    arrived = [pl.col(name).is_null() | _known(name) for name in ("enrolled", "first_seen")]
    outcomes = ["failed", "withdrawn", *tables.account.outcome_columns]
    return (
        tables.students.drop(cs.ends_with(OFFSET_SUFFIX))
        .join(_cutoffs(courses), on="course", maintain_order="left")
        .filter(*arrived, ~_known("withdrawn"))
        .join(suspended_at(tables, courses), on=ENROLMENT, how="anti", maintain_order="left")
        .with_columns(
            _if_known("suspended"),
            _if_known("reinstated"),
            *(pl.when(False).then(name) for name in outcomes),
        )
    )


def _work_known(tables: Tables, present: pl.LazyFrame, with_undated: bool) -> pl.LazyFrame:
    work = (
        tables.submissions.lazy()
        .select(*SCHEMAS["submissions"])
        .join(present, on=ENROLMENT)
        .join(data_ends(tables).lazy().select("course", "data_end"), on="course")
        .with_columns(_before_later_changes())
    )
    has_result = _has_result(has_ended=_known("data_end") & with_undated)
    work = work.with_columns(
        *map(_if_known, ["first_submitted", "graded", "retracted", "resubmitted"]),
        *_flags_known(has_result),
        submitted=pl.coalesce(_if_known("submitted"), _standing_hand_in()),
        score=pl.when(has_result).then("score"),
    )
    return work.filter(_is_in_sight()).select(*SCHEMAS["submissions"], CUTOFF)


def _has_result(has_ended: pl.Expr) -> pl.Expr:
    """Whether the mark or tick was known at the cutoff."""
    # Late work came in at some time after its deadline, which then says nothing of when.
    is_late_undated = _IS_LATE.fill_null(False) & _HANDED_IN.is_null()
    dated = pl.when(~is_late_undated).then(pl.max_horizontal("due", "submitted", _HANDED_IN))
    time = pl.coalesce("graded", dated)
    # What a gradebook holds was so by the end of the data, whatever the deadline.
    is_known_by_end = time.is_null() | _IS_DONE.is_not_null()
    return (time < pl.col(CUTOFF)).fill_null(False) | (has_ended & is_known_by_end)


def _flags_known(has_result: pl.Expr) -> list[pl.Expr]:
    has_come = _IS_LATE.is_not_null() & _known("submitted")
    is_settled = has_result | has_come
    is_awaited = _known("due") | (pl.col("due").is_null() & _IS_LATE)
    # It came, but nothing says whether before the cutoff, so it must count neither way.
    is_unplaced = is_awaited & ~is_settled & (_IS_DONE | _IS_LATE) & _HANDED_IN.is_null()
    had_come = (pl.col(CUTOFF) > _HANDED_IN).fill_null(False)
    is_overdue = _known("due") & ~had_come & (_IS_LATE | ~_IS_DONE)
    return [
        pl.when(is_unplaced).then(True).otherwise("excused").alias("excused"),
        pl.when(is_settled)
        .then(_IS_DONE)
        .when(is_overdue & ~is_unplaced.fill_null(False))
        .then(False),
        pl.when(has_come | (has_result & pl.col("submitted").is_null())).then(_IS_LATE),
    ]


def _is_in_sight() -> pl.Expr:
    """A row with nothing due or done would only tell of a task that lies in the future."""
    begun = _HANDED_IN.is_not_null() | pl.col("score").is_not_null() | _IS_DONE.is_not_null()
    in_play = (pl.col("due").is_null() & begun.any().over("course", "task")) | (
        (_IS_DONE & _HANDED_IN.is_null()).any().over("course", "task")
    )
    # A deadline after the last day of the data has not been seen to pass.
    last_midnight = pl.col("data_end").dt.truncate("1d") + timedelta(days=1)
    return begun | in_play | (pl.col("due") <= pl.min_horizontal(CUTOFF, last_midnight))


def _before_later_changes() -> list[pl.Expr]:
    """The deadline and mark that stood at the cutoff, where they were changed after it."""
    is_extended_later = pl.col("extended") >= pl.col(CUTOFF)
    is_marked_again = _known("first_graded") & ~_known("graded")
    return [
        pl.when(is_extended_later).then("usual_due").otherwise("due").alias("due"),
        pl.when(_known("extended")).then(pl.col("extended", "usual_due")),
        pl.when(is_marked_again).then("first_score").otherwise("score").alias("score"),
        pl.when(is_marked_again).then("first_graded").otherwise("graded").alias("graded"),
        pl.when(_known("first_graded") & _known("graded")).then(pl.col("^first_(score|graded)$")),
    ]


def _standing_hand_in() -> pl.Expr:
    """The earlier hand-in that stood at the cutoff, for work edited or taken back after it."""
    return (
        pl.when(_known("retracted"))
        .then(_if_known("resubmitted"))
        .otherwise(_if_known("first_submitted"))
    )
