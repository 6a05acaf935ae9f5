"""What is learned from coded clips, in the form in which it is saved. It holds no student's id."""

import numpy as np
from msgspec import Struct

from earlybell.evaluation.detection import Interval
from earlybell.evaluation.leaks import Leak
from earlybell.features.clips import Recipe
from earlybell.learn.bent import Bent
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Floats
from earlybell.learn.soft_vote import SoftVote

REGRESSION, ENSEMBLE = METHODS = ["regression", "ensemble"]
# What a detector needs.
ON_LOG, ON_READY, ON_BOTH = "log", "ready", "both"
BLOCK = 20_000


class Figures(Struct, frozen=True):
    auc: Interval
    average_precision: Interval
    kappa: Interval


class Step(Struct, frozen=True):
    """A model on the way to the final one, and what it adds to the step before."""

    name: str
    figures: Figures
    gain: Figures | None = None


class Evidence(Struct, frozen=True):
    """How the detector did on students that it had not seen."""

    clips: int
    positives: int
    students: int
    repeats: int
    figures: Figures
    precision: float | None
    recall: float
    false_alarms: float
    baseline: Step
    steps: list[Step]
    # With the log's features, beside the ready ones alone.
    log_adds: Figures | None
    # At even steps from 0 to 1: recall by false alarm rate, and precision by recall.
    roc: list[float]
    precisions: list[float]
    naive_auc: float | None = None
    shuffled_auc: float | None = None

    @property
    def may_be_chance(self) -> bool:
        return self.figures.auc.low <= 0.5


class Detector(Struct, frozen=True):
    features: list[str]
    scorer: Bent | SoftVote
    calibration: Platt
    threshold: float

    def probabilities(self, table: Floats) -> Floats:
        blocks = np.array_split(table, len(table) // BLOCK + 1)
        scores = np.concatenate([self.scorer.scores(block) for block in blocks])
        return self.calibration.probabilities(scores)


class BehaviourModel(Struct, frozen=True, tag="behaviour", tag_field="kind"):
    rule: str
    method: str
    # The columns that were named by hand.
    columns: dict[str, str]
    recipe: Recipe
    # One that learned from a log and ready features can be given either alone.
    detectors: dict[str, Detector]
    evidence: Evidence
    left_out: dict[str, str]
    leaks: list[Leak]
