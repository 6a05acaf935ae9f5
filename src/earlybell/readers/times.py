"""Dates and times in their usual spellings, with one order of day and month for a whole file."""

from collections.abc import Mapping
from datetime import date, datetime

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.options import Options
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.values import per_distinct, refuse_unread
from earlybell.tables import OFFSET_SUFFIX, TIME, FileAccount

EARLIEST, LATEST = datetime(1980, 1, 1), datetime(2100, 1, 1)
NUMERIC_FORMATS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y", "ymd": "%Y %m %d"}
NAMED_FORMATS = ["%d %B %Y", "%B %d %Y", "%Y %B %d"]
FILLER = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(?:at|of)\b"
CLOCK = (
    r"^(?<hour>\d{1,2}):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d(?:\.\d+)?))?\s*"
    r"(?:(?<half>[ap])\.? ?m\.?)?\s*(?<utc>z|utc|gmt)?"
    r"(?:(?<sign>[+-])(?<east_hours>\d\d):?(?<east_minutes>\d\d)?)?$"
)
UNREADABLE = "is not a date that Earlybell can read. Write it like 2026-10-05 14:30."


def read_times(
    sheet: Sheet, columns: Mapping[str, str], options: Options, is_log: bool = False
) -> list[pl.Series]:
    """Local times for `{our name: the sheet's column}`, and their offsets where the file has any.

    A deadline without a time of day is the end of that day.
    """
    written = {name: _split(sheet.table[column]) for name, column in columns.items()}
    order = options.date_order or _date_order(sheet, columns, written, is_log)
    series = []
    for name, parts in written.items():
        times = _join(parts, order, "23:59:59" if name == "due" else "0:00")
        times = times.with_columns(
            pl.when(pl.col("local").is_between(EARLIEST, LATEST)).then("local")
        )
        refuse_unread(sheet, columns[name], times["local"], UNREADABLE)
        if times["offset"].is_not_null().any():
            times = _in_zone(times, options.timezone) if options.timezone else times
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


def utc_offset(zoned: pl.Expr) -> pl.Expr:
    return (zoned.dt.base_utc_offset() + zoned.dt.dst_offset()).dt.total_minutes()


def _in_zone(times: pl.DataFrame, zone: str) -> pl.DataFrame:
    utc = pl.col("local") - pl.duration(minutes="offset")
    zoned = utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return times.select(
        local=pl.coalesce(zoned.dt.replace_time_zone(None), "local"), offset=utc_offset(zoned)
    )


def _split(values: pl.Series) -> pl.DataFrame:
    """Either finished times (`local`, `offset`), or text in two parts (`day`, `clock`)."""
    table, value = values.to_frame("value"), pl.col("value")
    if isinstance(values.dtype, pl.Datetime):
        offset = utc_offset(value) if values.dtype.time_zone else pl.lit(None, pl.Int64)
        return table.select(local=value.dt.replace_time_zone(None).cast(TIME), offset=offset)
    text = value.cast(pl.String)
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if table.select(number.is_not_null().any()).item():
        text = pl.coalesce(_number_as_text(number), text)
    clock = text.str.extract(r"\d{1,2}:\d\d.*$", 0)
    return (
        table.lazy().select(day=text.str.strip_suffix(clock.fill_null("")), clock=clock).collect()
    )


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


def _join(parts: pl.DataFrame, order: str, no_clock: str) -> pl.DataFrame:
    if "local" in parts:
        return parts
    days = per_distinct(parts["day"], lambda distinct: _days(distinct, order))
    clocks = per_distinct(parts["clock"].fill_null(no_clock), _clocks).struct.unnest()
    return clocks.select(
        local=pl.lit(days).cast(TIME) + pl.duration(microseconds="microseconds"), offset="offset"
    )


def _days(text: pl.Series, order: str) -> pl.Series:
    words = (
        text.str.to_lowercase()
        .str.replace_all(FILLER, "")
        .str.replace_all(r"(\d)(?:st|nd|rd|th|t)\b", "$1")
        .str.replace(r"sept\b", "sep")
        .str.replace_all(r"[\W_]+", " ")
        .str.strip_chars()
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1 $2 $3")
    )
    if order == "ymd":
        words = words.str.replace(r"^(\d\d \d\d? \d\d?)$", "20$1")
    words = words.str.replace(r"^((?:\d\d?|[a-z]+) \w+) (\d\d)$", "$1 20$2")
    readings = []
    for form in [NUMERIC_FORMATS[order], NUMERIC_FORMATS["ymd"], *NAMED_FORMATS]:
        day = pl.col("words").str.to_date(form, strict=False)
        readings.append(pl.when(day.dt.year().is_between(1000, 9999)).then(day))
    return words.to_frame("words").select(pl.coalesce(readings)).to_series()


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


def _date_order(
    sheet: Sheet, columns: Mapping[str, str], written: dict[str, pl.DataFrame], is_log: bool
) -> str:
    text = {name: parts["day"] for name, parts in written.items() if "day" in parts}
    if not text:
        return "dmy"
    distinct = pl.concat([days.unique() for days in text.values()])
    day_first, month_first = _days(distinct, "dmy"), _days(distinct, "mdy")
    if day_first.null_count() != month_first.null_count():
        return "dmy" if day_first.null_count() < month_first.null_count() else "mdy"
    # A log runs from day to day; read the wrong way round, it leaps from month to month.
    if is_log and _span(day_first) * 4 < _span(month_first):
        return "dmy"
    if is_log and _span(month_first) * 4 < _span(day_first):
        return "mdy"
    unclear = distinct.filter(day_first != month_first).to_list()
    for name, days in text.items():
        sheet.refuse_any(
            days.is_in(unclear),
            columns[name],
            "could have the day or the month first, and no other date in the file settles it. "
            "Say which with --date-order dmy or --date-order mdy.",
        )
    return "dmy"


def _span(days: pl.Series) -> int:
    known: list[date] = days.drop_nulls().to_list()
    return (max(known) - min(known)).days if known else 0
