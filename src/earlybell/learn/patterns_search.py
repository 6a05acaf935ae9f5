"""A depth-first search for sequential patterns, over projections as in PrefixSpan.

Numba sees edits only to a kernel's own file: clear this one's cache after any in patterns_*.
"""

from typing import NamedTuple

import numpy as np

from earlybell.learn.forest.lanes import lowest_bit
from earlybell.learn.forest.steps import Array, Int, kernel, step
from earlybell.learn.patterns_gaps import has_gap, most_to_come, next_in_all
from earlybell.learn.patterns_index import COMMON, Data
from earlybell.learn.patterns_work import (
    ABOVE,
    ACTION,
    AFTER,
    KEPT,
    LENGTH,
    NEED,
    NODES,
    OWNER,
    SUPPORT,
    VISITS,
    Work,
)

U = np.uint64


class Limits(NamedTuple):
    """Patterns must beat `support`, or equal it and be no longer than `tied_length`."""

    support: int
    tied_length: int
    length: int
    closed: bool
    kept: int
    visits: int


@kernel
def search(data: Data, limits: Limits, work: Work, waiting: int) -> int:
    """Visits pending nodes until a limit is passed or `found` is full. Returns how many wait."""
    tally = work.tally
    while waiting and tally[NODES] < len(work.found):
        if tally[KEPT] > limits.kept or tally[VISITS] > limits.visits:
            break
        waiting -= 1
        node = work.pending[waiting]
        action, support, length, need = node[ACTION], node[SUPPORT], node[LENGTH], node[NEED]
        is_kept, children = support >= need, 0
        if length < limits.length:
            work.pattern[length] = action
            _project(data, work, length, action)
            # An early gap stays open in longer patterns, but those at the limit cannot fill it.
            can_prune = limits.closed and length + most_to_come(data, work, length) < limits.length
            if can_prune and has_gap(data, work, length, np.bool_(True)):
                continue
            _count(data, work, length, limits.support)
            if limits.closed and is_kept:
                for count in work.counts:
                    is_kept &= count < support
                is_kept = is_kept and not has_gap(data, work, length, np.bool_(False))
            only = next_in_all(data, work, length) if can_prune else -1
            children = _add_children(data, limits, work, length, need, only, waiting)
            waiting += children
            tally[VISITS] += children
        if is_kept or children:
            _write(work.found[tally[NODES]], action, support, length, np.int64(is_kept))
            tally[NODES] += 1
            tally[KEPT] += is_kept
    return waiting


@step
def _add_children(
    data: Data, limits: Limits, work: Work, length: Int, need: Int, only: Int, waiting: Int
) -> Int:
    """Turns the counts into pending nodes, and clears them."""
    counts, lowest, children = work.counts, need, 0
    # A pattern below its own minimum may yet be followed by an action with a lower one.
    for code in range(len(counts)):
        if counts[code] >= data.minimums[code]:
            lowest = min(lowest, data.minimums[code])
    lowest = max(lowest, limits.support + (length >= limits.tied_length))
    for code in range(len(counts) - 1, -1, -1):
        if counts[code] >= lowest and (only < 0 or code == only):
            node = work.pending[waiting + children]
            _write(node, code, counts[code], length + 1, min(need, data.minimums[code]))
            children += 1
        counts[code] = 0
    return children


@step
def _write(node: Array, action: Int, support: Int, length: Int, last: Int) -> None:
    node[ACTION], node[SUPPORT], node[LENGTH], node[NEED] = action, support, length, last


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
