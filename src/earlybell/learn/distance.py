"""How far apart two sequences of actions are."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from earlybell.learn.distance_job import Job
from earlybell.learn.forest.steps import Array
from earlybell.learn.sequences import Coded, Sequences, batches, coded

EQUAL_WEIGHTS = (0.25, 0.25, 0.25, 0.25)
BATCH = 50_000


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
            return self._job(ones, ones).square(dtype, n_jobs)
        return self._job(ones, coded(others)).across(dtype, n_jobs)

    def nearest(
        self, sequences: Sequences, exemplars: Sequences, *, n_jobs: int | None = -1
    ) -> tuple[Array, Array]:
        """Each sequence's nearest exemplar, the first of equals, and the distance to it."""
        known = coded(exemplars)
        if not len(known):
            raise ValueError("There must be at least one exemplar.")
        found = [(np.empty(0, np.int64), np.empty(0, np.float32))]
        found += (self._job(each, known).nearest(n_jobs) for each in batches(sequences, BATCH))
        best, distances = map(np.concatenate, zip(*found, strict=True))
        return best, distances

    def _job(self, ones: Coded, others: Coded) -> Job:
        scale = math.log(max(self.total, 2))
        rarity = dict.fromkeys(ones.actions + others.actions, 1.0)
        for action, frequency in zip(self.actions, self.frequencies, strict=True):
            if action in rarity:
                rarity[action] = math.log(self.total / frequency) / scale
        return Job(ones, others, rarity, self.weights)


def _key(action: Any) -> Any:
    """JSON gives tuples back as lists."""
    return tuple(map(_key, action)) if isinstance(action, list) else action
