"""The calendar that each student is measured against."""

import math

import polars as pl

from earlybell.tables import ATTENDED, ENROLMENT, Tables, is_session

# Day zero for someone who was there from the outset: early enough that everything is owed.
FROM_THE_OUTSET = 1_000_000


def day_number(time: pl.Expr) -> pl.Expr:
    return time.dt.date().to_physical()


def enrolments(known: Tables) -> pl.DataFrame:
    """A row for each student, numbered by `row`. Every age is in days before the last day.

    `days_in` counts the days since the course's start or a late enrolment, the last day included.
    """
    late = pl.col("enrolled") > pl.col("start")
    today = day_number(pl.col("cutoff") - pl.duration(microseconds=1))
    return (
        known.students.select(*ENROLMENT, "enrolled")
        .join(known.courses.select("course", "start", "cutoff"), on="course", maintain_order="left")
        .with_row_index("row")
        .with_columns(today=today, late_enrolment=pl.when(late).then("enrolled"))
        .with_columns(
            course_days=(pl.col("today") - day_number(pl.col("start")) + 1).clip(1),
            enrolment_age=(pl.col("today") - day_number(pl.col("late_enrolment"))).fill_null(
                FROM_THE_OUTSET
            ),
            enrolled_days_before=day_number(pl.col("start")) - day_number(pl.col("enrolled")),
            class_size=pl.len().over("course"),
        )
        .with_columns(days_in=pl.min_horizontal("course_days", pl.col("enrolment_age") + 1))
    )


def aged_events(known: Tables, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """Events by the student's `row`, with their `age` in days. A register's count apart."""
    events = known.events.lazy()
    if registers := known.submissions.filter(is_session())["course"].unique().to_list():
        is_attendance = pl.col("action").eq_missing(ATTENDED) & pl.col("course").is_in(registers)
        events = events.filter(~is_attendance)
    return (
        events.select(*ENROLMENT, "time", "action", "item", "count")
        .join(enrolled.lazy().select(*ENROLMENT, "row", "today"), on=ENROLMENT)
        .select("row", "action", "item", "count", age=pl.col("today") - day_number(pl.col("time")))
    )


def per_student_and(events: pl.LazyFrame, other: pl.Expr, *totals: pl.Expr) -> pl.LazyFrame:
    """Group by `row` and a small whole number, packed into the one `key` that hashes fastest."""
    key = pl.col("key")
    return (
        events.group_by(key=pl.col("row").cast(pl.UInt64) * 2**32 + other.cast(pl.UInt32))
        .agg(totals)
        .with_columns(row=(key // 2**32).cast(pl.UInt32), other=(key % 2**32).cast(pl.UInt32))
    )


def decay(age: pl.Expr, half_life: float) -> pl.Expr:
    """What something of this age still counts for."""
    return (age * (math.log(0.5) / half_life)).exp()


def decayed_span(length: pl.Expr, half_life: float) -> pl.Expr:
    """The sum of `decay` over the ages 0 to length - 1."""
    return (1 - decay(length, half_life)) / (1 - math.pow(0.5, 1 / half_life))
