"""How many of a group are positive, with an interval. NumPy only, so it loads at once.

Summed probabilities are right when the group comes from the same population as the past, and EM
(Saerens, Latinne and Decaestecker, 2002) when only the rate has changed and the group is large.
This is the Bayesian middle: a prior on how far the rate has moved, weighed by EM's likelihood.
Probabilities that separate the classes well make that likelihood sharp, and the count follows the
group. Poor ones leave it flat, and the count stays near the past.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

SHIFT, DRIFT = 0.35, 0.12
# The prior is Student's t: most groups are much like the past, and a few are very unlike it.
TAIL_FREEDOM = 3
MOVES = np.linspace(-5, 5, 201)
# Cases this close in log-odds are handled together, so the cost does not grow with the group.
STEP = 0.2
SUREST = 1e-6


@dataclass(frozen=True)
class Count:
    """`chances` are the cases' probabilities given the whole group, and add up to `expected`."""

    expected: float
    low: int
    high: int
    chances: Floats


def logit(probability: ArrayLike) -> Floats:
    held = np.clip(np.asarray(probability, dtype=float), SUREST, 1 - SUREST)
    return np.asarray(np.log(held / (1 - held)))


def expit(log_odds: ArrayLike) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(np.asarray(log_odds, dtype=float), -700))))


def estimate_count(
    probabilities: ArrayLike,
    past_rate: float,
    past_size: float,
    *,
    shift: float = SHIFT,
    drift: float = DRIFT,
    level: float = 0.9,
    draws: int = 4000,
    seed: int = 0,
    among: Flags | None = None,
) -> Count:
    """Count from probabilities calibrated on `past_size` cases, `past_rate` of them positive.

    Two scales, both in log-odds, say how a group may differ from the past. `shift` is for a change
    of rate that shows in the probabilities; at 0 the count is their sum. `drift` is for a change in
    what a probability means, which no group is large enough to reveal or to average away.
    `among` marks a part of the group to count; the counts of its parts add up to the whole's.
    """
    log_odds = logit(probabilities)
    if log_odds.ndim != 1 or not log_odds.size or np.isnan(log_odds).any():
        raise ValueError("probabilities must be a flat list of at least one number, with no gaps")
    if not (0 < past_rate < 1 and 0 < level < 1 and past_size > 0):
        raise ValueError("past_rate and level must lie between 0 and 1, and past_size above 0")
    _, member_of, sizes = np.unique(
        np.round(log_odds / STEP), return_inverse=True, return_counts=True
    )
    bands = np.bincount(member_of, log_odds) / sizes
    weights = _weigh_moves(bands, sizes, past_rate, past_size, shift, drift)
    # The median, unlike the mean, is not pulled towards a half by the prior's long tails.
    chances = expit(log_odds + np.interp(0.5, np.cumsum(weights) - weights / 2, MOVES))

    random = np.random.default_rng(seed)
    moved = random.choice(MOVES, draws, p=weights) + random.normal(0, drift, draws)
    errors = _calibration_errors(bands, sizes, past_size, draws, random)
    if among is not None:
        chances, sizes = chances[among], np.bincount(member_of[among], minlength=len(bands))
    counts = random.binomial(sizes, expit(bands + moved[:, None] + errors)).sum(axis=1)
    low, high = np.quantile(counts, [(1 - level) / 2, (1 + level) / 2], method="inverted_cdf")
    expected = float(chances.sum())
    return Count(expected, min(int(low), round(expected)), max(int(high), round(expected)), chances)


def _weigh_moves(
    bands: Floats, sizes: NDArray[np.intp], rate: float, past: float, shift: float, drift: float
) -> Floats:
    """The posterior probability of each move of the rate's log-odds."""
    if shift == 0:
        return np.asarray(np.arange(len(MOVES)) == len(MOVES) // 2, dtype=float)
    rates, chance = expit(logit(rate) + MOVES)[:, None], expit(bands)
    ratios = rates / rate * chance + (1 - rates) / (1 - rate) * (1 - chance)
    likelihood = np.log(ratios) @ sizes / sizes.sum()
    # The group is compared with a past that is itself a sample and may have drifted, so it counts
    # for fewer cases than it has. The past errs most about a group full of a class it seldom saw.
    likeliest = rates[likelihood.argmax(), 0]
    past_error = (likeliest**2 / rate + (1 - likeliest) ** 2 / (1 - rate)) / past
    worth = 1 / (
        1 / sizes.sum() + past_error + drift**2 * np.average(_spread(bands), weights=sizes)
    )
    prior = -(TAIL_FREEDOM + 1) / 2 * np.log1p((MOVES / shift) ** 2 / TAIL_FREEDOM)
    posterior = worth * likelihood + prior
    weights = np.exp(posterior - posterior.max())
    return np.asarray(weights / weights.sum())


def _spread(log_odds: Floats) -> Floats:
    return expit(log_odds) * expit(-log_odds)


def _calibration_errors(
    bands: Floats, sizes: NDArray[np.intp], past: float, draws: int, random: np.random.Generator
) -> Floats:
    """Errors of a logistic calibration fitted on `past` such cases: a row for each draw."""
    design = np.stack([np.ones_like(bands), bands])
    information = past * (design * _spread(bands) * sizes / sizes.sum()) @ design.T
    # A weak prior bounds the errors where the cases are all alike, or all certain.
    covariance = np.linalg.inv(information + np.diag([1.0, 4.0]))
    return np.asarray(random.multivariate_normal([0, 0], covariance, draws) @ design)
