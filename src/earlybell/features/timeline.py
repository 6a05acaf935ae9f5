"""Activity week by week, for charts."""

import polars as pl

from earlybell.features.enrolment import aged_events, enrolments
from earlybell.tables import ENROLMENT, WEEK, Tables

WEEKS_SHOWN = 12


def weekly_days(known: Tables) -> pl.DataFrame:
    """`weekly_days`: each student's active days in each of the last weeks, oldest first.

    Weeks are counted back from the last day, so that the newest is always a whole one.
    """
    enrolled = enrolments(known)
    age = pl.col("age")
    weeks = [(age // 7 == back).sum().alias(str(back)) for back in reversed(range(WEEKS_SHOWN))]
    days = aged_events(known, enrolled).select("row", "age").unique().group_by("row").agg(weeks)
    shown = ((pl.col("course_days") + 3) // 7).clip(1, WEEKS_SHOWN)
    counts = pl.concat_list(pl.col(r"^\d+$").fill_null(0))
    return (
        enrolled.lazy()
        .join(days, on="row", how="left")
        .select(*ENROLMENT, weekly_days=counts.list.tail(shown))
        .collect()
    )


def class_activity(known: Tables) -> pl.DataFrame:
    """For each course, `week` and `action`: its `count`, and the `students` active in that week.

    Week 0 is everything before the start.
    """
    week = ((pl.col("time") - pl.col("start")) / WEEK).floor().cast(pl.Int64).clip(-1) + 1
    events = (
        known.events.lazy()
        .select(*ENROLMENT, "time", "action", "count")
        .join(known.courses.lazy().select("course", "start"), on="course")
        .with_columns(week=week)
    )
    students = events.group_by("course", "week").agg(students=pl.col("student").n_unique())
    return (
        events.group_by("course", "week", "action")
        .agg(pl.sum("count"))
        .join(students, on=["course", "week"])
        .collect()
    )
