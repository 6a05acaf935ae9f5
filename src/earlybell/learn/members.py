"""The built-in members of the ensemble: five kinds of classifier, each in three variants."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from earlybell.learn.resampling import sample

# Kernels and neighbours cost the square of the rows, and a network many passes over them.
ROWS_FOR_COSTLY, ROWS_FOR_CHEAP = 3000, 100_000


class Bounded(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier on standardised columns, which learns from a sample of a large table."""

    def __init__(self, estimator: Any, most_rows: int, random_state: int | None = None) -> None:
        self.estimator = estimator
        self.most_rows = most_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        rows, estimator = sample(y, self.most_rows, self.random_state), clone(self.estimator)
        if isinstance(estimator, KNeighborsClassifier):
            estimator.set_params(n_neighbors=min(estimator.n_neighbors, len(rows)))
        with warnings.catch_warnings():
            # Stopping early is what bounds a member's cost.
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.pipeline_ = make_pipeline(StandardScaler(), estimator).fit(X[rows], y[rows])
        self.classes_ = self.pipeline_.classes_
        return self

    def predict(self, X: Any) -> Any:
        # Naive Bayes divides by zero where every column is constant.
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.pipeline_.predict(X)


def built_in_members() -> list[tuple[str, Bounded]]:
    """In an order that keeps the first three, five or seven unlike one another."""
    cheap, costly = ROWS_FOR_CHEAP, ROWS_FOR_COSTLY
    members = [
        ("tree", _tree("entropy", depth=12, leaf=3), cheap),
        ("naive Bayes", GaussianNB(var_smoothing=0.01), cheap),
        ("perceptron", _perceptron(16), costly),
        ("nearest neighbours", KNeighborsClassifier(5), costly),
        ("linear SVM", LinearSVC(), cheap),
        ("shallow tree", _tree("gini", depth=3, leaf=5), cheap),
        ("radial SVM", SVC(class_weight="balanced"), costly),
        ("binary naive Bayes", BernoulliNB(), cheap),
        ("logistic unit", LogisticRegression(C=0.1, class_weight="balanced"), cheap),
        ("nearest neighbour", KNeighborsClassifier(1), costly),
        ("balanced tree", _tree("gini", depth=6, leaf=5, weights="balanced"), cheap),
        ("smooth naive Bayes", GaussianNB(var_smoothing=1.0), cheap),
        ("deep perceptron", _perceptron(16, 8), costly),
        ("weighted neighbours", KNeighborsClassifier(9, weights="distance"), costly),
        ("quadratic SVM", SVC(kernel="poly", degree=2, coef0=1), costly),
    ]
    return [(name, Bounded(estimator, rows)) for name, estimator, rows in members]


def _tree(criterion: str, depth: int, leaf: int, weights: str | None = None) -> Any:
    return DecisionTreeClassifier(
        criterion=criterion, max_depth=depth, min_samples_leaf=leaf, class_weight=weights
    )


def _perceptron(*layers: int) -> Any:
    return MLPClassifier(layers, solver="lbfgs", alpha=1.0, max_iter=60)
