"""K-modes: clusters of rows that agree in their categories."""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from earlybell.learn.columns import GAP, checked_table, is_gap
from earlybell.learn.counting import Floats
from earlybell.learn.forest.steps import Array
from earlybell.learn.kmodes_bits import all_mismatches, packed
from earlybell.learn.kmodes_starts import CodedTable, Solution
from earlybell.learn.table import Table

# With fewer, threads cost more than they save.
CELLS_FOR_THREADS = 300_000


class KModes(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters rows so that few of their values differ from their cluster's commonest values.

    Every column is categorical, numbers included. A gap is never a mismatch and never a mode.

    With `init="cao"` the first of `n_init` starts is Cao's, rows that are typical and far apart,
    and the rest draw rows in proportion to the same score. With "huang" all are Huang's. A table
    of `n_clusters` rows, in the values of `X`, is the only start, but any of its rows that
    attract nothing are redrawn in several ways. The lowest cost wins.

    After `fit`, `labels_` has each row's cluster and `cluster_centers_` the modes, in the values
    of `X`. `inertia_` is the weighted number of mismatches, `start_costs_` that of every start,
    and `n_iter_` the winner's passes over the rows. No cluster is empty: if fewer clusters fit
    every row exactly, `n_clusters_` is below `n_clusters` and there is a ConvergenceWarning.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "cao",
        n_init: int = 10,
        max_iter: int = 100,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        for name in ("n_clusters", "n_init", "max_iter"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        X = checked_table(self, X, reset=True)
        cells, values = _coded(X)
        kept, weights = cells, np.ones(len(cells))
        if sample_weight is not None:
            weights = _check_sample_weight(sample_weight, cells, ensure_non_negative=True)
            kept, weights = cells[weights > 0], weights[weights > 0].astype(float)
        table = CodedTable(kept, [len(each) for each in values], weights)
        best = self._best(table, *self._starts(table, values))

        is_used = np.bincount(best.labels, minlength=len(best.modes)) > 0
        self.n_clusters_ = self._n_features_out = int(is_used.sum())
        self.cluster_centers_ = _decoded(best.modes[is_used], values, X)
        self.inertia_, self.n_iter_ = best.cost, best.passes
        if len(kept) == len(cells):
            self.labels_ = (np.cumsum(is_used) - 1)[best.labels]
        else:
            self.labels_ = self._mismatches(cells, values).argmin(axis=1)
        if self.n_clusters_ < self.n_clusters:
            message = (
                f"Number of distinct clusters ({self.n_clusters_}) found smaller than n_clusters "
                f"({self.n_clusters}): X has no more distinct rows, gaps aside."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Array:
        """Each row's nearest cluster, the first of equals."""
        return np.asarray(self._distances(X).argmin(axis=1))

    def transform(self, X: Any) -> Floats:
        """The number of each row's values that differ from each cluster's mode."""
        return self._distances(X)

    def _distances(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._mismatches(*_coded(checked_table(self, X, reset=False)))

    def _mismatches(self, cells: Array, values: list[Sequence[Any]]) -> Floats:
        largest = max(map(len, values))
        words, layout = packed(cells, largest)
        centres, _ = packed(_encoded(self.cluster_centers_, values), largest)
        counts = np.empty((len(words), len(centres)))
        all_mismatches(words, centres, layout, counts)
        return counts

    def _starts(
        self, table: CodedTable, values: list[Sequence[Any]]
    ) -> tuple[Callable[[int], Array], int]:
        """What makes each start, and their number. Lots are drawn here, before any thread runs."""
        if not isinstance(self.init, str):
            given = np.asarray(self.init, dtype=object)
            if given.shape != (shape := (self.n_clusters, len(values))):
                raise ValueError(f"init must have shape {shape}, not {given.shape}.")
            versions = table.completed(_encoded(given, values))
            return versions.__getitem__, len(versions)
        clusters = min(self.n_clusters, len(table.cells))
        draw = check_random_state(self.random_state).random_sample
        if self.init == "huang":
            draws = draw((self.n_init, clusters, len(values)))
            return lambda number: table.huang_start(draws[number]), self.n_init
        if self.init == "cao":
            draws = [np.empty(0), *draw((self.n_init - 1, clusters))]
            return lambda number: table.cao_start(clusters, draws[number]), self.n_init
        raise ValueError(f'init must be "cao", "huang" or a table of modes, not {self.init!r}.')

    def _best(self, table: CodedTable, start: Callable[[int], Array], starts: int) -> Solution:
        def solve(number: int) -> Solution:
            return table.descend(start(number), int(self.max_iter))

        is_large = starts > 1 and table.cells.size >= CELLS_FOR_THREADS
        threads = effective_n_jobs(self.n_jobs) if is_large else 1
        self.start_costs_ = np.empty(starts)
        with ThreadPoolExecutor(threads) as pool:
            for number, found in enumerate(
                (pool.map if threads > 1 else map)(solve, range(starts))
            ):
                self.start_costs_[number] = found.cost
                if self.start_costs_[: number + 1].argmin() == number:
                    best: Solution = found
        return best

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


def _coded(X: Any) -> tuple[Array, list[Sequence[Any]]]:
    cells, values = Table(X).codes(list(range(X.shape[1])))
    return np.ascontiguousarray(cells, np.int32), values


def _decoded(modes: Array, values: list[Sequence[Any]], X: Any) -> Array:
    """An array of X's own type, or of objects for a frame. Only an empty column has gaps."""
    rows = [
        [None if code == GAP else each[code] for code, each in zip(mode, values, strict=True)]
        for mode in modes.tolist()
    ]
    is_plain = isinstance(X, np.ndarray) and X.dtype.kind in "biufU"
    return np.array(rows, dtype=X.dtype if is_plain else object)


def _encoded(modes: Array, values: list[Sequence[Any]]) -> Array:
    """The modes in a table's codes. A value that it lacks gets a code that matches nothing."""
    cells = np.empty(modes.shape, np.int32)
    for position, (column, known) in enumerate(zip(modes.T.tolist(), values, strict=True)):
        codes = {value: code for code, value in enumerate(known)}
        cells[:, position] = [GAP if is_gap(v) else codes.get(v, len(known)) for v in column]
    return cells
