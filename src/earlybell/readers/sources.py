"""From what the user gives, paths or frames, to sheets."""

import re
from collections.abc import Collection, Iterator, Set
from operator import methodcaller
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Union, cast
from urllib.parse import unquote

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening import formats, records
from earlybell.readers.opening.files import File, find_files
from earlybell.readers.opening.grids import column_names, sheet_of
from earlybell.readers.platforms import caliper, moodle, openedx, xapi
from earlybell.readers.platforms.canvas import submissions, web_logs
from earlybell.readers.sheet import Sheet
from earlybell.tables import Account, FileAccount, Tables

if TYPE_CHECKING:
    import pandas

Source = Union[str, PathLike[str], pl.DataFrame, pl.LazyFrame, "pandas.DataFrame", Tables]

OPENERS = formats.OPENERS | moodle.OPENERS
LAYOUTS = [xapi.LAYOUT, caliper.LAYOUT, openedx.LAYOUT, submissions.LAYOUT, web_logs.LAYOUT]
WHAT_IS_READ = (
    "Earlybell reads the exports of Moodle, Canvas, Blackboard, Open edX and DataShop, xAPI and "
    "Caliper events, OULAD, spreadsheets with a row for each student, and its own tables."
)


def open_sources(
    sources: list[Source],
    headers: Set[str],
    mapped: list[str],
    account: Account,
    passed_over: Collection[Path] = (),
) -> Iterator[tuple[list[Sheet], bool]]:
    """The sheets of each file or frame, and whether the user named it."""
    opened = set()
    for position, source in enumerate(sources, start=1):
        if not isinstance(source, str | PathLike):
            yield [sheet_of(as_polars(source), f"table {position}")], True
            continue
        for file in find_files(Path(source)):
            identity = Path(file.name).resolve()
            if identity in opened or (identity in passed_over and not file.named):
                continue
            opened.add(identity)
            account.paths.append(file.path.resolve())
            if sheets := _sheets(file, headers, mapped, account):
                _add_folders_columns(file, sheets)
                yield sheets, file.named


def _sheets(file: File, headers: Set[str], mapped: list[str], account: Account) -> list[Sheet]:
    """A file in a folder that holds no table is noted and passed over."""
    role = "not a table"
    if file.suffix in records.SUFFIXES:
        try:
            return [records.sheet_in(file, LAYOUTS, headers, mapped)]
        except records.NoTableError as error:
            if file.named:
                raise
            role = error.role
    elif file.suffix in OPENERS:
        if sheets := OPENERS[file.suffix](file, headers):
            return sheets
        if file.named or file.suffix in (".csv", ".xlsx", ".parquet"):
            raise InputError(f"{file.name} is empty. Download it again, or leave it out.")
    elif file.named:
        raise InputError(f"{file.name} is not a kind of file that is read. {WHAT_IS_READ}")
    account.files.append(FileAccount(file.name, role))
    return []


def _add_folders_columns(file: File, sheets: list[Sheet]) -> None:
    """A folder named course=STAT101 is how partitioned data states a column."""
    for column, value in re.findall(r"(\w+)=([^/\\]+)[/\\]", file.name):
        for sheet in sheets:
            if not sheet.has(column):
                sheet.change(methodcaller("with_columns", pl.lit(unquote(value)).alias(column)))


def as_polars(frame: object) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if type(frame).__module__.partition(".")[0] == "pandas" and hasattr(frame, "columns"):
        table = cast("pandas.DataFrame", frame)
        # pandas lets columns, and the index, share a name. They are numbered, as in a file.
        table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
        table = table.set_axis(column_names(list(map(str, table.columns))), axis=1)
        # A column of objects can mix numbers, dates and words, as a file's can.
        mixed = {name: "string" for name, dtype in table.dtypes.items() if dtype == "object"}
        return pl.from_pandas(table.astype(mixed))
    raise TypeError(f"expected a path or a pandas or Polars frame, not {type(frame).__name__}")
