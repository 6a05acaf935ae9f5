"""The classic quantifiers, each from a classifier's output to the share of positives.

They are named as in Forman (2008), Bella et al. (2010) and Saerens et al. (2002). `held_out` are
the probabilities that past cases got from models that had not seen them.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from earlybell.learn.counting import Flags, Floats

# EM stops where QuaPy's does, so that figures can be compared.
FEWEST_STEPS, MOST_STEPS, TOLERANCE = 12, 1000, 1e-4


def classify_and_count(probabilities: Floats) -> float:
    return float(np.mean(probabilities > 0.5))


def summed_probabilities(probabilities: Floats) -> float:
    return float(np.mean(probabilities))


def adjusted_count(probabilities: Floats, held_out: Floats, positive: Flags) -> float:
    return adjusted_sum(probabilities.round(), held_out.round(), positive)


def adjusted_sum(probabilities: Floats, held_out: Floats, positive: Flags) -> float:
    """Unadjusted where the classes got the same mean, which leaves nothing to solve for."""
    mean, hits, alarms = probabilities.mean(), held_out[positive].mean(), held_out[~positive].mean()
    if np.isclose(hits, alarms):
        return float(mean)
    return float(np.clip((mean - alarms) / (hits - alarms), 0, 1))


def expectation_maximisation(probabilities: Floats, past_rate: float) -> float:
    rate = past_rate
    for step in range(1, MOST_STEPS + 1):
        as_positive = probabilities * rate / past_rate
        as_negative = (1 - probabilities) * (1 - rate) / (1 - past_rate)
        before, rate = rate, float(np.mean(as_positive / (as_positive + as_negative)))
        if abs(rate - before) < TOLERANCE and step >= FEWEST_STEPS:
            break
    return rate


def vote_share(votes: ArrayLike) -> float:
    """The mean of (1 + mean vote) / 2, for votes of +1 and -1."""
    return float((1 + np.asarray(votes).mean()) / 2)


# Each takes the group's probabilities, the held-out ones and their outcomes.
CLASSIC: dict[str, Callable[[Floats, Floats, Flags], float]] = {
    "cc": lambda group, _, __: classify_and_count(group),
    "pcc": lambda group, _, __: summed_probabilities(group),
    "acc": adjusted_count,
    "pacc": adjusted_sum,
    "em": lambda group, _, positive: expectation_maximisation(group, float(positive.mean())),
}
