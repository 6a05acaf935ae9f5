"""Boruta (Kursa and Rudnicki, 2010): select every feature that does better than shuffled copies."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import polars as pl
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtr
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from earlybell.learn.classes import classes_of
from earlybell.learn.columns import Column, checked_columns, checked_table
from earlybell.learn.counting import Floats
from earlybell.learn.forest.bins import binned
from earlybell.learn.forest.importance import importances
from earlybell.progress import track

FEWEST_SHADOWS = 5


class Boruta(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Select all features that bear on a class, from numbers, booleans and text, with gaps.

    Each run grows `n_estimators` trees on the features not yet rejected and a shuffled shadow of
    each. A feature scores a hit when its importance beats every shadow's. It is confirmed or
    rejected once its hits are too many or too few for a fair coin, at `p_value` over the number of
    features. Those still tentative after `max_runs` are not selected, unless `rough_fix` settles
    them by whether their median importance beats the best shadow's. `verbose` shows progress.

    After `fit`, by feature: `decisions_` ("confirmed", "tentative" or "rejected"), `support_` and
    `norm_hits_` (hits over all runs). By run: `importance_history_` (a column for each feature,
    NaN once it is rejected) and `shadow_history_` (the shadows' minimum, mean and maximum).
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_runs: int = 99,
        p_value: float = 0.01,
        rough_fix: bool = False,
        verbose: bool = False,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_runs = max_runs
        self.p_value = p_value
        self.rough_fix = rough_fix
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self._check_parameters()
        columns = checked_columns(self, X, reset=True)
        classes, labels = classes_of(y)
        if len(classes) < 2:
            raise ValueError("y has only one class, and Boruta needs at least two.")
        check_consistent_length(columns[0].values, labels)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31, size=4))
        forest = _Forest(columns, labels, self.n_estimators, effective_n_jobs(self.n_jobs), rng)

        decisions = np.full(len(columns), "tentative")
        hits = np.zeros(len(columns), int)
        history, shadow_history = [], []
        runs = range(1, self.max_runs + 1)
        for run in track(runs, "Selecting features") if self.verbose else runs:
            importance, shadows = forest.run(decisions != "rejected")
            history.append(importance)
            shadow_history.append([shadows.min(), shadows.mean(), shadows.max()])
            hits += importance > shadows.max()
            is_open, level = decisions == "tentative", self.p_value / len(columns)
            decisions[is_open & (bdtr(run - hits, run, 0.5) < level)] = "confirmed"
            decisions[is_open & (bdtr(hits, run, 0.5) < level)] = "rejected"
            if "tentative" not in decisions:
                break

        self.importance_history_, self.shadow_history_ = np.array(history), np.array(shadow_history)
        if self.rough_fix:
            bar = np.median(self.shadow_history_[:, -1])
            rough = np.where(np.median(history, axis=0) > bar, "confirmed", "rejected")
            decisions = np.where(decisions == "tentative", rough, decisions)
        self.decisions_, self.support_ = decisions, decisions == "confirmed"
        self.norm_hits_ = hits / len(history)
        return self

    def transform(self, X: Any) -> Any:
        """The confirmed columns, just as they are: a frame stays a frame."""
        kept = self.get_support(indices=True)
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "biuf":
            X = np.asarray(X)
        table = checked_table(self, X, reset=False)
        if isinstance(table, pl.DataFrame) and not len(kept):
            return table.drop(table.columns)  # selecting nothing would lose the number of rows
        return getattr(table, "iloc", table)[:, kept]

    def report(self) -> pl.DataFrame:
        """A row for each feature: its importance over its runs, its NormHits and its decision."""
        check_is_fitted(self)
        unnamed = [f"x{position}" for position in range(self.n_features_in_)]
        history = self.importance_history_
        return pl.DataFrame(
            {
                "feature": list(getattr(self, "feature_names_in_", unnamed)),
                "mean_importance": np.nanmean(history, axis=0),
                "median_importance": np.nanmedian(history, axis=0),
                "min_importance": np.nanmin(history, axis=0),
                "max_importance": np.nanmax(history, axis=0),
                "norm_hits": self.norm_hits_,
                "decision": self.decisions_,
            }
        )

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.array(self.support_)

    def _check_parameters(self) -> None:
        check_scalar(self.n_estimators, "n_estimators", Integral, min_val=2)
        check_scalar(self.max_runs, "max_runs", Integral, min_val=1)
        check_scalar(
            self.p_value, "p_value", Real, min_val=0, max_val=0.5, include_boundaries="right"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _Forest:
    """One table's runs, each with new shadows and new trees."""

    def __init__(
        self,
        columns: list[Column],
        labels: NDArray[np.intp],
        trees: int,
        threads: int,
        rng: np.random.Generator,
    ) -> None:
        self.labels, self.trees, self.threads, self.rng = labels, trees, threads, rng
        self.bins = np.array([binned(column, rng) for column in columns])
        self.categories = {at: each for at, each in enumerate(columns) if each.kind == "category"}

    def run(self, is_kept: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The importance of each feature, NaN for those not kept, and of each shadow."""
        # Trees cut along an order. Categories have none, so no one order may last.
        for at, column in self.categories.items():
            self.bins[at] = binned(column, self.rng)
        shadows = real = self.bins[is_kept]
        while len(shadows) < FEWEST_SHADOWS:
            shadows = np.vstack([shadows, shadows])
        table = np.vstack([real, self.rng.permuted(shadows, axis=1)]).T
        seeds = self.rng.integers(2**64, size=self.trees, dtype=np.uint64)
        found = importances(table, self.labels, seeds, self.threads)
        importance = np.full(len(is_kept), np.nan)
        importance[is_kept] = found[: len(real)]
        return importance, found[len(real) :]
