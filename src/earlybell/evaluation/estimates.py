"""A group's figures with their errors, where a student may have many rows that go together."""

from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np
import polars as pl

from earlybell.evaluation.groups import SMALLEST_GROUP
from earlybell.learn.counting import Floats

outcome, flagged = pl.col("outcome"), pl.col("flagged")


@dataclass(frozen=True)
class Estimate:
    value: float
    variance: float
    # For a share: how many independent cases it is worth.
    cases: float | None = None

    def bounds(self, z: float) -> tuple[float, float]:
        """Wilson's for a share, which hold near 0 and 1 too."""
        if self.cases is None:
            return self.value - z * sqrt(self.variance), self.value + z * sqrt(self.variance)
        pull = z**2 / self.cases
        middle = (self.value + pull / 2) / (1 + pull)
        reach = sqrt(pull * self.value * (1 - self.value) + pull**2 / 4) / (1 + pull)
        return max(middle - reach, 0), min(middle + reach, 1)

    def beyond(self, other: "Estimate", z: float) -> tuple[float, float]:
        """The bounds of this less the other, by Newcombe's method."""
        (low, high), (other_low, other_high) = self.bounds(z), other.bounds(z)
        gap = self.value - other.value
        return (
            gap - hypot(self.value - low, other_high - other.value),
            gap + hypot(high - self.value, other.value - other_low),
        )


def estimates(rows: pl.DataFrame) -> dict[str, Estimate]:
    """Each measure that the columns allow, and that rests on enough students. `case` is a whole
    number from 0, which a student's rows share."""
    found = {"flagged": _share(rows, flagged)}
    if "outcome" in rows:
        found["rate"] = _share(rows, outcome)
        found["missed"] = _share(rows.filter(outcome), ~flagged)
        found["false_alarms"] = _share(rows.filter(~outcome), flagged)
        if "score" in rows and found["missed"] and found["false_alarms"]:
            found["auc"] = _auc(rows)
        if "probability" in rows:
            found["calibration"] = _calibration(rows)
    return {name: estimate for name, estimate in found.items() if estimate}


def weighted_share(rows: pl.DataFrame, counts: pl.Expr, weights: Floats) -> Estimate | None:
    if rows["case"].n_unique() < SMALLEST_GROUP:
        return None
    sizes = np.bincount(np.unique_inverse(rows["case"].to_numpy()).inverse_indices, weights)
    hits, total = rows.select(counts).to_series().to_numpy(), weights.sum()
    share = float(np.average(hits, weights=weights))
    variance = _variance(rows, weights * (hits - share) / total)
    # As if two more students had been met, all of whose rows went one way for one and the other
    # way for the other: a few students can agree by luck, and would then seem to be many.
    fewest = total**2 / np.sum(sizes**2)
    cases = (share * (1 - share) + 0.5 / len(sizes)) / (variance + 0.5 / len(sizes) / fewest)
    return Estimate(share, variance, float(min(cases, total**2 / np.sum(weights**2))))


def _share(rows: pl.DataFrame, counts: pl.Expr) -> Estimate | None:
    return weighted_share(rows, counts, np.ones(rows.height))


def _auc(rows: pl.DataFrame) -> Estimate:
    """With DeLong's variance, summed within students as Obuchowski (1997) does."""
    score = pl.col("score")
    below = rows.select(score.rank() - score.rank().over(outcome)).to_series().to_numpy()
    is_positive = rows["outcome"].to_numpy()
    positives, negatives = is_positive.sum(), (~is_positive).sum()
    right = np.where(is_positive, below / negatives, 1 - below / positives)
    area = float(right[is_positive].mean())
    variance = _variance(rows, (right - area) / np.where(is_positive, positives, negatives))
    fewer = min(rows.filter(side)["case"].n_unique() for side in (outcome, ~outcome))
    return Estimate(area, variance, (area * (1 - area) + 0.5 / fewer) / (variance + 0.5 / fewer**2))


def _calibration(rows: pl.DataFrame) -> Estimate | None:
    """The mean probability less the share that came true."""
    if rows["case"].n_unique() < SMALLEST_GROUP:
        return None
    chance = rows["probability"].to_numpy()
    excess = chance - rows["outcome"].to_numpy()
    # Where nobody happened to fail, the errors alone would show too little doubt.
    least = float(np.mean(chance * (1 - chance)) / len(chance))
    variance = _variance(rows, (excess - excess.mean()) / len(excess))
    return Estimate(float(excess.mean()), max(variance, least))


def _variance(rows: pl.DataFrame, influence: Floats) -> float:
    totals = np.bincount(rows["case"].to_numpy(), influence)
    students = rows["case"].n_unique()
    return float(np.sum(totals**2) * students / (students - 1))
