"""What the sequences of a cluster have in common."""

from itertools import groupby

import numpy as np
import polars as pl

from earlybell.analyses.strategies.model import Pattern
from earlybell.analyses.strategies.naming import Steps, Usual, name_of
from earlybell.learn import mine_patterns
from earlybell.learn.counting import Floats

# An action's minimum support is `BETA` times its own, and at least `FLOOR`.
BETA, FLOOR = 0.5, 0.4
LONGEST, MOST_PATTERNS = 10, 3000
# Patterns are sought in the openings of so many sequences: a long one holds nearly any pattern.
OPENING, MOST_MINED = 30, 500
# A backbone is at least this share of the usual sequence, or it says too little to merge by.
COVERS = 0.75
PATTERNS_SHOWN = 3


def backbone(sequences: pl.Series, weights: Floats) -> Steps:
    """The longest frequent pattern, with a run of one action taken as one. Empty if the sequences
    are mostly something else."""
    heaviest = np.argsort(-weights, kind="stable")[:MOST_MINED]
    runs, weights = _without_runs(sequences.gather(heaviest)), weights[heaviest]
    longest = next(iter(_patterns(runs, weights)), ())
    usual = np.average(list(map(len, runs)), weights=weights)
    return longest if len(longest) >= COVERS * usual else ()


def describe(sequences: pl.Series, usual: Usual) -> tuple[str, list[Pattern]]:
    """A name, and the longest patterns of which none is part of another."""
    sequences = sequences.gather_every(len(sequences) // MOST_MINED + 1)
    found = _patterns(_without_runs(sequences), np.ones(len(sequences)))
    kept: list[Steps] = []
    for steps in found:
        if len(kept) < PATTERNS_SHOWN and not any(_is_within(steps, other) for other in kept):
            kept.append(steps)
    name = name_of(sequences.to_list(), kept[0] if kept else (), usual)
    return name, [Pattern(list(steps), round(found[steps], 3)) for steps in kept]


def _without_runs(sequences: pl.Series) -> list[Steps]:
    return [tuple(action for action, _ in groupby(own)) for own in sequences.to_list()]


def _patterns(sequences: list[Steps], weights: Floats) -> dict[Steps, float]:
    """Each closed pattern's share, the longest first."""
    found = mine_patterns(
        [steps[:OPENING] for steps in sequences],
        FLOOR,
        beta=BETA,
        sample_weight=weights.round(),
        closed=True,
        max_length=LONGEST,
        max_patterns=MOST_PATTERNS,
    )
    ordered = sorted(found.counts, key=lambda steps: (-len(steps), -found.counts[steps], steps))
    return {steps: found.counts[steps] / found.total for steps in ordered}


def _is_within(steps: Steps, other: Steps) -> bool:
    rest = iter(other)
    return all(step in rest for step in steps)
