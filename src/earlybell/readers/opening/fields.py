"""From decoded JSON records to columns, with as little Python as may be for each record."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

import msgspec
import polars as pl
import polars.selectors as cs

from earlybell.tables import TEXT

Columns = Mapping[str, pl.DataType]

# The default for a field that is kept as `Raw`.
NULL = msgspec.Raw(b"null")
# Begins the name of a column that marks the records with a part of the wrong shape.
MALFORMED = "__malformed__"


def texts(**values: list[Any]) -> pl.DataFrame:
    return _tidy(pl.Series(name, each, TEXT, strict=False) for name, each in values.items())


def text_columns(*names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names, TEXT)


def table(rows: Iterable[tuple[Any, ...]], columns: Columns) -> pl.DataFrame:
    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    return _tidy(
        pl.Series(name, each, dtype, strict=False)
        for (name, dtype), each in zip(columns.items(), values, strict=True)
    )


def spread(
    parts: Iterable[msgspec.Raw],
    shape: Any,
    row: Callable[[Any], tuple[Any, ...]],
    columns: Columns,
) -> pl.DataFrame:
    """Columns from one part of each record. A log repeats a few actors and objects endlessly, so
    each distinct text is decoded once."""
    distinct: dict[bytes, int] = defaultdict(count().__next__)
    places = pl.Series([*map(distinct.__getitem__, map(bytes, parts))], dtype=pl.UInt32)
    decode = msgspec.json.Decoder(shape, strict=False).decode
    rows = []
    for text in distinct:
        try:
            rows.append((*row(decode(text)), False))
        except (msgspec.DecodeError, UnicodeDecodeError):
            rows.append((*[None] * len(columns), True))
    return table(rows, {**columns, MALFORMED + min(columns): pl.Boolean()})[places]


def beside(*tables: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column for each in tables for column in each])


def _tidy(columns: Iterable[pl.Series]) -> pl.DataFrame:
    """Empty text is no value, and nor is a number that is not finite."""
    text, number = cs.string(), cs.float()
    return pl.DataFrame(columns).with_columns(
        pl.when(text != "").then(text).name.keep(),
        pl.when(number.is_finite()).then(number).name.keep(),
    )
