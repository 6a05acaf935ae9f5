"""The four levels, and what must be true of someone who is given one."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.learn.counting import Floats

Levels = NDArray[np.int64]

LEVELS = ["none", "low", "moderate", "high"]
MODERATE = LEVELS.index("moderate")
FEWEST_TASKS = 3

# Severity counts a missing task as 1 and a late one as a half. Each level ends at a severity
# between these bounds, whatever the rest of the class did.
LOWEST_CUTS = np.array([0, 0.2, 0.5])
HIGHEST_CUTS = np.array([0.075, 0.3, 0.65])
USUAL_CUTS = (LOWEST_CUTS + HIGHEST_CUTS) / 2


def level_of(severity: Floats, cuts: Floats) -> Levels:
    """From 0 for none to 3 for high. A severity exactly at a cut has the milder level."""
    return np.searchsorted(cuts + 1e-9, severity)


def level_name(level: pl.Expr) -> pl.Expr:
    return level.replace_strict(range(len(LEVELS)), LEVELS, return_dtype=pl.String)
