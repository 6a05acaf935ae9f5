"""Distances from many sequences at once. Each has a lane, and each of its places a bit.

The innermost loops run over the lanes without a branch, so they compile to vector instructions.
"""

from typing import NamedTuple, Self

import numpy as np

from earlybell.learn.distance_pairs import (
    Side,
    Terms,
    U,
    rarest_unshared,
    span,
    three_terms,
)
from earlybell.learn.forest.steps import Array, Int, kernel, step
from earlybell.learn.kmodes_bits import count_bits

LANES = WORD = 64
# The cost grows with the product of the lengths, so beyond this, links are faster.
LONGEST = 8 * WORD
# The rows of `Lanes.sums`.
LENGTH, KINDS, BOTH, SAME, PAIRS, MOVED, FREE, PAIRED = range(8)


class Lanes(NamedTuple):
    # By word and action: a bit for each place that holds it.
    places: Array
    # By the other sequence's place: its partner's bit, and its partner's rank from 1 up.
    partners: Array
    ranks: Array
    sums: Array
    totals: Array

    @classmethod
    def empty(cls, kinds: int, longest: int, longest_other: int) -> Self:
        places = np.zeros((min(longest, LONGEST) // WORD + 1, kinds, LANES), np.int64)
        partners, ranks = np.empty((2, longest_other, LANES), np.int64)
        return cls(places, partners, ranks, np.empty((8, LANES), np.int64), np.empty(LANES))


@kernel
def fill_by_lanes(ones: Side, others: Side, terms: Terms, lanes: Lanes, out: Array) -> None:
    sums, totals = lanes.sums, lanes.totals
    for first in range(0, len(ones.chosen), LANES):
        group = ones.chosen[first : first + LANES]
        width, words = len(group), _toggle(ones, group, lanes)
        for other in others.chosen:
            b = others.batch.codes[span(others.batch.starts, other)]
            b_kinds = others.batch.kinds[span(others.batch.kind_starts, other)]
            _count_shared(b_kinds, lanes, words, width)
            _mark_same(b, lanes, words, width)
            for word in range(words):
                _pair(b, lanes, word, width)
            _compare_ranks(len(b), lanes, width)
            for n in range(width):
                lengths, kinds = (sums[LENGTH, n], len(b)), sums[KINDS, n] + len(b_kinds)
                common = sums[SAME, n] + sums[PAIRS, n]
                totals[n] = three_terms(
                    terms.weights, lengths, kinds, sums[BOTH, n], common, sums[MOVED, n]
                )
            for n in range(width):
                a_kinds = ones.batch.kinds[span(ones.batch.kind_starts, group[n])]
                rarity = rarest_unshared(a_kinds, b_kinds, terms.rarity)
                row, column = U(ones.places[U(group[n])]), U(others.places[U(other)])
                out[row, column] = totals[n] + terms.weights[2] * rarity
        _toggle(ones, group, lanes)


@step
def _toggle(ones: Side, group: Array, lanes: Lanes) -> Int:
    """Puts the group in the lanes, or takes it out again. Returns the words that it needs."""
    longest = 0
    for n in range(len(group)):
        a = ones.batch.codes[span(ones.batch.starts, group[n])]
        for place in range(len(a)):
            lanes.places[place // WORD, a[place], n] ^= 1 << place % WORD
        lanes.sums[LENGTH, n] = len(a)
        lanes.sums[KINDS, n] = len(ones.batch.kinds[span(ones.batch.kind_starts, group[n])])
        longest = max(longest, len(a))
    return max((longest + WORD - 1) // WORD, 1)


@step
def _count_shared(b_kinds: Array, lanes: Lanes, words: Int, width: Int) -> None:
    both, held = lanes.sums[BOTH], lanes.sums[FREE]
    for n in range(width):
        both[n] = held[n] = 0
    for kind in b_kinds:
        for word in range(1, words):
            for n in range(width):
                held[n] |= lanes.places[word, kind, n]
        for n in range(width):
            both[n] += (held[n] | lanes.places[0, kind, n]) != 0
            held[n] = 0


@step
def _mark_same(b: Array, lanes: Lanes, words: Int, width: Int) -> None:
    """A place with the same action in both needs no partner, and has the rank -1."""
    for n in range(width):
        lanes.sums[SAME, n] = lanes.sums[PAIRS, n] = 0
    for place in range(len(b)):
        held = lanes.places[min(place // WORD, words - 1), b[place]]
        bit = (place < words * WORD) << place % WORD
        for n in range(width):
            lanes.ranks[place, n] = -1 if held[n] & bit else 0


@step
def _pair(b: Array, lanes: Lanes, word: Int, width: Int) -> None:
    """Gives each of b's unpaired actions the first free place in this word that holds it too."""
    sums, partners, ranks = lanes.sums, lanes.partners, lanes.ranks
    free, paired, pairs = sums[FREE], sums[PAIRED], sums[PAIRS]
    for n in range(width):
        free[n] = -1
    for place in range(word * WORD, min((word + 1) * WORD, len(b))):
        for n in range(width):
            free[n] ^= ranks[U(place), n] >> 63 & 1 << place % WORD
    for n in range(width):
        sums[SAME, n] += _bits(~free[n])
        paired[n] = free[n]
    for place in range(len(b)):
        held = lanes.places[word, b[place]]
        for n in range(width):
            choices = held[n] & free[n] & -np.int64(ranks[place, n] == 0)
            partners[place, n] = partner = choices & -choices
            free[n] ^= partner
    for n in range(width):
        paired[n] ^= free[n]
    for place in range(len(b)):
        for n in range(width):
            rank = pairs[n] + _bits(paired[n] & partners[place, n] - 1) + 1
            ranks[place, n] += rank if partners[place, n] else 0
    for n in range(width):
        pairs[n] += _bits(paired[n])


@step
def _compare_ranks(length: Int, lanes: Lanes, width: Int) -> None:
    moved, seen = lanes.sums[MOVED], lanes.sums[FREE]
    for n in range(width):
        moved[n] = seen[n] = 0
    for place in range(length):
        for n in range(width):
            rank = lanes.ranks[place, n]
            seen[n] = own_rank = seen[n] + (rank > 0)
            moved[n] += abs(rank - own_rank) if rank > 0 else 0


@step
def _bits(word: Int) -> Int:
    return count_bits(word)  # type: ignore[call-arg]
