"""Applying a saved forest to very many rows."""

import numba
import numpy as np
from numpy.typing import NDArray

from earlybell.learn.blend import DEEPEST, Tree
from earlybell.learn.counting import Floats
from earlybell.learn.resampling import Rows


def forest_shares(trees: list[Tree], table: Floats) -> Floats:
    # scikit-learn grows its trees on single precision.
    rounded = np.ascontiguousarray(np.clip(table, -1e30, 1e30), np.float32)
    total = np.zeros(len(table))
    for tree in trees:
        children = np.column_stack([tree.at_most, tree.above])
        leaves = _leaves(rounded, np.array(tree.column), np.array(tree.threshold, float), children)
        total += np.take(tree.share, leaves)
    return total / len(trees)


@numba.njit(cache=True, boundscheck=True)
def _leaves(table: NDArray[np.float32], column: Rows, threshold: Floats, children: Rows) -> Rows:
    leaves = np.zeros(len(table), np.intp)
    for row in range(len(table)):
        node = 0
        for _ in range(DEEPEST):
            child = children[node, int(table[row, column[node]] > threshold[node])]
            if child == node:
                break
            node = child
        leaves[row] = node
    return leaves
