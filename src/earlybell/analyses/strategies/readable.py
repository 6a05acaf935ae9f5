"""How many archetypes there are."""

from itertools import pairwise

import numpy as np

from earlybell.analyses.strategies.model import BLURRED
from earlybell.analyses.strategies.profiles import Partition

FEWEST, USUAL, MOST = 5, 10, 15
SEQUENCES_FOR_EACH, FEWEST_FOR_EACH = 20, 4
# A step is how much more spread one group removes than the next one does. Each gain is raised by
# a floor, since that of two groups of noise says nothing. With the higher floor, a step this large
# is a real group's.
LOW_FLOOR, HIGH_FLOOR, REAL_STEP = 0.003, 0.02, 1.35
# What a step counts for beside the separation.
STEP_POWER = 0.6
# Groups that end in such a step stand, however much noise lies between them.
CLEAR_STEP = 2.8


def readable(partition: Partition, wanted: int | None) -> Partition:
    """The data's own number of groups, up to `MOST`. Where they have none, `USUAL` or fewer."""
    path = [partition.settled()]
    while len(path[0].sizes) > (wanted or 1):
        path.insert(0, path[0].joined().settled())
    if wanted or len(path) == 1:
        return path[0]

    def at_most(count: int) -> Partition:
        return [each for each in path if len(each.sizes) <= count][-1]

    (best, step), sequences = _natural(path), int(partition.weights.sum())
    fewest = max(min(FEWEST, sequences // FEWEST_FOR_EACH), 2)
    if best.overlap() > BLURRED and step < CLEAR_STEP:
        return at_most(max(min(USUAL, sequences // SEQUENCES_FOR_EACH), fewest, len(best.sizes)))
    # Two groups, such as right at once and not, say little if more would explain the rest.
    if len(best.sizes) == 2 and at_most(fewest).spread() < 0.4 * best.spread():
        return at_most(fewest)
    # Nor does one sequence that is most of the work settle how many ways there are in the rest.
    if len(best.sizes) < fewest and partition.weights.max() > sequences / 2:
        return at_most(fewest)
    return best


def _natural(path: list[Partition]) -> tuple[Partition, float]:
    """The best partition and its step. The path runs from one group up."""
    spreads = [(len(each.sizes), each.spread()) for each in path]
    gains = np.array([*(max(a - b, 0) / (m - n) for (n, a), (m, b) in pairwise(spreads)), 0])
    candidates = [each for each in path[1:] if len(each.sizes) <= MOST] or path[1:2]
    fine, coarse = (
        ((gains[:-1] + floor) / (gains[1:] + floor))[: len(candidates)]
        for floor in (LOW_FLOOR, HIGH_FLOOR)
    )
    best = np.argmax(fine**STEP_POWER * [each.separation() for each in candidates])
    best = max([best, *np.flatnonzero(coarse >= REAL_STEP)])
    return candidates[best], fine[best]
