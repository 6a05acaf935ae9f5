"""The four-term distance between coded sequences. Codes run from the rarest action up.

Numba sees edits only to a kernel's own file: after one here, clear the caches of distance_*.
"""

from typing import NamedTuple, Self

import numpy as np

from earlybell.learn.forest.steps import Array, Int, kernel, step
from earlybell.learn.sequences import starts_of

TILE = 64
U = np.uint64


class Batch(NamedTuple):
    """Sequences end to end, and likewise each one's kinds of action, rarest first."""

    codes: Array
    starts: Array
    kinds: Array
    kind_starts: Array

    @classmethod
    def of(cls, codes: Array, starts: Array) -> Self:
        owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        keys = np.sort(owners << 32 | codes)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        kind_starts = starts_of(np.bincount(keys >> 32, minlength=len(starts) - 1))
        return cls(codes.astype(np.uint32), starts, keys.astype(np.uint32), kind_starts)


class Side(NamedTuple):
    """The `chosen` sequences of a batch. `places` has every sequence's row or column."""

    batch: Batch
    chosen: Array
    places: Array


class Terms(NamedTuple):
    rarity: Array
    weights: Array


@step
def span(starts: Array, number: Int) -> slice:
    return slice(starts[U(number)], starts[U(number + 1)])


@step
def three_terms(
    weights: Array, lengths: tuple[Int, Int], kinds: Int, both: Int, common: Int, moved: Int
) -> Int:
    """All but rarity. Two sequences have `kinds` kinds of action in sum, `both` of them shared.

    Their `common` actions differ in rank by `moved` in all.
    """
    (one, other), either = lengths, kinds - both
    disorder = moved if common else min(either, 1)
    return (
        weights[0] * ((either - both) / max(either, 1))
        + weights[1] * (disorder / max(common * common >> 1, 1))
        + weights[3] * (abs(one - other) / max(one, other, 1))
    )


@step
def rarest_unshared(a_kinds: Array, b_kinds: Array, rarity: Array) -> Int:
    shorter = min(len(a_kinds), len(b_kinds))
    for at in range(shorter):
        if a_kinds[at] != b_kinds[at]:
            return rarity[min(a_kinds[at], b_kinds[at])]
    if len(a_kinds) > shorter:
        return rarity[a_kinds[shorter]]
    return rarity[b_kinds[shorter]] if len(b_kinds) > shorter else 0.0


@kernel
def complete(source: Array, turn: Array, start: int, stop: int, out: Array) -> None:
    """Fills rows of a square. A pair is at its first copies, in the row whose turn came first."""
    for left in range(0, len(out), TILE):
        for row in range(start, stop):
            for column in range(left, min(left + TILE, len(out))):
                one, other = source[U(row)], source[U(column)]
                swap = (one ^ other) * (turn[U(row)] > turn[U(column)])
                out[U(row), U(column)] = out[U(one ^ swap), U(other ^ swap)]
