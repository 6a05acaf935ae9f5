"""A coded table, the ways to start k-modes on it, and one descent from a start."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earlybell.learn import kmodes_search as search
from earlybell.learn.columns import GAP
from earlybell.learn.forest.steps import Array
from earlybell.learn.kmodes_bits import packed

REFILLS = 30


class Solution(NamedTuple):
    cost: float
    modes: Array
    labels: Array
    passes: int


class CodedTable:
    """Rows of codes with positive weights. Nothing here changes, so threads can share it."""

    def __init__(self, cells: Array, widths: list[int], weights: Array) -> None:
        self.cells, self.weights, self.largest = cells, weights, max(widths)
        self.words, self.layout = packed(cells, self.largest)
        self.offsets = np.cumsum([1] + [width + 1 for width in widths])
        totals = self._tally(np.zeros(len(cells), np.int32), 1)[0]
        totals[self.offsets - 1] = 0
        self.totals = totals
        # A column's first slot is that of its gaps, which wins only if it has no value at all.
        bounds = (self.offsets - 1).tolist()
        usual = [totals[first:stop].argmax() - 1 for first, stop in pairwise(bounds)]
        self.usual = np.array(usual, np.int32)
        self.density = np.empty(len(cells))
        search.densities(cells, self.offsets, totals / weights.sum() / len(widths), self.density)

    def cao_start(self, clusters: int, draws: Array) -> Array:
        """Rows that are typical and far apart: the best, or drawn in proportion to that score."""
        appeal = self.density * self.weights if len(draws) else self.density
        chosen, nearest = np.empty(clusters, np.int32), np.empty(len(appeal), np.int32)
        search.spread_rows(self.words, self.layout, appeal, draws, nearest, chosen)
        return self.cells[chosen]

    def huang_start(self, draws: Array) -> Array:
        """The rows closest to made-up ones, whose values are drawn by their frequency."""
        running = np.cumsum(self.totals)
        before, after = running[self.offsets[:-1] - 1], running[self.offsets[1:] - 1]
        slots = np.searchsorted(running, before + draws * (after - before), side="right")
        targets = np.minimum(slots, self.offsets[1:] - 2) - self.offsets[:-1]
        chosen = np.empty(len(draws), np.int32)
        search.closest_rows(self.words, self.layout, self._pack(targets.astype(np.int32)), chosen)
        return self.cells[chosen]

    def completed(self, start: Array) -> list[Array]:
        """The start, or if some of its modes attract no row, versions with rows in their place."""
        modes = self._filled(start)
        labels, distances = np.empty((2, len(self.cells)), np.int32)
        search.assign(self.words, self._pack(modes), self.layout, labels, distances)
        is_idle = np.bincount(labels, minlength=len(modes)) == 0
        if not is_idle.any() or not distances.any():
            return [modes]
        # The lots are fixed, so that a given start has one result.
        odds = distances * self.weights
        rows = np.random.default_rng(0).choice(
            len(odds), (REFILLS, len(modes)), p=odds / odds.sum()
        )
        return list(np.where(is_idle[:, None], self.cells[rows], modes))

    def descend(self, start: Array, max_iter: int) -> Solution:
        """A cluster of the solution is empty only if the cost is 0 without it."""
        modes, passes = self._filled(start), 0
        labels, distances = np.empty((2, len(self.cells)), np.int32)
        table = self.cells, self.words, self.layout, self.weights, self.offsets, self.usual
        while True:
            centres = self._assign(modes, labels, distances)
            if passes == max_iter:
                break
            tallies, stale_until = self._tally(labels, len(modes)), np.empty(len(modes), np.int64)
            clusters = modes, centres, tallies, np.empty(modes.shape), stale_until
            more, is_settled = search.sweep(table, clusters, labels, distances, max_iter - passes)
            passes += more
            if is_settled and _wasted(len(modes), labels, distances) is None:
                break
        return Solution(float(np.multiply(distances, self.weights).sum()), modes, labels, passes)

    def _assign(self, modes: Array, labels: Array, distances: Array) -> Array:
        """Puts rows with their nearest mode. An empty cluster restarts at the worst fitted row."""
        while True:
            centres = self._pack(modes)
            search.assign(self.words, centres, self.layout, labels, distances)
            if (cluster := _wasted(len(modes), labels, distances)) is None:
                return centres
            modes[cluster] = self._filled(self.cells[(distances * self.weights).argmax()])

    def _filled(self, rows: Array) -> Array:
        return np.where(rows == GAP, self.usual, rows)

    def _pack(self, rows: Array) -> Array:
        return packed(rows, self.largest)[0]

    def _tally(self, labels: Array, clusters: int) -> Array:
        tallies = np.zeros((clusters, self.offsets[-1]))
        search.tally(self.cells, self.weights, self.offsets, labels, tallies)
        return tallies


def _wasted(clusters: int, labels: Array, distances: Array) -> int | None:
    """An empty cluster, if there is one and some row is not yet fitted exactly."""
    sizes = np.bincount(labels, minlength=clusters)
    smallest = int(sizes.argmin())
    return smallest if not sizes[smallest] and distances.any() else None
