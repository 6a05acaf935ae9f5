"""One thread's memory for a search for patterns."""

from typing import NamedTuple, Self

import numpy as np

from earlybell.learn.forest.steps import Array
from earlybell.learn.patterns_index import COMMON, Data

# The columns of a match, a pending node and a found node, and the cells of the tally.
OWNER, AFTER, ABOVE = range(3)
ACTION, SUPPORT, LENGTH, NEED = range(4)
IS_KEPT = NEED
NODES, KEPT, VISITS, STAMP = range(4)


class Work(NamedTuple):
    # For each prefix of the current pattern, from `levels[length]` on: the sequences that hold it,
    # the place after its earliest match, and the same sequence's row for the prefix before.
    matches: Array
    signs: Array
    weights: Array
    levels: Array
    # By length: the common actions that followed that prefix often enough to be counted again.
    hopes: Array
    pattern: Array
    counts: Array
    stamps: Array
    # For each match, how far back the check for gaps has come: its row, place and length.
    walks: Array
    pending: Array
    found: Array
    tally: Array

    @classmethod
    def empty(cls, data: Data, visits: int) -> Self:
        sequences, kinds = len(data.weights), len(data.minimums)
        longest = int(np.diff(data.starts).max())
        matches = np.empty((len(data.codes) + 1, 3), np.uint32)
        matches[:sequences, OWNER], matches[:sequences, AFTER] = range(sequences), data.starts[:-1]
        signs, weights = np.empty((2, len(matches)), np.int64)
        signs[:sequences] = data.signs[data.starts[:-1]]
        levels, hopes, pattern = np.zeros((3, longest + 2), np.int64)
        levels[1], hopes[0] = sequences, 2 ** min(kinds, COMMON) - 1
        counts, stamps = np.zeros((2, kinds), np.int64)
        pending = np.empty((min(visits + 1, longest * kinds) + kinds, 4), np.int64)
        found, walks = np.empty((1024, 4), np.int64), np.empty((sequences, 3), np.int64)
        tally = np.zeros(4, np.int64)
        return cls(
            matches,
            signs,
            weights,
            levels,
            hopes,
            pattern,
            counts,
            stamps,
            walks,
            pending,
            found,
            tally,
        )
