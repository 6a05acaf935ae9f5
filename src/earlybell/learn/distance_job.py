"""Shares the distances between two sets of sequences among threads."""

import threading
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from earlybell.learn.distance_lanes import LANES, LONGEST, Lanes, fill_by_lanes
from earlybell.learn.distance_links import Links, fill_by_links
from earlybell.learn.distance_pairs import TILE, Batch, Side, Terms, complete
from earlybell.learn.forest.steps import Array
from earlybell.learn.sequences import Coded
from earlybell.learn.threads import shared, slices

STEPS_FOR_THREADS = 3_000_000
PAIRS_IN_PART = 50_000
# Lanes need a kilobyte for each place of the other sequence.
LONGEST_OTHER = 100_000


class Job:
    def __init__(
        self, ones: Coded, others: Coded, rarity: dict[Any, float], weights: tuple[float, ...]
    ) -> None:
        actions = sorted(rarity, key=rarity.__getitem__, reverse=True)
        codes = {action: code for code, action in enumerate(actions)}
        self.terms = Terms(np.array([rarity[action] for action in actions]), np.array(weights))
        self.ones, self.others = ones, others
        self.rows = _batch(ones, codes)
        self.columns = self.rows if others is ones else _batch(others, codes)
        # Shortest first, so that sequences which share the lanes are alike in length.
        self.lengths = np.diff(ones.starts)
        self.order = np.argsort(self.lengths, kind="stable")
        self.longest = self.lengths.max(initial=0), np.diff(others.starts).max(initial=0)
        self.is_large = len(ones.codes) * len(others) >= STEPS_FOR_THREADS
        self.scratch = threading.local()

    def square(self, dtype: DTypeLike, n_jobs: int | None) -> Array:
        firsts, copy_of = _firsts(self.ones), self.ones.copy_of
        out = np.empty((len(copy_of), len(copy_of)), dtype)
        source, turn = firsts[copy_of], np.argsort(self.order)[copy_of]

        def fill(part: slice) -> None:
            later = Side(self.columns, self.order[part.start :], firsts)
            self._fill(Side(self.rows, self.order[part], firsts), later, out)

        with shared(n_jobs, self.is_large) as each:
            each(fill, self._parts(LANES))
            each(lambda at: complete(source, turn, at.start, at.stop, out), slices(len(out), TILE))
        return out

    def across(self, dtype: DTypeLike, n_jobs: int | None) -> Array:
        out, places = np.empty((len(self.ones), len(self.others)), dtype), np.arange(len(self.ones))
        with shared(n_jobs, self.is_large) as each:
            each(lambda part: self._fill_rows(self.order[part], places, out), self._wide_parts())
        rows, columns = self.ones.copy_of, self.others.copy_of
        return out if out.shape == (len(rows), len(columns)) else out[np.ix_(rows, columns)]

    def nearest(self, n_jobs: int | None) -> tuple[Array, Array]:
        best, places = np.empty((2, len(self.ones)), np.int64)
        distances = np.empty(len(self.ones), np.float32)

        def choose(part: slice) -> None:
            chosen = self.order[part]
            places[chosen] = np.arange(len(chosen))
            out = np.empty((len(chosen), len(self.others)), np.float32)
            self._fill_rows(chosen, places, out)
            best[chosen], distances[chosen] = out.argmin(axis=1), out.min(axis=1)

        with shared(n_jobs, self.is_large) as each:
            each(choose, self._wide_parts())
        return _firsts(self.others)[best][self.ones.copy_of], distances[self.ones.copy_of]

    def _fits_lanes(self, lengths: Array) -> Array:
        return np.asarray((lengths <= LONGEST) & (self.longest[1] <= LONGEST_OTHER))

    def _parts(self, size: int) -> list[slice]:
        """Stretches of `order`. A sequence too long for the lanes is a part by itself."""
        short = int(self._fits_lanes(self.lengths).sum())
        return slices(short, size) + [slice(at, at + 1) for at in range(short, len(self.ones))]

    def _wide_parts(self) -> list[slice]:
        return self._parts(LANES * (PAIRS_IN_PART // LANES // max(len(self.others), 1) + 1))

    def _fill_rows(self, chosen: Array, places: Array, out: Array) -> None:
        every = np.arange(len(self.others))
        self._fill(Side(self.rows, chosen, places), Side(self.columns, every, every), out)

    def _fill(self, ones: Side, others: Side, out: Array) -> None:
        kinds, own = len(self.terms.rarity), self.scratch
        if not self._fits_lanes(self.lengths[ones.chosen[0]]):
            fill_by_links(ones, others, self.terms, Links.empty(kinds, self.longest[0]), out)
            return
        if not hasattr(own, "lanes"):
            own.lanes = Lanes.empty(kinds, *self.longest)
        fill_by_lanes(ones, others, self.terms, own.lanes, out)


def _batch(sequences: Coded, codes: dict[Any, int]) -> Batch:
    recoded = np.array([codes[action] for action in sequences.actions], np.int64)
    return Batch.of(recoded[sequences.codes], sequences.starts)


def _firsts(sequences: Coded) -> Array:
    return np.unique(sequences.copy_of, return_index=True)[1]
