"""What a log shows of students' work, and how that tells namesakes apart."""

from datetime import timedelta

import polars as pl

from earlybell.readers.parts import OTHER_IDS, with_offsets
from earlybell.readers.platforms.moodle import deeds
from earlybell.readers.platforms.moodle.deeds import deed
from earlybell.tables import ENROLMENT

TASK = ["course", "task"]
# Hand-ins this soon after the log's first row may have had others before them.
NEAR_THE_BEGINNING = timedelta(days=3)

time = pl.col("time")
hands_in = deed.is_in([deeds.HANDS_IN, deeds.ENDS_QUIZ])


def hand_ins(logged: pl.DataFrame, beginnings: pl.DataFrame) -> pl.DataFrame:
    """When work was handed in, taken back and marked, by the student or for them."""
    takes_back, marks = deed == deeds.TAKES_BACK, deed == deeds.GRADES
    # Within one minute or second, only the order of the rows says which came first.
    rows = (
        logged.filter(hands_in | takes_back | marks)
        .with_columns(student=_owner())
        .drop_nulls(["student", "task"])
        .reverse()
        .sort("time", maintain_order=True)
    )
    handed = time.filter(hands_in)
    stands = hands_in.filter(~marks).last()
    work = rows.group_by(*ENROLMENT, "task", "task_id").agg(
        submitted=pl.when(stands).then(handed.last()),
        first_submitted=pl.when((handed.first() < handed.last()) | ~stands).then(handed.first()),
        retracted=time.filter(takes_back).first(),
        resubmitted=time.filter(hands_in & (takes_back.cum_sum() > 0)).first(),
        graded=time.filter(marks).last(),
    )
    first = pl.coalesce("first_submitted", "submitted")
    is_only_marked = first.is_null() & pl.col("retracted").is_null()
    is_cut = (first.min() < pl.min("log_begins") + NEAR_THE_BEGINNING) & (is_only_marked.sum() > 2)
    return (
        with_offsets(work, rows)
        .join(beginnings, on="course")
        .with_columns(is_before_log=is_only_marked & is_cut.over(TASK))
    )


def with_signature(people: pl.DataFrame) -> pl.DataFrame:
    """For a download's rows of `name` and `submitted`."""
    ids = [OTHER_IDS] if OTHER_IDS in people else []
    name = pl.col("name") if "name" in people else pl.lit(None, pl.String)
    return people.with_columns(
        pl.concat_list(*ids, _signature(name, pl.col("submitted"))).alias(OTHER_IDS)
    )


def _signature(name: pl.Expr, handed_in: pl.Expr) -> pl.Expr:
    """An id that tells namesakes apart, since a worksheet has the same minute of hand-in."""
    letters = name.str.to_lowercase().str.extract_all(r"\w+").list.sort().list.join(" ")
    return letters + handed_in.dt.to_string(" at %F %R")


def _owner() -> pl.Expr:
    """Whose work it is, even if staff handed it in."""
    return pl.coalesce("target", "student")


def with_signatures(people: pl.DataFrame, logged: pl.DataFrame) -> pl.DataFrame:
    namesakes = people.drop_nulls("name").filter(pl.len().over("course", "name") > 1)
    signatures = (
        logged.filter(hands_in)
        .select("course", "time", student=_owner())
        .join(namesakes, on=ENROLMENT)
        .group_by(ENROLMENT)
        .agg(_signature(pl.col("name"), time).alias(OTHER_IDS))
    )
    return people.join(signatures, on=ENROLMENT, how="left")
