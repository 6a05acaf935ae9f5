"""What a forecast learns from the past, in the form in which it is saved."""

from msgspec import Struct

from earlybell.analyses.forecast.encoding import Column
from earlybell.evaluation.leaks import Leak
from earlybell.learn.blend import Blend
from earlybell.learn.calibration import Platt

METHODS = ["blend", "vote"]


class Verdicts(Struct, frozen=True):
    """How one classifier did on past students that it had not seen. F1 is the rarer class's."""

    name: str
    f1: float
    f1_low: float
    f1_high: float
    # The standard deviation of F1 over the folds: the lower, the more stable.
    f1_spread: float
    precision: float | None
    recall: float
    accuracy: float
    kappa: float
    auc: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None


class CountError(Struct, frozen=True):
    """A quantifier's mean error in students per hundred, and the 95% margin of their mean."""

    method: str
    same_rate: float
    changed_rate: float
    mean: float
    margin: float


class Evidence(Struct, frozen=True):
    students: int
    minority: str
    majority_rate: float
    blend: Verdicts
    vote: Verdicts
    members: list[Verdicts]
    baseline: Verdicts
    quantifiers: list[CountError]
    coverage: float
    width: float


class Voters(Struct, frozen=True):
    """Nearest neighbours are the past students themselves, so the vote keeps their rows."""

    rows: list[list[float]]
    failed: list[bool]
    seed: int
    calibration: Platt


class ForecastModel(Struct, frozen=True, tag="forecast", tag_field="kind"):
    rule: str
    student_column: str | None
    columns: list[Column]
    left_out: dict[str, str]
    leaks: list[Leak]
    blend: Blend
    evidence: Evidence
    voters: Voters | None = None
    # Words that the past had in its columns of numbers, where they were taken as gaps.
    gap_words: dict[str, list[str]] = {}
    # What the test gave without the leak audit's corrections, and with the outcomes shuffled.
    naive_auc: float | None = None
    shuffled_auc: float | None = None
    is_audited: bool = False

    @property
    def method(self) -> str:
        return "vote" if self.voters else "blend"
