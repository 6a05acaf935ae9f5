"""Fitting the soft vote: a tuned forest, SMOTE, three members and recursive elimination."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterSampler
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from earlybell.learn.blend import DEEPEST
from earlybell.learn.blending import plain_tree
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Flags, Floats
from earlybell.learn.resampling import Rows, Splits
from earlybell.learn.soft_vote import Kernel, SoftVote, log_odds

PLAIN, TUNED, BALANCED, VOTE, ELIMINATED = STEPS = ["forest", "tuned", "smote", "vote", "ten"]
GRID = {
    "max_depth": [10, DEEPEST],
    "min_samples_split": [2, 5, 10],
    "min_samples_leaf": [1, 2, 4],
    "bootstrap": [True, False],
}
SETTINGS_TRIED, FEATURES_KEPT, ROUNDS_OF_ELIMINATION, NEIGHBOURS = 3, 10, 6, 5
# Forests that only compare settings or features, or place a threshold, can be smaller.
TREES, TREES_TO_COMPARE = 100, 20


class Stage(NamedTuple):
    """A step's scores for the rows learned from, each held out, and for the new rows."""

    held_out: Floats
    new: Floats


def fit_soft_vote(
    table: Floats, positive: Flags, splits: Splits, seed: int, new: Floats | None = None
) -> tuple[SoftVote, dict[str, Stage]]:
    """The model and its last stage. With `new` rows, the stage after every step."""
    scaler, scaled = _standardised(table)
    fresh = scaled[:1] if new is None else np.nan_to_num((new - scaler.mean_) / scaler.scale_)
    work = _Work(scaled, positive, splits, seed)
    tried = [{"max_depth": DEEPEST}, *ParameterSampler(GRID, SETTINGS_TRIED, random_state=seed)]
    held = [work.forest_held_out(settings) for settings in tried]
    best = int(np.argmax([roc_auc_score(positive, scores) for scores in held]))
    settings, stages = tried[best], {}
    if new is not None:
        for step, place in ((PLAIN, 0), (TUNED, best)):
            forest = work.forest(tried[place], TREES).fit(scaled, positive)
            stages[step] = Stage(held[place], log_odds(_shares(forest, fresh)))
        stages[BALANCED], stages[VOTE], _ = work.vote(settings, fresh)

    width = table.shape[1]
    columns = np.arange(width)
    if width > FEATURES_KEPT:
        step = -(-(width - FEATURES_KEPT) // ROUNDS_OF_ELIMINATION)
        judge = work.forest(settings, TREES_TO_COMPARE)
        ranking = RFE(judge, n_features_to_select=FEATURES_KEPT, step=step).fit(scaled, positive)
        columns = np.flatnonzero(ranking.support_)
    narrow = _Work(scaled[:, columns], positive, splits, seed)
    _, stages[ELIMINATED], (forest, linear, kernel) = narrow.vote(settings, fresh[:, columns])
    model = SoftVote(
        columns=columns.tolist(),
        centres=scaler.mean_[columns].tolist(),
        spreads=scaler.scale_[columns].tolist(),
        trees=[plain_tree(tree.tree_) for tree in forest.estimators_],
        intercept=float(linear.intercept_[0]),
        weights=linear.coef_[0].tolist(),
        kernel=kernel,
    )
    return model, stages


def plain_forest(table: Floats, positive: Flags, splits: Splits, seed: int, new: Floats) -> Stage:
    """The pipeline's starting point, without the steps that follow."""
    scaler, scaled = _standardised(table)
    work, settings = _Work(scaled, positive, splits, seed), {"max_depth": DEEPEST}
    forest = work.forest(settings, TREES).fit(scaled, positive)
    fresh = np.nan_to_num((new - scaler.mean_) / scaler.scale_)
    return Stage(work.forest_held_out(settings), log_odds(_shares(forest, fresh)))


def _standardised(table: Floats) -> tuple[Any, Floats]:
    """Gaps take the column's mean."""
    table = np.where(np.isnan(table).all(axis=0), 0, table)
    scaler = StandardScaler().fit(table)
    return scaler, np.nan_to_num(scaler.transform(table))


def _shares(classifier: Any, scaled: Floats) -> Floats:
    return np.asarray(classifier.predict_proba(np.clip(scaled, -1e30, 1e30))[:, 1])


@dataclass(frozen=True)
class _Work:
    scaled: Floats
    positive: Flags
    splits: Splits
    seed: int

    def forest(self, settings: dict[str, Any], trees: int) -> Any:
        return RandomForestClassifier(trees, random_state=self.seed, **settings)

    def forest_held_out(self, settings: dict[str, Any]) -> Floats:
        shares = np.zeros(len(self.scaled))
        for learn, test in self.splits:
            forest = self.forest(settings, TREES_TO_COMPARE)
            forest.fit(self.scaled[learn], self.positive[learn])
            shares[test] = _shares(forest, self.scaled[test])
        return log_odds(shares)

    def vote(self, settings: dict[str, Any], fresh: Floats) -> tuple[Stage, Stage, list[Any]]:
        """On rows balanced by SMOTE: the forest alone, the vote, and its three members."""
        held = np.zeros((3, len(self.scaled)))
        for learn, test in self.splits:
            forest, linear, svm = self._members(learn, settings, TREES_TO_COMPARE)
            rows = self.scaled[test]
            held[:, test] = (
                _shares(forest, rows),
                _shares(linear, rows),
                svm.decision_function(rows),
            )
        # The SVM votes as the others do, as if the classes were even.
        curve = Platt.fit(held[2], self.positive)
        curve = Platt(curve.intercept - float(log_odds(self.positive.mean())), curve.slope)
        held[2] = curve.probabilities(held[2])
        forest, linear, svm = self._members(np.arange(len(self.scaled)), settings, TREES)
        vectors, weights = svm.support_vectors_.tolist(), svm.dual_coef_[0].tolist()
        kernel = Kernel(vectors, weights, float(svm.intercept_[0]), svm.gamma, curve)
        new = np.array(
            [_shares(forest, fresh), _shares(linear, fresh), kernel.probabilities(fresh)]
        )
        return (
            Stage(log_odds(held[0]), log_odds(new[0])),
            Stage(log_odds(held.mean(axis=0)), log_odds(new.mean(axis=0))),
            [forest, linear, kernel],
        )

    def _members(self, rows: Rows, settings: dict[str, Any], trees: int) -> list[Any]:
        table, positive = self.scaled[rows], self.positive[rows]
        if (rarer := min(positive.sum(), (~positive).sum())) > 1:
            smote = SMOTE(k_neighbors=int(min(NEIGHBOURS, rarer - 1)), random_state=self.seed)
            table, positive = smote.fit_resample(table, positive)
        linear = LogisticRegression(solver="newton-cholesky")
        members = [self.forest(settings, trees), linear, SVC(gamma=1 / table.shape[1])]
        return [member.fit(table, positive) for member in members]
