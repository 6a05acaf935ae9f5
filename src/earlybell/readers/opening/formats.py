"""Which module opens which kind of file."""

import re
from collections.abc import Callable, Set
from operator import methodcaller
from urllib.parse import unquote

import polars as pl

from earlybell.readers.opening import delimited, parquet, workbooks
from earlybell.readers.opening.files import File
from earlybell.readers.sheet import Sheet

# It takes the keys of the column names that mark a row as the header.
Opener = Callable[[File, Set[str]], list[Sheet]]

OPENERS: dict[str, Opener] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab", ""], delimited.sheets_in),
    **dict.fromkeys([".xlsx", ".xlsm", ".ods", ".xls"], workbooks.sheets_in),
    **dict.fromkeys([".parquet", ".pq"], parquet.sheets_in),
}


def sheets_in(file: File, headers: Set[str]) -> list[Sheet]:
    sheets = OPENERS.get(file.suffix, delimited.sheets_in)(file, headers)
    for sheet in sheets:
        # A folder named course=STAT101 is how partitioned data states a column.
        for column, value in re.findall(r"(\w+)=([^/\\]+)[/\\]", file.name):
            if not sheet.has(column):
                sheet.change(methodcaller("with_columns", pl.lit(unquote(value)).alias(column)))
    return sheets
