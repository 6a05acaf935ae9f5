"""One classification tree, grown on a bootstrap sample until no leaf can be split."""

from typing import NamedTuple

import numpy as np

from earlybell.learn.forest.bins import BINS
from earlybell.learn.forest.splitting import Sample, Search, best_split
from earlybell.learn.forest.steps import Array, Int, draw_below, step


class Tree(NamedTuple):
    """A row goes to `child`, or to the next node if its bin in `column` is above `cut`.

    A leaf is its own child, with a cut that no bin is above.
    """

    column: Array
    cut: Array
    child: Array
    label: Array
    start: Array  # a node's rows lie from `start` up to `end` in the sample
    end: Array

    @classmethod
    def empty(cls, rows: int) -> "Tree":
        return cls(*np.zeros((len(cls._fields), 2 * rows), np.uint32))


@step
def bootstrap(sample: Sample) -> Int:
    """Draw as many rows as there are, with replacement. Returns how many different ones."""
    weights, rows = sample.weights, sample.rows
    for row in range(len(rows)):
        weights[row] = 0
    for _ in range(len(rows)):
        weights[draw_below(sample.random, len(rows))] += 1
    drawn, last = 0, len(rows) - 1
    for row in range(len(rows)):
        rows[drawn] = rows[last] = row
        drawn += weights[row] > 0
        last -= weights[row] == 0
    return drawn


@step
def grow(tree: Tree, sample: Sample, search: Search, drawn: Int, tries: Int) -> Int:
    """Returns the number of nodes."""
    for column in range(len(search.columns)):
        search.columns[column] = column
    tree.start[0], tree.end[0] = 0, drawn
    node, nodes = np.int64(0), np.int64(1)
    while node < nodes:
        start, end = np.int64(tree.start[node]), np.int64(tree.end[node])
        classes = _count_classes(sample, search, start, end)
        column, last_left = -1, 0
        if classes > 1:
            column, last_left = best_split(sample, search, start, end, classes, tries)
        if column < 0:
            tree.column[node], tree.cut[node], tree.child[node] = 0, BINS, node
            tree.label[node] = _commonest(search, classes, sample.random)
        else:
            middle, first_right = _partition(sample, start, end, column, last_left)
            tree.column[node], tree.child[node] = column, nodes
            tree.cut[node] = (last_left + first_right) >> 1
            tree.start[nodes], tree.end[nodes] = start, middle
            tree.start[nodes + 1], tree.end[nodes + 1] = middle, end
            nodes += 2
        node += 1
    return nodes


@step
def _count_classes(sample: Sample, search: Search, start: Int, end: Int) -> Int:
    totals = search.totals
    for label in range(len(totals)):
        totals[label] = 0
    for at in range(np.uint64(start), np.uint64(end)):
        row = sample.rows[at]
        totals[sample.labels[row]] += sample.weights[row]
    classes = 0
    for label in range(len(totals)):
        search.present[classes] = label
        classes += totals[label] > 0
    return classes


@step
def _commonest(search: Search, classes: Int, random: Array) -> Int:
    """Ties fall at random."""
    winner, ties = search.present[0], 1
    for at in range(1, classes):
        label = search.present[at]
        if search.totals[label] > search.totals[winner]:
            winner, ties = label, 1
        elif search.totals[label] == search.totals[winner]:
            ties += 1
            if not draw_below(random, ties):
                winner = label
    return winner


@step
def _partition(sample: Sample, start: Int, end: Int, column: Int, cut: Int) -> tuple[Int, Int]:
    """Move the left side's rows to the front. Returns where they end, and the right's first bin."""
    rows, middle, first_right = sample.rows, np.uint64(start), np.int64(BINS)
    for at in range(np.uint64(start), np.uint64(end)):
        row = rows[at]
        bin_ = np.int64(sample.bins[row, np.uint64(column)])
        # Swapping every row is faster than a branch that cannot be predicted.
        rows[at], rows[middle] = rows[middle], row
        middle += np.uint64(bin_ <= cut)
        first_right = min(first_right, bin_ + BINS * (bin_ <= cut))
    return np.int64(middle), first_right
