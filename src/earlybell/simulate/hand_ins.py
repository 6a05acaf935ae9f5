"""Simulated hand-ins of weekly tasks, by students whose levels of procrastination are given."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

# At each level: the chances that a task is late and that it is missing.
CHANCES = {"none": (0.02, 0.0), "low": (0.25, 0.03), "moderate": (0.55, 0.15), "high": (0.25, 0.65)}


def simulate_hand_ins(
    students: pl.Series, levels: pl.Series, start: datetime, tasks: int, seed: int
) -> pl.DataFrame:
    """A submissions table. A task is due each Friday, and every sixth on the day after."""
    rng = np.random.default_rng(seed)
    late, missing = np.array([CHANCES[level] for level in levels]).T
    parts = []
    for number in range(tasks):
        is_extra = number % 6 == 5
        week = number - (number + 1) // 6
        due = start + timedelta(weeks=week, days=5 if is_extra else 4, hours=17)
        draw = rng.random(len(levels))
        hours = np.where(
            draw < missing + late,
            rng.exponential(20 + 80 * missing) + 0.1,
            -rng.exponential(45 - 50 * late),
        )
        delay = pl.duration(minutes=pl.lit((60 * hours).astype(np.int64)))
        submitted = pl.when(pl.Series(draw >= missing)).then(pl.lit(due) + delay)
        parts.append(
            pl.select(
                student=students,
                task=pl.lit(f"Worksheet {number + 1}"),
                due=due,
                submitted=submitted,
            )
        )
    return pl.concat(parts)
