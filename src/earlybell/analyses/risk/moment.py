"""Which moment a list is made for."""

from datetime import timedelta

import polars as pl

from earlybell.errors import InputError
from earlybell.tables import WEEK, Tables, data_ends, end_of_week
from earlybell.words import full_day

# Data that stop on a Friday are a whole week with a quiet weekend.
QUIET_END = timedelta(days=3)


def moments(tables: Tables, week: int | None) -> tuple[pl.DataFrame, dict[str, str]]:
    """The courses that can be checked, with `week` and `moment`, and why the others cannot.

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
    problems = {}
    for course, began, ended, reached in courses.select(
        "course", start, data_end, "reached"
    ).rows():
        if reached is None:
            problems[course] = (
                f"The files hold no activity or dated work by any student of {course}, so there is "
                "nothing to rank them on. Add the course's log."
            )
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
    return usable.with_columns(week=weeks), problems
