"""Fitting the default classifier."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

from earlybell.learn.blend import DEEPEST, NOBODY, Blend, Tree, blended
from earlybell.learn.calibration import Platt, f1_threshold
from earlybell.learn.counting import Flags, Floats, logit
from earlybell.learn.novelty import Profile
from earlybell.learn.resampling import folds
from earlybell.learn.scaling import Scaling

TREES, SMALLEST_LEAF = 120, 3
# These bound the forest's time and its file's size, however large the table.
MOST_LEAVES, MOST_ROWS_A_TREE = 256, 10_000
INVERSE_PENALTY = 0.03
# Standard errors by which an AUC must pass a half, and the share at which a cut takes nearly all.
BEYOND_CHANCE, NEARLY_ALL = 1.645, 0.75


def fit_blend(
    table: Floats, positive: Flags, groups: NDArray[Any] | None = None, seed: int = 0
) -> tuple[Blend, Floats]:
    """The model, and each row's held-out probability. Rows of one group are held out together."""
    profile, splits = Profile.fit(table, positive), folds(positive, groups, seed)
    linear = np.zeros(len(table))
    for learn, test in splits:
        scaling = Scaling.fit(table[learn])
        intercept, weights = _regression(scaling.apply(table[learn]), positive[learn])
        linear[test] = intercept + scaling.apply(table[test]) @ weights

    scaled = profile.scaling.apply(table)
    forest = RandomForestClassifier(
        TREES,
        max_depth=DEEPEST,
        min_samples_leaf=SMALLEST_LEAF,
        max_leaf_nodes=MOST_LEAVES,
        max_samples=MOST_ROWS_A_TREE if len(table) > 1.25 * MOST_ROWS_A_TREE else None,
        oob_score=groups is None,
        random_state=seed,
    ).fit(scaled, positive)
    if groups is None:
        shares = forest.oob_decision_function_
    else:
        shares = cross_val_predict(forest, scaled, positive, cv=splits, method="predict_proba")

    scores = blended(linear, shares[:, 1], profile.rate)
    calibration = Platt.fit(scores, positive)
    held_out = calibration.probabilities(scores)
    intercept, weights = _regression(scaled, positive)
    trees = [plain_tree(tree.tree_) for tree in forest.estimators_]
    cut = _cut(held_out, positive, len(table) if groups is None else len(np.unique(groups)))
    return Blend(profile, intercept, weights.tolist(), trees, calibration, cut), held_out


def _cut(held_out: Floats, positive: Flags, independent_cases: int) -> float:
    """With nothing to go on, F1 is best when all are put in the rarer class, which helps nobody."""
    cut, rate = f1_threshold(held_out), positive.mean()
    flagged = (held_out >= cut).mean()
    error_by_chance = (12 * independent_cases * rate * (1 - rate)) ** -0.5
    may_be_chance = roc_auc_score(positive, held_out) < 0.5 + BEYOND_CHANCE * error_by_chance
    return NOBODY if may_be_chance and not 0 < flagged <= NEARLY_ALL else cut


def _regression(scaled: Floats, positive: Flags) -> tuple[float, Floats]:
    """Log-odds beyond the base rate's, with a lighter penalty on the columns that tell more alone.

    An even penalty would let thirty idle columns drown the one that matters.
    """
    correlations = (positive - positive.mean()) @ scaled / (len(scaled) * positive.std())
    freedom = correlations**2 + 1 / len(scaled)
    freedom /= np.sqrt(np.mean(freedom**2))
    fitted = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(scaled * freedom, positive)
    return float(fitted.intercept_[0] - logit(positive.mean())), fitted.coef_[0] * freedom


def plain_tree(tree: Any) -> Tree:
    is_leaf, nodes = tree.children_left < 0, np.arange(tree.node_count)
    return Tree(
        column=np.where(is_leaf, 0, tree.feature).tolist(),
        threshold=np.where(is_leaf, 0, tree.threshold).tolist(),
        at_most=np.where(is_leaf, nodes, tree.children_left).tolist(),
        above=np.where(is_leaf, nodes, tree.children_right).tolist(),
        share=tree.value[:, 0, 1].round(4).tolist(),
    )
