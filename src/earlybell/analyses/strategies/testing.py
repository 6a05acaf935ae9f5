"""Testing every method on students that it has not seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.strategies import learning
from earlybell.analyses.strategies.clustering import Settings
from earlybell.analyses.strategies.model import PATTERNS, Figures
from earlybell.analyses.strategies.predictors import Predictors
from earlybell.evaluation.detection import Interval, resampled
from earlybell.evaluation.estimates import estimates
from earlybell.evaluation.metrics import Z_95, auc
from earlybell.learn.counting import Flags, Floats, expit
from earlybell.learn.resampling import Rows, Splits, folds
from earlybell.progress import track

CHOSEN = "chosen"
OPENINGS, MOST_OPENINGS = (1, 2, 3, 5, 8, 12, 20, 50, 100, 300, 1000), 7


@dataclass(frozen=True)
class Cases:
    """The students who have an outcome, as `rows` of the predictors. A group is tested together."""

    predictors: Predictors
    rows: Rows
    stopped: Flags
    groups: Rows
    settings: Settings

    @property
    def splits(self) -> Splits:
        return folds(self.stopped, self.groups, self.settings.seed)

    def learned(self, among: Rows | slice) -> dict[str, learning.Fitted]:
        own = self.rows[among], self.stopped[among], self.groups[among]
        return learning.learn(self.predictors, *own, self.settings)


@dataclass(frozen=True)
class Tested:
    """By method. `CHOSEN` is whichever did best within the students that each fold learned from."""

    risks: dict[str, Floats]
    flags: dict[str, Flags]
    inverse_penalties: list[float]

    def auc(self, stopped: Flags) -> float | None:
        rows = pl.DataFrame({"risk": self.risks[CHOSEN], "stopped": stopped}).drop_nans()
        area: float | None = rows.select(auc(pl.col("risk"), pl.col("stopped"))).item()
        return area


def tested(cases: Cases, doing: str, most_folds: int | None = None) -> Tested:
    result, size = Tested({}, {}, []), len(cases.rows)
    for learn, test in track(cases.splits[:most_folds], doing):
        fitted = cases.learned(learn)
        result.inverse_penalties.append(fitted[PATTERNS].inverse_penalty)
        for method, own in fitted.items():
            risks = learning.probabilities(own.predictor, cases.predictors)[cases.rows[test]]
            for name in [method] + [CHOSEN] * (own.predictor is learning.best(fitted)):
                result.risks.setdefault(name, np.full(size, np.nan))[test] = risks
                flags = result.flags.setdefault(name, np.zeros(size, bool))
                flags[test] = risks > own.predictor.threshold
    return result


def figures(cases: Cases, risks: Floats, flags: Flags) -> Figures:
    draws = resampled(risks[None], flags[None], cases.stopped, cases.groups, cases.settings.seed)
    rows = pl.DataFrame({"case": cases.groups, "flagged": flags == cases.stopped})
    right = estimates(rows)["flagged"]
    accuracy = Interval(right.value, *right.bounds(Z_95))
    return Figures(Interval.of(draws[0]), Interval.of(draws[2]), accuracy)


def how_early(cases: Cases, inverse_penalties: list[float]) -> dict[int, Interval]:
    """The AUC of action patterns in the first actions of each sequence."""
    long = np.quantile(cases.predictors.sequences["actions"].list.len(), 0.9)
    lengths = [length for length in OPENINGS if length < long]
    found = {}
    for length in track(lengths[:: len(lengths) // (MOST_OPENINGS + 1) + 1], "Testing how early"):
        opening, risks = cases.predictors.opening(length), np.zeros(len(cases.rows))
        for (learn, test), inverse_penalty in zip(cases.splits, inverse_penalties, strict=True):
            patterns = learning.common_patterns(opening, cases.rows[learn])
            table = opening.patterns(patterns)[cases.rows]
            line = learning.regression(table[learn], cases.stopped[learn], inverse_penalty)
            risks[test] = expit(line.intercept + table[test] @ np.array(line.weights))
        found[length] = figures(cases, risks, risks > 0.5).auc
    return found
