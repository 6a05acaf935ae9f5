"""What is learned from sequences, in the form in which it is saved. It holds no student's id."""

from msgspec import Struct

from earlybell.evaluation.detection import Interval
from earlybell.evaluation.leaks import Leak
from earlybell.learn.bent import Bent
from earlybell.learn.calibration import Platt

AMOUNT, SCORES, SHARES = "amount of work", "scores alone", "archetype shares"
PATTERNS, TOGETHER = "action patterns", "all together"
# With more `overlap` than this, the sequences fall into no groups of their own accord.
BLURRED = 0.15


class Pattern(Struct, frozen=True):
    """Actions in this order, though not always side by side, and the share that holds them."""

    actions: list[str]
    share: float


class Archetype(Struct, frozen=True):
    # Made from its patterns. It stays when the teacher gives another name.
    label: str
    patterns: list[Pattern]
    # The opening of its most typical sequence, and that one's whole length.
    example: list[str]
    length: int


class Sorter(Struct, frozen=True):
    """Gives a sequence of one kind of activity to the archetype with the nearest mean profile."""

    delimiters: list[str]
    terms: list[str]
    centres: list[list[float]]
    # A sequence counts as at least this long.
    shortest: int = 1


class Activity(Struct, frozen=True):
    """The archetypes of one kind of activity, the commonest first."""

    sorter: Sorter
    archetypes: list[Archetype]
    distinct: int
    # How many of the distinct sequences were clustered, and into how many at first.
    clustered: int
    clusters: int
    # The share of the sequences that lay near a border between two archetypes.
    overlap: float


class Weights(Struct, frozen=True):
    intercept: float
    weights: list[float]


class Predictor(Struct, frozen=True):
    """One method's log-odds are the mean of those of its `line` and its `bent`."""

    method: str
    sorters: dict[str, Sorter]
    patterns: list[str]
    scores: list[str]
    line: Weights | None
    bent: Bent | None
    calibration: Platt
    threshold: float


class Figures(Struct, frozen=True):
    auc: Interval
    kappa: Interval
    accuracy: Interval


class Evidence(Struct, frozen=True):
    """How the risk did on students that it had not seen, and each method on its own."""

    students: int
    stopped: int
    figures: Figures
    methods: dict[str, Figures]
    # The AUC of action patterns from so many first actions of each sequence.
    early: dict[int, Interval]
    naive_auc: float | None = None
    shuffled_auc: float | None = None


class Recipe(Struct, frozen=True):
    """How the files were read, so that the next ones are read alike."""

    columns: dict[str, str] = {}
    # What each kind of action becomes at first, and later in the same sequence.
    recode: dict[str, tuple[str | None, str | None]] = {}
    pause: float | None = None
    week: int | None = None
    use: list[str] = []
    # With no phases or week: how many of each student's first sequences are predicted from.
    first: int | None = None


class StrategiesModel(Struct, frozen=True, tag="strategies", tag_field="kind"):
    recipe: Recipe
    activities: dict[str, Activity]
    # The teacher's name for each label that has one.
    names: dict[str, str] = {}
    # The --fail rule. Without one, the outcome is to be absent from the last phase.
    rule: str | None = None
    predictor: Predictor | None = None
    evidence: Evidence | None = None
    # Kinds of action that restate the outcome: everywhere, or at the end of a student's work.
    unseen: list[str] = []
    unseen_at_end: list[str] = []
    leaks: list[Leak] = []
    # The median number of early actions among the students that were learned from.
    usual_actions: float | None = None

    def name(self, archetype: Archetype) -> str:
        return self.names.get(archetype.label, archetype.label)
