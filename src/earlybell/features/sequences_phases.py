"""The order of a log's phases, and which of them count."""

import re

import polars as pl

from earlybell.errors import InputError
from earlybell.words import listing

# Words that tell their own order, though only beside others of the same scale.
SCALES = [
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"],
    ["first", "second", "third", "fourth", "fifth", "sixth"],
    ["pre", "before", "early", "mid", "middle", "late", "later", "after", "post"],
]
# The share of students whose rows must agree on an order that nothing else tells.
AGREEING = 0.75
# A phase is nearly empty with under so many students, if that is at most this share of the fullest.
FEWEST_STUDENTS, SLIGHT = 5, 0.1


def in_order(actions: pl.DataFrame, is_dated: bool) -> list[str]:
    """As students go through them. Without dates, names such as "Phase II" count for more."""
    firsts = actions.with_row_index().group_by("who", "phase").agg(pl.min("index", "at"))
    place = pl.col("index").rank().over("who") - (pl.len().over("who") + 1) / 2
    phases = (
        firsts.with_columns(place=place).group_by("phase").agg(pl.median("at"), pl.mean("place"))
    )
    names = phases.sort("place", "at", "phase")["phase"].to_list()
    if is_dated:
        return names
    if told := _told_places(names):
        return [name for _, name in sorted(zip(told, names, strict=True))]
    steps = (
        pl.col("phase").cast(pl.Enum(names)).to_physical().cast(pl.Int64).sort_by("index").diff()
    )
    agrees = firsts.group_by("who").agg(agrees=steps.min() > 0)["agrees"].drop_nulls()
    if agrees.sum() < AGREEING * len(agrees):
        raise InputError(
            f"The phases {listing(names, 4)} come in no one order, and the log has no dates. "
            "Number them 1, 2 and so on, or leave them unread with --ignore phase."
        )
    return names


def _told_places(names: list[str]) -> list[int] | None:
    """Only if the names differ in a single number or ordinal: "30 Sep" is before "7 Oct"."""
    parts = [re.findall(r"(?:^-)?\d+|[^\W\d_]+", name.lower()) for name in names]
    if len(set(map(len, parts))) > 1:
        return None
    differing = [words for words in zip(*parts, strict=True) if len(set(words)) > 1]
    if len(differing) != 1:
        return None
    (words,) = differing
    if all(word.lstrip("-").isdecimal() for word in words):
        return list(map(int, words))
    return next(([s.index(word) for word in words] for s in SCALES if set(words) <= set(s)), None)


def peopled(actions: pl.DataFrame, phases: list[str]) -> list[str]:
    """Without the nearly empty ones, such as a tester's. A late phase may well be small, but the
    first must hold a fair part of the class."""
    sizes = dict(actions.group_by("phase").agg(pl.col("who").n_unique()).rows())
    kept: list[str] = []
    for phase in phases:
        size = sizes.get(phase, 0)
        if size > SLIGHT * max(sizes.values()) or (kept and size >= FEWEST_STUDENTS):
            kept.append(phase)
    return kept
