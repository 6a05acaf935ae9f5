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
    tables = [download.table for download in downloads]
    clashing = _overlapping(tables) if len(tables) > 1 else []
    if not clashing:
        return tables
    occurrence = pl.int_range(pl.len()).over(same)
    keys = pl.concat(tables[file].select(*same, occurrence=occurrence) for file in clashing)
    is_new = keys.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    offset = 0
    for file in clashing:
        rows = tables[file].height
        tables[file] = tables[file].filter(is_new.slice(offset, rows))
        downloads[file].account.skip("also in another file", rows - tables[file].height)
        offset += rows
    return tables


def _overlapping(tables: list[pl.DataFrame]) -> list[int]:
    """The tables that share a stretch of time in a course with another."""
    spans = pl.concat(
        table.group_by("course").agg(first=pl.min("time"), last=pl.max("time"), file=pl.lit(file))
        for file, table in enumerate(tables)
    ).sort("first")
    first, last = pl.col("first"), pl.col("last")
    clashes = (first <= last.cum_max().shift()) | (last >= first.shift(-1))
    return spans.filter(clashes.over("course"))["file"].unique().sort().to_list()
