"""Families: rows or students that are near-copies of one another, and must be tested together."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from earlybell.evaluation.leaks import DUPLICATES, Leak
from earlybell.words import counted

Numbers = NDArray[np.intp]


def linked(size: int, first: NDArray[Any], second: NDArray[Any]) -> Numbers:
    """A number from 0 for each of `size` things, shared by those that a chain of pairs joins."""
    pairs = coo_array((np.ones(len(first), bool), (first, second)), shape=(size, size))
    return np.asarray(connected_components(pairs, directed=False)[1], np.intp)


def as_families(numbers: Numbers) -> pl.Series:
    """Numbered from 0, and empty for whatever is alone."""
    number = pl.col("number")
    family = pl.when(number.is_duplicated()).then(number).rank("dense").cast(pl.Int64) - 1
    return pl.DataFrame({"number": numbers}).select(family=family).to_series()


def together(*groupings: pl.Series) -> Numbers:
    """A number for each row, to make folds by: rows that share a value in any of the groupings,
    such as the student and the family, share it. An empty value joins nothing."""
    rows = np.arange(len(groupings[0]))
    row = pl.col("row")
    first = pl.when(pl.col("value").is_null()).then(row).otherwise(row.min().over("value"))
    firsts = [pl.DataFrame({"value": g, "row": rows}).select(first).to_series() for g in groupings]
    return linked(len(rows), np.tile(rows, len(groupings)), np.concatenate(firsts))


def members(families: pl.Series, names: pl.Series) -> list[list[str]]:
    """The names in each family, with a family of one for each of the rest. Empty without copies."""
    if not families.count():
        return []
    rows = pl.DataFrame({"family": together(families, names), "name": names.cast(pl.String)})
    return sorted(rows.group_by("family").agg(pl.col("name").unique().sort())["name"].to_list())


def duplicates(families: pl.Series, column: str, noun: str = "student") -> list[Leak]:
    """The finding, if there is one, from the family of each student or row."""
    if not families.count():
        return []
    distinct = families.drop_nulls().n_unique() + families.null_count()
    finding = (
        f"{families.count():,} of {counted(len(families), noun)} have near-copies, so that there "
        f"are only {distinct:,} different ones. None was tested by a model that had learned from "
        "its copy"
    )
    return [Leak(column, DUPLICATES, finding, False)]
