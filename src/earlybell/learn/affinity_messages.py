"""The messages of affinity propagation (Frey and Dueck, 2007), with one matrix of their own.

A responsibility is a damped average of `similarity - the row's best offer`, so it needs no matrix:
it is `grown * similarity - rival[row]`. The exceptions are the few columns that have themselves
made the row's best offer, and each of those keeps a bonus.
"""

import math
from typing import NamedTuple

import numpy as np

from earlybell.learn.forest.steps import Array, Int, kernel, step
from earlybell.learn.threads import Each, slices

# Blocks of rows are summed apart and then in order, so the number of threads changes nothing.
BLOCKS, FEWEST_ROWS = 16, 256
STRETCH = 128
U = np.uint64


class Rows(NamedTuple):
    weights: Array
    # What the row offers itself: its preference and its own availability.
    own_offer: Array
    rival: Array
    # The best offer of any other row, in the latest round.
    outside: Array
    leaders: Array
    favoured: Array
    bonuses: Array
    used: Array


class Messages:
    """Row `i` of `similarities` counts `weights[i]` times, and `own` stands for the diagonal."""

    def __init__(
        self, similarities: Array, weights: Array, own: Array, damping: float, rounds: int
    ) -> None:
        size, kind = len(own), similarities.dtype
        self.similarities, self.own, self.damping, self.grown = similarities, own, damping, 0.0
        self.available = np.zeros((size, size), kind)
        np.fill_diagonal(self.available, -np.inf)
        # After so many rounds a bonus has faded to nothing, and its slot can be used again.
        slots = min(size, rounds + 1, math.ceil(math.log(np.finfo(kind).eps, damping)))
        self.rows = Rows(
            weights.astype(kind),
            own.copy(),
            np.zeros(size),
            np.zeros(size),
            np.tile(np.arange(2), (size, 1)),
            # Few slots are ever used, and this way round the rest take no memory.
            np.zeros((slots, size), np.uint32).T,
            np.zeros((slots, size)).T,
            np.zeros(size, np.int64),
        )
        self.own_responsibility, self.own_availability = np.zeros((2, size))
        self.blocks = slices(size, max(math.ceil(size / BLOCKS), FEWEST_ROWS))
        self.support = np.zeros(size, kind)
        self.votes = np.zeros((len(self.blocks), size), kind)

    def exchange(self, each: Each) -> Array:
        """One round. Returns whether each row would now be an exemplar."""
        keep, take, kind = self.damping, 1 - self.damping, self.support.dtype
        before, self.grown = self.grown, keep * self.grown + take
        # Availabilities stop just short of 0, since subnormal numbers are slow.
        factors = np.array([keep, take, before, self.grown, 0, -np.finfo(kind).tiny * 1e6], kind)
        shared = self.similarities, self.available, self.rows, self.support, factors

        def sweep(number: int) -> None:
            block = self.blocks[number]
            _sweep(*shared, block.start, block.stop, self.votes[number])

        self.votes.fill(0)
        each(sweep, range(len(self.blocks)))
        votes = self.votes.sum(axis=0, dtype=float)
        self.own_responsibility = keep * self.own_responsibility + take * (
            self.own - self.rows.outside
        )
        self.own_availability = keep * self.own_availability + take * votes
        self.support[:] = votes + self.own_responsibility
        self.rows.own_offer[:] = self.own + self.own_availability
        return np.asarray(self.own_availability + self.own_responsibility > 0)


@kernel
def _sweep(
    similarities: Array,
    available: Array,
    rows: Rows,
    support: Array,
    factors: Array,
    start: int,
    stop: int,
    votes: Array,
) -> None:
    """Finishes the last round's availabilities, and adds up this round's responsibilities."""
    keep, take, before, after = factors[0], factors[1], factors[2], factors[3]
    zero, ceiling, rounded = factors[4], factors[5], factors.dtype.type
    for row in range(start, stop):
        s, a, weight = similarities[row], available[row], rows.weights[row]
        favoured, bonuses = rows.favoured[row], rows.bonuses[row]

        scale, rival = before * weight, rounded(rows.rival[row])
        for k in range(len(s)):
            a[k] = keep * a[k] + take * _least(
                support[k] - _most(scale * s[k] - rival, zero), ceiling
            )
        for slot in range(rows.used[row]):
            k = favoured[slot]
            plain = scale * s[k] - rival
            a[k] += take * (
                _least(support[k] - _most(plain + bonuses[slot], 0.0), 0.0)
                - _least(support[k] - _most(plain, 0.0), 0.0)
            )
            bonuses[slot] *= keep

        best, second = _best_two(s, a, weight, rows.leaders[row])
        own = rows.own_offer[row]
        rows.outside[row] = best
        rows.rival[row] = keep * rows.rival[row] + take * _most(best, own)
        if best > own:
            slot = _slot(rows.leaders[row, 0], favoured, bonuses, rows.used[row])
            bonuses[slot] += take * (best - _most(second, own))
            rows.used[row] = max(rows.used[row], slot + 1)

        scale, rival, from_others = after * weight, rounded(rows.rival[row]), votes[row]
        for k in range(len(s)):
            votes[k] += _most(scale * s[k] - rival, zero)
        for slot in range(rows.used[row]):
            plain = scale * s[favoured[slot]] - rival
            votes[favoured[slot]] += _most(plain + bonuses[slot], 0.0) - _most(plain, 0.0)
        votes[row] = from_others


@step
def _most(one: Int, other: Int) -> Int:
    """Unlike `max`, this compiles to one vector instruction."""
    return one if one > other else other


@step
def _least(one: Int, other: Int) -> Int:
    return one if one < other else other


@step
def _best_two(s: Array, a: Array, weight: Int, leaders: Array) -> tuple[Int, Int]:
    """The two best offers. Last round's leaders rule out most stretches of the row at a glance."""
    first, runner = leaders[0], leaders[1]
    best, second = a[first] + weight * s[first], a[runner] + weight * s[runner]
    if second > best:
        first, runner, best, second = runner, first, second, best
    for left in range(0, len(s), STRETCH):
        width, is_beaten = min(STRETCH, len(s) - left), False
        for at in range(width):
            is_beaten |= a[U(left + at)] + weight * s[U(left + at)] > second
        for k in range(left, left + width * is_beaten):
            offer = a[U(k)] + weight * s[U(k)]
            if offer > second and k != first:
                if offer > best:
                    first, runner, best, second = k, first, offer, best
                else:
                    runner, second = k, offer
    leaders[0], leaders[1] = first, runner
    return best, second


@step
def _slot(column: Int, favoured: Array, bonuses: Array, used: Int) -> Int:
    """The column's slot: its own, a new one, or else that of the faintest bonus."""
    faintest = 0
    for slot in range(used):
        if favoured[slot] == column:
            return slot
        if bonuses[slot] < bonuses[faintest]:
            faintest = slot
    slot = used if used < len(favoured) else faintest
    favoured[slot], bonuses[slot] = column, 0
    return slot
