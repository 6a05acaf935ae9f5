"""A class's signals at face value: none of their difference is put down to the course.

The count damps a difference from the usual, which is right for most classes and badly wrong for a
few. This second reading finds those few.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.risk.count.expectation import FROM_THE_LOG, Expectation
from earlybell.learn.counting import expit

# Between two rates, in Cohen's h: from 34%, this is down to 15% or up to 56%.
FAR_APART = 0.45
# Signals that give the rate with a larger standard error than this count only when extreme.
VAGUEST = 0.5
STANDARD_ERRORS = 1.645


@dataclass(frozen=True)
class FaceValue:
    """The failure rate that would explain the class's means. It can pass 0 or 1."""

    rate: float
    # Standard errors: from the class's size alone, and with the differences between courses.
    chance: float
    error: float
    # Of the students' mean log-odds, from the usual.
    move: float

    def is_far_from(self, usual: float) -> bool:
        rate = np.clip(self.rate, 0, 1)
        return bool(
            2 * abs(np.arcsin(np.sqrt(rate)) - np.arcsin(np.sqrt(usual))) > FAR_APART
            and abs(rate - usual) > STANDARD_ERRORS * self.chance
            and (self.error < VAGUEST or abs(self.rate - usual) > STANDARD_ERRORS * self.error)
        )

    def bounds(self) -> tuple[float, float]:
        reach = STANDARD_ERRORS * self.chance
        return max(self.rate - reach, 0), min(self.rate + reach, 1)


def face_value(
    students: pl.DataFrame, usual: Expectation, without: Collection[str] = ()
) -> FaceValue | None:
    """None where no signal can tell."""
    rate, terms = float(expit(usual.rate.mean)), {}
    for name, signal in usual.signals.items():
        values = students[name].drop_nulls().to_numpy()
        if name in without or not values.size or not signal.is_comparable:
            continue
        unusual = values.mean() - signal.level - signal.gap * rate
        weight = signal.slope * values.size / students.height
        variances = weight**2 * signal.variance / values.size, weight**2 * signal.noise
        terms[name] = (weight * unusual, weight * signal.gap, *variances)
    # Silence is measured against the class's own, so it also looks low when most have gone.
    moves = {name: move for name, (move, *_) in terms.items()}
    if moves.pop("silent", 0) < 0 <= sum(moves.values()):
        del terms["silent"]
    if not terms:
        return None
    move, gap, chance, noise = np.sum(list(terms.values()), axis=0).tolist()
    return FaceValue(rate + move / gap, chance**0.5 / gap, (chance + noise) ** 0.5 / gap, move)


def nearest_credible(students: pl.DataFrame, usual: Expectation, rate: float) -> float:
    """The nearest rate that is within a standard error of the signals, or the rate itself unless
    they agree without the marks and without the log: a test can be harder, and a log broken."""
    moves = []
    for without in ((), ("mark",), FROM_THE_LOG):
        if (face := face_value(students, usual, without)) is None:
            return rate
        moves.append(np.clip(rate, face.rate - face.error, face.rate + face.error) - rate)
    return rate + float(np.clip(0, min(moves), max(moves)))
