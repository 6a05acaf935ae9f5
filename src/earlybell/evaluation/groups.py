"""Splitting students into groups large enough to report on."""

from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from earlybell.learn.counting import Flags
from earlybell.readers.ordinary.columns import as_text, typed
from earlybell.words import figure, listing

SMALLEST_GROUP = 10
NO_VALUE = "(empty)"
# A column with more different numbers than this is cut into bands, each of so many students.
MOST_NUMBERS, BANDS, FEWEST_IN_A_BAND = 12, 4, 20


@dataclass(frozen=True)
class Grouping:
    """Every student is in one of `members`, so that their counts add up."""

    members: dict[str, Flags]
    too_few: list[str]


def grouping(values: pl.Series) -> Grouping:
    labels = _as_labels(values).fill_null(NO_VALUE)
    sizes = dict(labels.value_counts().sort("count", "label").rows())
    too_few = [label for label, size in sizes.items() if size < SMALLEST_GROUP]
    pooled = to_pool(sizes, len(too_few))
    members = {label: (labels == label).to_numpy() for label in sorted(sizes.keys() - pooled)}
    if pooled and len(labels) >= SMALLEST_GROUP:
        members[f"{listing(reversed(pooled), 3)} together"] = labels.is_in(pooled).to_numpy()
    return Grouping(members, sorted(too_few))


def to_pool(sizes: dict[str, int], hidden: int) -> list[str]:
    """So many of the groups, which come smallest first. If the pool is still small the next group
    joins it, because its figure could otherwise be had by subtraction."""
    is_small = 0 < sum(list(sizes.values())[:hidden]) < SMALLEST_GROUP
    return list(sizes)[: hidden + is_small]


def labelled(values: pl.Series, students: pl.Series) -> pl.DataFrame:
    """Each row's `label`, and an `order` to list the labels in. Numbers are cut into bands, and
    spellings that differ only in case are one."""
    meaning = typed(values)
    rows = pl.DataFrame({"order": meaning, "student": students})
    if meaning.dtype != pl.String and meaning.drop_nulls().n_unique() > MOST_NUMBERS:
        label = _band(rows.drop_nulls().unique()["order"])
    else:
        # Among a few numbers, a word such as "none" is an answer like them.
        rows = rows.with_columns(written=_as_labels(values).str.strip_chars(), same=as_text(values))
        same = pl.coalesce(pl.col("order").cast(pl.String), "same")
        label = pl.when(same.is_not_null()).then(pl.col("written").mode().min().over(same))
    return rows.select("order", label=label.fill_null(NO_VALUE))


def _band(known: pl.Series) -> pl.Expr:
    bands = min(BANDS, max(2, len(known) // FEWEST_IN_A_BAND))
    cuts = pl.Series([known.quantile(n / bands, "lower") for n in range(1, bands)]).unique().sort()
    if cuts[-1] == known.max():
        cuts = pl.concat([cuts[:-1], known.filter(known < cuts[-1]).top_k(1)]).unique().sort()
    said = [figure(cut) for cut in cuts]
    if len(set(said)) < len(said):
        said = [str(cut) for cut in cuts]
    names = [f"up to {said[0]}", *(f"over {a}, up to {b}" for a, b in pairwise(said))]
    band = pl.sum_horizontal((pl.col("order") > cut).cast(pl.Int64) for cut in cuts)
    name = band.replace_strict(dict(enumerate([*names, f"over {said[-1]}"])))
    return pl.when(pl.col("order").is_not_null()).then(name)


def _as_labels(values: pl.Series) -> pl.Series:
    labels = values.cast(pl.String).alias("label")
    return labels.str.strip_suffix(".0") if values.dtype.is_float() else labels
