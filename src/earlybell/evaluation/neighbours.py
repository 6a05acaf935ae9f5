"""Each row's nearest rows, itself first, at a cost that grows with the rows and not their square.

A large table is cut into blocks of like rows, several times over, and searched within the blocks.
That can miss a far neighbour, and seldom misses a very near one.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlybell.evaluation.families import Numbers
from earlybell.learn.counting import Floats

BLOCK, CUTTINGS = 512, 4


def by_distance(points: Floats, count: int) -> tuple[Numbers, Floats]:
    """With their squared distances."""
    random = np.random.default_rng(0)

    def halved(rows: Numbers) -> Iterator[Numbers]:
        """Again and again, across the line between two of the rows."""
        if len(rows) <= BLOCK:
            yield rows
            return
        one, other = points[random.choice(rows, 2, replace=False)]
        for half in np.array_split(rows[np.argsort(points[rows] @ (one - other))], 2):
            yield from halved(half)

    def apart(rows: Numbers) -> Floats:
        own = points[rows]
        lengths = (own**2).sum(axis=1)
        return np.asarray(np.maximum(lengths[:, None] + lengths - 2 * own @ own.T, 0))

    return _nearest(len(points), count, halved, apart)


def by_differences(codes: NDArray[Any], count: int) -> tuple[Numbers, Floats]:
    """With the number of columns in which they differ."""
    random = np.random.default_rng(0)

    def in_order(rows: Numbers) -> list[Numbers]:
        """Sorted by the columns, taken in a random order."""
        order = np.lexsort(codes.T[random.permutation(codes.shape[1])])
        return np.array_split(order, -(-len(rows) // BLOCK))

    def apart(rows: Numbers) -> Floats:
        differences = np.zeros((len(rows), len(rows)), np.uint16)
        for column in codes[rows].T.copy():
            differences += column[:, None] != column
        return differences.astype(np.float64)

    return _nearest(len(codes), count, in_order, apart)


def _nearest(
    size: int,
    count: int,
    blocks: Callable[[Numbers], Iterable[Numbers]],
    apart: Callable[[Numbers], Floats],
) -> tuple[Numbers, Floats]:
    everyone = np.arange(size)
    neighbours, distances = np.zeros((size, count), np.intp), np.full((size, count), np.inf)
    is_small = size <= BLOCK * CUTTINGS
    cuttings = [[everyone]] if is_small else (blocks(everyone) for _ in range(CUTTINGS))
    for rows in (block for cutting in cuttings for block in cutting):
        between = apart(rows)
        np.fill_diagonal(between, -1e-12)
        places = np.argpartition(between, count - 1, axis=1)[:, :count]
        neighbours[rows], distances[rows] = _best(
            np.hstack([neighbours[rows], rows[places]]),
            np.hstack([distances[rows], np.take_along_axis(between, places, 1)]),
            count,
        )
    return neighbours, distances


def _best(found: Numbers, distances: Floats, count: int) -> tuple[Numbers, Floats]:
    """The nearest, with a row that was found twice taken once."""
    order = np.lexsort([distances, found], axis=1)
    found, distances = np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)
    distances[:, 1:][found[:, 1:] == found[:, :-1]] = np.inf
    order = np.argsort(distances, axis=1)[:, :count]
    return np.take_along_axis(found, order, 1), np.take_along_axis(distances, order, 1)
