"""What affinity propagation starts from. Nothing here makes a second full matrix in passing."""

from hashlib import sha256
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics import euclidean_distances

from earlybell.learn.forest.steps import Array
from earlybell.learn.threads import slices

CELLS_IN_BLOCK = 100_000
# Up to here, double precision costs little.
ROWS_IN_DOUBLE = 1000
SAMPLED_ROWS, SAMPLED_CELLS = 32, 100_000
NEIGHBOURS = 10


def blocks(rows: int, columns: int) -> list[slice]:
    return slices(rows, max(CELLS_IN_BLOCK // columns, 1))


def sampled(rows: int) -> slice:
    return slice(None, None, max(rows // SAMPLED_ROWS, 1))


def centred(X: Any, Y: Any) -> tuple[Any, Any]:
    """Both moved to the middle of Y. Far from the origin, squares swamp their differences."""
    if issparse(X) or issparse(Y):
        return X, Y
    middle = np.median(Y, axis=0)
    return X - middle, Y - middle


def euclidean(X: Any, preference: Array | None) -> Array:
    """Minus the squared distances."""
    size = X.shape[0]
    X, _ = centred(X, X)
    if abs(X).max() > 1e140:
        raise ValueError("X has values too large to square.")
    norms = np.asarray((X.multiply(X) if issparse(X) else X * X).sum(axis=1)).ravel()
    some_rows = -euclidean_distances(X[sampled(size)], X, squared=True)
    out = np.empty((size, size), precision(some_rows, preference, 4 * norms.max()))
    for rows in slices(size, max(CELLS_IN_BLOCK // size, 64)):
        products = 2 * X[rows] @ X.T
        block = products.toarray() if issparse(products) else products
        block -= norms
        block -= norms[rows, None]
        np.minimum(block, 0, out=out[rows])
    np.fill_diagonal(out, 0)
    return out


def precision(some_rows: Array, preference: Array | None, largest: float) -> type:
    """Single precision for a large matrix, if it easily tells near neighbours apart."""
    if some_rows.shape[1] <= ROWS_IN_DOUBLE:
        return np.float64
    ordered = np.sort(some_rows, axis=1)
    spans = [np.ptp(np.unique(row[:-1])[-NEIGHBOURS:]) for row in ordered]
    usual = np.median(ordered) if preference is None else np.abs(preference).max()
    size = max(abs(usual), np.abs(ordered[:, -2]).max())
    is_in_range = 1e-15 < size < 1e15 and largest < 1e25
    return np.float32 if is_in_range and np.median(spans) > 1e-5 * size else np.float64


def first_copies(X: Any, preference: Array, is_square: bool) -> tuple[Array, Array]:
    """The first of each set of equal rows, in an order set by their values, and each row's set."""
    if issparse(X):
        rows: Any = (row.toarray() for row in X)
    else:
        rows = iter(X)
    # Adding 0 makes one number of the two zeros.
    keys = [
        sha256(row + 0.0).digest() + own.tobytes()
        for row, own in zip(rows, preference + 0.0, strict=True)
    ]
    _, firsts, sets = np.unique(keys, return_index=True, return_inverse=True)
    if not is_square:
        return firsts, sets
    source = firsts[sets]
    copies = np.flatnonzero(source != np.arange(len(X)))
    for part in blocks(len(X), max(len(copies), 1)):
        differing = copies[(X[part][:, copies] != X[part][:, source[copies]]).any(axis=0)]
        source[differing] = differing
    return np.unique(source, return_inverse=True)


def median(similarities: Array, weights: Array) -> float:
    """The median of the matrix that repeating each row and column by its weight would make."""
    size, shares = len(weights), weights / weights.sum()
    low, high = -np.inf, np.inf
    if size * size > SAMPLED_CELLS:
        # A sample brackets the median, so that few cells need sorting.
        rows, columns = np.random.default_rng(0).choice(size, (2, SAMPLED_CELLS), p=shares)
        low, high = np.quantile(similarities[rows, columns], [0.488, 0.512], method="nearest")
    half, below, values, masses = weights.sum() ** 2 / 2, 0.0, [], []
    for part in blocks(size, size):
        block = similarities[part]
        is_low = block <= low
        below += weights[part] @ np.einsum("ij,j->i", is_low, weights)
        cells = np.flatnonzero(~is_low & (block < high))
        values.append(block.ravel()[cells])
        masses.append(weights[part][cells // size] * weights[cells % size])
    inner = np.concatenate(values)
    order = np.argsort(inner)
    ordered = np.concatenate([[low], inner[order], [high]])
    reached = np.cumsum(np.concatenate([[below], np.concatenate(masses)[order]]))
    middle = np.searchsorted(reached, half, "left"), np.searchsorted(reached, half, "right")
    return float(ordered[list(middle)].mean())
