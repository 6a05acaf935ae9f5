"""Sessions attended and missed, from a register."""

import polars as pl

from earlybell.features.enrolment import decay
from earlybell.tables import ENROLMENT, SESSION, Tables, is_session

came, recency = pl.col("is_done"), pl.col("recency")


def attendance(known: Tables, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """One row for each student with a recorded session. An excused one is as if never held."""
    students = enrolled.lazy().select(*ENROLMENT, "row", "cutoff")
    number = pl.col("task").cast(pl.String).str.extract(SESSION).cast(pl.Float64, strict=False)
    # Undated sessions are taken to be a week apart, unless several registers share their numbers.
    days_ago = pl.coalesce(
        (pl.col("cutoff") - pl.col("due")).dt.total_seconds() / 86_400,
        7 * (number.max().over("course") - number),
    )
    is_ordered = days_ago.is_not_null().all().over("course") & (
        pl.col("due").is_not_null().all().over("course")
        | (number.n_unique() == pl.col("task").n_unique()).over("course")
    )
    age = pl.col("age")
    return (
        known.submissions.lazy()
        .filter(is_session(), came.is_not_null(), ~pl.col("excused").fill_null(False))
        .join(students, on=ENROLMENT)
        .with_columns(age=pl.when(is_ordered).then(days_ago))
        .with_columns(recency=decay(age - age.min().over("course"), 28).fill_null(1))
        .group_by("row")
        .agg(
            sessions_attended=came.sum(),
            sessions_missed=(~came).sum(),
            sessions_missed_in_a_row=(age < age.filter(came).min().fill_null(float("inf"))).sum(),
            attended_share=came.mean(),
            absent_share=(recency * ~came).sum() / recency.sum(),
        )
    )


def with_absences(students: pl.DataFrame) -> pl.DataFrame:
    """Missed sessions count with missed work, and either alone can make the share whole."""
    work, absent = pl.col("missed_share"), pl.col("absent_share")
    return students.with_columns(
        pl.col("^sessions_.*$").fill_null(0),
        missed_share=pl.coalesce(1 - (1 - work) * (1 - absent), work, absent),
        absence_part=(absent / (absent + work.fill_null(0))).fill_nan(0).fill_null(0),
    )
