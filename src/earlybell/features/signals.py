"""The few plain values that a count rests on. They are cheap enough to compute for every week."""

from dataclasses import replace

import polars as pl

from earlybell.features.activity import activity
from earlybell.features.attendance import attendance
from earlybell.features.enrolment import aged_events, day_number, enrolments
from earlybell.features.work import tasks, work
from earlybell.tables import ATTENDED, ENROLMENT, WEEK, Tables

# Each with 1 if more of it is worrying, and -1 if less is.
SIGNALS = {"missed": 1, "mark": -1, "active": -1, "silent": 1}


def signals() -> list[pl.Expr]:
    """Over the weekly features. Each runs from 0 to 1, and is empty where the files cannot tell."""
    missed = pl.col("tasks_missed").fill_null(0) + pl.col("sessions_missed").fill_null(0)
    owed = pl.sum_horizontal("tasks_owed", "sessions_missed", "sessions_attended")
    has_log = (pl.col("actions") > 0).any().over("course", "course_days")
    values = {
        "missed": (missed / owed).fill_nan(None),
        "mark": pl.col("mean_mark") / 100,
        "active": pl.when(has_log).then("day_share"),
        "silent": pl.when(has_log).then("long_silence"),
    }
    return [value.cast(pl.Float64).round(6).alias(name) for name, value in values.items()]


def signals_of(known: Tables) -> pl.DataFrame:
    """A row for each student, from tables that `as_of` has cut."""
    enrolled = enrolments(known)
    students = enrolled.lazy().select("row", *ENROLMENT, "course_days")
    for part in (
        activity(aged_events(known, enrolled), enrolled),
        work(tasks(known, enrolled).collect().lazy()),
        attendance(known, enrolled),
    ):
        students = students.join(part, on="row", how="left", maintain_order="left")
    return students.select(*ENROLMENT, *signals()).collect()


def by_day(tables: Tables) -> Tables:
    """Each student's last event of a day, which is enough for the signals at a week's end."""
    time = pl.col("time")
    week = (time - pl.col("start")).dt.total_microseconds() // (WEEK.total_seconds() * 10**6)
    is_attendance = pl.col("action").eq_missing(ATTENDED)
    events = (
        tables.events.lazy()
        .join(tables.courses.lazy().select("course", "start"), on="course")
        .group_by(*ENROLMENT, day=day_number(time), week=week, is_attendance=is_attendance)
        .agg(time.max(), pl.col("action", "item").first(), pl.sum("count"))
        .drop("day", "week", "is_attendance")
    )
    return replace(tables, events=events.collect())
