"""The source's method: a tree for each week, pruned as far as 10-fold cross-validated AUC asks."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
from msgspec.structs import replace
from sklearn.tree import DecisionTreeClassifier

from earlybell.analyses.risk.inputs import used_columns
from earlybell.analyses.risk.logistic import calibrated_starter
from earlybell.analyses.risk.scoring import Floats
from earlybell.evaluation.metrics import auc
from earlybell.evaluation.splits import grouped
from earlybell.modelfile import Extras, Node, RiskModel

SOURCE_FEATURES = ["per_day", "entropy", "active_days", "gap"]

# A split stays if it removes this share of the root's impurity. The grid is the source's, and the
# smallest node sizes are those of rpart, which it used.
COMPLEXITIES = np.arange(0.001, 0.1, 0.005)
SMALLEST_SPLIT, SMALLEST_LEAF, DEEPEST = 20, 7, 6
FOLDS = 10


def fit_trees(rows: pl.DataFrame, extras: Extras, seed: int) -> RiskModel:
    columns = [
        *(f"count:{kind}" for kind in extras.kinds),
        *SOURCE_FEATURES,
        *(column for columns in used_columns(extras).values() for column in columns),
    ]
    weeks = rows.select("week", "kin", "failed", *columns).partition_by("week")
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        trees = list(pool.map(partial(_fit_week, columns=columns, seed=seed), weeks))
    by_week = {round(week["week"][0]): tree for week, tree in zip(weeks, trees, strict=True)}
    return replace(calibrated_starter("tree", rows), trees=by_week, extras=extras)


class _Grown:
    """A full tree that can be cut back to any complexity without being grown again."""

    def __init__(self, inputs: Floats, failed: Floats, seed: int) -> None:
        self.fitted = DecisionTreeClassifier(
            min_samples_split=SMALLEST_SPLIT,
            min_samples_leaf=SMALLEST_LEAF,
            max_depth=DEEPEST,
            random_state=seed,
        ).fit(inputs, failed)
        tree = self.fitted.tree_
        self.left, self.right, self.sizes = (
            tree.children_left,
            tree.children_right,
            tree.n_node_samples,
        )
        self.failures = np.rint(
            tree.value[:, 0, self.fitted.classes_ == 1].sum(axis=1) * self.sizes
        )

    def kept_splits(self, complexities: Floats) -> Floats:
        """For each node and complexity, whether weakest-link pruning keeps its split."""
        impurity = self.fitted.tree_.impurity * self.sizes
        cost = impurity[:, None] + complexities * impurity[0]
        kept = np.zeros(cost.shape, bool)
        for node in np.flatnonzero(self.left >= 0)[::-1]:
            below = cost[self.left[node]] + cost[self.right[node]]
            kept[node] = below < cost[node]
            cost[node] = np.minimum(below, cost[node])
        return kept

    def failure_rates(self, inputs: Floats) -> Floats:
        """For each row, under each complexity of the grid."""
        kept = self.kept_splits(COMPLEXITIES)
        rate = np.repeat((self.failures / self.sizes)[:, None], len(COMPLEXITIES), axis=1)
        for node in np.flatnonzero(self.left >= 0):
            for child in (self.left[node], self.right[node]):
                rate[child] = np.where(kept[node], rate[child], rate[node])
                kept[child] &= kept[node]
        rates: Floats = rate[self.fitted.apply(inputs)]
        return rates

    def pruned(self, complexity: float, columns: list[str]) -> Node:
        kept, tree = self.kept_splits(np.array([complexity]))[:, 0], self.fitted.tree_

        def build(node: int) -> Node:
            counts = int(self.sizes[node]), int(self.failures[node])
            if not kept[node]:
                return Node(*counts)
            test = columns[tree.feature[node]], float(tree.threshold[node])
            return Node(*counts, *test, build(self.left[node]), build(self.right[node]))

        return build(0)


def _fit_week(rows: pl.DataFrame, columns: list[str], seed: int) -> Node:
    inputs = rows.select(pl.col(columns).cast(pl.Float32).fill_null(0)).to_numpy()
    failed = rows["failed"].to_numpy()
    areas = []
    for split in grouped(rows, "kin", FOLDS, seed):
        learn, test = split.learn.to_numpy(), split.test.to_numpy()
        if learn.any() and 0 < failed[test].mean() < 1:
            rates = _Grown(inputs[learn], failed[learn], seed).failure_rates(inputs[test])
            areas.append(
                pl.DataFrame(rates).select(auc(pl.all(), pl.lit(pl.Series(failed[test])))).row(0)
            )
    # Of equally good trees, the smallest.
    best = len(COMPLEXITIES) - 1 - np.mean(areas, axis=0)[::-1].argmax() if areas else 0
    return _Grown(inputs, failed, seed).pruned(COMPLEXITIES[best], columns)
