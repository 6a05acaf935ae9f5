"""Telling closed patterns by the gaps that their sequences fill alike (Wang and Han, 2004)."""

import numpy as np

from earlybell.learn.forest.steps import Int, step
from earlybell.learn.patterns_index import Data
from earlybell.learn.patterns_work import ABOVE, AFTER, OWNER, STAMP, Work


@step
def most_to_come(data: Data, work: Work, length: Int) -> Int:
    most = 0
    for row in range(work.levels[length], work.levels[length + 1]):
        end = data.starts[work.matches[row, OWNER] + 1] - 1
        most = max(most, end - work.matches[row, AFTER])
    return most


@step
def has_gap(data: Data, work: Work, length: Int, is_early: Int) -> bool:
    """Whether one action could go before one of the pattern's, in every sequence that holds it.

    An early gap lies before the end of the pattern's earliest match.
    """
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
                while data.codes[np.uint64(place)] != work.pattern[level]:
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


@step
def next_in_all(data: Data, work: Work, length: Int) -> Int:
    """The action straight after every match that goes on, or -1. Any other would leave a gap."""
    only: Int = -1
    for row in range(work.levels[length], work.levels[length + 1]):
        if work.signs[row]:
            code = np.int64(data.codes[work.matches[row, AFTER]])
            if only >= 0 and code != only:
                return -1
            only = code
    return only
