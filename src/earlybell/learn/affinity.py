"""Affinity propagation: clusters around exemplars, which are rows of the data."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from earlybell.learn import affinity_inputs as inputs
from earlybell.learn.affinity_exemplars import Problem, greedy_gains
from earlybell.learn.affinity_messages import Messages
from earlybell.learn.forest.steps import Array
from earlybell.learn.threads import shared

ROWS_FOR_THREADS = 1000
FLOATS = [np.float64, np.float32]
# Preferences are lowered at random by up to so many units of rounding, to break ties.
JITTER = 16


class AffinityPropagation(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Affinity propagation with scikit-learn's parameters and attributes, and weights.

    Equal rows are merged into one with their summed weight, so they cause no ties. A precomputed
    matrix is never changed, and so `copy` has no effect.

    `converged_` says whether the exemplars settled. If not, `fit` and `predict` give a
    ConvergenceWarning, and the labels are -1 unless the last exemplars were a reasonable choice.
    `preference_` is the preference that was used.
    """

    def __init__(
        self,
        *,
        damping: float = 0.5,
        max_iter: int = 200,
        convergence_iter: int = 15,
        copy: bool = True,
        preference: Any = None,
        affinity: str = "euclidean",
        verbose: bool = False,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.damping = damping
        self.max_iter = max_iter
        self.convergence_iter = convergence_iter
        self.copy = copy
        self.preference = preference
        self.affinity = affinity
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        X, given = self._checked(X)
        is_square, size = self.affinity == "precomputed", X.shape[0]
        weights = _weights(sample_weight, X)
        self.affinity_matrix_ = X if is_square else inputs.euclidean(X, given)
        preference = np.broadcast_to(0.0 if given is None else given, size)
        firsts, sets = inputs.first_copies(X, preference, is_square)
        if len(firsts) == size and sample_weight is None:
            firsts = sets = np.arange(size)
        weights = np.bincount(sets, weights)
        kept = firsts[weights > 0]

        problem = self._problem(kept, weights[weights > 0], given)
        exemplars = self._exemplars(problem)
        self.cluster_centers_indices_ = centres = kept[exemplars]
        self.labels_ = np.full(size, -1)
        if len(centres):
            whole = Problem(self.affinity_matrix_, np.ones(size), preference)
            self.labels_ = whole.labels(centres)[firsts[sets]]
        if not is_square:
            self.cluster_centers_ = X[centres].copy()
        if self.verbose:
            print(f"{'Converged' if self.converged_ else 'Gave up'} after {self.n_iter_} rounds.")
        self._warn_if_unsettled()
        return self

    def predict(self, X: Any) -> Array:
        """Each row's nearest exemplar."""
        check_is_fitted(self)
        if self.affinity == "precomputed":
            raise ValueError('predict needs features, so it cannot follow affinity="precomputed".')
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64)
        self._warn_if_unsettled()
        if not len(self.cluster_centers_indices_):
            return np.full(X.shape[0], -1)
        return np.asarray(pairwise_distances_argmin(*inputs.centred(X, self.cluster_centers_)))

    def _checked(self, X: Any) -> tuple[Any, Array | None]:
        if not (isinstance(self.damping, Real) and 0.5 <= self.damping < 1):
            raise ValueError(f"damping must be at least 0.5 and below 1, not {self.damping!r}.")
        for name in ("max_iter", "convergence_iter"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        if self.affinity == "precomputed":
            X = _square(validate_data(self, X, dtype=FLOATS, order="C"))
        elif self.affinity == "euclidean":
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, order="C")
        else:
            raise ValueError(
                f'affinity must be "euclidean" or "precomputed", not {self.affinity!r}.'
            )
        if self.preference is None:
            return X, None
        given = np.asarray(self.preference, dtype=float)
        if given.shape not in ((), (1,), X.shape[:1]) or not np.isfinite(given).all():
            raise ValueError("preference must be a finite number, or one for each row.")
        return X, given

    def _problem(self, kept: Array, weights: Array, given: Array | None) -> Problem:
        matrix, size = self.affinity_matrix_, len(self.affinity_matrix_)
        if not np.array_equal(kept, np.arange(size)):
            matrix = matrix[np.ix_(kept, kept)]
        self.preference_ = inputs.median(matrix, weights) if given is None else given[()]
        preference = np.broadcast_to(self.preference_, size)[kept]
        some_rows = matrix[inputs.sampled(len(matrix))]
        largest = max(matrix.max(), -matrix.min()) * weights.max()
        kind = inputs.precision(some_rows, preference / weights.mean(), largest)
        # An exemplar's own copies join it, at its similarity to itself.
        own = preference + (weights - 1) * matrix.diagonal()
        scale = np.abs(own) + np.quantile(np.abs(some_rows), 0.1) * weights
        lots = check_random_state(self.random_state).random_sample(len(own))
        own -= JITTER * np.finfo(kind).eps * (scale + np.finfo(kind).tiny * 1e20) * lots
        return Problem(matrix.astype(kind, copy=False), weights, own)

    def _exemplars(self, problem: Problem) -> Array:
        self.n_iter_, self.converged_ = 0, True
        if (obvious := problem.obvious()) is not None:
            return obvious
        messages = Messages(
            problem.similarities, problem.weights, problem.own, self.damping, self.max_iter
        )
        chosen, steady, is_judged = np.zeros(len(problem.own), bool), 0, False
        with shared(self.n_jobs, len(chosen) >= ROWS_FOR_THREADS) as each:
            while self.n_iter_ < self.max_iter:
                before, chosen = chosen, messages.exchange(each)
                self.n_iter_ += 1
                is_same = np.array_equal(before, chosen)
                steady, is_judged = steady * is_same + 1, is_judged and is_same
                is_due = min(steady, self.n_iter_ - 1) >= self.convergence_iter
                if is_due and not is_judged:
                    if len(exemplars := problem.accepted(chosen)):
                        return exemplars
                    is_judged = True
        self.converged_ = False
        return problem.accepted(chosen)

    def _warn_if_unsettled(self) -> None:
        if self.converged_:
            return
        result = (
            "The clusters are those of the last round"
            if len(self.cluster_centers_indices_)
            else "It found no reasonable exemplars, so every label is -1"
        )
        message = (
            f"Affinity propagation did not converge in {self.n_iter_} rounds. {result}. "
            "Raise damping and max_iter, for example to 0.9 and 1000."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.affinity == "precomputed"
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags


def preference_for(similarities: Any, n_clusters: int, sample_weight: Any = None) -> float:
    """A preference that gives about `n_clusters`, found at a small part of the cost of a fit.

    A preference is the price of an exemplar. This one lies between what the last exemplar wanted
    would add and what one more would. Each row must be at least as like itself as any other.
    """
    check_scalar(n_clusters, "n_clusters", Integral, min_val=1)
    matrix = _square(check_array(similarities, dtype=FLOATS))
    gains = greedy_gains(matrix, _weights(sample_weight, matrix), min(n_clusters, len(matrix)))
    gains = gains[gains > 1e-6 * gains[0]]
    if not len(gains):
        price = 1.0
    elif n_clusters == 1:
        price = 2 * gains[0]
    elif len(gains) < n_clusters:
        price = gains[-1] / 2
    else:
        price = np.sqrt(gains[-2] * gains[-1])
    return float(matrix.diagonal().mean() - price)


def _square(matrix: Array) -> Array:
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"The matrix of similarities must be square, not {matrix.shape}.")
    return matrix


def _weights(sample_weight: Any, X: Any) -> Array:
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
    if not weights.any():
        raise ValueError("sample_weight must have at least one weight that is not zero.")
    return np.asarray(weights)
