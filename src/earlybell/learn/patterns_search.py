"""A depth-first search for sequential patterns, over projections as in PrefixSpan.

Closed patterns are told by the gaps that all their sequences could fill alike, as in BIDE.
"""

from typing import NamedTuple, Self

import numpy as np

from earlybell.learn.forest.lanes import lowest_bit
from earlybell.learn.forest.steps import Array, Int, kernel, step
from earlybell.learn.patterns_index import COMMON, Data

U = np.uint64
# The columns of a match, a pending node and a found node, and the cells of the tally.
OWNER, AFTER, ABOVE = range(3)
PARENT, ACTION, SUPPORT, LENGTH, NEED = range(5)
IS_KEPT = NEED
NODES, KEPT, VISITS, STAMP = range(4)


class Limits(NamedTuple):
    """Patterns must beat `support`, or equal it and be no longer than `tied_length`."""

    support: int
    tied_length: int
    length: int
    closed: bool
    kept: int
    visits: int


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
        pending = np.empty((min(visits + 1, longest * kinds) + kinds, 5), np.int64)
        found, walks = np.empty((1024, 5), np.int64), np.empty((sequences, 3), np.int64)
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


@kernel
def search(data: Data, limits: Limits, work: Work, waiting: int) -> int:
    """Visits pending nodes until a limit is passed or `found` is full. Returns how many wait."""
    pending, found, tally, counts = work.pending, work.found, work.tally, work.counts
    while waiting and tally[NODES] < len(found):
        if tally[KEPT] > limits.kept or tally[VISITS] > limits.visits:
            break
        waiting -= 1
        node = pending[waiting]
        parent, action, support, length = node[PARENT], node[ACTION], node[SUPPORT], node[LENGTH]
        need, first_child = node[NEED], waiting
        is_kept = support >= need
        if length < limits.length:
            work.pattern[length] = action
            _project(data, work, length, action)
            is_closed = limits.closed
            # Whether the gap is open before the earliest match ends, and then whether at all.
            for is_early in (True, False):
                if is_closed and _has_gap(data, work, length, is_early):
                    is_closed = is_kept = False
                    # Such a gap stays open in every longer pattern, but the longest cannot use it.
                    if is_early and length + _most_to_come(data, work, length) < limits.length:
                        support = 0
            if not support:
                continue
            _count(data, work, length, limits.support)
            # A pattern below its own minimum may yet be followed by an action with a lower one.
            lowest = need
            for code in range(len(counts)):
                if counts[code] >= data.minimums[code]:
                    lowest = min(lowest, data.minimums[code])
            lowest = max(lowest, limits.support + (length >= limits.tied_length))
            for code in range(len(counts) - 1, -1, -1):
                if counts[code] >= lowest:
                    _write(pending[waiting], tally[NODES], code, counts[code], length + 1)
                    pending[waiting, NEED] = min(need, data.minimums[code])
                    waiting += 1
                    is_kept &= not (limits.closed and counts[code] == support)
                counts[code] = 0
            tally[VISITS] += waiting - first_child
        if is_kept or waiting > first_child:
            _write(found[tally[NODES]], parent, action, support, length)
            found[tally[NODES], IS_KEPT] = is_kept
            tally[NODES] += 1
            tally[KEPT] += is_kept
    return waiting


@step
def _write(node: Array, parent: Int, action: Int, support: Int, length: Int) -> None:
    node[PARENT], node[ACTION], node[SUPPORT], node[LENGTH] = parent, action, support, length


@step
def _project(data: Data, work: Work, length: Int, action: Int) -> None:
    matches, start, bit = work.matches, work.levels[length], min(action, COMMON)
    stop = kept = start
    for row in range(work.levels[length - 1], start):
        matches[U(stop), ABOVE] = row
        stop += work.signs[U(row)] >> bit & 1
    for row in range(start, stop):
        above = matches[U(row), ABOVE]
        owner, place = matches[above, OWNER], np.int64(matches[above, AFTER])
        if action < COMMON:
            while not _ahead(data, action, place):
                place += 32
            place += lowest_bit(_ahead(data, action, place))
        else:
            while data.signs[U(place)] < 0 and data.codes[U(place)] != action:
                place += 1
            if data.signs[U(place)] >= 0:
                continue
        matches[U(kept), OWNER], matches[U(kept), AFTER] = owner, place + 1
        matches[U(kept), ABOVE] = above
        work.signs[U(kept)], work.weights[U(kept)] = data.signs[U(place + 1)], data.weights[owner]
        kept += 1
    work.levels[length + 1] = kept


@step
def _ahead(data: Data, action: Int, place: Int) -> Int:
    return data.windows[U(action), U(place >> 5)] >> U(place & 31)


@step
def _count(data: Data, work: Work, length: Int, floor: Int) -> None:
    """The weight of the matches that each action follows."""
    start, stop = work.levels[length], work.levels[length + 1]
    left = work.hopes[length] = work.hopes[length - 1]
    while left:
        code, count = lowest_bit(U(left)), 0
        left &= left - 1
        for row in range(U(start), U(stop)):
            count += work.weights[row] if work.signs[row] & 1 << code else 0
        work.counts[code] = count
        work.hopes[length] ^= (count < floor) << code
    if len(work.counts) > COMMON:
        for row in range(start, stop):
            owner, place = work.matches[U(row), OWNER], work.matches[U(row), AFTER]
            for at in range(data.to_come[place], data.last_stops[owner]):
                work.counts[data.lasts[at]] += work.weights[U(row)]


@step
def _most_to_come(data: Data, work: Work, length: Int) -> Int:
    most = 0
    for row in range(work.levels[length], work.levels[length + 1]):
        end = data.starts[work.matches[row, OWNER] + 1] - 1
        most = max(most, end - work.matches[row, AFTER])
    return most


@step
def _has_gap(data: Data, work: Work, length: Int, is_early: bool) -> bool:
    """Whether one action could go before one of the pattern's, in every sequence that holds it."""
    matches, walks, stamps = work.matches, work.walks, work.stamps
    first, count = work.levels[length], work.levels[length + 1] - work.levels[length]
    begun = 0
    for before in range(length, 0, -1):
        stamp = work.tally[STAMP] + 1
        work.tally[STAMP] += count + 1
        for at in range(count):
            row, place, level = walks[at, 0], walks[at, 1], walks[at, 2]
            if at == begun:
                row, level, begun = first + at, length, begun + 1
                end = data.starts[matches[row, OWNER] + 1] - 1
                place = np.int64(matches[row, AFTER]) if is_early else end
            while level >= before:
                place -= 1
                while data.codes[U(place)] != work.pattern[level]:
                    place -= 1
                row, level = np.int64(matches[row, ABOVE]), level - 1
            walks[at, 0], walks[at, 1], walks[at, 2] = row, place, level
            is_open = False
            for code in data.codes[matches[row, AFTER] : place]:
                if at == 0 or stamps[code] == stamp + at:
                    stamps[code], is_open = stamp + at + 1, True
            if not is_open:
                break
            if at == count - 1:
                return True
    return False
