"""Sequences indexed so that what follows any place is known at once."""

from typing import NamedTuple

import numpy as np

from earlybell.learn.forest.steps import Array, kernel
from earlybell.learn.sequences import Coded

# Codes below this have a bit each. The rest share one, and are counted and found the slow way.
COMMON = 63


class Data(NamedTuple):
    """Sequences end to end, each followed by one spare place. The commonest action is 0."""

    codes: Array
    starts: Array
    weights: Array
    minimums: Array
    # By place: the bits of the actions still to come.
    signs: Array
    # By common action, and from every 32nd place: a bit for each of the next 64 that holds it.
    windows: Array
    # Each sequence's other actions in order of last occurrence, and by place, the next of them.
    lasts: Array
    last_stops: Array
    to_come: Array


def indexed(known: Coded, weights: Array, used: Array, minimums: Array) -> Data:
    """The sequences that have weight, with only the `used` actions, numbered in that order."""
    recoded = np.full(len(minimums), -1, np.int32)
    recoded[used] = np.arange(len(used))
    size, sequences = len(known.codes) + len(known), np.count_nonzero(weights)
    codes, starts = np.zeros(size, np.uint32), np.zeros(sequences + 1, np.int64)
    _recode(known.codes, known.starts, weights, recoded, codes, starts)
    size = starts[-1]
    data = Data(
        codes[:size],
        starts,
        weights[weights > 0],
        minimums[used],
        signs=np.empty(size, np.int64),
        windows=np.zeros((min(len(used), COMMON + 1), size // 32 + 1), np.uint64),
        lasts=np.empty(size, np.uint32),
        last_stops=np.empty(sequences, np.uint32),
        to_come=np.empty(size, np.uint32),
    )
    _index(data, np.full(len(used), -1))
    data.windows[:, :-1] |= data.windows[:, 1:] << 32
    return data


@kernel
def _recode(
    old: Array, old_starts: Array, weights: Array, recoded: Array, codes: Array, starts: Array
) -> None:
    place = done = 0
    for sequence in range(len(weights)):
        if weights[sequence]:
            for code in old[old_starts[sequence] : old_starts[sequence + 1]]:
                codes[place] = recoded[code]
                place += recoded[code] >= 0
            place, done = place + 1, done + 1
            starts[done] = place


@kernel
def _index(data: Data, seen: Array) -> None:
    """Fills the fields from `signs` on."""
    free = len(data.lasts)
    for sequence in range(len(data.weights) - 1, -1, -1):
        end, signs = data.starts[sequence + 1] - 1, 0
        data.last_stops[sequence], data.to_come[end], data.signs[end] = free, free, 0
        for place in range(end - 1, data.starts[sequence] - 1, -1):
            code = data.codes[place]
            data.lasts[free - 1] = code
            free -= (seen[code] != sequence) & (code >= COMMON)
            seen[code] = sequence
            bit = min(code, COMMON)
            signs |= 1 << bit
            data.windows[bit, place >> 5] |= np.uint64(1 << (place & 31))
            data.to_come[place], data.signs[place] = free, signs
