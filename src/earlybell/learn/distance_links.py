"""Distances from a very long sequence, in time that grows only with the lengths."""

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


class Links(NamedTuple):
    # By action: its first place, and its first that is not yet paired.
    first: Array
    cursor: Array
    # By place: the next with the same action, and its partner's rank.
    following: Array
    ranks: Array

    @classmethod
    def empty(cls, kinds: int, longest: int) -> Self:
        return cls(*np.full((2, kinds), -1), *np.zeros((2, longest), np.int64))


@kernel
def fill_by_links(ones: Side, others: Side, terms: Terms, links: Links, out: Array) -> None:
    for one in ones.chosen:
        a = ones.batch.codes[span(ones.batch.starts, one)]
        a_kinds = ones.batch.kinds[span(ones.batch.kind_starts, one)]
        for place in range(len(a) - 1, -1, -1):
            links.following[place], links.first[a[place]] = links.first[a[place]], place
        for other in others.chosen:
            b = others.batch.codes[span(others.batch.starts, other)]
            b_kinds = others.batch.kinds[span(others.batch.kind_starts, other)]
            both = 0
            for kind in b_kinds:
                links.cursor[kind] = links.first[kind]
                both += links.first[kind] >= 0
            common, moved = _pair(a, b, links)
            kinds = len(a_kinds) + len(b_kinds)
            most = three_terms(terms.weights, (len(a), len(b)), kinds, both, common, moved)
            rarity = rarest_unshared(a_kinds, b_kinds, terms.rarity)
            out[ones.places[one], others.places[other]] = most + terms.weights[2] * rarity
        for kind in a_kinds:
            links.first[kind] = -1


@step
def _pair(a: Array, b: Array, links: Links) -> tuple[Int, Int]:
    """The number of common actions, and the sum of their differences in rank."""
    cursor, following, ranks = links.cursor, links.following, links.ranks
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
