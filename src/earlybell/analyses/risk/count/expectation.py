"""What a class is expected to show in a week, before anything is known of its students."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from earlybell.analyses.risk.count.norms import NO_SUBJECT, level_of
from earlybell.analyses.risk.scoring import starter
from earlybell.learn.counting import logit
from earlybell.modelfile import CountModel, CountWeek, Level, Signal

# How far a run's rate strays from one that is only stated, in log-odds.
STATED_SPREAD = 0.3
# Marks and days active mean other things at another school. The rest carry over, though loosely:
# these multiply their variance between the starter's subjects.
FOREIGN_VARIANCE = {"missed": 2, "silent": 2, "mark": 1e9, "active": 1e9}
FROM_THE_LOG = ("active", "silent")


class Usual(NamedTuple):
    """A `Signal`, with its norm's level for one course."""

    slope: float
    variance: float
    gap: float
    level: float
    noise: float

    @property
    def is_comparable(self) -> bool:
        """Whether its level says anything of the rate. Signals run from 0 to 1."""
        return self.slope * self.gap > 0 and self.noise < 1


@dataclass(frozen=True)
class Expectation:
    # In log-odds.
    rate: Level
    signals: dict[str, Usual]
    learned_from: int
    is_same_subject: bool = False

    def without_the_log(self) -> "Expectation":
        """For another platform or a log that misses the first weeks, which cannot be compared."""
        signals = {name: own for name, own in self.signals.items() if name not in FROM_THE_LOG}
        return replace(self, signals=signals)


def learned(
    model: CountModel, week: float, subject: str | None, start: datetime | None
) -> Expectation:
    subject = known_as(model, subject)
    known = nearest_week(model, week, subject)
    signals = {
        name: _usual(signal, level_of(signal.norm, subject, start))
        for name, signal in known.signals.items()
    }
    rate = level_of(known.rate, subject, start)
    return Expectation(rate, signals, model.students, is_same_subject=subject is not None)


def stated(rate: float, week: float) -> Expectation:
    """From a failure rate alone. What the signals mean is borrowed from the starter."""
    model = starter().count
    assert model is not None
    signals = {}
    for name, signal in nearest_week(model, week).signals.items():
        level = signal.norm.unseen
        signals[name] = _usual(signal, Level(level.mean, level.variance * FOREIGN_VARIANCE[name]))
    return Expectation(Level(float(logit(rate)), STATED_SPREAD**2), signals, model.students)


def known_as(model: CountModel, subject: str | None) -> str | None:
    """The model's name for a subject, or None for one that it has not seen.

    Most exports name no subject. A model of one subject is then taken to be of this one.
    """
    names = model.weeks[min(model.weeks)].rate.subjects
    if len(names) == 1 and (subject is None or NO_SUBJECT in names):
        return next(iter(names))
    name = subject or NO_SUBJECT
    return name if any(name in week.rate.subjects for week in model.weeks.values()) else None


def nearest_week(model: CountModel, week: float, subject: str | None = None) -> CountWeek:
    weeks = [n for n, own in model.weeks.items() if subject is None or subject in own.rate.subjects]
    return model.weeks[min(weeks, key=lambda own: abs(own - week))]


def _usual(signal: Signal, level: Level) -> Usual:
    return Usual(signal.slope, signal.variance, signal.gap, level.mean, level.variance)
