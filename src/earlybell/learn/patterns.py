"""Frequent sequential patterns, where each action has a minimum support of its own."""

import math
import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earlybell.learn.forest.steps import Array
from earlybell.learn.patterns_mine import Mine, Nodes
from earlybell.learn.sequences import Sequences, coded

USUAL_BOUND = 100_000


@dataclass(frozen=True)
class Patterns:
    """`counts` has the number of sequences, out of `total`, that hold each pattern.

    The commonest come first, and of those the shortest. If `is_cut`, the list goes on further.
    """

    counts: dict[tuple[Any, ...], int]
    total: int
    is_cut: bool


def mine_patterns(
    sequences: Sequences,
    min_support: float = 0.05,
    *,
    beta: float = 0.0,
    supports: Mapping[Hashable, float] | None = None,
    sample_weight: ArrayLike | None = None,
    closed: bool = False,
    max_length: int | None = None,
    max_patterns: int | None = None,
    n_jobs: int | None = -1,
) -> Patterns:
    """The patterns that enough sequences hold, in order but not necessarily side by side.

    A support is a share of the sequences if it is a float, and a number of them if an integer.
    An action's minimum is the greater of `min_support` and `beta` times its own support, unless
    `supports` gives it one. A pattern needs the lowest minimum among its actions.

    `closed` leaves out a pattern if a longer one, within `max_length`, holds it and is as common.
    `max_patterns` bounds the output and the search. Without it the bound is 100,000, and reaching
    that gives a warning.
    """
    for name, value in (("max_length", max_length), ("max_patterns", max_patterns)):
        if value is not None and not (isinstance(value, Integral) and value >= 1):
            raise ValueError(f"{name} must be a whole number from 1 up, or None.")
    if not 0 <= beta <= 1:
        raise ValueError("beta must lie between 0 and 1.")
    known = coded(sequences)
    weights = known.weights(sample_weight)
    total, frequencies = int(weights.sum()), known.frequencies(weights)
    minimums = np.maximum(_rounded_up(beta * frequencies), _as_count(min_support, total))
    given = {action: _as_count(each, total) for action, each in (supports or {}).items()}
    for code, action in enumerate(known.actions if given else []):
        minimums[code] = given.get(action, minimums[code])
    if not (frequencies >= minimums).any():
        return Patterns({}, total, False)

    bound = int(max_patterns or USUAL_BOUND)
    mine = Mine(known, weights, frequencies, minimums, bool(closed), max_length, bound, n_jobs)
    nodes = mine.above(mine.floor)
    is_cut = nodes is None or len(nodes) > bound
    if nodes is None:
        nodes = _commonest(mine, bound)
    if is_cut and max_patterns is None:
        message = "There are too many patterns to list. Raise min_support or set max_patterns."
        warnings.warn(message, stacklevel=2)
    return Patterns(nodes.spelled(mine.actions, bound), total, is_cut)


def _commonest(mine: Mine, bound: int) -> Nodes:
    """The head of a list that is too long to make: raises the support, then limits its ties."""
    best = Nodes.none()

    def is_too_much(*bar: int) -> bool | None:
        nonlocal best
        nodes = mine.above(*bar)
        if nodes is None:
            return True
        best = nodes
        return None if len(nodes) >= bound else False

    support = _edge(is_too_much, mine.floor, int(mine.frequencies.max()) + 1)
    if support is None:
        return best
    length = _edge(lambda length: is_too_much(support, length), mine.length, 0)
    if length is None:
        return best
    best = best.joined(mine.first_ties(support, length, length))
    if len(best) < bound and length < mine.length:
        # The search was spent on short patterns that were not closed.
        best = best.joined(mine.first_ties(support, length + 1, mine.length))
    return best


def _edge(is_too_much: Callable[[int], bool | None], much: int, little: int) -> int | None:
    """The last value that gives too much, or None once some value has given enough."""
    while abs(much - little) > 1:
        low, high = sorted((much, little))
        middle = max(math.isqrt(low * high), low + 1)
        if (answer := is_too_much(middle)) is None:
            return None
        much, little = (middle, little) if answer else (much, middle)
    return much


def _as_count(support: float, total: int) -> int:
    if isinstance(support, Integral) and support >= 1:
        return int(support)
    if not 0 < support <= 1:
        raise ValueError(
            f"A support is a share above 0 and up to 1.0, or a whole number, not {support!r}."
        )
    return max(int(_rounded_up(support * total)), 1)


def _rounded_up(counts: ArrayLike) -> Array:
    """0.07 of 100 is 7, although the product is a little more."""
    return np.asarray(np.ceil(np.multiply(counts, 1 - 1e-12)), np.int64)
