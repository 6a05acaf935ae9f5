"""A stream's files as one table, with its times read and the rows of no use marked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl
import polars.selectors as cs

from earlybell.readers.options import Options
from earlybell.readers.parts import stack
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import EARLIEST, LATEST, read_times
from earlybell.tables import OFFSET_SUFFIX, TEXT, FileAccount

ISO = "%Y-%m-%dT%H:%M:%S%.f"
NO_COURSE = "outside any course"


def stacked(
    sheets: list[Sheet],
    columns: Mapping[str, pl.DataType],
    times: Sequence[str],
    options: Options,
    is_utc: bool = False,
) -> pl.DataFrame:
    """All the sheets' rows, with their `times` read and the number of their `file`."""
    whole = stack([sheet.table for sheet in sheets])
    files = pl.Series([sheet.table.height for sheet in sheets]).cum_sum()
    for sheet in sheets:
        sheet.table = sheet.table.clear()
    # --column and --ignore may have moved any of the columns.
    log = whole.select(
        ROW,
        *(
            (pl.col(name) if name in whole else pl.lit(None)).cast(dtype, strict=False).alias(name)
            for name, dtype in columns.items()
        ),
        file=pl.lit(files).search_sorted(pl.int_range(pl.len()), "right"),
        skipped=pl.lit(None, TEXT),
    ).rechunk()
    for name in times:
        read = _usual_times(log[name], options)
        if read is None:
            read = stack(
                [
                    _any_times(Sheet(rows, sheets[file].account), name, options, is_utc)
                    for (file,), rows in log.select("file", ROW, name).group_by(
                        "file", maintain_order=True
                    )
                ]
            )
        log = log.with_columns(read.get_columns())
    return log


def _usual_times(text: pl.Series, options: Options) -> pl.DataFrame | None:
    """Nearly every stream is in ISO 8601 and UTC, which needs no decisions file by file."""
    clock = text.str.strip_suffix("+00:00").str.strip_suffix("Z")
    times = clock.str.to_datetime(ISO, time_unit="us", strict=False, cache=False)
    is_usual = times.is_between(EARLIEST, LATEST) & (clock != text)
    if is_usual.sum() < text.count():
        return None
    table = times.dt.replace_time_zone("UTC").to_frame()
    sheet = Sheet(table, FileAccount("", ""))
    return pl.DataFrame(read_times(sheet, {text.name: text.name}, options))


def _any_times(sheet: Sheet, name: str, options: Options, is_utc: bool) -> pl.DataFrame:
    """`is_utc` is for a platform whose times are in UTC even where they do not say so."""
    if is_utc:
        *offset, written = read_times(sheet, {name: name}, replace(options, timezone=None), True)
        east = pl.duration(minutes=pl.lit(offset[0]).fill_null(0) if offset else 0)
        in_utc = (pl.lit(written) - east).dt.replace_time_zone("UTC")
        sheet.table = sheet.table.with_columns(in_utc.alias(name))
    return pl.DataFrame(read_times(sheet, {name: name}, options, is_log=True))


def skipping(log: pl.DataFrame, reasons: Mapping[str, pl.Expr]) -> pl.DataFrame:
    """A row is skipped for the first reason that holds."""
    whys = (pl.when(holds).then(pl.lit(why)) for why, holds in reasons.items())
    return log.with_columns(skipped=pl.coalesce("skipped", *whys))


def is_repeat(ids: pl.Series) -> pl.Expr:
    # Most downloads repeat nothing, which the ids' hashes show sooner than the ids.
    if ids.drop_nulls().hash().n_unique() == ids.count():
        return pl.lit(False)
    return pl.lit(ids.is_not_null() & ~ids.is_first_distinct())


def time_as(name: str) -> list[pl.Expr]:
    """The time and, if there is one, its offset."""
    offset = cs.by_name("time" + OFFSET_SUFFIX, require_all=False).as_expr()
    return [pl.col("time").alias(name), offset.name.map(lambda _: name + OFFSET_SUFFIX)]
