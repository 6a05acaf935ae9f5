"""When something happened, in seconds: from dates, times of day or elapsed seconds."""

from dataclasses import dataclass

import polars as pl

from earlybell.readers.clips.roles import Table
from earlybell.readers.options import Options
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import read_times
from earlybell.readers.values import refuse_unread

# A workbook puts a time without a date on the eve of 1900.
CLOCK = r"^(?:1899-12-3[01] )?(?:(\d+):)?(\d\d?):(\d\d(?:\.\d+)?)$"
HALF_DAY = r"(?i)^\d\d?:\d\d(?::\d\d(?:\.\d+)?)?\s*[ap]\.?\s?m\.?$"
UNIX_SECONDS, UNIX_MILLISECONDS = 3e8, 3e11
SAMPLE = 1000


@dataclass(frozen=True)
class Moments:
    """`at` counts from 1970, in local time, if it `is_dated`. `offset` is from UTC, if known."""

    at: pl.Series
    is_dated: bool
    offset: pl.Series | None = None


def read_moments(table: Table, options: Options) -> Moments:
    sheet, column = table.sheet, table.need("time")
    written = sheet.table[column]
    first = written.drop_nulls().head(SAMPLE)
    is_clock = 2 * first.cast(pl.String).str.contains(CLOCK).sum() > len(first)
    is_number = not written.dtype.is_temporal() and 2 * as_number(first).count() > len(first)
    is_half_day = 2 * first.cast(pl.String).str.contains(HALF_DAY).sum() > len(first)
    if (is_clock or is_half_day) and (date := sheet.find("date", "day")):
        clock = written.cast(pl.String).str.replace("^1899-12-3[01] ", "")
        joined = (sheet.table[date].cast(pl.String) + " " + clock).alias(column)
        sheet = Sheet(sheet.table.select(ROW, joined), sheet.account)
    elif is_clock or is_number:
        at = read_seconds(sheet, column)
        if not _is_spreadsheet_days(at):
            _refuse_gaps(sheet, column, at)
            is_dated = bool((at > UNIX_SECONDS).all())
            at = at / 1000 if (at > UNIX_MILLISECONDS).all() else at
            if not (is_dated and options.timezone):
                return Moments(at, is_dated, at * 0 if is_dated else None)
    *offsets, local = read_times(sheet, {"time": column}, options, is_log=True)
    _refuse_gaps(sheet, column, local)
    return dated(local, offsets[0] if offsets else None)


def dated(local: pl.Series, minutes_from_utc: pl.Series | None) -> Moments:
    offset = None if minutes_from_utc is None else minutes_from_utc.cast(pl.Float64) * 60
    return Moments(local.dt.epoch("us") / 1e6, True, offset)


def read_seconds(sheet: Sheet, column: str) -> pl.Series:
    """Numbers, or minutes and seconds such as 1:05, with or without hours."""
    written = sheet.table[column]
    if written.dtype == pl.String:
        # DataShop's full stop is a duration that is not known.
        written = written.replace(".", None)
    seconds = as_number(written.cast(pl.String) if written.dtype == pl.Time else written)
    if seconds.null_count() > written.null_count():
        parts = written.cast(pl.String).str.extract_groups(CLOCK).struct.unnest().cast(pl.Float64)
        seconds = seconds.fill_null(parts["1"].fill_null(0) * 3600 + parts["2"] * 60 + parts["3"])
    refuse_unread(
        Sheet(sheet.table.select(ROW, written), sheet.account),
        column,
        seconds,
        "is not a number of seconds. Correct it, or leave the cell empty.",
    )
    sheet.refuse_any(seconds.abs() > 1e13, column, "is too large for seconds. Correct it.")
    return seconds


def _is_spreadsheet_days(numbers: pl.Series) -> bool:
    """Days since 1900 have the size of seconds since midnight, but lie far closer together."""
    if not numbers.is_between(3e4, 7e4).all():
        return False
    return bool((numbers * 1000 - (numbers * 1000).round()).abs().gt(1e-4).any()) and (
        2 * (numbers.unique().sort().diff() < 0.05).sum() > numbers.n_unique()
    )


def _refuse_gaps(sheet: Sheet, column: str, times: pl.Series) -> None:
    sheet.refuse_any(times.is_null(), column, "gives no time. Fill it in, or delete the row.")
