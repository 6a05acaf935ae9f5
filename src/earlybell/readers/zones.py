"""Moving times into the course's zone. Each table here has `local`, and `offset` in minutes."""

import polars as pl

local = pl.col("local")


def utc_offset(zoned: pl.Expr) -> pl.Expr:
    return (zoned.dt.base_utc_offset() + zoned.dt.dst_offset()).dt.total_minutes()


def in_zone(times: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Times without an offset stay as they are."""
    utc = local - pl.duration(minutes="offset")
    zoned = utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return times.select(
        local=pl.coalesce(zoned.dt.replace_time_zone(None), local), offset=utc_offset(zoned)
    )


def from_wall_clock(times: pl.DataFrame, clock: str, zone: str, is_log: bool) -> pl.DataFrame:
    """Give offsets to times read off a clock in one zone, as far as moving them to another needs.

    When the clocks go back an hour comes twice, and only a log's order tells the two passes apart.
    """

    def offset(ambiguous: pl.Expr | str) -> pl.Expr:
        zoned = local.dt.replace_time_zone(clock, ambiguous=ambiguous, non_existent="null")  # type: ignore[arg-type]
        return utc_offset(zoned)

    hours = times.select(local.dt.truncate("30m").unique()).drop_nulls()
    repeated = hours.filter(offset("earliest") != offset("latest"))["local"]
    known = [pl.col("offset")]
    if is_log and len(repeated):
        rows = times.with_row_index().filter(local.dt.truncate("30m").is_in(repeated.implode()))
        is_newest_first = bool(times.select(local.first() > local.last()).item())
        rows = (rows.reverse() if is_newest_first else rows).with_columns(day=local.dt.date())
        steps_back = (local < local.shift()).fill_null(False)
        passes = pl.when(steps_back.cum_sum().over("day") > 0).then(pl.lit("latest"))
        rows = rows.with_columns(told=offset(passes.otherwise(pl.lit("earliest"))))
        rows = rows.filter(steps_back.sum().over("day") == 1)
        told = pl.repeat(None, times.height, dtype=pl.Int64, eager=True)
        known.append(pl.lit(told.scatter(rows["index"], rows["told"])))
    if clock != zone:
        known.append(offset("earliest"))
    return times.with_columns(offset=pl.coalesce(known))
