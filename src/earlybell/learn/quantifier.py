"""Counting with any classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from earlybell.learn import shares
from earlybell.learn.blending import fit_blend
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Count, Floats, estimate_count, expit, logit
from earlybell.learn.novelty import Profile, drift_of
from earlybell.learn.resampling import folds
from earlybell.learn.voting import VotingEnsemble, as_fitted, seeded, two_classes

METHODS = ["anchored", *shares.CLASSIC, "vote"]
# Trees, votes and naive Bayes claim certainty, which no calibration should have to undo.
LEAST_DOUBT = 0.005


class Quantifier(BaseEstimator):  # type: ignore[misc]
    """Estimates the share of a group that is in the second of two classes.

    `estimator` is any classifier; by default, the blend of a regression and a forest that
    `earlybell.forecast` uses, which takes finite numbers. `method` is one of:

    - "anchored": EM held towards the past rate, as far as the evidence is weak (`estimate_count`);
    - "cc", "pcc": classify and count, and summed probabilities;
    - "acc", "pacc": those two, adjusted by their held-out rates of hits and false alarms;
    - "em": expectation maximisation on the classifier's own probabilities;
    - "vote": the share of a `VotingEnsemble`'s votes; by default, of its five usual members.

    `random_state` seeds the folds, the interval, and an estimator that has no seed.
    """

    def __init__(
        self, estimator: Any = None, *, method: str = "anchored", random_state: int = 0
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        X, y = validate_data(self, X, y, skip_check_array=self.estimator is not None)
        self.classes_, labels = two_classes(y)
        self.positive_ = labels == 1
        estimator, seed = self.estimator, self.random_state
        if self.method == "vote":
            estimator = VotingEnsemble(random_state=seed) if estimator is None else estimator
            if not hasattr(estimator, "votes"):
                raise ValueError('method "vote" needs a VotingEnsemble as its estimator')
        if estimator is None:
            self.estimator_, self.held_out_ = fit_blend(X.astype(float), self.positive_, seed=seed)
            self.calibration_ = Platt(0, 1)
        else:
            estimator, y = seeded(estimator, seed), self.classes_[labels]
            self.estimator_ = clone(estimator).fit(X, y)
            self.held_out_ = self._held_out(estimator, X, y)
            self.calibration_ = Platt.fit(self._log_odds(self.held_out_), self.positive_)
        numbers = _as_numbers(X)
        self.profile_ = None if numbers is None else Profile.fit(numbers, self.positive_)
        return self

    def predict(self, X: Any) -> float:
        """The share of the rows that are in `classes_[1]`, by `method`."""
        check_is_fitted(self)
        if self.method == "anchored":
            return float(self.count(X, draws=1).chances.mean())
        if self.method == "vote":
            return shares.vote_share(self.estimator_.votes(self._checked(X)))  # type: ignore[attr-defined]
        return shares.CLASSIC[self.method](self._probabilities(X), self.held_out_, self.positive_)

    def count(self, X: Any, level: float = 0.9, draws: int = 4000) -> Count:
        """The anchored count and its interval, whatever `method` is.

        Where `X` is all finite numbers, columns unlike the past's widen the interval.
        """
        check_is_fitted(self)
        probabilities = self.calibration_.probabilities(self._log_odds(self._probabilities(X)))
        numbers = _as_numbers(X)
        novelty = self.profile_.novelty(numbers) if self.profile_ and numbers is not None else 0
        return estimate_count(
            probabilities,
            float(self.positive_.mean()),
            len(self.positive_),
            drift=drift_of(novelty),
            level=level,
            draws=draws,
            seed=self.random_state,
        )

    def _held_out(self, estimator: Any, X: Any, y: Any) -> Floats:
        """`cross_val_predict` would renumber the labels, which class weights may name."""
        X, y = indexable(X, y)
        held_out = np.zeros(len(y))
        for learn, test in folds(self.positive_, seed=self.random_state):
            fitted = clone(estimator).fit(_safe_indexing(X, learn), y[learn])
            held_out[test] = _probabilities_by(fitted, _safe_indexing(X, test), self.classes_[1])
        return held_out

    def _checked(self, X: Any) -> Any:
        return as_fitted(self, X, is_passed_on=self.estimator is not None)

    def _probabilities(self, X: Any) -> Floats:
        return _probabilities_by(self.estimator_, self._checked(X), self.classes_[1])

    def _log_odds(self, probabilities: Floats) -> Floats:
        rate = self.positive_.mean()
        doubt = min(LEAST_DOUBT, rate / 10, (1 - rate) / 10)
        return logit(np.clip(probabilities, doubt, 1 - doubt))


def _probabilities_by(estimator: Any, X: Any, positive: Any) -> Floats:
    if hasattr(estimator, "probabilities"):
        return np.asarray(estimator.probabilities(X), dtype=float)
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X)[:, 1], dtype=float)
    if hasattr(estimator, "decision_function"):
        return expit(estimator.decision_function(X))
    return np.asarray(estimator.predict(X) == positive, dtype=float)


def _as_numbers(X: Any) -> Floats | None:
    try:
        return np.asarray(check_array(X, dtype=float))
    except (TypeError, ValueError):
        return None
