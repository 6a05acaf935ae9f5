"""Naive Bayes for tables whose columns are of different kinds."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from earlybell.learn import terms
from earlybell.learn.classes import classes_of
from earlybell.learn.columns import checked_table
from earlybell.learn.counting import Floats
from earlybell.learn.table import Table
from earlybell.learn.terms_fitting import fitted_terms

KINDS = ("gaussian", "bernoulli", "categorical")


class MixedNB(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes with a Gaussian, Bernoulli or categorical term for each column.

    Booleans and numbers with two values are Bernoulli, text and categoricals are categorical, and
    other numbers are Gaussian. `kinds` overrides that: one kind for all columns, or a mapping
    from names or positions to "gaussian", "bernoulli" or "categorical".

    `alpha`, which may be 0, is added to the count of every category. Variances are divided by
    n − 1, and have a floor. The term of a gap, or of a category not seen in `fit`, is skipped.

    After `fit`, `terms_` and `class_log_prior_` are the whole model, which the functions in
    `earlybell.learn.terms` can apply without scikit-learn.
    """

    classes_: Any
    class_log_prior_: Floats
    terms_: list[terms.Term]

    def __init__(self, alpha: float = 1.0, *, kinds: str | Mapping[Any, str] | None = None) -> None:
        self.alpha = alpha
        self.kinds = kinds

    def fit(self, X: Any, y: Any) -> Self:
        if not (isinstance(self.alpha, Real) and 0 <= float(self.alpha) < np.inf):
            raise ValueError(f"alpha must be a number from 0 up, not {self.alpha!r}.")
        table = Table(checked_table(self, X, reset=True))
        self.classes_, labels = classes_of(y)
        if len(labels) != table.rows:
            raise ValueError(f"X has {table.rows} rows, but y has {len(labels)}.")
        self.class_count_ = np.bincount(labels)
        self.class_log_prior_ = np.log(self.class_count_ / len(labels))
        self.terms_ = fitted_terms(table, labels, self._kinds(table.names), float(self.alpha))
        return self

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_proba(self, X: Any) -> Floats:
        return terms.posteriors(*self._applied_to(X))

    def predict_log_proba(self, X: Any) -> Floats:
        return terms.log_posteriors(*self._applied_to(X))

    def contributions(self, X: Any) -> Floats:
        """Rows × features × classes: each log-likelihood less its mean over the classes.

        The softmax of `class_log_prior_` plus their sum over the features is `predict_proba`.
        """
        return terms.contributions(*self._applied_to(X))

    def _applied_to(self, X: Any) -> tuple[list[terms.Term], Floats, Table]:
        if not hasattr(self, "terms_"):
            check_is_fitted(self, "terms_")
        return self.terms_, self.class_log_prior_, Table(checked_table(self, X, reset=False))

    def _kinds(self, names: list[str]) -> dict[int, str]:
        given = {} if self.kinds is None else self.kinds
        if not isinstance(given, Mapping):
            given = dict.fromkeys(range(len(names)), given)
        positions = {name: position for position, name in enumerate(names)}
        kinds: dict[int, str] = {}
        for column, kind in given.items():
            position = positions.get(column, column)
            if not (isinstance(position, Integral) and -len(names) <= int(position) < len(names)):
                raise ValueError(f"kinds has {column!r}, which is not a column of X.")
            if kind not in KINDS:
                raise ValueError(f"A kind must be one of {KINDS}, not {kind!r}.")
            kinds[int(position) % len(names)] = kind
        return kinds

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
