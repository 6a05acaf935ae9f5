"""Finding rows of a table that are near-copies.

Two rows are copies if they are far closer than their neighbours lead one to expect. In m dimensions
the rows within a distance grow as its m-th power, so a row's further neighbours tell both m and how
many near ones chance would give it. A narrow table has a small m, and its ties are no surprise.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.evaluation.clumps import clumps
from earlybell.evaluation.families import Numbers, as_families, linked
from earlybell.evaluation.neighbours import by_differences, by_distance
from earlybell.learn.counting import Flags, Floats

# A row's copies are among its NEAR nearest; those from there to FAR show its surroundings.
NEAR, FAR = 10, 30
FEWEST_ROWS = 20
# Close up, a table has fewer dimensions than it shows further out.
CAUTION = 0.85
# Shares of false discoveries. The second applies from so many sure copies, or if it finds this
# share of the rows.
TO_RAISE_ALARM, ONCE_RAISED, MANY, WIDESPREAD = 2e-5, 0.06, 6, 0.12
# In squared distances: a copy is this many times nearer than the surroundings, at the least.
NEARER = 2.5
WIDEST_CATEGORY = 16
# Of a column's high values.
LITTLE = 0.05


@dataclass(frozen=True)
class _Search:
    neighbours: Numbers
    squares: Floats
    # Values on a coarse scale tie easily, so no distance counts as less than a usual step.
    step: float
    most_power: float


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
    far = min(FAR, len(first) * 2 // 3)
    by_size, clump = _by_size(distinct, far)
    searches = [_chances(search, copies) for search in (by_size, _by_cells(distinct, far))]
    near, chance = (np.hstack(parts) for parts in zip(*searches, strict=True))
    # A row stands first among its own neighbours, for its exact copies.
    is_other = (owner[first][near] != owner[first][:, None]) | is_shared[near]
    is_telling = _is_telling(distinct)
    chance[~(is_other & is_telling[near] & is_telling[:, None])] = 1
    row, place = np.nonzero(chance <= _bar(chance.min(axis=1)))
    clumped, heads = _clumped(clump, is_telling, same, owner)
    row, partner = np.concatenate([row, clumped]), np.concatenate([near[row, place], heads])
    family = linked(len(first), row, partner)
    is_copied = np.isin(family, family[row])
    if is_copied.mean() >= WIDESPREAD:
        # Among so many copies, a tie in a crowded place is most likely one too.
        is_copied |= is_shared & is_telling
    is_copied = is_copied[same]
    return as_families(np.where(is_copied, family[same], len(first) + np.arange(table.height)))


def _clumped(
    clump: Numbers, is_telling: Flags, same: Numbers, owner: Numbers
) -> tuple[Numbers, Numbers]:
    """The distinct rows of the clumps that are families, and for each its clump's first."""
    row, telling = pl.col("row"), pl.col("telling")
    rows = pl.DataFrame(
        {"row": same, "clump": clump[same], "owner": owner, "telling": is_telling[same]}
    )
    # The idle crowd together too, and a few of them always stand out a little.
    is_family = (pl.col("owner").n_unique() > 1) & telling.all()
    rows = rows.filter((np.bincount(clump) > 1)[clump[same]]).filter(is_family.over("clump"))
    rows = rows.with_columns(head=row.min().over("clump"))
    return rows["row"].to_numpy(), rows["head"].to_numpy()


def _by_size(table: pl.DataFrame, far: int) -> tuple[_Search, Numbers]:
    """For copies with a little noise in every cell. With the clumps that this shows."""
    parts = [_placed(values) for values in table]
    points = np.hstack([points for points, _ in parts])
    step = float(np.median([step for _, step in parts]))
    neighbours, squares = by_distance(points, far + 1)
    clump = clumps(points, neighbours[:, : NEAR + 1], squares[:, : NEAR + 1], step)
    return _Search(neighbours, squares, step, most_power=table.width / 2), clump


def _by_cells(table: pl.DataFrame, far: int) -> _Search:
    """For copies in which a few cells are quite different."""
    codes = table.select(pl.all().rank("dense").fill_null(0)).to_numpy()
    return _Search(*by_differences(codes, far + 1), step=1, most_power=table.width)


def _chances(search: _Search, copies: Numbers) -> tuple[Numbers, Floats]:
    """Each row's nearest rows, and how many as near as each it would have by chance."""
    neighbours, squares = search.neighbours, search.squares + search.step
    far = neighbours.shape[1] - 1
    inner = min(NEAR, far // 2)
    growth = np.log(squares[:, far] / squares[:, inner])[neighbours].mean(axis=1)
    power = np.minimum(CAUTION * np.log(far / inner) / np.maximum(growth, 1e-9), search.most_power)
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


def _is_telling(table: pl.DataFrame) -> Flags:
    """Whether a row could single anyone out. Gaps and tiny values cannot: the idle share them."""
    surprise = np.zeros(table.height)
    for values in table:
        value = pl.col("value")
        says = value.is_not_null()
        if values.dtype.is_numeric():
            says &= value.abs() > LITTLE * value.abs().quantile(0.95)
        own = pl.when(says).then((table.height / pl.len().over(value)).log()).otherwise(0)
        surprise += values.to_frame("value").select(own).to_series().to_numpy()
    return np.asarray(surprise > 1.5 * np.log(table.height))


def _bar(chances: Floats) -> float:
    """The largest chance that still counts, after Benjamini and Hochberg. It takes much to show
    that a table has copies. Once it has, to miss one does more harm than to join two strangers."""
    ordered = np.sort(chances)
    share = np.arange(1, len(ordered) + 1) / len(ordered)
    sure = ordered[ordered <= TO_RAISE_ALARM * share]
    likely = ordered[ordered <= ONCE_RAISED * share]
    is_widespread = len(likely) >= max(2 * MANY, WIDESPREAD * len(ordered))
    return float((likely if len(sure) >= MANY or is_widespread else sure).max(initial=-1))
