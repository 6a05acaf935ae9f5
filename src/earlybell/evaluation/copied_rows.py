"""Finding rows of a table that are near-copies.

Two rows are copies if they are far closer than their neighbours lead one to expect. In m dimensions
the rows within a distance grow as its m-th power, so a row's further neighbours tell both m and how
many near ones chance would give it. A narrow table has a small m, and its ties are no surprise.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from earlybell.evaluation.families import Numbers, as_families, linked
from earlybell.learn.counting import Flags, Floats

# A row's copies are among its NEAR nearest; those from there to FAR show its surroundings.
NEAR, FAR = 10, 30
FEWEST_ROWS = 20
# A large table is cut into blocks of like rows, several times over, and searched within them.
BLOCK, CUTTINGS = 1024, 3
# Close up, a table has fewer dimensions than it shows further out.
CAUTION = 0.7
FALSE_DISCOVERIES = 0.01
# In squared distances: a copy is this many times nearer than the surroundings, at the least.
NEARER = 3
WIDEST_CATEGORY = 16


def row_families(table: pl.DataFrame, owners: pl.Series | None = None) -> pl.Series:
    """Each row's family, which is empty if it has no near-copy.

    `table` has the predictors, as numbers or text, without ids. Rows of one owner are expected to
    be alike, so a family takes two owners.
    """
    table = table.select(name for name in table.columns if table[name].n_unique() > 1)
    if not table.width:
        return as_families(np.arange(table.height))
    same = table.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy().astype(int) - 1
    _, first, copies = np.unique(same, return_index=True, return_counts=True)
    if len(first) < FEWEST_ROWS:
        return as_families(np.arange(table.height))
    owner = np.arange(table.height) if owners is None else owners.rank("dense").to_numpy()
    is_shared = np.bincount(same, owner != owner[first][same]) > 0

    distinct = table[first]
    near, chance = _chances(distinct, copies)
    # A row stands first among its own neighbours, for its exact copies.
    is_other = (owner[first][near] != owner[first][:, None]) | is_shared[near]
    is_telling = _is_telling(distinct)
    chance[~(is_other & is_telling[near] & is_telling[:, None])] = 1
    row, place = np.nonzero(chance <= _bar(chance.min(axis=1)))
    family = linked(len(first), row, near[row, place])
    is_copied = np.isin(family, family[row])[same]
    return as_families(np.where(is_copied, family[same], len(first) + np.arange(table.height)))


def _chances(table: pl.DataFrame, copies: Numbers) -> tuple[Numbers, Floats]:
    """Each row's nearest rows, and how many as near as each it would have by chance."""
    parts = [_placed(values) for values in table]
    # Values on a coarse scale tie easily, so no distance counts as less than a usual step.
    step = np.median([step for _, step in parts])
    far = min(FAR, table.height * 2 // 3)
    inner = min(NEAR, far // 2)
    neighbours, squares = _nearest(np.hstack([points for points, _ in parts]), far + 1)
    squares = squares + step
    growth = np.log(squares[:, far] / squares[:, inner])[neighbours].mean(axis=1)
    power = CAUTION * np.log(far / inner) / np.maximum(growth, 1e-9)
    power = np.minimum(power, table.width / 2)
    ratio = squares[:, :inner] / squares[:, inner, None]
    around = copies[neighbours[:, 1 : inner + 1]].sum(axis=1, keepdims=True)
    return neighbours[:, :inner], np.where(ratio * NEARER <= 1, around * ratio ** power[:, None], 1)


def _placed(values: pl.Series) -> tuple[Floats, float]:
    """A column as coordinates in which two random rows are about √2 apart, and its step squared."""
    if not values.dtype.is_numeric():
        level = values.cast(pl.String).rank("dense").fill_null(0).to_numpy()
        level = np.unique_inverse(level).inverse_indices
        if level.max() < WIDEST_CATEGORY:
            return np.eye(level.max() + 1)[level], 2
        corners = np.random.default_rng(0).normal(size=(level.max() + 1, WIDEST_CATEGORY))
        return corners[level] / np.sqrt(WIDEST_CATEGORY), 2
    numbers = values.cast(pl.Float64).to_numpy()
    is_known = np.isfinite(numbers)
    known = numbers[is_known] if is_known.any() else np.zeros(1)
    # Long tails are drawn in, or a few large values would leave all the others alike.
    middle = np.median(known)
    scale = 2 * np.abs(known - middle).mean() or 1
    drawn_in = np.arcsinh((np.where(is_known, numbers, middle) - middle) / scale)
    points = drawn_in / (drawn_in.std() or 1)
    levels, level = np.unique_inverse(points)
    step = np.median(np.gradient(levels)[level]) if len(levels) > 1 else 1
    return np.column_stack([points, ~is_known][: 1 + (not is_known.all())]), max(step**2, 1e-9)


def _nearest(points: Floats, count: int) -> tuple[Numbers, Floats]:
    """Each row's nearest rows with their squared distances, itself first."""
    random = np.random.default_rng(0)
    neighbours = np.zeros((len(points), count), np.intp)
    squares = np.full((len(points), count), np.inf)
    for _ in range(CUTTINGS if len(points) > BLOCK else 1):
        for rows in _blocks(points, np.arange(len(points)), random):
            lengths = (points[rows] ** 2).sum(axis=1)
            apart = np.maximum(lengths[:, None] + lengths - 2 * points[rows] @ points[rows].T, 0)
            np.fill_diagonal(apart, -1e-12)
            places = np.argpartition(apart, count - 1, axis=1)[:, :count]
            found = np.hstack([neighbours[rows], rows[places]])
            distances = np.hstack([squares[rows], np.take_along_axis(apart, places, 1)])
            neighbours[rows], squares[rows] = _best(found, distances, count)
    return neighbours, squares


def _best(found: Numbers, squares: Floats, count: int) -> tuple[Numbers, Floats]:
    """The nearest, with a row that was found twice taken once."""
    order = np.lexsort([squares, found], axis=1)
    found, squares = np.take_along_axis(found, order, 1), np.take_along_axis(squares, order, 1)
    squares[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf
    order = np.argsort(squares, axis=1)[:, :count]
    return np.take_along_axis(found, order, 1), np.take_along_axis(squares, order, 1)


def _blocks(points: Floats, rows: Numbers, random: np.random.Generator) -> Iterator[Numbers]:
    """Halved again and again, across the line between two of the rows."""
    if len(rows) <= BLOCK:
        yield rows
        return
    one, other = points[random.choice(rows, 2, replace=False)]
    for half in np.array_split(rows[np.argsort(points[rows] @ (one - other))], 2):
        yield from _blocks(points, half, random)


def _is_telling(table: pl.DataFrame) -> Flags:
    """Whether a row could single anyone out. Zeros and gaps cannot: all the idle have them."""
    surprise = np.zeros(table.height)
    for values in table:
        value = pl.col("value")
        says = value.is_not_null() & (value != 0 if values.dtype.is_numeric() else True)
        own = pl.when(says).then((table.height / pl.len().over(value)).log()).otherwise(0)
        surprise += values.to_frame("value").select(own).to_series().to_numpy()
    return np.asarray(surprise > 1.5 * np.log(table.height))


def _bar(chances: Floats) -> float:
    """Benjamini and Hochberg's: the largest chance that still counts."""
    ordered = np.sort(chances)
    passes = ordered <= FALSE_DISCOVERIES * np.arange(1, len(ordered) + 1) / len(ordered)
    return float(ordered[passes].max(initial=-1))
