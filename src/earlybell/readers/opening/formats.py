"""Which module opens which kind of file."""

from collections.abc import Callable, Set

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
    return OPENERS.get(file.suffix, delimited.sheets_in)(file, headers)
