"""The names that a teacher gives to archetypes."""

from pathlib import Path

import polars as pl

from earlybell.output import FORMULA_START
from earlybell.readers.recode import sheet_with

COLUMNS = ["archetype", "name"]


def names_in(path: Path) -> dict[str, str]:
    sheet = sheet_with(
        path,
        COLUMNS,
        'is not a list of names. It needs the columns "archetype" and "name", as in the names.csv '
        "of an earlier run.",
    )
    # Text that begins like a formula was written with an apostrophe before it.
    text = (
        pl.col(map(sheet.need, COLUMNS)).cast(pl.String).str.replace(f"^'('*{FORMULA_START})", "$1")
    )
    return dict(sheet.table.select(text).drop_nulls().rows())
