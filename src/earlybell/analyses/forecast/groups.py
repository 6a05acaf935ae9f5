"""Splitting a cohort into groups large enough to report on."""

from dataclasses import dataclass

import polars as pl

from earlybell.learn.counting import Flags
from earlybell.words import listing

SMALLEST_GROUP = 10
NO_VALUE = "(empty)"


@dataclass(frozen=True)
class Grouping:
    """Every student is in one of `members`, so that their counts add up."""

    members: dict[str, Flags]
    too_few: list[str]


def grouping(values: pl.Series) -> Grouping:
    """Small groups are pooled. If the pool is still small the next group joins it, because its
    figure could otherwise be had by subtraction."""
    labels = values.cast(pl.String).fill_null(NO_VALUE).alias("label")
    if values.dtype.is_float():
        labels = labels.str.strip_suffix(".0")
    sizes = dict(labels.value_counts().sort("count", "label").rows())
    too_few = [label for label, size in sizes.items() if size < SMALLEST_GROUP]
    pooled = list(sizes)[: len(too_few)]
    if 0 < sum(sizes[label] for label in pooled) < SMALLEST_GROUP:
        pooled = list(sizes)[: len(too_few) + 1]
    members = {label: (labels == label).to_numpy() for label in sorted(sizes.keys() - pooled)}
    if pooled and len(labels) >= SMALLEST_GROUP:
        members[f"{listing(reversed(pooled), 3)} together"] = labels.is_in(pooled).to_numpy()
    return Grouping(members, sorted(too_few))
