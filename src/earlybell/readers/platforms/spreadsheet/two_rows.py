"""Headers of two rows: months above their days, or tasks above "Date" and "Mark"."""

import re

import polars as pl

from earlybell.readers.platforms.spreadsheet.dates import MONTH
from earlybell.readers.platforms.spreadsheet.headers import REMARKS, SIDE, without_repeat
from earlybell.readers.platforms.spreadsheet.people import identity_of
from earlybell.readers.sheet import ROW, UNNAMED, Sheet


def join_header_rows(sheet: Sheet) -> None:
    """Give each column one whole header. Whichever row names the students was taken for it."""
    identity = identity_of(sheet).columns
    columns = [column for column in sheet.columns if column not in identity]
    own = {c: without_repeat(c, columns) for c in columns if not c.startswith(UNNAMED)}
    names = _joined(columns, sheet.above[-1], own) if sheet.above else {}
    if not names and sheet.table.height:
        row = sheet.table.row(0, named=True)
        if all(row[column] is None for column in identity):
            names = _joined(columns, own, {c: str(row[c]) for c in columns if row[c] is not None})
            if names:
                sheet.keep(pl.col(ROW) != row[ROW], "continuing the header")
    sheet.table = sheet.table.rename(names)
    sheet.above = [{names.get(c, c): cell for c, cell in row.items()} for row in sheet.above]


def _joined(columns: list[str], upper: dict[str, str], lower: dict[str, str]) -> dict[str, str]:
    names: dict[str, str] = {}
    spanning = ""
    for column in columns:
        # A merged cell has its text in its first column only.
        spanning = upper.get(column, spanning)
        name = spanning and _whole(spanning, lower.get(column, ""))
        if name and name not in columns and name not in names.values():
            names[column] = name
    return names if len(names) > 1 else {}


def _whole(upper: str, lower: str) -> str | None:
    if re.fullmatch(r"[0-3]?\d", lower):
        # A workbook holds "October 2026" as its first day.
        if month := re.fullmatch(r"(\d{4}-\d\d)-01(?: 00:00:00)?", upper):
            return f"{month[1]}-{lower:0>2}"
        return f"{lower} {upper}" if re.fullmatch(rf"(?i){MONTH}(?: \d{{4}})?", upper) else None
    is_side = re.fullmatch(rf"(?i){SIDE}[^a-z]*", lower) or REMARKS.fullmatch(lower.lower())
    return f"{upper} - {lower}" if is_side else None
