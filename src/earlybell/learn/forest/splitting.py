"""The best Gini split of a node, among a random draw of the columns."""

from typing import NamedTuple

import numpy as np

from earlybell.learn.forest.bins import BINS
from earlybell.learn.forest.lanes import WIDTH, load, lowest_bit, spread, store, where_greater
from earlybell.learn.forest.steps import Array, Int, draw_below, step


class Sample(NamedTuple):
    """The table, and one tree's bootstrap of it."""

    bins: Array  # rows × columns
    labels: Array
    weights: Array  # how often each row was drawn
    rows: Array  # those drawn, each node's side by side, and then those left out
    random: Array


class Search(NamedTuple):
    """Working space. In rows of WIDTH cells, each lane belongs to one of the columns tried."""

    columns: Array  # all of them, with the node's draw in front
    totals: Array  # the node's weight in each class
    present: Array  # the classes that the node has, in front
    histogram: Array  # a row for each class and bin; all zero between searches
    left: Array  # a row for each class present
    best: Array  # two rows: the best score, and the last bin on its left

    @classmethod
    def empty(cls, columns: int, classes: int) -> "Search":
        lanes = (_aligned_rows(rows) for rows in (classes * BINS, classes, 2))
        counts = np.zeros((2, classes), np.uint32)
        return cls(np.zeros(columns, np.uint32), counts[0], counts[1], *lanes)


def _aligned_rows(rows: int) -> Array:
    """Zeros, flat, with each row in one cache line."""
    cells = np.zeros((rows + 1) * WIDTH, np.float32)
    return cells[-cells.ctypes.data // cells.itemsize % WIDTH :][: rows * WIDTH]


@step
def best_split(
    sample: Sample, search: Search, start: Int, end: Int, classes: Int, tries: Int
) -> tuple[Int, Int]:
    """The column and the last bin on its left. The column is -1 if none of those tried varies."""
    columns = search.columns
    for tried in range(tries):
        other = np.uint64(tried) + draw_below(sample.random, len(columns) - tried)
        columns[tried], columns[other] = columns[other], columns[tried]
    best_score, column, last_left = np.float32(0), -1, np.int64(0)
    for first in range(0, tries, WIDTH):
        lanes = min(WIDTH, tries - first)
        _score(search, _fill(sample, search, start, end, first, lanes), classes)
        for lane in range(lanes):
            if search.best[lane] > best_score:
                best_score = search.best[lane]
                column, last_left = columns[first + lane], np.int64(search.best[WIDTH + lane])
    return column, last_left


@step
def _fill(sample: Sample, search: Search, start: Int, end: Int, first: Int, lanes: Int) -> Int:
    """Add the node's rows to the histogram. Returns a bit for each bin that any lane uses."""
    used = np.uint64(0)
    for at in range(np.uint64(start), np.uint64(end)):
        row = sample.rows[at]
        weight = np.float32(sample.weights[row])
        offset = np.uint64(sample.labels[row] * (BINS * WIDTH))
        for lane in range(np.uint64(lanes)):
            bin_ = sample.bins[row, search.columns[np.uint64(first) + lane]]
            search.histogram[offset + bin_ * np.uint64(WIDTH) + lane] += weight
            used |= np.uint64(1) << bin_
    return used


@step
def _score(search: Search, used: Int, classes: Int) -> None:
    """Find each lane's best cut, and empty the histogram.

    Gini impurity is lowest where Σ count² / size, summed over both sides, is highest. A cut with
    an empty side scores 0 / 0, which beats nothing.
    """
    zero = spread(0)
    best, best_bin = zero, zero
    for at in range(classes):
        store(search.left, at, zero)
    while used:
        bin_ = lowest_bit(used)
        used &= used - np.uint64(1)
        left_size = right_size = left_squares = right_squares = zero
        for at in range(np.uint64(classes)):
            label = search.present[at]
            left = load(search.left, at) + load(search.histogram, label * BINS + bin_)
            right = spread(search.totals[label]) - left
            store(search.left, at, left)
            store(search.histogram, label * BINS + bin_, zero)
            left_size, left_squares = left_size + left, left_squares + left * left
            right_size, right_squares = right_size + right, right_squares + right * right
        score = left_squares / left_size + right_squares / right_size
        best_bin = where_greater(score, best, spread(bin_), best_bin)
        best = where_greater(score, best, score, best)
    store(search.best, 0, best)
    store(search.best, 1, best_bin)
