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
from earlybell.readers.ordinary import headers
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
# With fewer different values, a column called "Student" may hold kinds of student.
FEWEST_PEOPLE = 10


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
    keep_plain_values(sheet, account)
    sheet.account.role = role
    account.files.append(sheet.account)
    return sheet


def keep_plain_values(sheet: Sheet, account: Account) -> None:
    for name, kind in sheet.table.schema.items():
        if kind.is_nested() or kind in (pl.Object, pl.Binary):
            sheet.table = sheet.table.drop(name)
            account.notes.append(f'"{name}" in {sheet.name} holds no plain values, and is unread.')
        elif kind == pl.Duration:
            sheet.table = sheet.table.with_columns(pl.col(name).dt.total_seconds(fractional=True))


def _sheet_in(path: Path, expected: set[str], account: Account) -> Sheet:
    files = [file for file in find_files(path) if file.suffix in OPENERS]
    if len(files) != 1:
        cause = f"holds {len(files)} tables" if files else "is not a table"
        raise InputError(
            f"{path} {cause}. Give one CSV, xlsx or Parquet file with a row for each student."
        )
    account.paths.append(files[0].path.resolve())
    sheets = sheets_in(files[0], expected)
    if not sheets:
        raise InputError(f"{path} is empty. Give a table with a row for each student.")
    sheet = max(sheets, key=lambda sheet: len(expected & set(map(key, sheet.columns))))
    if others := [other.name for other in sheets if other is not sheet]:
        account.notes.append(f"{sheet.name} was read, and not {listing(others, 3)}.")
    sheet.read_rest()
    return sheet


def id_column(sheet: Sheet, chosen: str | None) -> str | None:
    """The column that the user chose, else one that is named like an id and behaves like one."""
    if chosen and sheet.has(chosen):
        return sheet.find(chosen)
    candidates = [
        *filter(None, map(sheet.find, ID_HEADERS)),
        *filter(headers.is_person_id, sheet.columns),
        *filter(headers.is_person, sheet.columns),
        *filter(None, map(sheet.find, [*persons.EMAIL, *persons.FULL_NAME])),
    ]
    for name in candidates:
        values = sheet.table[name]
        distinct = values.drop_nulls().n_unique()
        # A column that is mostly empty would leave most students without an id.
        if distinct >= min(len(values), 3) and values.count() >= len(values) / 4:
            is_mostly_distinct = distinct >= len(values) / 4
            if not headers.is_person(name) or is_mostly_distinct or holds_people(values):
                return name
    return None


def holds_people(values: pl.Series) -> bool:
    return headers.is_person(values.name) and values.drop_nulls().n_unique() >= FEWEST_PEOPLE


def row_owners(sheet: Sheet, id_name: str | None) -> pl.Series | None:
    """Whose each row is: by id, or else by name."""
    if id_name:
        return student_ids(sheet, id_name).alias(id_name)
    columns = list(filter(headers.is_person_name, sheet.columns))
    if not columns:
        return None
    known = persons.whole_name(columns).fill_null("row " + pl.col(ROW).cast(pl.String))
    return sheet.table.select(names=known).to_series()


def student_ids(sheet: Sheet, column: str | None) -> pl.Series:
    """Numbers from 1 where the table has no ids, and the row's place for one that is missing."""
    if column is None:
        return pl.int_range(1, sheet.table.height + 1, eager=True).cast(pl.String).alias("student")
    ids = as_ids(sheet.table[column]).cast(pl.String)
    return ids.fill_null("row " + sheet.table[ROW].cast(pl.String)).alias("student")


def student_names(sheet: Sheet, predictors: list[str]) -> pl.Series | None:
    columns = [name for name in persons.name_columns(sheet) if name not in predictors]
    return sheet.table.select(name=persons.whole_name(columns)).to_series() if columns else None
