"""One class's count in one week: the usual rate, moved as far as its signals differ from usual.

A class's mean on a signal differs from the usual for two reasons. Its students are other people,
which is real; and its calendar, tasks and site are not last year's, which says nothing of them.
Only the first part may reach the count, unless the difference is too large to explain away.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.risk.count.expectation import Expectation
from earlybell.analyses.risk.count.face_value import face_value, nearest_credible
from earlybell.analyses.risk.scoring import Floats
from earlybell.learn.counting import estimate_count, expit, logit

# Both in log-odds of the rate: how much cohorts really differ when their signals are weighed, and
# how far the count may then follow them.
COHORT_SPREAD, SHIFT = 0.5, 0.2
# For the count that takes the signals at face value.
FREE_SHIFT = 0.5
# Signals that agree by more standard errors than this show a cohort unlike the past ones.
STANDARD_ERRORS = 1.5
BANDS, DRAWS = 6, 1000
WEAKER, STRONGER = "weaker", "stronger"


@dataclass(frozen=True)
class ClassCount:
    expected: float
    low: int
    high: int
    # WEAKER or STRONGER, where the signals are far from what the usual rate implies.
    unlike_usual: str | None = None


def count_class(students: pl.DataFrame, usual: Expectation) -> ClassCount:
    """From a row of signals for each student."""
    rate = float(expit(usual.rate.mean))
    known = {name: signal for name, signal in usual.signals.items() if students[name].count()}
    values = np.array([students[name].to_numpy() for name in known]).reshape(-1, students.height)
    slope, variance, gap, level, noise = np.array(list(known.values())).reshape(-1, 5).T
    sizes, means = np.isfinite(values).sum(axis=1), np.nanmean(values, axis=1)
    unusual, chance = means - (level + gap * rate), variance / sizes
    per_log_odds = gap * rate * (1 - rate)

    unlike = _agreed_move(unusual, per_log_odds, chance + noise) if usual.is_same_subject else 0
    real = chance + (per_log_odds * (COHORT_SPREAD + 2 * unlike)) ** 2
    move = slope @ (unusual * real / (real + noise) * sizes / students.height)
    leads = _banded(slope @ np.nan_to_num(values - means[:, None]))
    at_usual = leads + _offset_for(rate, leads)
    # Late in a course most students are far from the line, and an error in their log-odds moves
    # the rate this many times less. Only part of that is real certainty, so the root is restored.
    stiffness = rate * (1 - rate) / np.mean(expit(at_usual) * expit(-at_usual))
    count = estimate_count(
        expit(at_usual + move),
        rate,
        usual.learned_from,
        shift=SHIFT + unlike / 2,
        drift=np.sqrt(usual.rate.variance * stiffness),
        draws=DRAWS,
    )
    face = face_value(students, usual)
    if face is None or not face.is_far_from(rate):
        return ClassCount(count.expected, count.low, count.high)

    size = students.height
    credible = size * nearest_credible(students, usual, count.expected / size)
    # Students who do nothing at all can pull the means past any rate, yet each fails only once.
    chances = expit(at_usual + face.move)
    undamped = estimate_count(chances, rate, usual.learned_from, shift=FREE_SHIFT, draws=1)
    expected = float(np.median([count.expected, credible, undamped.expected]))
    low, high = (round(size * bound) for bound in face.bounds())
    return ClassCount(
        expected,
        min(count.low, low, round(expected)),
        max(count.high, high, round(expected)),
        WEAKER if face.rate > rate else STRONGER,
    )


def _agreed_move(unusual: Floats, per_log_odds: Floats, variance: Floats) -> float:
    """The least move of the rate that the signals show, whichever one of them is left out: a
    broken log or a harder test must not pass for a weak cohort."""
    if len(unusual) < 2:
        return 0
    evidence, weight = per_log_odds * unusual / variance, per_log_odds**2 / variance
    others = weight.sum() - weight + 1e-9
    moves = (evidence.sum() - evidence) / others * np.sign(evidence.sum())
    return max(float(np.min(moves - STANDARD_ERRORS / np.sqrt(others))), 0)


def _banded(leads: Floats) -> Floats:
    """Students much alike share their mean, because an interval costs time for each value."""
    band = np.unique(np.round(leads / (np.ptp(leads) + 1e-9) * BANDS), return_inverse=True)[1]
    means: Floats = (np.bincount(band, leads) / np.bincount(band))[band]
    return means


def _offset_for(rate: float, leads: Floats) -> float:
    """What to add to the leads for their chances to average the rate."""
    offsets = logit(rate) + np.linspace(-6, 6, 241)
    values, sizes = np.unique(leads, return_counts=True)
    return float(np.interp(rate, expit(offsets[:, None] + values) @ sizes / len(leads), offsets))
