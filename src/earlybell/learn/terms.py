"""A fitted naive Bayes as plain numbers, which can be saved as JSON and applied to a table.

Every list in a term has an entry for each class.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct

from earlybell.learn.counting import Floats
from earlybell.learn.table import Table, batches

Value = bool | int | float | str
# Stands in for a probability of 0, so that a row which no class has seen still gets an answer.
NEVER = 1e-300
# In standard deviations. Nothing further out tells more, and its square could overflow.
FURTHEST = 1e12


class Gaussian(Struct, frozen=True, tag="gaussian"):
    name: str
    means: list[float]
    variances: list[float]


class Bernoulli(Struct, frozen=True, tag="bernoulli"):
    """`shares` are the probabilities of `yes`."""

    name: str
    no: Value
    yes: Value
    shares: list[float]


class Categorical(Struct, frozen=True, tag="categorical"):
    """`shares` has a list for each category."""

    name: str
    categories: list[Value]
    shares: list[list[float]]


Term = Gaussian | Bernoulli | Categorical


def posteriors(terms: Sequence[Term], log_prior: Any, frame: pl.DataFrame | Table) -> Floats:
    """Each row's probability of each class. A frame's columns are found by the terms' names."""
    return np.exp(log_posteriors(terms, log_prior, frame))


def log_posteriors(terms: Sequence[Term], log_prior: Any, frame: pl.DataFrame | Table) -> Floats:
    table = _table(terms, frame)
    # Classes come first, since NumPy is slow along a short last axis.
    scores = np.repeat(np.array(log_prior, float)[:, None], table.rows, axis=1)
    for _, rows, powers, weights in _gaussian_parts(terms, table):
        scores[:, rows] += weights.T @ powers.T
    for _, rows, logs in _discrete_parts(terms, table, len(log_prior)):
        scores[:, rows] += (
            (np.ones(len(logs)) @ logs.reshape(len(logs), -1)).reshape(logs.shape[1:]).T
        )
    scores -= scores.max(axis=0)
    scores -= np.log(np.exp(scores).sum(axis=0))
    return np.asarray(scores.T)


def contributions(terms: Sequence[Term], log_prior: Any, frame: pl.DataFrame | Table) -> Floats:
    """Rows × terms × classes: each log-likelihood less its mean over the classes.

    It is 0 for a gap or an unseen value. The softmax of the log prior plus the sum over the terms
    is the posterior.
    """
    table = _table(terms, frame)
    shares = np.zeros((table.rows, len(terms), len(log_prior)))
    for positions, rows, powers, weights in _gaussian_parts(terms, table):
        shares[rows, positions] += powers[:, :, None] * weights
    for positions, rows, logs in _discrete_parts(terms, table, len(log_prior)):
        shares[rows, positions] = logs.swapaxes(0, 1)
    return shares


def _table(terms: Sequence[Term], frame: pl.DataFrame | Table) -> Table:
    if isinstance(frame, Table):
        return frame
    names = [term.name for term in terms]
    if absent := sorted(set(names) - set(frame.columns)):
        raise ValueError(f"The table lacks the columns {absent}.")
    return Table(frame[names] if names else np.empty((frame.height, 0)))


def _gaussian_parts(
    terms: Sequence[Term], table: Table
) -> Iterator[tuple[list[int], slice, Floats, Floats]]:
    """A log density is a quadratic: each power of the cells, with its weights by term and class."""
    chosen = {at: term for at, term in enumerate(terms) if isinstance(term, Gaussian)}
    if not chosen:
        return
    means = np.array([term.means for term in chosen.values()]).T
    variances = np.array([term.variances for term in chosen.values()]).T
    # Measuring from the narrowest class keeps the powers from cancelling each other's digits.
    narrowest = variances.argmin(axis=0), np.arange(len(chosen))
    origin, unit = means[narrowest], np.sqrt(variances[narrowest])
    means, variances = (means - origin) / unit, variances / variances[narrowest]
    slopes = means / variances
    weights = np.array([-(np.log(variances) + means * slopes) / 2, slopes, -0.5 / variances])
    constant, linear, square = (weights - weights.mean(axis=1, keepdims=True)).swapaxes(1, 2)
    positions = list(chosen)
    numbers = table.numbers(positions)
    for rows in batches(numbers):
        with np.errstate(over="ignore"):
            cells = numbers[rows] - origin
            cells *= 1 / unit
            squares = cells * cells
        is_present = np.ones((1, len(positions)))
        # The largest is NaN if there is a gap.
        if not squares.max() <= FURTHEST**2:
            is_gap = np.isnan(cells)
            cells = np.where(is_gap, 0, cells.clip(-FURTHEST, FURTHEST))
            is_present, squares = 1.0 - is_gap, cells * cells
        yield positions, rows, is_present, constant
        yield positions, rows, cells, linear
        yield positions, rows, squares, square


def _discrete_parts(
    terms: Sequence[Term], table: Table, classes: int
) -> Iterator[tuple[list[int], slice, Floats]]:
    """Centred logs by term, row and class."""
    chosen = {at: term for at, term in enumerate(terms) if not isinstance(term, Gaussian)}
    if not chosen:
        return
    positions = list(chosen)
    codes, values = table.codes(positions)
    skipped = [1.0] * classes
    shares, offsets = [], []
    for term, present in zip(chosen.values(), values, strict=True):
        known = _shares_by_value(term)
        if not known.keys() >= set(present):
            # A file's 1 is read as a number or as text, depending on what stands beside it.
            spelled = {_spelled(value): each for value, each in known.items()}
            known = {value: spelled.get(_spelled(value), skipped) for value in present} | known
        # The slot before a column's first code takes its gaps.
        shares.append(skipped)
        offsets.append(len(shares))
        shares.extend(map(known.__getitem__, present))
    logs = np.log(np.maximum(shares, NEVER))
    logs -= logs.mean(axis=1, keepdims=True)
    firsts = np.array(offsets)[:, None]
    for rows in batches(codes):
        yield positions, rows, logs.take(np.add(codes[rows].T, firsts, order="C"), axis=0)


def _shares_by_value(term: Bernoulli | Categorical) -> dict[Value, list[float]]:
    if isinstance(term, Bernoulli):
        return {term.no: [1 - share for share in term.shares], term.yes: term.shares}
    return dict(zip(term.categories, term.shares, strict=True))


def _spelled(value: Value) -> str:
    return str(value).removesuffix(".0")
