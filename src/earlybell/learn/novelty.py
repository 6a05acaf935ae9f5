"""How unlike the past a group is, in ways that a change of rate does not explain.

If only the rate has changed, the group's column means are a mixture of the two classes' past means.
What the best mixture leaves over is a sign of another population, where a score may mean something
else. The count then leans less on EM, and its interval widens.
"""

import numpy as np
from msgspec import Struct

from earlybell.learn.counting import DRIFT, Flags, Floats
from earlybell.learn.scaling import Scaling

# Log-odds of drift for each standard deviation of novelty, and the most that it may add.
DRIFT_PER_NOVELTY, MOST_DRIFT = 3, 0.8


class Profile(Struct, frozen=True):
    """The past's two classes: their sizes, and the means and variances of their scaled columns."""

    scaling: Scaling
    positives: int
    negatives: int
    positive_means: list[float]
    negative_means: list[float]
    variances: list[float]

    @classmethod
    def fit(cls, table: Floats, positive: Flags) -> "Profile":
        scaling = Scaling.fit(table)
        scaled = scaling.apply(table)
        return cls(
            scaling,
            int(positive.sum()),
            int((~positive).sum()),
            scaled[positive].mean(axis=0).tolist(),
            scaled[~positive].mean(axis=0).tolist(),
            scaled.var(axis=0).tolist(),
        )

    @property
    def size(self) -> int:
        return self.positives + self.negatives

    @property
    def rate(self) -> float:
        return self.positives / self.size

    def novelty(self, table: Floats) -> float:
        """The typical unexplained move of a column, in standard deviations, beyond chance."""
        moved = self.scaling.apply(table).mean(axis=0) - self.negative_means
        gap = np.subtract(self.positive_means, self.negative_means)
        rate = np.clip(moved @ gap / max(gap @ gap, 1e-12), 0, 1)
        sampling = 1 / len(table) + rate**2 / self.positives + (1 - rate) ** 2 / self.negatives
        chance = sampling * np.array(self.variances)
        # One column, such as the year, cannot make the whole group a stranger.
        unexplained = np.minimum((moved - rate * gap) ** 2, 1 + chance)
        # Less what chance alone would leave, and two of its standard errors.
        excess = unexplained.sum() - chance.sum() - 2 * np.sqrt(2 * chance @ chance)
        return float(np.sqrt(max(excess, 0) / len(gap)))


def drift_of(novelty: float) -> float:
    """The `drift` to give to `estimate_count`."""
    return float(np.hypot(DRIFT, min(DRIFT_PER_NOVELTY * novelty, MOST_DRIFT)))
