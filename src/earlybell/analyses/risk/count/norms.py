"""What past runs say of a next one: a level for each subject, moved by the time of year."""

from datetime import datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.analyses.risk.scoring import Floats
from earlybell.modelfile import Level, Norm

# A spread that is assumed weighs as much as this many runs against the one that is found.
RUNS_ASSUMED = 3
# Subjects are assumed to differ this many times as much as the runs of one subject do.
SUBJECT_SPREAD = 2.5
# Courses change, so a run this much older than its subject's latest counts half as much.
AGEING_YEARS = 2
NO_SUBJECT = ""


def fit_norm(runs: pl.DataFrame, values: Floats, chance: Floats, spread: float) -> Norm:
    """A random-effects fit to one value for each run, with the variance that `chance` gives it.

    `spread` is the standard deviation assumed between runs of a subject until they show their own.
    """
    names, subject = np.unique(runs["subject"].fill_null(NO_SUBJECT), return_inverse=True)
    within, between = _variances(values, chance, subject, spread)
    start = pl.col("start")
    years_old = runs.select((start.max().over("subject") - start).dt.total_days() / 365).to_series()
    weight = 1 / (within * (1 + years_old.to_numpy() / AGEING_YEARS) + chance)
    seasons = np.array([_season(start) for start in runs["start"]])
    design = np.column_stack([np.ones(len(values)), seasons, np.eye(len(names))[subject]])
    pull = np.diag([0, 1 / within, 1 / within, *[1 / between] * len(names)])
    mean, cosine, sine, *effects = np.linalg.solve(
        design.T * weight @ design + pull, design.T * weight @ values
    )
    known = np.bincount(subject, weight)
    unseen = between + 1 / (1 / (between + 1 / known)).sum()
    borrowed = 1 / (1 + between * known)
    variances = within + borrowed * between + borrowed**2 * (unseen - between)
    return Norm(
        Level(_short(mean), _short(within + unseen)),
        {
            str(name): Level(_short(mean + effect), _short(variance))
            for name, effect, variance in zip(names, effects, variances, strict=True)
        },
        (_short(cosine), _short(sine)),
    )


def level_of(norm: Norm, subject: str | None, start: datetime | None) -> Level:
    level = norm.subjects.get(subject, norm.unseen) if subject is not None else norm.unseen
    season = float(np.dot(norm.season, _season(start))) if start else 0
    return Level(level.mean + season, level.variance)


def _variances(
    values: Floats, chance: Floats, subject: NDArray[np.intp], spread: float
) -> tuple[float, float]:
    """Between the runs of a subject, and between subjects, each beyond what chance explains."""
    # A tiny class says little of either.
    worth = spread**2 / (spread**2 + chance)
    totals = np.bincount(subject, worth)
    means = np.bincount(subject, worth * values) / totals
    free = 1 - worth / totals[subject]
    excess = np.dot(worth**2, (values - means[subject]) ** 2 - free * chance)
    within = _with_assumed(excess, np.dot(worth**2, free), spread)

    noise = np.bincount(subject, worth**2 * (within + chance)) / totals**2
    spread *= SUBJECT_SPREAD
    worth = spread**2 / (spread**2 + noise)
    free = 1 - worth / worth.sum()
    excess = np.dot(worth**2, (means - np.average(means, weights=worth)) ** 2 - free * noise)
    return within, _with_assumed(excess, np.dot(worth**2, free), spread)


def _with_assumed(squares: float, runs: float, spread: float) -> float:
    return float((max(squares, 0) + RUNS_ASSUMED * spread**2) / (runs + RUNS_ASSUMED))


def _season(start: datetime) -> tuple[float, float]:
    angle = 2 * np.pi * start.timetuple().tm_yday / 365.25
    return np.cos(angle), np.sin(angle)


def _short(value: float) -> float:
    return float(f"{value:.4g}")
