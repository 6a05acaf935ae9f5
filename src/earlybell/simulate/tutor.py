"""A simulated algebra tutor's log, and a classroom observer's codes for it."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from earlybell.learn.counting import expit

START = datetime(2026, 10, 5, 9)
PROBLEMS = [
    f"{topic} {number}"
    for topic in ("Like terms", "Equations", "Slopes", "Word problems")
    for number in (1, 2, 3)
]
WORKING, OFF_TASK, GAMING = STATES = ["on task", "off task", "gaming"]
# By state: the median seconds that an action takes, and the chance that a spell goes on.
SECONDS, GOES_ON = np.array([5.0, 22.0, 1.8]), np.array([0, 0.55, 0.8])
SLIPS = 0.03


@dataclass(frozen=True)
class TutorLog:
    # student, time, item, action and attempt.
    log: pl.DataFrame
    # student, time, code and coder.
    observations: pl.DataFrame
    # The true state behind each row of the log.
    states: pl.Series


def simulate_tutor(
    students: int = 40, actions: int = 240, observations: int = 20, seed: int = 0
) -> TutorLog:
    """Each student has so many actions and observations. Students stray more on harder problems,
    and the observers now and then miss it."""
    random, shape = np.random.default_rng(seed), (students, actions)
    problem = np.arange(actions) * len(PROBLEMS) // actions
    hardness = np.linspace(-0.6, 0.6, len(PROBLEMS))[problem]
    strays, games = (expit(random.normal(m, 0.8, (students, 1)) + hardness) for m in (-3.7, -4))
    draws, state = random.random(shape), np.zeros(shape, int)
    for step in range(1, actions):
        before, draw = state[:, step - 1], draws[:, step]
        begun = np.select([draw < strays[:, step], draw > 1 - games[:, step]], [1, 2])
        state[:, step] = np.where(before == 0, begun, before * (draw < GOES_ON[before]))

    pace = random.normal(0, 0.3, (students, 1)) + hardness / 3
    seconds = np.ceil(SECONDS[state] * np.exp(pace + random.normal(0, 0.75, shape))).clip(1, 400)
    ends = random.integers(0, 300, (students, 1)) + seconds.cumsum(axis=1)
    skill = random.normal(1, 0.7, (students, 1)) - hardness - np.array([0, 0.7, 2.2])[state]
    is_hint = random.random(shape) < np.array([0.08, 0.08, 0.5])[state]
    kind = np.where(is_hint, 2, random.random(shape) < expit(skill))
    names = pl.Series([f"S{number:04}" for number in range(1, students + 1)])
    log = pl.DataFrame(
        {
            "student": names.gather(np.repeat(np.arange(students), actions)),
            "time": _times(ends),
            "item": pl.Series(PROBLEMS).gather(np.tile(problem, students)),
            "action": pl.Series(["incorrect", "correct", "hint"]).gather(kind.ravel()),
        }
    )
    solved = (pl.col("action") == "correct").shift(fill_value=False).cum_sum().over("student")
    log = log.with_columns(step=solved).with_columns(
        attempt=pl.int_range(1, pl.len() + 1).over("student", "step")
    )

    seen = np.sort(random.integers(ends[:, :1], ends[:, -1:], (students, observations)))
    during = np.array([np.searchsorted(*pair) for pair in zip(ends, seen, strict=True)], int)
    code = np.take_along_axis(state, during, axis=1) * (random.random(seen.shape) > SLIPS)
    observed = {
        "student": names.gather(np.repeat(np.arange(students), observations)),
        "time": _times(seen),
        "code": pl.Series(STATES).gather(code.ravel()),
        "coder": pl.Series(["Observer A", "Observer B"]).gather(random.integers(0, 2, seen.size)),
    }
    states = pl.Series("state", STATES).gather(state.ravel())
    return TutorLog(log.drop("step"), pl.DataFrame(observed), states)


def _times(seconds: np.ndarray) -> pl.Series:
    elapsed = pl.Series(seconds.ravel().astype(int) * 1_000_000).cast(pl.Duration("us"))
    return pl.select(START + pl.lit(elapsed)).to_series()
