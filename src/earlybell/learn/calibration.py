"""From held-out scores to probabilities, and from probabilities to a decision."""

import numpy as np
from msgspec import Struct

from earlybell.learn.counting import Flags, Floats, expit, logit

# Scores are log-odds already, so with few cases the slope is held near 1.
SLOPE_DOUBT = 0.5
MOST_STEPS = 100


class Platt(Struct, frozen=True):
    """A logistic curve through the scores."""

    intercept: float
    slope: float

    @classmethod
    def fit(cls, scores: Floats, positive: Flags) -> "Platt":
        """Scores that point the wrong way get no slope: that is chance, not signal."""
        design = np.stack([np.ones_like(scores), scores - scores.mean()])
        precision = np.diag([1e-9, SLOPE_DOUBT**-2])
        base = float(logit(positive.mean()))
        weights = np.array([base, 0.0])
        for _ in range(MOST_STEPS):
            chance = expit(weights @ design)
            gradient = design @ (positive - chance) - precision @ (weights - [0, 1])
            curvature = (design * chance * (1 - chance)) @ design.T + precision
            step = np.linalg.solve(curvature, gradient)
            # Newton's full step can overshoot where one class is rare.
            weights += step / max(1, np.abs(step @ design).max() / 4)
            if np.abs(step).max() < 1e-8:
                break
        if weights[1] <= 0:
            return cls(base, 0.0)
        return cls(float(weights[0] - weights[1] * scores.mean()), float(weights[1]))

    def probabilities(self, scores: Floats) -> Floats:
        return expit(self.intercept + self.slope * scores)


def f1_threshold(probabilities: Floats) -> float:
    """The cut that gives the rarer class its best expected F1.

    For calibrated probabilities that is half of the best F1 (Lipton, Elkan and Naryanaswamy, 2014).
    Expected hits vary less from sample to sample than counted ones.
    """
    if probabilities.mean() > 0.5:
        return 1 - f1_threshold(1 - probabilities)
    hits = np.cumsum(np.sort(probabilities)[::-1])
    return float((hits / (np.arange(1, len(hits) + 1) + hits[-1])).max())


def kappa_of_shares(both: Floats, first: Floats, second: Floats | float) -> Floats:
    """Cohen's kappa for two raters of yes or no, from the shares of yes by both and by each."""
    return np.asarray(2 * (both - first * second) / (first + second - 2 * first * second))


def kappa_threshold(probabilities: Floats, weights: Floats) -> float:
    """The cut with the best expected kappa, for calibrated probabilities of weighted cases.

    It is above them all where they are all alike.
    """
    order = np.argsort(-probabilities)
    ordered = probabilities[order]
    hits, flags = np.cumsum(ordered * weights[order]), np.cumsum(weights[order])
    hits, flags, rate = hits[:-1] / flags[-1], flags[:-1] / flags[-1], hits[-1] / flags[-1]
    kappas = kappa_of_shares(hits, flags, rate)
    # No cut can part equal values.
    kappas[ordered[:-1] == ordered[1:]] = 0
    best = kappas.argmax()
    return float(ordered[best : best + 2].mean()) if kappas[best] > 0 else np.inf
