"""Counting with any classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import cross_val_predict
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from earlybell.learn import shares
from earlybell.learn.blending import fit_blend
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Count, Floats, estimate_count, expit, logit
from earlybell.learn.novelty import Profile, drift_of
from earlybell.learn.resampling import folds
from earlybell.learn.voting import VotingEnsemble, two_classes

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
            self.estimator_ = clone(estimator).fit(X, labels)
            output, splits = _best_output(estimator), folds(self.positive_, seed=seed)
            held_out = cross_val_predict(estimator, X, labels, cv=splits, method=output)
            self.held_out_ = _as_probabilities(held_out, output)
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

    def _checked(self, X: Any) -> Any:
        return validate_data(self, X, reset=False, skip_check_array=self.estimator is not None)

    def _probabilities(self, X: Any) -> Floats:
        output = _best_output(self.estimator_)
        return _as_probabilities(getattr(self.estimator_, output)(self._checked(X)), output)

    def _log_odds(self, probabilities: Floats) -> Floats:
        rate = self.positive_.mean()
        doubt = min(LEAST_DOUBT, rate / 10, (1 - rate) / 10)
        return logit(np.clip(probabilities, doubt, 1 - doubt))


def _best_output(estimator: Any) -> str:
    outputs = ["probabilities", "predict_proba", "decision_function", "predict"]
    return next(output for output in outputs if hasattr(estimator, output))


def _as_probabilities(values: Any, output: str) -> Floats:
    if output == "decision_function":
        return expit(values)
    return np.asarray(values[:, 1] if output == "predict_proba" else values, dtype=float)


def _as_numbers(X: Any) -> Floats | None:
    try:
        return np.asarray(check_array(X, dtype=float))
    except (TypeError, ValueError):
        return None
