"""The four-term distance between coded sequences. Codes run from the rarest action up."""

from typing import NamedTuple, Self

import numpy as np

from earlybell.learn.forest.steps import Array, Int, kernel, step
from earlybell.learn.kmodes_bits import count_bits
from earlybell.learn.sequences import starts_of

WORD = 64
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


class Scratch(NamedTuple):
    """An index of the one sequence that is being compared with many."""

    # By action: a bit for each place modulo WORD, its first place, and its first unpaired place.
    places: Array
    first: Array
    cursor: Array
    # By place: the next with the same action, and its partner's rank. By rank: the partner's bit.
    following: Array
    ranks: Array
    partners: Array

    @classmethod
    def empty(cls, kinds: int, longest: int) -> Self:
        first, cursor = np.full((2, kinds), -1)
        following, ranks, partners = np.zeros((3, longest + 1), np.int64)
        return cls(np.zeros(kinds, np.int64), first, cursor, following, ranks, partners)


@kernel
def fill(
    ones: Batch,
    others: Batch,
    rows: Array,
    columns: Array,
    skip: int,
    is_square: bool,
    rarity: Array,
    weights: Array,
    scratch: Scratch,
    out: Array,
) -> None:
    """Writes `ones` from `skip` on to `rows` of `out`: above the diagonal, if it is square."""
    places, first = scratch.places, scratch.first
    for at in range(len(rows)):
        one = skip + at
        a = ones.codes[ones.starts[one] : ones.starts[one + 1]]
        a_kinds = ones.kinds[ones.kind_starts[one] : ones.kind_starts[one + 1]]
        for place in range(len(a) - 1, -1, -1):
            places[a[place]] |= 1 << place % WORD
            scratch.following[place], first[a[place]] = first[a[place]], place
        for other in range(one + 1 if is_square else 0, len(columns)):
            b = others.codes[others.starts[U(other)] : others.starts[U(other + 1)]]
            b_kinds = others.kinds[others.kind_starts[U(other)] : others.kind_starts[U(other + 1)]]
            both = 0
            for kind in b_kinds:
                both += places[kind] != 0
            either = len(a_kinds) + len(b_kinds) - both
            if len(a) <= WORD:
                common, moved = _pair_by_bits(a, b, places, scratch.partners)
            else:
                common, moved = _pair_by_links(a, b, b_kinds, scratch)
            disorder = moved / max(common * common // 2, 1) if common else min(either, 1)
            out[U(rows[at]), U(columns[U(other)])] = (
                weights[0] * ((either - both) / max(either, 1))
                + weights[1] * disorder
                + weights[2] * _rarest_unshared(a_kinds, b_kinds, rarity)
                + weights[3] * (abs(len(a) - len(b)) / max(len(a), len(b), 1))
            )
        for kind in a_kinds:
            places[kind], first[kind] = 0, -1


@step
def _rarest_unshared(a_kinds: Array, b_kinds: Array, rarity: Array) -> Int:
    shorter = min(len(a_kinds), len(b_kinds))
    for at in range(shorter):
        if a_kinds[at] != b_kinds[at]:
            return rarity[min(a_kinds[at], b_kinds[at])]
    if len(a_kinds) > shorter:
        return rarity[a_kinds[shorter]]
    return rarity[b_kinds[shorter]] if len(b_kinds) > shorter else 0.0


@step
def _pair_by_bits(a: Array, b: Array, places: Array, partners: Array) -> tuple[Int, Int]:
    """The number of common actions, and the sum of their differences in rank."""
    same = 0
    for place in range(min(len(a), len(b))):
        same |= places[b[place]] & 1 << place
    free, skipped, pairs = ~same, U(same), 0
    for code in b:
        choices = places[code] & (np.int64(skipped & U(1)) - 1) & free
        partner = choices & -choices
        partners[U(pairs)] = partner
        free ^= partner
        pairs += choices != 0
        skipped >>= U(1)
    paired, moved = ~free ^ same, 0
    for rank in range(pairs):
        moved += abs(count_bits(paired & partners[rank] - 1) - rank)  # type: ignore[call-arg]
    return count_bits(same) + pairs, moved  # type: ignore[call-arg]


@step
def _pair_by_links(a: Array, b: Array, b_kinds: Array, scratch: Scratch) -> tuple[Int, Int]:
    """The same, where `a` has more places than a word has bits."""
    cursor, following, ranks = scratch.cursor, scratch.following, scratch.ranks
    for kind in b_kinds:
        cursor[kind] = scratch.first[kind]
    same = pairs = reach = 0
    for place in range(len(b)):
        code = b[place]
        if place < len(a) and a[place] == code:
            same += 1
            continue
        partner = cursor[code]
        while 0 <= partner < len(b) and b[U(partner)] == code:
            partner = following[U(partner)]
        if partner >= 0:
            ranks[U(partner)] = pairs + 1
            pairs, reach = pairs + 1, max(reach, partner + 1)
            partner = following[U(partner)]
        cursor[code] = partner
    rank = moved = 0
    for place in range(reach):
        is_paired = ranks[place] > 0
        rank += is_paired
        moved += abs(ranks[place] - rank) * is_paired
        ranks[place] = 0
    return same + pairs, moved


@kernel
def complete(source: Array, start: int, stop: int, out: Array) -> None:
    """Fills rows of a square from the cells above its diagonal where first copies meet."""
    for left in range(0, len(out), TILE):
        for row in range(start, stop):
            for column in range(left, min(left + TILE, len(out))):
                one, other = source[U(row)], source[U(column)]
                if one != row or other != column or column < row:
                    out[U(row), U(column)] = out[U(min(one, other)), U(max(one, other))]
