"""The hand-ins, marks and deadlines in a stream."""

import polars as pl

from earlybell.readers.parts import stack
from earlybell.readers.platforms.streams.rows import time_as
from earlybell.tables import ENROLMENT, OFFSET_SUFFIX

KEYS = [*ENROLMENT, "task"]
MARK = ["score", "points", "maximum"]


def work_in(used: pl.DataFrame) -> pl.DataFrame:
    """The first and last hand-in and mark, as rows to be merged with those of any other file."""
    rows = used.drop_nulls(["task", "time"]).sort("time", maintain_order=True)
    first, last = _first_and_last(rows.filter("is_hand_in"))
    # A mark that is only stated again dates from when it was given.
    changes = rows.filter(pl.any_horizontal(pl.col("score", "points").is_not_null())).filter(
        pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift().over(KEYS)) for name in MARK)
    )
    return stack(
        [
            last.select(*KEYS, *time_as("submitted")),
            first.select(*KEYS, *time_as("first_submitted")),
            pl.concat(_first_and_last(changes)).select(*KEYS, *MARK, *time_as("graded")),
        ]
    )


def _first_and_last(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The first is given only where it came before the last."""
    last = rows.unique(KEYS, keep="last", maintain_order=True)
    first = rows.unique(KEYS, keep="first", maintain_order=True)
    return first.join(last, [*KEYS, "time"], "anti", nulls_equal=True), last


def deadlines_in(used: pl.DataFrame, work: pl.DataFrame) -> pl.DataFrame:
    task = ["course", "task"]
    newest = used.drop_nulls("due").sort("time", maintain_order=True).unique(task, keep="last")
    return newest.join(work, on=task, how="semi", nulls_equal=True).select(
        *task, "due", pl.col(f"^due{OFFSET_SUFFIX}$")
    )
