"""AUC, average precision and kappa of repeated tests, with intervals from resampling students."""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from earlybell.learn.calibration import kappa_of_shares
from earlybell.learn.counting import Flags, Floats

MEASURES = ["auc", "average_precision", "kappa"]
# Fewer draws are made of a large table, whose intervals are narrow anyway.
MOST_DRAWS, FEWEST_DRAWS, CELLS = 1000, 200, 2_000_000


class Interval(Struct, frozen=True):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "Interval":
        """The first draw is the sample itself. Those with only one class are passed over."""
        low, high = np.nanquantile(draws, [0.025, 0.975])
        return cls(float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0])))


def resampled(
    scores: Floats, flagged: Flags, positive: Flags, groups: NDArray[Any], seed: int
) -> Floats:
    """A row of draws for each of `MEASURES`, averaged over the rows of `scores` and `flagged`.

    The same groups and seed give the same draws, so that two models can be compared draw by draw.
    """
    found = []
    for weights in _weights(groups, seed):
        repeats = [
            [*_ranking(own, positive, weights), kappa(flags, positive, weights)]
            for own, flags in zip(scores, flagged, strict=True)
        ]
        found.append(np.mean(repeats, axis=0))
    return np.hstack(found)


def agreement(one: Flags, other: Flags, groups: NDArray[Any], seed: int) -> Interval | None:
    """Cohen's kappa, which is undefined where both always gave one and the same answer."""
    draws = np.hstack([kappa(one, other, weights) for weights in _weights(groups, seed)])
    return None if np.isnan(draws[0]) else Interval.of(draws)


def kappa(one: Flags, other: Flags, weights: Floats) -> Floats:
    """For each row of weights."""
    both, first, second = (
        weights @ flags / weights.sum(axis=1) for flags in (one & other, one, other)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        return kappa_of_shares(both, first, second)


def curves(scores: Floats, positive: Flags, points: int = 101) -> tuple[Floats, Floats]:
    """At even steps from 0 to 1: the recall at each false alarm rate, and the precision at each
    recall. Both are averaged over the rows of `scores`."""
    steps, recalls, precisions = np.linspace(0, 1, points), [], []
    for own in scores:
        hits, alarms = (np.cumsum(n[0]) for n in _tallies(own, positive, np.ones((1, len(own)))))
        recall = hits / hits[-1]
        recalls.append(np.interp(steps, np.r_[0, alarms / alarms[-1]], np.r_[0, recall]))
        precisions.append((hits / (hits + alarms))[np.searchsorted(recall, steps.clip(1e-9, 1))])
    return np.mean(recalls, axis=0), np.mean(precisions, axis=0)


def _weights(groups: NDArray[Any], seed: int) -> Any:
    """How often each row is drawn, a batch of draws at a time."""
    group = np.unique_inverse(groups).inverse_indices
    count, random = group.max() + 1, np.random.default_rng(seed)
    draws = int(np.clip(CELLS // len(group), FEWEST_DRAWS, MOST_DRAWS))
    times = random.multinomial(count, np.full(count, 1 / count), draws).astype(float)
    times[0] = 1
    for batch in np.array_split(times, draws * len(group) // CELLS + 1):
        yield batch[:, group]


def _tallies(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """The weight of each class at each distinct score, from the highest down."""
    order = np.argsort(-scores)
    starts = np.flatnonzero(np.r_[True, np.diff(scores[order]) != 0])
    ordered = weights[:, order]
    hits = ordered * positive[order]
    if len(starts) < len(scores):
        ordered, hits = (np.add.reduceat(each, starts, axis=1) for each in (ordered, hits))
    return hits, ordered - hits


def _ranking(scores: Floats, positive: Flags, weights: Floats) -> tuple[Floats, Floats]:
    hits, alarms = _tallies(scores, positive, weights)
    found, wasted = hits.cumsum(axis=1), alarms.cumsum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        auc = (alarms * (found - hits / 2)).sum(axis=1) / (found[:, -1] * wasted[:, -1])
        precision = (hits * found / np.maximum(found + wasted, 1)).sum(axis=1) / found[:, -1]
    return auc, precision
