"""Opening an ordinary table, whatever its columns are called."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import persons
from earlybell.readers.opening.files import find_files
from earlybell.readers.opening.formats import OPENERS, sheets_in
from earlybell.readers.opening.grids import column_names, sheet_of
from earlybell.readers.sheet import ROW, Sheet, key
from earlybell.readers.sources import Source, as_polars
from earlybell.readers.values import as_ids
from earlybell.tables import Account
from earlybell.words import listing

ID_HEADERS = [
    *("student", "student id", "id student", "student number", "student no", "student code"),
    *("id", "user id", "user", "learner id", "learner", "pupil id", "pupil", "roll no"),
    *("roll number", "matriculation number", "Matrikelnummer", "matrícula"),
    *persons.ID_NUMBER,
    *persons.USERNAME,
]
# A student may have sat a few courses. With more rows than this to a value, it names a group.
MOST_ROWS_AN_ID = 4


def open_table(source: Source, role: str, expected: Iterable[str], account: Account) -> Sheet:
    """`expected` are names that mark the header row, and the right sheet of a workbook."""
    if isinstance(source, str | PathLike):
        sheet = _sheet_in(Path(source), {key(name) for name in expected} - {""}, account)
    else:
        frame = as_polars(source)
        named = frame.rename(dict(zip(frame.columns, column_names(frame.columns), strict=True)))
        sheet = sheet_of(named, f"the table of {role}")
    if sheet.table.is_empty():
        raise InputError(f"{sheet.name} has no rows. Give a table with a row for each student.")
    for name, kind in sheet.table.schema.items():
        if kind.is_nested() or kind in (pl.Object, pl.Binary):
            sheet.table = sheet.table.drop(name)
            account.notes.append(f'"{name}" in {sheet.name} holds no plain values, and is unread.')
        elif kind == pl.Duration:
            sheet.table = sheet.table.with_columns(pl.col(name).dt.total_seconds())
    sheet.account.role = role
    account.files.append(sheet.account)
    return sheet


def _sheet_in(path: Path, headers: set[str], account: Account) -> Sheet:
    files = [file for file in find_files(path) if file.suffix in OPENERS]
    if len(files) != 1:
        cause = f"holds {len(files)} tables" if files else "is not a table"
        raise InputError(
            f"{path} {cause}. Give one CSV, xlsx or Parquet file with a row for each student."
        )
    account.paths.append(files[0].path.resolve())
    sheets = sheets_in(files[0], headers)
    if not sheets:
        raise InputError(f"{path} is empty. Give a table with a row for each student.")
    sheet = max(sheets, key=lambda sheet: len(headers & set(map(key, sheet.columns))))
    if others := [other.name for other in sheets if other is not sheet]:
        account.notes.append(f"{sheet.name} was read, and not {listing(others, 3)}.")
    sheet.read_rest()
    return sheet


def id_column(sheet: Sheet, chosen: str | None) -> str | None:
    """The column that the user chose, else one that is named like an id and behaves like one."""
    if chosen and sheet.has(chosen):
        return sheet.find(chosen)
    for name in filter(None, map(sheet.find, [*ID_HEADERS, *persons.EMAIL, *persons.FULL_NAME])):
        distinct = sheet.table[name].drop_nulls().n_unique()
        if distinct >= min(sheet.table.height, max(3, sheet.table.height / MOST_ROWS_AN_ID)):
            return name
    return None


def student_ids(sheet: Sheet, column: str | None) -> pl.Series:
    """Numbers from 1 where the table has no ids, and the row's place for one that is missing."""
    if column is None:
        return pl.int_range(1, sheet.table.height + 1, eager=True).cast(pl.String).alias("student")
    ids = as_ids(sheet.table[column]).cast(pl.String)
    return ids.fill_null("row " + sheet.table[ROW].cast(pl.String)).alias("student")


def student_names(sheet: Sheet, predictors: list[str]) -> pl.Series | None:
    columns = [name for name in persons.name_columns(sheet) if name not in predictors]
    name = pl.concat_str(pl.col(columns).cast(pl.String), separator=" ", ignore_nulls=True)
    return sheet.table.select(name=name.replace("", None)).to_series() if columns else None
