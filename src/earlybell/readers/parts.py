"""What a platform's module hands over, and what it must offer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from earlybell.readers.options import Options
from earlybell.readers.sheet import Sheet
from earlybell.tables import Account, FileAccount

# A column of rosters and of a log's people: why this person is no student, if they are not.
APART, STAFF = "__apart__", "staff"


@dataclass
class Part:
    """Rows from one file, under Earlybell's column names. `course` may be absent."""

    table: pl.DataFrame
    account: FileAccount


@dataclass
class Parts:
    account: Account
    events: list[Part] = field(default_factory=list)
    submissions: list[Part] = field(default_factory=list)
    courses: list[Part] = field(default_factory=list)
    # Lists of who is enrolled. Without `student` they are linked by e-mail or name.
    rosters: list[Part] = field(default_factory=list)
    # Everyone that a log shows, in the students table's columns, with `APART`.
    people: list[pl.DataFrame] = field(default_factory=list)
    # Hand-ins that a log shows. Their tasks are taken to be set to the whole class.
    hand_ins: list[pl.DataFrame] = field(default_factory=list)


class Platform(Protocol):
    """A module that reads one platform's files."""

    HEADERS: list[str]

    def recognise(self, sheet: Sheet) -> str | None:
        """The sheet's role in words, or None if it is not this platform's."""

    def read(self, sheets: list[Sheet], options: Options, parts: Parts) -> None:
        """Add what the recognised sheets hold to `parts`."""


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()


def without_overlap(downloads: Sequence[Part], same: list[str]) -> list[pl.DataFrame]:
    """Drop the rows that an earlier download holds. Equal rows within one are real, and stay."""
    if len(downloads) < 2:
        return [download.table for download in downloads]
    spans = [_spans(download.table) for download in downloads]
    clashes = (
        stack([span.with_columns(file=pl.lit(number)) for number, span in enumerate(spans)])
        .pipe(lambda all_spans: all_spans.join(all_spans, on="course"))
        .filter(
            pl.col("file_right") < pl.col("file"),
            pl.col("first") <= pl.col("last_right"),
            pl.col("last") >= pl.col("first_right"),
        )
    )
    tables = [download.table for download in downloads]
    occurrence = pl.int_range(pl.len()).over(same).alias("occurrence")
    for later, earlier in clashes.select("file", "file_right").unique().sort("*").rows():
        before = tables[later].height
        if "occurrence" not in tables[later]:
            tables[later] = tables[later].with_columns(occurrence)
        tables[later] = tables[later].join(
            downloads[earlier].table.select(*same, occurrence),
            on=[*same, "occurrence"],
            how="anti",
            nulls_equal=True,
            maintain_order="left",
        )
        downloads[later].account.skip("also in another file", before - tables[later].height)
    return [table.drop("occurrence", strict=False) for table in tables]


def _spans(table: pl.DataFrame) -> pl.DataFrame:
    return table.group_by("course").agg(first=pl.min("time"), last=pl.max("time"))
