"""What a model holds, and its file: plain JSON, checked on opening, with no code in it."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from earlybell.errors import InputError

FORMAT = "earlybell-model"
FORMAT_VERSION = 1
LARGEST_FILE = 100 * 2**20

Model = TypeVar("Model", bound=Struct)


class Linear(Struct, frozen=True):
    intercept: float
    weights: dict[str, float]


class Calibration(Struct, frozen=True):
    """From a score to the log-odds of failing: intercept + slope × score + drift × log(week)."""

    intercept: float
    slope: float
    drift: float


class Input(Struct, frozen=True):
    """A column is held within the range seen in training, then centred and scaled."""

    name: str
    low: float
    high: float
    centre: float
    scale: float


class Layer(Struct, frozen=True):
    weights: list[list[float]]
    biases: list[float]


class Local(Struct, frozen=True):
    """What was learned from the user's own courses, and its `share` beside the starter."""

    share: float
    inputs: list[Input]
    # Rectified layers whose outputs are averaged. A single layer is a logistic regression.
    networks: list[list[Layer]]


class Node(Struct, frozen=True, omit_defaults=True):
    students: int
    failed: int
    column: str | None = None
    threshold: float = 0
    at_most: "Node | None" = None
    above: "Node | None" = None


class Extras(Struct, frozen=True):
    """The columns that a model needs beyond the standard features."""

    kinds: list[str] = []
    subjects: list[str] = []
    numbers: list[str] = []
    categories: dict[str, list[str]] = {}


class Trust(Struct, frozen=True):
    """How one week's list did on students that the model had not seen."""

    week: int
    evidence: str | None
    auc: float
    auc_low: float
    auc_high: float
    rule_auc: float
    wasted: float
    failure_rate: float


class Card(Struct, frozen=True):
    courses: list[str]
    students: int
    tested: str
    trust: list[Trust]
    credit: str | None = None


class Level(Struct, frozen=True, array_like=True):
    """What to expect of a next run, and the variance of that run around it."""

    mean: float
    variance: float


class Norm(Struct, frozen=True, omit_defaults=True):
    """A figure of a whole class, as it was in past runs."""

    unseen: Level
    subjects: dict[str, Level] = {}
    # Added to a mean, times the cosine and the sine of the start's place in the year.
    season: tuple[float, float] = (0, 0)


class Signal(Struct, frozen=True):
    """A student's plain value, such as the share of work missed, and what it says of failing."""

    slope: float
    # Within a class: its variance, and how much higher it is among those who fail.
    variance: float
    gap: float
    # The class's mean, less the gap times the failure rate: what it would be if nobody failed.
    norm: Norm


class CountWeek(Struct, frozen=True):
    # In log-odds, among the students still enrolled.
    rate: Norm
    signals: dict[str, Signal]


class CountModel(Struct, frozen=True):
    """How many of a class will fail, by week. Its record is on runs or students it had not seen."""

    students: int
    weeks: dict[int, CountWeek]
    error: float | None = None
    past_rate_error: float | None = None
    coverage: float | None = None


class RiskModel(Struct, frozen=True, tag="risk", tag_field="kind"):
    """Scores any week. Without a calibration it gives an order, not a probability."""

    method: str
    ranks: Annotated[dict[str, Linear], Meta(min_length=1)]
    calibration: Calibration | None = None
    local: Local | None = None
    trees: dict[int, Node] = {}
    extras: Extras = Extras()
    # The last week in which it met each kind of evidence.
    seen: dict[str, float] = {}
    card: Card | None = None
    count: CountModel | None = None
    # Learned from the same courses without their gradebook, for a class with no marks.
    without_marks: "RiskModel | None" = None


def encode(model: Struct) -> bytes:
    body = msgspec.to_builtins(model, str_keys=True)
    envelope = {"format": FORMAT, "format_version": FORMAT_VERSION, "sha256": _digest(body)}
    return json.dumps(envelope | {"model": body}, allow_nan=False).encode() + b"\n"


def open_model(path: Path) -> RiskModel:
    return open_as(RiskModel, path, "train")


def open_as(kind: type[Model], path: Path, command: str) -> Model:
    """A model of the kind that the command saves."""
    remedy = f"Give a file saved by earlybell {command}, or {command} again."
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is far too large to be a model. {remedy}")
        envelope = msgspec.json.decode(path.read_bytes(), type=dict)
        version = envelope.get("format_version")
        if envelope.get("format") != FORMAT or not isinstance(version, int):
            raise InputError(f"{path} is not an Earlybell model. {remedy}")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} was saved by a newer Earlybell: its format version is {version}, and this "
                f"one reads up to {FORMAT_VERSION}. Upgrade Earlybell, or {command} again."
            )
        if envelope.get("sha256") != _digest(envelope.get("model")):
            raise InputError(f"{path} is damaged: it has changed since it was saved. {remedy}")
        if msgspec.convert(envelope["model"], dict).get("kind") != kind.__struct_config__.tag:
            raise InputError(f"{path} is a model for another command. {remedy}")
        return msgspec.convert(envelope["model"], kind, str_keys=True)
    except OSError as error:
        raise InputError(f"Cannot open the model {path}: {error.strerror}. {remedy}") from error
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not an Earlybell model. {remedy}") from error


def _digest(body: object) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
