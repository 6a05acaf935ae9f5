"""Merging downloads of one log without doubling its rows."""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.joining.zones import is_between_zones, two_zones
from earlybell.readers.parts import Part, stack, without_overlap

time = pl.col("time")


def merged(files: list[Part]) -> pl.DataFrame:
    if len(files) == 1:
        return files[0].table
    _refuse_two_zones(files)
    _refuse_names_beside_ids(files)
    times = [file.table["time"] for file in files]
    step = next(
        (
            step
            for step in ("1d", "1m")
            if any((each == each.dt.truncate(step)).all() for each in times)
        ),
        "1s",
    )
    has_wording = all(file.table["wording"].is_not_null().any() for file in files)
    for file in files:
        file.table = file.table.with_columns(moment=time.dt.truncate(step))
    same = ["course", "moment", "wording" if has_wording else "student"]
    return stack(without_overlap(files, same))


def _refuse_names_beside_ids(files: list[Part]) -> None:
    by_name = [
        f for f in files if (f.table["student"] == f.table["name"]).sum() > f.table.height / 2
    ]
    named = {file.table["course"][0]: file for file in by_name}
    for file in files:
        if (other := named.get(file.table["course"][0])) and not any(file is f for f in by_name):
            raise InputError(
                f"{other.account.file} has no descriptions, so its students go by name, while "
                f"those of {file.account.file} go by id. Download it again, or leave one out."
            )


def _refuse_two_zones(files: list[Part]) -> None:
    """Such downloads would not merge, but double."""
    once = pl.concat(
        file.table.drop_nulls("wording")
        .unique("wording", keep="none")
        .select("course", "wording", "time", "file")
        for file in files
    ).sort("file")
    gap = time.dt.truncate("1m") - time.dt.truncate("1m").first()
    gaps = once.with_columns(
        gap=gap.over("course", "wording"),
        first=pl.col("file").first().over("course", "wording"),
    ).filter(pl.col("file") != pl.col("first"))
    apart = gaps.group_by("first", "file").agg(
        shifted=is_between_zones(pl.col("gap")).sum(), shared=pl.len()
    )
    for first, second, shifted, shared in apart.sort("first", "file").rows():
        if shifted >= max(5, shared / 2):
            raise two_zones(files[first].account, files[second].account)
