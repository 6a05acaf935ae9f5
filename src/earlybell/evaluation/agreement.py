"""How well predicted classes agree with the true ones, for any number of classes."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from earlybell.learn.counting import Floats

Classes = NDArray[np.int64]

RESAMPLES = 2000


class Agreement(Struct, frozen=True):
    """The intervals are 95%. `confusion` has a row for each true class. Undefined is None."""

    accuracy: float
    kappa: float
    kappa_low: float
    kappa_high: float
    confusion: list[list[int]]
    sensitivity: list[float | None]
    specificity: list[float | None]


def confusion(true: Classes, predicted: Classes, classes: int) -> NDArray[np.int64]:
    return np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)


def kappa(tables: NDArray[np.int64] | Floats) -> Floats:
    """Cohen's (1960), of each confusion table. It is 0 where chance alone would always agree."""
    shares = tables / tables.sum(axis=(-2, -1), keepdims=True)
    by_chance = (shares.sum(axis=-1) * shares.sum(axis=-2)).sum(axis=-1)
    gain = np.trace(shares, axis1=-2, axis2=-1) - by_chance
    return np.asarray(gain / np.maximum(1 - by_chance, 1e-9))


def agreement(
    true: Classes, predicted: Classes, classes: int, people: Classes, seed: int
) -> Agreement:
    """The interval comes from resampling `people`, each with all their rows."""
    table = confusion(true, predicted, classes)
    own = np.zeros((people.max() + 1, classes**2))
    np.add.at(own, (people, true * classes + predicted), 1)
    # People with the same rows are alike to the resampling, so its cost does not grow with them.
    kinds, counts = np.unique(own[own.any(axis=1)], axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
    low, high = np.quantile(kappa((draws @ kinds).reshape(-1, classes, classes)), [0.025, 0.975])
    hits, members, called = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
    others = len(true) - members
    return Agreement(
        accuracy=float(hits.sum() / len(true)),
        kappa=float(kappa(table)),
        kappa_low=float(low),
        kappa_high=float(high),
        confusion=table.tolist(),
        sensitivity=_shares(hits, members),
        specificity=_shares(others - (called - hits), others),
    )


def _shares(parts: Classes, wholes: Classes) -> list[float | None]:
    return [
        float(part / whole) if whole else None for part, whole in zip(parts, wholes, strict=True)
    ]
