"""The default classifier once fitted: plain numbers, which can be saved as JSON."""

import numpy as np
from msgspec import Struct

from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Floats, logit
from earlybell.learn.novelty import Profile

DEEPEST = 16
# A forest's 0 or 1 says only that no tree disagreed.
FOREST_DOUBT = 0.02
# A cut that no probability reaches.
NOBODY = 2.0


class Tree(Struct, frozen=True):
    """Lists with an entry for each node. A leaf is its own child."""

    column: list[int]
    threshold: list[float]
    at_most: list[int]
    above: list[int]
    share: list[float]

    def shares(self, table: Floats) -> Floats:
        column, threshold = np.array(self.column), np.array(self.threshold)
        children = np.array([self.at_most, self.above])
        node, walking = np.zeros(len(table), dtype=int), np.arange(len(table))
        for _ in range(DEEPEST):
            here = node[walking]
            node[walking] = children[1 * (table[walking, column[here]] > threshold[here]), here]
            walking = walking[node[walking] != here]
            if not walking.size:
                break
        return np.asarray(np.array(self.share)[node])


class Blend(Struct, frozen=True):
    """The mean log-odds of a logistic regression and a forest, calibrated on held-out scores."""

    profile: Profile
    intercept: float
    weights: list[float]
    trees: list[Tree]
    calibration: Platt
    # The cut with the best F1 for the rarer class, or NOBODY if it would be no better than chance.
    threshold: float

    def probabilities(self, table: Floats) -> Floats:
        scaled = self.profile.scaling.apply(table)
        # scikit-learn grows its trees on single precision.
        rounded = scaled.astype(np.float32).astype(float)
        forest = np.asarray(sum(tree.shares(rounded) for tree in self.trees)) / len(self.trees)
        linear = self.intercept + scaled @ self.weights
        return self.calibration.probabilities(blended(linear, forest, self.profile.rate))

    def pushes(self, table: Floats) -> Floats:
        """What each cell adds to the regression's log-odds, beside an average case."""
        return np.asarray(self.profile.scaling.apply(table) * self.weights)


def blended(linear: Floats, forest: Floats, rate: float) -> Floats:
    doubt = min(FOREST_DOUBT, rate / 4, (1 - rate) / 4)
    return (linear + logit(np.clip(forest, doubt, 1 - doubt)) - logit(rate)) / 2
