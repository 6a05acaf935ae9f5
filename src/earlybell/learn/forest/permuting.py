"""What a tree loses in accuracy on its out-of-bag rows when each column in turn is shuffled.

Shuffling a column changes a row's leaf only if the row's path asks about that column and the new
value answers otherwise. Only those detours are walked.
"""

from typing import NamedTuple

import numpy as np

from earlybell.learn.forest.growing import Tree
from earlybell.learn.forest.splitting import Sample
from earlybell.learn.forest.steps import Array, Int, draw_below, step

BATCH = 512
DETOUR = np.dtype([(name, np.uint32) for name in ("row", "column", "bin", "node")])


class Shuffle(NamedTuple):
    """Working space. Each column reads the one shuffle from a starting point of its own."""

    donors: Array  # the out-of-bag rows in random order, twice over
    shifts: Array  # by column, the starting point
    last_detour: Array  # by column, the last row that it led astray
    detours: Array

    @classmethod
    def empty(cls, rows: int, columns: int) -> "Shuffle":
        shifts, last_detour = np.zeros((2, columns), np.uint32)
        return cls(
            np.zeros(2 * rows, np.uint32),
            shifts,
            last_detour,
            np.zeros(BATCH + columns + 1, DETOUR),
        )


@step
def count_losses(
    tree: Tree, nodes: Int, sample: Sample, drawn: Int, shuffle: Shuffle, losses: Array
) -> None:
    """Add to each column's loss the right answers that it costs, less those that it gains."""
    bins, left_out = sample.bins, len(sample.rows) - drawn
    donors, detours = shuffle.donors, shuffle.detours
    for at in range(left_out):
        other = draw_below(sample.random, at + 1)
        donors[at] = donors[other]
        donors[other] = sample.rows[drawn + at]
    for at in range(left_out):
        donors[left_out + at] = donors[at]
    for at in range(nodes):
        shuffle.shifts[tree.column[at]] = draw_below(sample.random, left_out)
        shuffle.last_detour[tree.column[at]] = len(sample.rows)

    waiting = np.uint64(0)
    for at in range(np.uint64(left_out)):
        row, node, first = sample.rows[np.uint64(drawn) + at], np.uint64(0), waiting
        while tree.child[node] != node:
            column, cut, child = tree.column[node], tree.cut[node], tree.child[node]
            other_bin = bins[donors[at + shuffle.shifts[column]], column]
            node = child + np.uint64(bins[row, column] > cut)
            other_node = child + np.uint64(other_bin > cut)
            # Always written and seldom kept, since a branch here cannot be predicted.
            detour = detours[waiting]
            detour.row, detour.column, detour.bin, detour.node = row, column, other_bin, other_node
            last = shuffle.last_detour[column]
            is_new = (other_node != node) & (last != row)
            shuffle.last_detour[column] = row if is_new else last
            waiting += np.uint64(is_new)
        is_right = tree.label[node] == sample.labels[row]
        for each in range(first, waiting):
            losses[detours[each].column] += is_right
        if waiting >= BATCH or at + 1 == left_out:
            _walk(tree, sample, detours, waiting, losses)
            waiting = np.uint64(0)


@step
def _walk(tree: Tree, sample: Sample, detours: Array, waiting: Int, losses: Array) -> None:
    """Take all detours down a level at a time, so that none waits for another's memory reads."""
    while waiting:
        kept = np.uint64(0)
        for at in range(waiting):
            detour = detours[at]
            row, shuffled, other_bin, node = detour.row, detour.column, detour.bin, detour.node
            column = tree.column[node]
            own_bin = np.uint32(sample.bins[row, column])
            bin_ = other_bin if column == shuffled else own_bin
            child = tree.child[node] + np.uint64(bin_ > tree.cut[node])
            has_arrived = tree.child[child] == child
            losses[shuffled] -= has_arrived & (tree.label[child] == sample.labels[row])
            detour = detours[kept]
            detour.row, detour.column, detour.bin, detour.node = row, shuffled, other_bin, child
            kept += np.uint64(not has_arrived)
        waiting = kept
