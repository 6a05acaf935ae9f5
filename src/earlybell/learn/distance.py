"""How far apart two sequences of actions are."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from earlybell.learn.distance_pairs import TILE, Batch, Scratch, complete, fill
from earlybell.learn.forest.steps import Array
from earlybell.learn.sequences import Coded, Sequences, batches, coded
from earlybell.learn.threads import shared, slices

EQUAL_WEIGHTS = (0.25, 0.25, 0.25, 0.25)
STEPS_FOR_THREADS = 1_000_000
BATCH = 50_000
# Threads take about this many pairs at a time, in no more than so many rows.
PAIRS_IN_PART, ROWS_IN_PART = 500_000, 4096


@dataclass(frozen=True)
class SequenceDistance:
    """A weighted sum of four terms, each from 0 to 1.

    They are the Jaccard distance of the sets of actions, the disorder of the common actions, the
    rarity of the rarest action that only one sequence has, and the difference in length.

    Of `total` training sequences, `frequencies[n]` hold `actions[n]`. Any other action has the
    greatest rarity, 1, and matches only itself. The fields are plain data:
    `SequenceDistance(**dataclasses.asdict(distance))` works after a trip through JSON.
    """

    actions: list[Any]
    frequencies: list[int]
    total: int
    weights: tuple[float, ...] = EQUAL_WEIGHTS

    def __post_init__(self) -> None:
        weights = tuple(map(float, self.weights))
        if len(weights) != 4 or not all(0 <= w < math.inf for w in weights) or not any(weights):
            raise ValueError("weights must be four numbers from 0 up, and not all 0.")
        if not len(self.actions) == len(self.frequencies) == len(set(map(_key, self.actions))):
            raise ValueError("Each action must be listed once, with one frequency.")
        if not all(1 <= each <= self.total for each in self.frequencies):
            raise ValueError("frequencies must lie between 1 and total.")
        object.__setattr__(self, "weights", weights)
        object.__setattr__(self, "actions", list(map(_key, self.actions)))

    @classmethod
    def fit(
        cls,
        sequences: Sequences,
        sample_weight: ArrayLike | None = None,
        *,
        weights: tuple[float, ...] = EQUAL_WEIGHTS,
    ) -> Self:
        """Learns how rare each action is. `sample_weight` counts each sequence's repeats."""
        known = coded(sequences)
        repeats = known.weights(sample_weight)
        frequencies = known.frequencies(repeats)
        actions = [known.actions[code] for code in np.flatnonzero(frequencies)]
        return cls(actions, frequencies[frequencies > 0].tolist(), int(repeats.sum()), weights)

    def pairwise(
        self,
        sequences: Sequences,
        others: Sequences | None = None,
        *,
        dtype: DTypeLike = np.float32,
        n_jobs: int | None = -1,
    ) -> Array:
        """A row for each sequence, and a column for each of `others`, or else of themselves."""
        if np.dtype(dtype) not in (np.float32, np.float64):
            raise ValueError("dtype must be float32 or float64.")
        ones = coded(sequences)
        if others is None:
            return _Job(self, ones, ones).square(dtype, n_jobs)
        return _Job(self, ones, coded(others)).across(dtype, n_jobs)

    def nearest(
        self, sequences: Sequences, exemplars: Sequences, *, n_jobs: int | None = -1
    ) -> tuple[Array, Array]:
        """Each sequence's nearest exemplar, the first of equals, and the distance to it."""
        known = coded(exemplars)
        if not len(known):
            raise ValueError("There must be at least one exemplar.")
        found = [(np.empty(0, np.int64), np.empty(0, np.float32))]
        found += (_Job(self, each, known).nearest(n_jobs) for each in batches(sequences, BATCH))
        best, distances = map(np.concatenate, zip(*found, strict=True))
        return best, distances


class _Job:
    """Two sets of sequences in common codes."""

    def __init__(self, distance: SequenceDistance, ones: Coded, others: Coded) -> None:
        self.ones, self.others, self.weights = ones, others, np.array(distance.weights)
        known = dict(zip(distance.actions, distance.frequencies, strict=True))
        actions = sorted(
            dict.fromkeys(ones.actions + others.actions), key=lambda a: known.get(a, 0)
        )
        scale = math.log(max(distance.total, 2))
        self.rarity = np.array(
            [math.log(distance.total / known[a]) / scale if a in known else 1.0 for a in actions]
        )
        codes = {action: code for code, action in enumerate(actions)}
        self.recoded, theirs = (
            np.array([codes[action] for action in side.actions], np.int64)
            for side in (ones, others)
        )
        self.columns = Batch.of(theirs[others.codes], others.starts)
        self.longest = int(np.diff(ones.starts).max(initial=0))
        self.is_large = len(ones.codes) * len(others) >= STEPS_FOR_THREADS
        size = min(PAIRS_IN_PART // max(len(others), 1), ROWS_IN_PART)
        self.parts = slices(
            len(ones), max(min(size, len(ones) // 16) if self.is_large else size, 1)
        )

    def across(self, dtype: DTypeLike, n_jobs: int | None) -> Array:
        out = np.empty((len(self.ones), len(self.others)), dtype)
        with shared(n_jobs, self.is_large) as each:
            each(lambda part: self._fill_rows(part, out[part]), self.parts)
        rows, columns = self.ones.copy_of, self.others.copy_of
        return out if out.shape == (len(rows), len(columns)) else out[np.ix_(rows, columns)]

    def nearest(self, n_jobs: int | None) -> tuple[Array, Array]:
        best, distances = np.empty(len(self.ones), np.int64), np.empty(len(self.ones), np.float32)

        def choose(part: slice) -> None:
            out = np.empty((part.stop - part.start, len(self.others)), np.float32)
            self._fill_rows(part, out)
            best[part], distances[part] = out.argmin(axis=1), out.min(axis=1)

        with shared(n_jobs, self.is_large) as each:
            each(choose, self.parts)
        return _firsts(self.others)[best][self.ones.copy_of], distances[self.ones.copy_of]

    def square(self, dtype: DTypeLike, n_jobs: int | None) -> Array:
        firsts, size = _firsts(self.ones), len(self.ones.copy_of)
        out, source = np.zeros((size, size), dtype), firsts[self.ones.copy_of]
        with shared(n_jobs, self.is_large) as each:
            each(
                lambda part: self._fill(self.columns, firsts[part], firsts, part.start, True, out),
                self.parts,
            )
            each(lambda part: complete(source, part.start, part.stop, out), slices(size, TILE))
        return out

    def _fill_rows(self, part: slice, out: Array) -> None:
        starts = self.ones.starts[part.start : part.stop + 1]
        batch = Batch.of(self.recoded[self.ones.codes[starts[0] : starts[-1]]], starts - starts[0])
        rows, columns = map(np.arange, out.shape)
        self._fill(batch, rows, columns, 0, False, out)

    def _fill(
        self, batch: Batch, rows: Array, columns: Array, skip: int, is_square: bool, out: Array
    ) -> None:
        scratch = Scratch.empty(len(self.rarity), self.longest)
        terms = self.rarity, self.weights
        fill(batch, self.columns, rows, columns, skip, is_square, *terms, scratch, out)


def _firsts(sequences: Coded) -> Array:
    return np.unique(sequences.copy_of, return_index=True)[1]


def _key(action: Any) -> Any:
    """JSON gives tuples back as lists."""
    return tuple(map(_key, action)) if isinstance(action, list) else action
