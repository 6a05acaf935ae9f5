"""Applying a model to a cohort: each student's risk, and the count."""

from dataclasses import dataclass

import numpy as np

from earlybell.analyses.forecast.model import ForecastModel, Voters
from earlybell.learn.counting import Count, Flags, Floats, estimate_count
from earlybell.learn.novelty import drift_of

# A model that has lost all its columns is as much at sea as in the strangest cohort.
NOVELTY_OF_BLINDNESS = 0.5


@dataclass(frozen=True)
class Prediction:
    calibrated: Floats
    # Each student's share of the votes, if the method is the vote.
    vote_share: Floats | None
    past_rate: float
    past_size: int
    drift: float
    seed: int

    def count(self, among: Flags | None = None) -> Count:
        count = estimate_count(
            self.calibrated,
            self.past_rate,
            self.past_size,
            drift=self.drift,
            seed=self.seed,
            among=among,
        )
        if self.vote_share is None:
            return count
        # The vote has no interval of its own. It takes that of its calibrated votes, stretched to
        # hold its count.
        shares = self.vote_share if among is None else self.vote_share[among]
        total = float(shares.sum())
        return Count(
            total, min(count.low, int(total)), max(count.high, int(np.ceil(total))), shares
        )


def predict(model: ForecastModel, cells: Floats, blindness: float, seed: int) -> Prediction:
    past = model.blend.profile
    drift = drift_of(float(np.hypot(past.novelty(cells), NOVELTY_OF_BLINDNESS * blindness)))
    if model.voters is None:
        return Prediction(model.blend.probabilities(cells), None, past.rate, past.size, drift, seed)
    votes = _votes(model.voters, cells)
    calibrated = model.voters.calibration.probabilities(votes.sum(axis=1))
    size = model.evidence.students
    return Prediction(calibrated, (1 + votes.mean(axis=1)) / 2, past.rate, size, drift, seed)


def _votes(voters: Voters, cells: Floats) -> Floats:
    # Imported here so that a saved blend need not wait for scikit-learn.
    from earlybell.learn.voting import VotingEnsemble

    ensemble = VotingEnsemble(random_state=voters.seed)
    return ensemble.fit(np.array(voters.rows), np.array(voters.failed)).votes(cells)
