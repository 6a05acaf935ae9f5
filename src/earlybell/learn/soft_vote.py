"""A soft vote of a forest, a logistic regression and an SVM, as plain numbers."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from earlybell.learn.blend import Tree
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Floats, expit, logit

# Rows at a time, so that their distances to the support vectors stay in the cache.
BLOCK = 512
DOUBT = 1e-3


class Kernel(Struct, frozen=True):
    """A radial SVM, and the curve from its margin to a probability."""

    vectors: list[list[float]]
    weights: list[float]
    intercept: float
    gamma: float
    calibration: Platt

    def probabilities(self, scaled: Floats) -> Floats:
        vectors, weights, margins = np.array(self.vectors), np.array(self.weights), []
        lengths = (vectors**2).sum(axis=1)
        for rows in np.array_split(scaled, len(scaled) // BLOCK + 1):
            squares = (rows**2).sum(axis=1)[:, None] + lengths - 2 * rows @ vectors.T
            margins.append(np.exp(-self.gamma * squares) @ weights)
        return self.calibration.probabilities(np.concatenate(margins) + self.intercept)


class SoftVote(Struct, frozen=True, tag="ensemble", tag_field="kind"):
    """`columns` are those that were kept. A gap takes the column's centre, which is its mean."""

    columns: list[int]
    centres: list[float]
    spreads: list[float]
    trees: list[Tree]
    intercept: float
    weights: list[float]
    kernel: Kernel

    def scores(self, table: Floats) -> Floats:
        """The log-odds of the members' mean probability."""
        # Imported here because Numba is slow to load.
        from earlybell.learn.walking import forest_shares

        scaled = np.nan_to_num((table[:, self.columns] - self.centres) / self.spreads)
        members = [
            forest_shares(self.trees, scaled),
            expit(self.intercept + scaled @ self.weights),
            self.kernel.probabilities(scaled),
        ]
        return log_odds(np.mean(members, axis=0))

    def narrowed(self) -> tuple["SoftVote", list[int]]:
        """The same model on just the columns that it uses, and those columns."""
        return replace(self, columns=list(range(len(self.columns)))), self.columns


def log_odds(shares: Floats) -> Floats:
    """Drawn slightly in from 0 and 1, which say only that no member disagreed."""
    return logit(DOUBT + (1 - 2 * DOUBT) * shares)
