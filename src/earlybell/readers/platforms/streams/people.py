"""Who is in a stream, and which of them are staff."""

import polars as pl

from earlybell.readers.parts import APART, OTHER_IDS, STAFF
from earlybell.tables import ENROLMENT

student, time, skipped = map(pl.col, ["student", "time", "skipped"])


def with_staff_settled(log: pl.DataFrame) -> pl.DataFrame:
    """Students mark their peers and stray onto staff pages, so their own work outweighs that."""
    seems_staff = pl.col("seems_staff")
    if not log["seems_staff"].any():
        return log
    hands_in = pl.col("is_hand_in") & pl.col("task").is_not_null()
    studies = (skipped.is_null() & (hands_in | pl.col("is_studying"))).any().over(ENROLMENT)
    return log.with_columns(pl.col("is_staff") | (seems_staff & ~studies).fill_null(False))


def people_in(log: pl.DataFrame) -> pl.DataFrame:
    enrols = pl.col("enrols")
    enrolled, left = time.filter(enrols).min(), time.filter(~enrols).max()
    active = time.filter("is_activity")
    last_present = pl.max_horizontal(time.filter(enrols).max(), active.max())
    return (
        log.lazy()
        .filter(student.is_not_null(), skipped.is_null() | pl.col("is_staff"))
        .group_by(ENROLMENT)
        .agg(
            pl.col("name", "email").last(ignore_nulls=True),
            pl.col("other_ids").last(ignore_nulls=True).str.split("\n").alias(OTHER_IDS),
            pl.when(pl.col("is_staff").any()).then(pl.lit(STAFF)).alias(APART),
            # A row with no time is an entry in a list, which holds from the start.
            first_seen=pl.when(time.null_count() == 0).then(time.min()),
            enrolled=pl.when((enrolled <= active.min()).fill_null(True)).then(enrolled),
            withdrawn=pl.when((left > last_present).fill_null(True)).then(left),
        )
        .sort(ENROLMENT)
        .collect()
    )
