"""Finding the clip that an observation of a student at a moment belongs to."""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.clips.codes import with_codes
from earlybell.readers.clips.moments import read_moments
from earlybell.readers.clips.roles import Table
from earlybell.readers.options import Options

# So many times do not all fall on whole minutes by chance.
FEWEST_TIMES = 10


def observed(
    table: Table, actions: pl.DataFrame, options: Options, clip_seconds: float
) -> pl.DataFrame:
    """`key`, `coder` and `code`, with no key where the student was not at work.

    The clip is the one that holds the moment. In a long pause it is that of the action which the
    pause belongs to, and otherwise the nearest within a clip's length.
    """
    moments, clock = read_moments(table, options), actions["clock"][0]
    if moments.is_dated != (clock == "dates") or clock == "restarting seconds":
        raise InputError(
            f"{table.sheet.name} has {'dates' if moments.is_dated else 'no dates'} in "
            f'"{table.found["time"]}" and the log has {clock}, so its labels match no clip. '
            "Give both dates with times, or both the seconds since the student began."
        )
    holds_minutes = actions["is_cut"].all() and clip_seconds % 60 == 0
    is_too_coarse = _is_in_minutes(moments.at) and not _is_in_minutes(actions["at"])
    if moments.is_dated and is_too_coarse and not holds_minutes:
        remedy = "add --clip-seconds 60" if actions["is_cut"].all() else "give each row its clip"
        raise InputError(
            f'{table.sheet.name}, column "{table.found["time"]}": the times are whole minutes, '
            f"which do not say which clip was seen. Give the seconds too, or {remedy}."
        )
    seen = with_codes(pl.DataFrame([table.ids("student"), moments.at.alias("seen")]), table)
    work = actions.select("student", "key", "at", "begins", "duration", "is_cut", "offset")
    if moments.offset is not None and not (
        work["offset"].has_nulls() or moments.offset.has_nulls()
    ):
        seen = seen.with_columns(pl.col("seen") - moments.offset)
        work = work.with_columns(pl.col("at", "begins") - pl.col("offset"))
    # Observers type the ids by hand.
    if not seen["student"].is_in(work["student"].implode()).all():
        seen, work = (t.with_columns(pl.col("student").str.to_lowercase()) for t in (seen, work))
    seen, work = seen.with_row_index().sort("seen"), work.sort("at", maintain_order=True)

    moment, ends = pl.col("seen"), pl.col("begins") + pl.col("duration").fill_null(0)
    distance = (moment - pl.col("at")).abs()
    merit = (
        pl.when(pl.col("is_cut") & (moment // clip_seconds == pl.col("at") // clip_seconds))
        .then(0)
        .when(distance == 0)
        .then(0)
        .when(moment.is_between("begins", ends))
        .then(1)
        .when(distance <= clip_seconds)
        .then(2 + distance)
    )
    neighbours = pl.concat(
        seen.join_asof(
            work, left_on="seen", right_on="at", by="student", strategy=side, check_sortedness=False
        ).with_columns(merit=merit)
        for side in ("forward", "backward")
    )
    best = neighbours.sort("index", "merit", nulls_last=True, maintain_order=True)
    return best.unique("index", keep="first", maintain_order=True).select(
        pl.when(pl.col("merit").is_not_null()).then("key"), "coder", "code"
    )


def _is_in_minutes(seconds: pl.Series) -> bool:
    return len(seconds) >= FEWEST_TIMES and bool((seconds.round(2) % 60 == 0).all())
