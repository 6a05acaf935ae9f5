"""Learning the terms of a naive Bayes, many columns at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlybell.learn.counting import Floats
from earlybell.learn.table import Table, batches
from earlybell.learn.terms import Bernoulli, Categorical, Gaussian, Term, Value

# So many rows show that most columns have more than two values, and fine steps between them.
FIRST_ROWS = 40
LARGEST = 1e150

Labels = NDArray[np.intp]


def fitted_terms(table: Table, labels: Labels, kinds: dict[int, str], alpha: float) -> list[Term]:
    """A term for each column: of the kind in `kinds` at its position, or else as its type says."""
    by_type = {"boolean": "bernoulli", "category": "categorical", "number": "gaussian"}
    chosen = [kinds.get(at, by_type[kind]) for at, kind in enumerate(table.kinds)]
    if numeric := [at for at, kind in enumerate(chosen) if kind == "gaussian" and at not in kinds]:
        head = np.sort(table.numbers(numeric, FIRST_ROWS), axis=0)
        for at, rises in zip(numeric, (head[1:] > head[:-1]).sum(axis=0).tolist(), strict=True):
            chosen[at] = "gaussian" if rises > 1 else "undecided"
    terms: dict[int, Term] = {}
    if discrete := [at for at, kind in enumerate(chosen) if kind != "gaussian"]:
        for at, counts in zip(discrete, _counts(table, discrete, labels), strict=True):
            if term := _discrete(table.names[at], chosen[at], counts, alpha):
                terms[at] = term
    if rest := [at for at in range(len(chosen)) if at not in terms]:
        names = [table.names[at] for at in rest]
        terms.update(zip(rest, _gaussians(names, table.numbers(rest), labels), strict=True))
    return [terms[at] for at in range(len(chosen))]


def _counts(table: Table, positions: list[int], labels: Labels) -> list[dict[Value, list[int]]]:
    """For each column, the rows of each class that have each value."""
    codes, values = table.codes(positions)
    classes = int(labels.max()) + 1
    # The slot before a column's first code takes its gaps.
    offsets = np.cumsum([1] + [len(each) + 1 for each in values])
    slots = int(offsets[-1])
    counts = np.zeros(classes * slots, np.intp)
    for rows in batches(codes):
        cells = codes[rows] + offsets[:-1]
        cells += labels[rows, None] * slots
        np.add.at(counts, cells.ravel("K"), 1)
    by_slot = counts.reshape(classes, slots).T.tolist()
    return [
        {value: by_slot[slot] for slot, value in enumerate(each, first) if any(by_slot[slot])}
        for first, each in zip(offsets.tolist(), values, strict=False)
    ]


def _discrete(name: str, kind: str, counts: dict[Value, list[int]], alpha: float) -> Term | None:
    """None for numbers that turn out not to have two values."""
    if kind != "categorical" and len(counts) == 1 and counts.keys() <= {0, 1}:
        ((value, seen),) = counts.items()
        counts = {type(value)(each): [0] * len(seen) for each in (0, 1)} | counts
    values = [_plain(value) for value in counts]
    if kind == "undecided" and len(values) not in (0, 2):
        return None
    if kind == "bernoulli" and len(values) > 2:
        raise ValueError(
            f"Column {name!r} has {len(values)} values, too many for a Bernoulli term."
        )
    shares = _smoothed(list(counts.values()), alpha)
    if kind == "categorical" or len(values) < 2:
        return Categorical(name, values, shares)
    return Bernoulli(name, values[0], values[1], shares[1])


def _smoothed(counts: Sequence[list[int]], alpha: float) -> list[list[float]]:
    """Laplace's shares. A class with no value in the column gets those of all classes together."""
    sizes = [sum(each) for each in zip(*counts, strict=True)]
    added = alpha * len(counts)
    return [
        [
            (count + alpha) / (size + added) if size else (sum(row) + alpha) / (sum(sizes) + added)
            for count, size in zip(row, sizes, strict=True)
        ]
        for row in counts
    ]


def _plain(value: Any) -> Value:
    """As JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float | str) else str(value)


def _gaussians(names: list[str], numbers: Floats, labels: Labels) -> list[Gaussian]:
    with np.errstate(over="ignore", invalid="ignore"):
        origin, sizes, sums, squares = _moments(numbers, labels)
    if not (is_fair := (squares < LARGEST).all(axis=0)).all():
        raise ValueError(f"Column {names[is_fair.argmin()]!r} has numbers too large to square.")
    counted, total = np.maximum(sizes, 1), np.maximum(sizes.sum(axis=0), 1)
    offsets = sums / counted
    squares = np.maximum(squares - sums * offsets, 0)
    means = origin + offsets
    mean = (sizes * means).sum(axis=0) / total
    within = squares.sum(axis=0)
    overall = (within + (sizes * (means - mean) ** 2).sum(axis=0)) / np.maximum(total - 1, 1)
    # Such a spread is only the rounding of the mean.
    is_flat = overall <= (mean * 1e-15) ** 2 + 1 / LARGEST
    overall[is_flat] = 1
    freedom = np.maximum((counted - 1).sum(axis=0), 1)
    pooled = np.where(within > 0, within / freedom, overall)

    variances = np.maximum(squares / np.maximum(sizes - 1, 1), pooled / (2 * counted) ** 2)
    # A class that has shown no spread is taken to have had one more value, a usual way off.
    variances = np.where(squares > 0, variances, pooled / counted)
    variances = np.maximum(variances, _rounding(numbers, variances.min(axis=0)))
    is_unknown = (sizes == 0) | is_flat
    means, variances = np.where(is_unknown, mean, means), np.where(is_unknown, overall, variances)
    return list(map(Gaussian, names, means.T.tolist(), variances.T.tolist()))


def _moments(numbers: Floats, labels: Labels) -> tuple[Floats, Floats, Floats, Floats]:
    """By class and column: a value, and the count, sum and sum of squares of offsets from it.

    Offsets from one of its own values keep a class's digits, and are exactly 0 if it is constant.
    """
    classes = np.arange(labels.max() + 1)
    members = labels == classes[:, None]
    origin = numbers[members.argmax(axis=1)]
    for label, column in zip(*np.isnan(origin).nonzero(), strict=True):
        origin[label, column] = np.fmax.reduce(numbers[members[label], column])
    origin[np.isnan(origin)] = 0
    gaps, sums, squares = np.zeros((3, *origin.shape))
    for rows in batches(numbers):
        is_member = members[:, rows].astype(float)
        cells = origin.take(labels[rows], axis=0)
        np.subtract(numbers[rows], cells, out=cells)
        if (is_gap := np.isnan(cells)).any():
            np.putmask(cells, is_gap, 0)
            gaps += is_member @ is_gap
        sums += is_member @ cells
        squares += is_member @ np.square(cells, out=cells)
    return origin, np.bincount(labels)[:, None] - gaps, sums, squares


def _rounding(numbers: Floats, least: Floats) -> Floats:
    """The variance of rounding to each column's finest step, where that may exceed `least`."""
    variances = _finest_steps(numbers[:FIRST_ROWS]) ** 2 / 12
    if (is_coarse := variances > least).any():
        variances[is_coarse] = _finest_steps(numbers[:, is_coarse]) ** 2 / 12
    return np.where(np.isfinite(variances), variances, 0)


def _finest_steps(numbers: Floats) -> Floats:
    ordered = np.sort(numbers, axis=0)
    steps = ordered[1:] - ordered[:-1]
    return np.asarray(np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf))
