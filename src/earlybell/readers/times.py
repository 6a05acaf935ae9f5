"""Dates and times in their usual spellings, with one order of day and month for a whole file."""

from collections.abc import Mapping
from datetime import datetime

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.days import likely_orders, readings, swapped_back
from earlybell.readers.options import Options
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.values import per_distinct, refuse_unread
from earlybell.readers.zones import from_wall_clock, in_zone, utc_offset
from earlybell.tables import OFFSET_SUFFIX, TIME, FileAccount

EARLIEST, LATEST = datetime(1980, 1, 1), datetime(2100, 1, 1)
CLOCK = (
    r"^(?<hour>\d{1,2}):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?\s*(?:uhr|hrs?|h)?"
    r"(?:(?<half>[ap])\.?\s?m\.?)?\s*(?<utc>z|utc|gmt)?"
    r"(?:(?<sign>[+-])(?<east_hours>\d\d):?(?<east_minutes>\d\d)?)?$"
)
# Such as the 9.30 of Finnish and the 9h30 of French. It must follow a whole date.
CLOCK_WITHOUT_COLON = r"(\d\D+\d\d+\D*\s\d\d?)[.h](\d\d)(?:\.(\d\d))?$"
UNREADABLE = "is not a date that Earlybell can read. Write it like 2026-10-05 14:30."


def read_times(
    sheet: Sheet,
    columns: Mapping[str, str],
    options: Options,
    is_log: bool = False,
    *,
    is_download: bool = False,
    usual_order: str | None = None,
) -> list[pl.Series]:
    """Local times for `{our name: the sheet's column}`, and their offsets where the file has any.

    A deadline without a time of day is the end of that day. A download is in the zone of whoever
    made it. `usual_order` is that of the file's language, for dates that leave it open.
    """
    written = {name: _split(sheet.table[column]) for name, column in columns.items()}
    days = _days(sheet, columns, written, is_log, options.date_order, usual_order)
    series = []
    for name, parts in written.items():
        times = _join(parts, days, "23:59:59" if name == "due" else "0:00")
        times = times.with_columns(
            pl.when(pl.col("local").is_between(EARLIEST, LATEST)).then("local")
        )
        refuse_unread(sheet, columns[name], times["local"], UNREADABLE)
        if is_download and (zone := options.timezone):
            times = from_wall_clock(times, options.download_timezone or zone, zone, is_log)
        if times["offset"].null_count() < times.height:
            times = in_zone(times, options.timezone) if options.timezone else times
            series.append(times["offset"].cast(pl.Int16).alias(name + OFFSET_SUFFIX))
        series.append(times["local"].alias(name))
    return series


def read_start(options: Options) -> datetime | None:
    if options.start is None:
        return None
    table = pl.DataFrame({ROW: 1, "start": str(options.start)})
    try:
        times = read_times(Sheet(table, FileAccount("", "")), {"start": "start"}, options)
        start: datetime | None = times[-1][0]
    except InputError:
        start = None
    if start is None:
        raise InputError(f"--start {options.start} is not a clear date. Write it like 2026-09-28.")
    return start


def _split(values: pl.Series) -> pl.DataFrame:
    """Either finished times (`local`, `offset`), or text in two parts (`day`, `clock`)."""
    table, value = values.to_frame("value"), pl.col("value")
    if isinstance(values.dtype, pl.Datetime):
        offset = utc_offset(value) if values.dtype.time_zone else pl.lit(None, pl.Int64)
        return table.select(local=value.dt.replace_time_zone(None).cast(TIME), offset=offset)
    if values.dtype.is_integer() and values.is_between(3e8, 5e9).all():
        seconds = value.cast(pl.Int64) * 1_000_000
        return table.select(local=seconds.cast(TIME), offset=seconds * 0)
    text = values.cast(pl.String)
    if not text.str.contains(":", literal=True).all():
        text = per_distinct(text, _with_colons)
    clock = value.str.extract(r"[0-9]{1,2}:.*", 0)
    parts = {"day": value.str.strip_suffix(clock.fill_null("")), "clock": clock}
    return text.to_frame("value").lazy().select(**parts).collect()


def _with_colons(text: pl.Series) -> pl.Series:
    value = pl.col("value")
    number = value.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    dotted = value.str.replace(CLOCK_WITHOUT_COLON, "$1:$2:$3").str.strip_suffix(":")
    return text.to_frame("value").select(pl.coalesce(_number_as_text(number), dotted)).to_series()


def _number_as_text(number: pl.Expr) -> pl.Expr:
    """Spreadsheet days, Unix seconds or milliseconds, or 20261005: their ranges do not overlap."""

    def since_1970(seconds: pl.Expr) -> pl.Expr:
        return (seconds.round().clip(0, 5e9) * 1e6).cast(pl.Int64, strict=False).cast(TIME)

    serial = since_1970((number - 25_569) * 86_400)
    return (
        pl.when(number.is_between(3e4, 7e4) & (number == number.floor()))
        .then(serial.dt.to_string("%F"))
        .when(number.is_between(3e4, 7e4))
        .then(serial.dt.to_string("%F %T"))
        .when(number.is_between(3e8, 5e9))
        .then(since_1970(number).dt.to_string("%F %TZ"))
        .when(number.is_between(3e11, 5e12))
        .then(since_1970(number / 1000).dt.to_string("%F %TZ"))
    )


def _join(parts: pl.DataFrame, dates: pl.DataFrame, no_clock: str) -> pl.DataFrame:
    if "local" in parts:
        return parts
    days = parts.select("day").join(dates, on="day", how="left", maintain_order="left")["date"]
    clocks = per_distinct(parts["clock"].fill_null(no_clock), _clocks).struct.unnest()
    return clocks.select(
        local=pl.lit(days).cast(TIME) + pl.duration(microseconds="microseconds"), offset="offset"
    )


def _clocks(text: pl.Series) -> pl.Series:
    fields = text.str.to_lowercase().str.replace(",", ".").str.extract_groups(CLOCK).struct.unnest()
    hour, minute, second, east_hours, east_minutes = (
        pl.col(name).cast(pl.Float64, strict=False)
        for name in ("hour", "minute", "second", "east_hours", "east_minutes")
    )
    hour = (
        pl.when(pl.col("half").is_null() & (hour <= 24))
        .then(hour)
        .when(hour <= 12)
        .then(hour % 12 + 12 * (pl.col("half") == "p"))
    )
    east = (east_hours * 60 + east_minutes.fill_null(0)) * (1 - 2 * (pl.col("sign") == "-"))
    return fields.select(
        pl.struct(
            microseconds=((hour * 3600 + minute * 60 + second.fill_null(0)) * 1e6)
            .round()
            .cast(pl.Int64),
            offset=pl.coalesce(east, pl.when(pl.col("utc").is_not_null()).then(0)).cast(pl.Int64),
        )
    ).to_series()


def _days(
    sheet: Sheet,
    columns: Mapping[str, str],
    written: dict[str, pl.DataFrame],
    is_log: bool,
    given_order: str | None,
    usual_order: str | None,
) -> pl.DataFrame:
    """The `date` of each distinct `day`."""
    text = {name: parts["day"] for name, parts in written.items() if "day" in parts}
    if not text:
        return pl.DataFrame()
    distinct = pl.concat(days.rle().struct["value"] for days in text.values()).alias("day")
    distinct = distinct.drop_nulls().unique(maintain_order=True)
    dates = readings(distinct)
    orders = [given_order] if given_order else likely_orders(dates, is_log)
    order = usual_order if usual_order and usual_order in orders else orders[0]
    if order != usual_order and {"dmy", "mdy"} <= {*orders}:
        unclear = distinct.filter(dates["dmy"] != dates["mdy"]).to_list()
        for name, days in text.items() if unclear else []:
            sheet.refuse_any(
                days.is_in(unclear),
                columns[name],
                "could have the day or the month first, and no other date in the file settles it. "
                "Say which with --date-order dmy or --date-order mdy.",
            )
    meant = None if given_order == "ymd" else swapped_back(distinct, dates[order])
    if meant is not None and not is_log:
        raise InputError(
            f"In {sheet.name}, a spreadsheet seems to have swapped the day and month of the dates "
            "up to the 12th. Use the file as it was downloaded, or write all dates in one way."
        )
    return pl.DataFrame([distinct, (dates[order] if meant is None else meant).alias("date")])
