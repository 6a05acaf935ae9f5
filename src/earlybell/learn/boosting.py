"""Boosted trees that correct a given score, for as long as held-out rows gain by it."""

import numba
import numpy as np
from numpy.typing import NDArray

from earlybell.learn.bent import LevelTree
from earlybell.learn.counting import Flags, Floats, expit
from earlybell.learn.resampling import Rows, Splits

BINS, DEPTH, RATE, DAMPING = 32, 4, 0.2, 5.0
AT_A_TIME, MOST_TREES = 8, 160
# The share of the held-out loss that a batch of trees must remove.
LEAST_GAIN = 0.005
SLOW_TREES, SLOW_RATE, ONE_COLUMN_IN = 250, 0.1, 5

Bins = NDArray[np.uint8]


def boost(
    scaled: Floats,
    positive: Flags,
    start: Floats,
    splits: Splits,
    starts: list[Floats],
) -> tuple[list[LevelTree], list[Floats]]:
    """Trees to add to `start`, and for each split its `starts` with as many trees of its own."""
    cuts, bins = _binned(scaled)
    learning = [np.ascontiguousarray(bins[:, learn]) for learn, _ in splits]

    def grown(own: Bins, rows: Rows, scores: Floats, count: int) -> tuple[list[LevelTree], Floats]:
        trees = []
        for _ in range(count):
            chance = expit(scores[rows])
            columns, places, leaves = _tree(own, positive[rows] - chance, chance * (1 - chance))
            tree = LevelTree(columns.tolist(), cuts[columns, places].tolist(), leaves.tolist())
            trees.append(tree)
            scores = scores + tree.scores(scaled)
        return trees, scores

    def loss(scores: list[Floats]) -> float:
        signs = np.where(positive, -1, 1)
        tests = zip(splits, scores, strict=True)
        return float(sum(np.logaddexp(0, (signs * own)[test]).sum() for (_, test), own in tests))

    count = 0
    while count < MOST_TREES:
        each = zip(learning, splits, starts, strict=True)
        further = [grown(own, learn, scores, AT_A_TIME)[1] for own, (learn, _), scores in each]
        if loss(further) > (1 - LEAST_GAIN) * loss(starts):
            break
        starts, count = further, count + AT_A_TIME
    return grown(bins, np.arange(len(scaled)), start, count)[0], starts


def boost_slowly(scaled: Floats, positive: Flags, start: float, seed: int) -> list[LevelTree]:
    """Many short steps from constant log-odds, each on a few of the columns. It needs many rows."""
    cuts, bins = _binned(scaled)
    random, scores, trees = np.random.default_rng(seed), np.full(len(scaled), start), []
    for _ in range(SLOW_TREES):
        drawn = random.permutation(len(bins))[: len(bins) // ONE_COLUMN_IN + 1]
        chance = expit(scores)
        among, places, leaves = _tree(bins[drawn], positive - chance, chance * (1 - chance))
        columns, steps = drawn[among], (leaves * SLOW_RATE / RATE).round(6)
        trees.append(LevelTree(columns.tolist(), cuts[columns, places].tolist(), steps.tolist()))
        scores += trees[-1].scores(scaled)
    return trees


def _binned(scaled: Floats) -> tuple[Floats, Bins]:
    cuts = np.quantile(scaled, np.arange(1, BINS) / BINS, axis=0, method="lower").T
    # A hair above the value, so that no rounding elsewhere can put it on the other side.
    cuts += 1e-9
    bins = np.array([np.searchsorted(*pair) for pair in zip(cuts, scaled.T, strict=True)], np.uint8)
    return cuts, bins


@numba.njit(cache=True)
def _tree(bins: Bins, errors: Floats, weights: Floats) -> tuple[Rows, Rows, Floats]:
    """Each level's column and last bin on the low side, and a Newton step for each leaf."""
    width, size = bins.shape
    leaf = np.zeros(size, np.uint8)
    columns, places = np.zeros(DEPTH, np.intp), np.zeros(DEPTH, np.intp)
    for level in range(DEPTH):
        best = -1.0
        sums, gains = np.empty((1 << level, BINS, 2)), np.empty(BINS - 1)
        for column in range(width):
            sums[:], gains[:] = 0, 0
            for row in range(size):
                sums[leaf[row], bins[column, row], 0] += errors[row]
                sums[leaf[row], bins[column, row], 1] += weights[row]
            for node in sums:
                error, weight, low_error, low_weight = 0.0, 0.0, 0.0, 0.0
                for place in range(BINS):
                    error += node[place, 0]
                    weight += node[place, 1]
                for place in range(BINS - 1):
                    low_error += node[place, 0]
                    low_weight += node[place, 1]
                    gains[place] += low_error**2 / (low_weight + DAMPING)
                    gains[place] += (error - low_error) ** 2 / (weight - low_weight + DAMPING)
            for place in range(BINS - 1):
                if gains[place] > best:
                    best, columns[level], places[level] = gains[place], column, place
        for row in range(size):
            leaf[row] = 2 * leaf[row] + (bins[columns[level], row] > places[level])
    steps, totals = np.zeros(1 << DEPTH), np.full(1 << DEPTH, DAMPING)
    for row in range(size):
        steps[leaf[row]] += RATE * errors[row]
        totals[leaf[row]] += weights[row]
    return columns, places, steps / totals
