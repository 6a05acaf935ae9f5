"""An odd number of unlike classifiers, each with one vote."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.model_selection import cross_val_score
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from earlybell.learn.counting import Floats
from earlybell.learn.members import built_in_members
from earlybell.learn.resampling import folds

SIZES, USUAL_SIZE = range(3, 16, 2), 5
REPEATS = 2


class VotingEnsemble(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Each member votes +1 for the second class or -1 for the first, and the majority decides.

    `estimators` are any classifiers, other ensembles included, alone or as (name, classifier).
    They get `X` as it is given. Without them there are 15 built in, which take finite numbers; the
    first five are a tree, naive Bayes, a multilayer perceptron, nearest neighbours and an SVM.

    `n_members` is odd, from 3 to 15: by default all that were passed, or five of those built in.
    They are the first so many, or with `selection="stability"` those whose F1 for the rarer class,
    over ten resamples, has the highest mean less one standard deviation. The spread alone would
    favour a member that is always wrong. `random_state` seeds members that have no seed.

    After `fit`, `estimators_` and `names_` are the voters, and with selection `stability_` has the
    figure of every candidate.
    """

    def __init__(
        self,
        estimators: list[Any] | None = None,
        *,
        n_members: int | None = None,
        selection: str | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.n_members = n_members
        self.selection = selection
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, skip_check_array=self.estimators is not None)
        self.classes_, labels = two_classes(y)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        candidates = self._candidates(seed)
        names = list(candidates)
        size = self._size(len(names))
        if self.selection == "stability":
            self.stability_ = {
                name: _stability(candidates[name], X, labels, seed) for name in names
            }
            names.sort(key=lambda name: -self.stability_[name])
        elif self.selection is not None:
            raise ValueError(f'selection must be None or "stability", not {self.selection!r}')
        self.names_ = names[:size]
        y = self.classes_[labels]
        self.estimators_ = [candidates[name].fit(X, y) for name in self.names_]
        return self

    def votes(self, X: Any) -> Floats:
        """+1 or -1, with a row for each case and a column for each member."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, skip_check_array=self.estimators is not None)
        verdicts = np.column_stack([member.predict(X) for member in self.estimators_])
        return np.where(verdicts == self.classes_[1], 1.0, -1.0)

    def decision_function(self, X: Any) -> Floats:
        """The mean vote, which is never 0."""
        return np.asarray(self.votes(X).mean(axis=1))

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes."""
        share = (1 + self.decision_function(X)) / 2
        return np.column_stack([1 - share, share])

    def predict(self, X: Any) -> Any:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def _candidates(self, seed: int) -> dict[str, Any]:
        candidates = {}
        given = built_in_members() if self.estimators is None else self.estimators
        for position, entry in enumerate(given, start=1):
            name, estimator = entry if isinstance(entry, tuple) else (type(entry).__name__, entry)
            member = clone(estimator)
            unseeded = [
                key
                for key, value in member.get_params().items()
                if key.endswith("random_state") and value is None
            ]
            member.set_params(**dict.fromkeys(unseeded, seed + position))
            candidates[f"{name} {position}" if name in candidates else name] = member
        return candidates

    def _size(self, candidates: int) -> int:
        usual = USUAL_SIZE if self.estimators is None else candidates
        size = usual if self.n_members is None else self.n_members
        if size not in SIZES:
            raise ValueError(f"an ensemble has an odd number of members from 3 to 15, not {size}")
        if size > candidates:
            raise ValueError(f"n_members is {size}, but there are only {candidates} estimators")
        return size

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def two_classes(y: Any) -> tuple[Any, Any]:
    """The two labels in order, and each case's label as 0 or 1."""
    y = column_or_1d(y, warn=True)
    if y.dtype.kind == "f" and not np.isfinite(y).all():
        raise ValueError("Input y contains NaN or infinity.")
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) > 2:
        raise ValueError(f"Only binary classification is supported; y has {len(classes)} classes.")
    if len(classes) < 2:
        raise ValueError("y has only one class, and two are needed.")
    return classes, labels


def _stability(member: Any, X: Any, labels: Any, seed: int) -> float:
    is_rare = labels == np.bincount(labels).argmin()
    splits = [split for repeat in range(REPEATS) for split in folds(is_rare, seed=seed + repeat)]
    splits = [(learn, test) for learn, test in splits if is_rare[test].any()]
    scores = cross_val_score(member, X, 1 * is_rare, cv=splits, scoring="f1", error_score="raise")
    return float(scores.mean() - scores.std())
