"""Parquet files."""

from collections.abc import Set

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening.files import File
from earlybell.readers.opening.grids import sheet_of
from earlybell.readers.sheet import Sheet


def sheets_in(file: File, headers: Set[str]) -> list[Sheet]:
    content = file.load()
    try:
        return [sheet_of(pl.read_parquet(content), file.name)] if content else []
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{file.name} is not a whole Parquet file. Export it again.") from error
