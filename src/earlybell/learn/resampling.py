"""Folds and samples that keep both classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlybell.learn.counting import Flags

Rows = NDArray[np.intp]
Splits = list[tuple[Rows, Rows]]
FOLDS = 5


def folds(
    positive: Flags, groups: NDArray[Any] | None = None, seed: int = 0, count: int = FOLDS
) -> Splits:
    """Rows to learn from and rows to test. Groups are dealt out whole, in order of their rate."""
    group = np.arange(len(positive)) if groups is None else np.unique_inverse(groups)[1]
    rates = np.bincount(group, positive) / np.bincount(group)
    if min((rates > 0).sum(), (rates < 1).sum()) < 2:
        raise ValueError("each class needs at least 2 cases, so that one can be held out")
    order = np.lexsort([np.random.default_rng(seed).random(len(rates)), rates])
    fold = (np.argsort(order) % count)[group]
    return [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in np.unique(fold)]


def sample(labels: NDArray[Any], size: int, seed: int | None) -> Rows:
    """About `size` rows, or all if there are no more, with every class at its own rate."""
    random, share = np.random.default_rng(seed), min(1, size / len(labels))
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    drawn = [random.permutation(rows)[: int(np.ceil(share * len(rows)))] for rows in classes]
    return np.sort(np.concatenate(drawn))
