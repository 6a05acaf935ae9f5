"""Grouping one class by k-modes, and how firmly its levels stand."""

import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from earlybell.analyses.procrastination.scale import (
    HIGHEST_CUTS,
    LEVELS,
    LOWEST_CUTS,
    USUAL_CUTS,
    Levels,
    level_of,
)
from earlybell.learn.counting import Floats
from earlybell.learn.kmodes import KModes

STARTS, RESAMPLES, PLACES_FOR_A_CUT = 30, 20, 31


@dataclass(frozen=True)
class Grouping:
    # Where each level ends, and the name that each student's k-modes group has.
    cuts: Floats
    groups: Levels
    # Of each start. Empty where there were too few different records for four groups.
    costs: list[float]


@dataclass(frozen=True)
class Stability:
    """Shares of the students who keep their level."""

    in_resampled_classes: float
    without_any_one_task: float
    # Those whose level is also the name of their k-modes group.
    as_their_group: float
    costs: list[float]


def grid_of(states: pl.DataFrame, students: pl.Series) -> Floats:
    """Students × tasks of one class: 0 on time, 0.5 late, 1 missing, and NaN if not owed."""
    rows = students.to_frame("student").with_row_index("place")
    cells = states.join(rows, on="student").with_columns(column=pl.col("task").rank("dense") - 1)
    grid = np.full((len(students), cells["task"].n_unique()), np.nan)
    grid[cells["place"].to_numpy(), cells["column"].to_numpy()] = cells["severity"].to_numpy()
    return grid


def group(grid: Floats, seed: int) -> Grouping:
    """K-modes says where in this class one level ends and the next begins.

    Its groups alone would not do as levels: they follow which tasks went wrong as much as how
    many, so someone who missed less could be named worse.
    """
    severity = np.nanmean(grid, axis=1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        modes = KModes(len(LEVELS), n_init=STARTS, random_state=seed).fit(grid)
    if modes.n_clusters_ < len(LEVELS):
        return Grouping(USUAL_CUTS, level_of(severity, USUAL_CUTS), [])
    usual = np.bincount(modes.labels_, severity) / np.bincount(modes.labels_)
    by_severity = usual.argsort(kind="stable").argsort()
    names = by_severity.clip(level_of(usual, HIGHEST_CUTS), level_of(usual, LOWEST_CUTS))
    groups = names[modes.labels_]
    cuts = [_cut(level, severity, groups > level) for level in range(len(USUAL_CUTS))]
    return Grouping(np.array(cuts), groups, [float(cost) for cost in modes.start_costs_])


def _cut(level: int, severity: Floats, is_worse: np.ndarray) -> float:
    """The allowed severity that parts the groups best; among equals, the most usual."""
    places = np.linspace(LOWEST_CUTS[level], HIGHEST_CUTS[level], PLACES_FOR_A_CUT)
    errors = ((severity > places[:, None] + 1e-9) != is_worse).sum(axis=1)
    return float(places[np.lexsort([abs(places - USUAL_CUTS[level]), errors])[0]])


def stability(grid: Floats, found: Grouping, seed: int) -> Stability:
    severity, chance = np.nanmean(grid, axis=1), np.random.default_rng(seed)
    levels = level_of(severity, found.cuts)
    others = [
        group(grid[chance.integers(len(grid), size=len(grid))], seed + 1 + draw).cuts
        for draw in range(RESAMPLES)
    ]
    owed = (~np.isnan(grid)).sum(axis=1, keepdims=True)
    can_spare = ~np.isnan(grid) & (owed > 1)
    without = (np.nansum(grid, axis=1, keepdims=True) - grid) / np.maximum(owed - 1, 1)
    is_kept = level_of(without, found.cuts) == levels[:, None]
    return Stability(
        in_resampled_classes=float(np.mean([level_of(severity, c) == levels for c in others])),
        without_any_one_task=float(is_kept[can_spare].mean()) if can_spare.any() else 0.0,
        as_their_group=float((found.groups == levels).mean()),
        costs=found.costs,
    )
