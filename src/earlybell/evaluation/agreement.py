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


def kappa(true: Classes, predicted: Classes, strata: Classes | None = None) -> float:
    """Cohen's (1960). It is 0 where chance alone would always agree.

    With `strata`, chance is reckoned within each, so that telling them apart earns nothing.
    """
    return float(_kappa(_parts(true, predicted, strata).sum(axis=0)))


def _parts(true: Classes, predicted: Classes, strata: Classes | None) -> Floats:
    """Each row's part in the agreement beyond chance, and in the most that it could have been."""
    stratum = np.zeros_like(true) if strata is None else strata
    shares = np.zeros((2, stratum.max() + 1, max(true.max(), predicted.max()) + 1))
    for own, classes in zip(shares, (true, predicted), strict=True):
        np.add.at(own, (stratum, classes), 1 / np.bincount(stratum)[stratum])
    # A row moves the chance agreement through both margins. These parts sum to it.
    by_chance = shares[1, stratum, true] + shares[0, stratum, predicted]
    by_chance -= shares.prod(axis=0).sum(axis=1)[stratum]
    return np.column_stack([(true == predicted) - by_chance, 1 - by_chance]).round(9)


def _kappa(sums: Floats) -> Floats:
    return np.asarray((sums[..., 0] / np.maximum(sums[..., 1], 1e-3)).clip(-1, 1).round(6) + 0.0)


def agreement(
    true: Classes,
    predicted: Classes,
    classes: int,
    people: Classes,
    seed: int,
    strata: Classes | None = None,
) -> Agreement:
    """The interval comes from resampling `people`, each with all their rows."""
    own = np.zeros((people.max() + 1, 2))
    np.add.at(own, people, _parts(true, predicted, strata))
    # People with the same parts are alike to the resampling, so its cost hardly grows with them.
    kinds, counts = np.unique(own[np.unique(people)].round(4), axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(counts.sum(), counts / counts.sum(), RESAMPLES)
    low, high = np.quantile(_kappa(draws @ kinds), [0.025, 0.975])
    table = np.bincount(true * classes + predicted, minlength=classes**2).reshape(classes, classes)
    hits, members, called = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
    others = len(true) - members
    return Agreement(
        accuracy=float(hits.sum() / len(true)),
        kappa=kappa(true, predicted, strata),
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
