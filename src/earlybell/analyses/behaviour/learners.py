"""The models that are tested, in one form.

Each takes clips, their labels, inner splits, a seed and new clips. It returns, by the name of each
step, scores for those clips, each held out, and scores for the new ones.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.stats import rankdata

from earlybell.learn.bending import fit_bent
from earlybell.learn.bent import Squashing
from earlybell.learn.counting import Flags, Floats
from earlybell.learn.resampling import Splits
from earlybell.learn.soft_voting import ELIMINATED, fit_soft_vote, plain_forest

Scores = Mapping[str, tuple[Floats, Floats]]
Learner = Callable[[Floats, Flags, Splits, int, Floats], Scores]


def regression(table: Floats, positive: Flags, splits: Splits, seed: int, new: Floats) -> Scores:
    bent, held = fit_bent(table, positive, splits)
    return {"": (held, bent.scores(new))}


def ensemble(table: Floats, positive: Flags, splits: Splits, seed: int, new: Floats) -> Scores:
    vote, stages = fit_soft_vote(table, positive, splits, seed)
    return {"": (stages[ELIMINATED].held_out, vote.scores(new))}


def ensemble_by_step(
    table: Floats, positive: Flags, splits: Splits, seed: int, new: Floats
) -> Scores:
    return fit_soft_vote(table, positive, splits, seed, new)[1]


def forest(table: Floats, positive: Flags, splits: Splits, seed: int, new: Floats) -> Scores:
    return {"": plain_forest(table, positive, splits, seed, new)}


def best_single_feature(
    table: Floats, positive: Flags, splits: Splits, seed: int, new: Floats
) -> Scores:
    """The simple baseline: a cut on the one feature with the best AUC."""
    squashing = Squashing.fit(table)
    scaled = squashing.apply(table)
    leads = (positive - positive.mean()) @ rankdata(scaled, axis=0)
    best = np.abs(leads).argmax()
    sign = np.sign(leads[best])
    return {"": (sign * scaled[:, best], sign * squashing.apply(new)[:, best])}
