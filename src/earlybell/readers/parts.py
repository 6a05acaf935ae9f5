"""What a platform's module hands over, and what it must offer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

import polars as pl
import polars.selectors as cs

from earlybell.readers.options import Options
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import OFFSET_SUFFIX, Account, FileAccount

DEFAULT_COURSE = "course"

# A column of rosters and of a log's people: why this person is no student, if they are not.
APART, STAFF = "__apart__", "staff"
# A column of rosters: a list of further ids that link the person, such as a login name.
OTHER_IDS = "__other_ids__"
# A column that ties events or work to a row of a roster, for files that give no sure id.
PERSON = "__person__"


@dataclass
class Part:
    """Rows from one file, under Earlybell's column names. `course` may be absent."""

    table: pl.DataFrame
    account: FileAccount
    # True where its rows are not the file's rows, as when each cell of a register is an event.
    is_derived: bool = False
    # True for events whose own ids have shown that no other file repeats them.
    is_unrepeated: bool = False


@dataclass
class Roster(Part):
    """People, in the students table's columns. Without `student`, e-mail or name links them."""

    # Whether someone who is not on it is no student.
    is_whole_class: bool = True
    # A platform's gradebook has every active student, and unlike its participants nobody else.
    is_gradebook: bool = False


@dataclass
class Work(Part):
    """What one file knows of students' tasks, to be merged with what the others know.

    It has `task`, `student` or `PERSON`, and any of the submissions table's columns. A mark may
    come as `points`, with `maximum` where the file gives it. `has_own_deadline` marks a student
    to whom the task's usual deadline does not apply. A log gives `log_begins`, and `is_before_log`
    where it shows that a hand-in came before that.
    """

    # A log shows only who handed in, so its tasks are taken to be set to the whole class.
    is_set_to_all: bool = False
    # False for a file of one task whose name may be only a stand-in, such as the file's.
    names_its_tasks: bool = True
    downloaded: datetime | None = None


@dataclass
class Parts:
    account: Account
    events: list[Part] = field(default_factory=list)
    # Finished submissions tables, which leave nothing to merge.
    submissions: list[Part] = field(default_factory=list)
    work: list[Work] = field(default_factory=list)
    # A row for each `task`, with its usual `due` or its `maximum`. The last to state one counts.
    # A deadline that was worked out has `slack`, the most by which it may be wrong.
    tasks: list[Part] = field(default_factory=list)
    courses: list[Part] = field(default_factory=list)
    rosters: list[Roster] = field(default_factory=list)
    # Everyone that a log shows, in the students table's columns, with `APART`.
    people: list[pl.DataFrame] = field(default_factory=list)
    # Rows of `student` and `same_as`: an id, e-mail or name under which other files know them.
    links: list[Part] = field(default_factory=list)


def person_keys(sheet: Sheet) -> pl.Expr:
    """`PERSON` for each row of a sheet."""
    return pl.format("{}:{}", pl.lit(sheet.name), ROW).alias(PERSON)


class Platform(Protocol):
    """A module that reads one platform's files."""

    HEADERS: list[str]

    def recognise(self, sheet: Sheet) -> str | None:
        """The sheet's role in words, or None if it is not this platform's."""

    def read(self, sheets: list[Sheet], options: Options, parts: Parts) -> None:
        """Add what the recognised sheets hold to `parts`."""


def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()


def count_skipped(log: pl.DataFrame, accounts: list[FileAccount]) -> None:
    """For rows with the number of their `file` and, if they are left out, why in `skipped`."""
    counts = log.select("file", "skipped").drop_nulls().group_by("file", "skipped").len()
    for file, why, rows in counts.sort("skipped").rows():
        accounts[file].skip(why, rows)


def with_offsets(summary: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Give times that were picked from `rows` the offsets that they had there."""
    names = [c.removesuffix(OFFSET_SUFFIX) for c in rows.columns if c.endswith(OFFSET_SUFFIX)]
    if not names:
        return summary
    pairs = pl.concat(rows.select(time=name, offset=name + OFFSET_SUFFIX) for name in names)
    known = pairs.drop_nulls().sort("offset").unique("time", keep="first")
    offsets = cs.datetime().replace_strict(
        known["time"], known["offset"], default=None, return_dtype=pl.Int16
    )
    return summary.with_columns(offsets.name.suffix(OFFSET_SUFFIX))


def without_overlap(downloads: Sequence[Part], same: list[str]) -> list[pl.DataFrame]:
    """Drop the rows that an earlier download holds. Equal rows within one are real, and stay."""
    tables = [download.table for download in downloads]
    clashing = _overlapping(tables) if len(tables) > 1 else []
    clashing = [file for file in clashing if not downloads[file].is_unrepeated]
    if not clashing:
        return tables
    occurrence = pl.int_range(pl.len()).over(same)
    keys = pl.concat(tables[file].select(*same, occurrence=occurrence) for file in clashing)
    is_new = keys.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    offset = 0
    for file in clashing:
        rows = tables[file].height
        tables[file] = tables[file].filter(is_new.slice(offset, rows))
        if not downloads[file].is_derived:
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
