"""Fitting trees alone, in the saved form of a bent regression. They pay with many cases."""

import numpy as np

from earlybell.learn.bent import Bent, Line, Squashing
from earlybell.learn.boosting import boost_slowly
from earlybell.learn.counting import Flags, Floats, logit
from earlybell.learn.resampling import Splits


def fit_boosted(table: Floats, positive: Flags, splits: Splits, seed: int) -> tuple[Bent, Floats]:
    """The model, and each row's score from the split that holds it out."""
    held_out = np.zeros(len(table))
    for learn, test in splits:
        held_out[test] = _boosted(table[learn], positive[learn], seed).scores(table[test])
    return _boosted(table, positive, seed), held_out


def _boosted(table: Floats, positive: Flags, seed: int) -> Bent:
    squashing, start = Squashing.fit(table), float(logit(positive.mean()))
    trees = boost_slowly(np.asfortranarray(squashing.apply(table)), positive, start, seed)
    flat = [0.0] * table.shape[1]
    return Bent(squashing, Line(start, flat, flat), trees)
