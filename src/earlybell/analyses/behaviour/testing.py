"""Testing on unseen students: all that learns, the threshold included, does so inside the folds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earlybell.analyses.behaviour.learners import Learner
from earlybell.analyses.behaviour.model import ENSEMBLE, Detector
from earlybell.learn.bending import fit_bent
from earlybell.learn.bent import Bent
from earlybell.learn.blend import NOBODY
from earlybell.learn.calibration import Platt, kappa_threshold
from earlybell.learn.counting import Flags, Floats
from earlybell.learn.resampling import Rows, Splits, folds
from earlybell.learn.soft_vote import SoftVote
from earlybell.learn.soft_voting import ELIMINATED, fit_soft_vote
from earlybell.progress import track

# Up to this many clips the default has five inner folds. Otherwise, as for the ensemble, three.
SMALL, FEWER_FOLDS = 2000, 3
# The most clips that one fit learns from. The SVM's cost grows with their square.
MOST_CLIPS, MOST_FOR_ENSEMBLE = 20_000, 3000

# In log-likelihood: the price that Akaike sets on two more parameters.
WORTH_A_CURVE = 2


@dataclass(frozen=True)
class Coded:
    """Clips of one group, which is a student with any near-copies, are held out together."""

    positive: Flags
    groups: NDArray[np.intp]
    method: str
    seed: int

    def for_learning(self, rows: Rows, seed: int) -> tuple[Rows, Splits, float]:
        """The rows that a fit takes, their inner splits, and the log-odds that sampling added."""
        most = MOST_FOR_ENSEMBLE if self.method == ENSEMBLE else MOST_CLIPS
        shift = 0.0
        if len(rows) > most:
            random = np.random.default_rng(seed)
            yes, no = (random.permutation(rows[self.positive[rows] == is_so]) for is_so in (1, 0))
            # The commoner class gives way first.
            kept_yes = yes[: max(most // 2, most - len(no))]
            kept_no = no[: most - len(kept_yes)]
            shift = float(np.log(len(kept_yes) / len(yes) * len(no) / len(kept_no)))
            rows = np.sort(np.r_[kept_yes, kept_no])
        count = FEWER_FOLDS if self.method == ENSEMBLE or len(rows) > SMALL else 5
        return rows, folds(self.positive[rows], self.groups[rows], seed, count), shift


@dataclass(frozen=True)
class HeldOut:
    """A row for each repeat, and a column for each clip."""

    probabilities: Floats
    thresholds: Floats

    @property
    def flagged(self) -> Flags:
        return self.probabilities >= self.thresholds


def hold_out(
    learner: Learner, table: Floats, coded: Coded, repeats: int, doing: str
) -> dict[str, HeldOut]:
    seeds = np.random.default_rng(coded.seed).integers(2**31, size=repeats).tolist()
    tests = [
        (repeat, seed, learn, test)
        for repeat, seed in enumerate(seeds)
        for learn, test in folds(coded.positive, coded.groups, seed)
    ]
    found: dict[str, HeldOut] = {}
    for repeat, seed, learn, test in track(tests, doing):
        rows, splits, shift = coded.for_learning(learn, seed)
        positive = coded.positive[rows]
        for name, (held, new) in learner(table[rows], positive, splits, seed, table[test]).items():
            calibration, threshold = _decision(held, positive, shift)
            own = found.setdefault(name, HeldOut(*np.zeros((2, repeats, len(table)))))
            own.probabilities[repeat, test] = calibration.probabilities(new)
            own.thresholds[repeat, test] = threshold
    return found


def fit_detector(table: Floats, features: list[str], coded: Coded) -> Detector:
    rows, splits, shift = coded.for_learning(np.arange(len(table)), coded.seed)
    positive = coded.positive[rows]
    scorer: Bent | SoftVote
    if coded.method == ENSEMBLE:
        scorer, stages = fit_soft_vote(table[rows], positive, splits, coded.seed)
        held = stages[ELIMINATED].held_out
    else:
        scorer, held = fit_bent(table[rows], positive, splits)
    scorer, used = scorer.narrowed()
    return Detector([features[n] for n in used], scorer, *_decision(held, positive, shift))


def _decision(held: Floats, positive: Flags, shift: float) -> tuple[Platt, float]:
    sampled = Platt.fit(held, positive)
    # Scores that are log-odds already would only be made noisier by a curve from a few cases.
    signs = np.where(positive, -1, 1)
    as_is, curved = (
        np.logaddexp(0, signs * scores).sum()
        for scores in (held, sampled.intercept + sampled.slope * held)
    )
    if sampled.slope and as_is - curved < WORTH_A_CURVE:
        sampled = Platt(0.0, 1.0)
    calibration = Platt(sampled.intercept - shift, sampled.slope)
    # Each clip of the class that was thinned stands for several.
    weights = np.where(positive, 1, np.exp(shift))
    return calibration, min(kappa_threshold(calibration.probabilities(held), weights), NOBODY)
