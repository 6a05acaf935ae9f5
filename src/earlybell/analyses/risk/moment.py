"""Which moment a list is made for."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import polars as pl

from earlybell.errors import InputError
from earlybell.tables import ENROLMENT, WEEK, Tables, data_ends, end_of_week
from earlybell.words import full_day, listing

# Data that stop on a Friday are a whole week with a quiet weekend.
QUIET_END = timedelta(days=3)
# Where nothing has a date, all is taken as one week that ends after anything a file can state.
# It is never shown.
UNDATED = datetime(2200, 1, 1)


def moments(tables: Tables, week: int | None) -> tuple[Tables, dict[str, str]]:
    """The tables of the courses that can be checked, and why the others cannot.

    `courses` gains `moment` and `week`, which is empty where the work has no dates.

    Without a week, the moment is the end of the data, or of the course if that came first.
    """
    if week is not None and not 1 <= week <= 10_000:
        raise InputError(f"--week {week} is not a week of a course. The first week is 1.")
    start, data_end = pl.col("start"), pl.col("data_end")
    just_after = data_end + timedelta(microseconds=1)
    if week is None:
        moment = pl.min_horizontal(just_after, pl.col("end") + timedelta(days=1))
    else:
        whole = data_end >= end_of_week(week) - QUIET_END
        moment = pl.when(whole).then(end_of_week(week)).otherwise(just_after)
    courses = data_ends(tables).with_columns(
        moment=moment, reached=((data_end - start) / WEEK).floor().cast(pl.Int64) + 1
    )
    with_work = set(tables.submissions["course"].unique())
    problems = {}
    for course, began, ended, reached in courses.select(
        "course", start, data_end, "reached"
    ).rows():
        if reached is None:
            if course not in with_work:
                problems[course] = _nothing_to_rank(tables, course)
            elif week is not None:
                problems[course] = _no_weeks(course, week, has_deadlines=ended is not None)
        elif reached < 1:
            problems[course] = (
                f"The data of {course} end on {full_day(ended)}, before it starts on "
                f"{full_day(began)}. Check the start date, or download the log again."
            )
        elif week is not None and week > reached:
            problems[course] = (
                f"Week {week} is beyond the data of {course}, which end on {full_day(ended)}, in "
                f"week {reached}. Choose --week {reached} or earlier, or give a newer download."
            )
    usable = courses.filter(~pl.col("course").is_in(list(problems))).drop("reached")
    if usable.is_empty():
        raise InputError(
            next(iter(problems.values()), "The files hold no students. Add the course's log.")
        )
    weeks = ((pl.col("moment") - start) / WEEK).ceil().cast(pl.Int64).clip(1)
    usable = usable.with_columns(
        week=pl.when(start.is_not_null(), data_end.is_not_null()).then(weeks)
    )
    return _with_undated(replace(tables, courses=usable)), problems


def last_day(moment: datetime) -> date:
    return (moment - timedelta(microseconds=1)).date()


def _with_undated(tables: Tables) -> Tables:
    """With no last day, nothing says which deadlines have passed; the results must show it."""
    undated = tables.courses.filter(pl.col("week").is_null())["course"].to_list()
    if not undated:
        return tables
    is_undated = pl.col("course").is_in(undated)
    times = {"start": UNDATED - WEEK, "data_end": UNDATED - timedelta(days=1), "moment": UNDATED}
    # What is due well after the last deadline that the class has met is still to come.
    ends = tables.courses.filter(is_undated).select("course", "data_end")
    to_come = tables.submissions.join(ends, on="course").filter(
        pl.col("due") > pl.col("data_end") + WEEK
    )
    work = tables.submissions.join(
        to_come, on=[*ENROLMENT, "task"], how="anti", maintain_order="left"
    )
    return replace(
        tables,
        courses=tables.courses.with_columns(
            pl.when(is_undated).then(time).otherwise(name).alias(name)
            for name, time in times.items()
        ),
        students=tables.students.with_columns(pl.when(~is_undated).then("enrolled")),
        submissions=work.with_columns(pl.when(~is_undated).then("due")),
    )


def _nothing_to_rank(tables: Tables, course: str) -> str:
    said = (
        f"The files hold no activity or work by any student of {course}, so there is "
        "nothing to rank them on. Add the course's log or gradebook."
    )
    if columns := [
        c for c in tables.further_student_columns() if c not in tables.account.outcome_columns
    ]:
        said += (
            f" Nothing marks the students' further columns ({listing(columns, 5)}) as tasks. If "
            'they are, add a row under the header that begins "Out of" and gives each maximum.'
        )
    return said


def _no_weeks(course: str, week: int, has_deadlines: bool) -> str:
    remedy = "give the course's first day with --start" if has_deadlines else "add the course's log"
    return (
        f"--week {week} needs dates, and the files do not say when anything happened in {course}. "
        f"Leave the option out to rank on all that they hold, or {remedy}."
    )
