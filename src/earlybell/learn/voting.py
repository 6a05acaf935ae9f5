"""An odd number of unlike classifiers, each with one vote."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import f1_score, make_scorer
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
    figure of every candidate. A named member's parameters are `name__parameter`.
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

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = dict(super().get_params(deep))
        for name, member in self._named().items() if deep else ():
            own = {f"{name}__{key}": value for key, value in member.get_params().items()}
            params = {name: member} | own | params
        return params

    def set_params(self, **params: Any) -> Self:
        self.estimators = params.pop("estimators", self.estimators)
        if new := {name: params.pop(name) for name in self._named() if name in params}:
            self.estimators = [
                (entry[0], new.get(*entry)) if isinstance(entry, tuple) else entry
                for entry in self.estimators
            ]
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, skip_check_array=self.estimators is not None)
        self.classes_, labels = two_classes(y)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        candidates = self._candidates(seed)
        names = list(candidates)
        size = self._size(len(names))
        # Members get the labels as given, which their class weights may name.
        y = self.classes_[labels]
        if self.selection == "stability":
            self.stability_ = {name: _stability(candidates[name], X, y, seed) for name in names}
            names.sort(key=lambda name: -self.stability_[name])
        elif self.selection is not None:
            raise ValueError(f'selection must be None or "stability", not {self.selection!r}')
        self.names_ = names[:size]
        self.estimators_ = [candidates[name].fit(X, y) for name in self.names_]
        return self

    def votes(self, X: Any) -> Floats:
        """+1 or -1, with a row for each case and a column for each member."""
        check_is_fitted(self)
        X = as_fitted(self, X, is_passed_on=self.estimators is not None)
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

    def _named(self) -> dict[str, Any]:
        given = self.estimators if isinstance(self.estimators, list | tuple) else []
        return dict(entry for entry in given if isinstance(entry, tuple))

    def _candidates(self, seed: int) -> dict[str, Any]:
        candidates = {}
        given = built_in_members() if self.estimators is None else self.estimators
        for position, entry in enumerate(given, start=1):
            name, estimator = entry if isinstance(entry, tuple) else (type(entry).__name__, entry)
            member = seeded(estimator, seed + position)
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


def seeded(estimator: Any, seed: int) -> Any:
    """A clone, with this seed wherever it has none of its own."""
    copy = clone(estimator)
    unseeded = [
        key
        for key, value in copy.get_params().items()
        if key.endswith("random_state") and value is None
    ]
    return copy.set_params(**dict.fromkeys(unseeded, seed))


def as_fitted(estimator: Any, X: Any, is_passed_on: bool) -> Any:
    """Checks `X` against the fitted columns. It is not converted if it is only passed on."""
    if getattr(X, "ndim", 2) == 1 and hasattr(estimator, "n_features_in_"):
        raise ValueError("Expected a table, not a flat array. Reshape your data to a row a case.")
    return validate_data(estimator, X, reset=False, skip_check_array=is_passed_on)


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


def _stability(member: Any, X: Any, y: Any, seed: int) -> float:
    classes, sizes = np.unique(y, return_counts=True)
    rare = classes[sizes.argmin()]
    is_rare = y == rare
    splits = [split for repeat in range(REPEATS) for split in folds(is_rare, seed=seed + repeat)]
    splits = [(learn, test) for learn, test in splits if is_rare[test].any()]
    f1 = make_scorer(f1_score, pos_label=rare)
    scores = cross_val_score(member, X, y, cv=splits, scoring=f1, error_score="raise")
    return float(scores.mean() - scores.std())
