"""The four tables as `convert` writes them: in a fixed order, with times in ISO 8601."""

import polars as pl
import polars.selectors as cs

from earlybell.readers.zones import utc_offset
from earlybell.tables import OFFSET_SUFFIX, SCHEMAS, TIME, Tables

ORDER = {
    "events": ["course", "time", "student", "item"],
    "students": ["course", "student"],
    "submissions": ["course", "student", "task"],
    "courses": ["course"],
}


def as_written(tables: Tables) -> dict[str, pl.DataFrame]:
    written = {}
    for kind, table in tables.named().items():
        times = [name for name, dtype in SCHEMAS[kind].items() if dtype == TIME]
        written[kind] = (
            table.sort(ORDER[kind], maintain_order=True)
            .with_columns(_iso(name, table, tables.account.timezone) for name in times)
            .drop(cs.ends_with(OFFSET_SUFFIX))
        )
    return written


def _iso(column: str, table: pl.DataFrame, zone: str | None) -> pl.Expr:
    local = pl.col(column).dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
    offsets = [pl.col(column + OFFSET_SUFFIX)] if column + OFFSET_SUFFIX in table else []
    if zone:
        # The hour that the clocks repeat has two offsets, and a local time does not say which.
        zoned = pl.col(column).dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
        offsets.append(utc_offset(zoned))
    if not offsets:
        return local
    minutes = pl.coalesce(offsets)
    hours, rest = (
        (part).cast(pl.String).str.zfill(2) for part in (minutes.abs() // 60, minutes.abs() % 60)
    )
    sign = pl.when(minutes < 0).then(pl.lit("-")).otherwise(pl.lit("+"))
    return local + (sign + hours + ":" + rest).fill_null("")
