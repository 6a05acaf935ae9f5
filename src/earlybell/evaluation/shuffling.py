"""The last check on a test: with the outcomes shuffled, it must find nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.evaluation.leaks import SHUFFLED, Leak

# One shuffle clears most tests. Where it leaves a doubt, more are made.
SHUFFLES, DOUBTFUL, SURE = 5, 1.5, 3.5
LEAST_AUC = 0.55


def shuffle_test(
    score: Callable[[NDArray[Any]], float | None],
    outcomes: NDArray[Any],
    groups: NDArray[Any] | None = None,
    seed: int = 0,
    share_tested: float = 1,
    copies: NDArray[Any] | None = None,
) -> tuple[float | None, list[Leak]]:
    """The mean AUC with shuffled outcomes, and a finding if that is beyond chance.

    `score` learns and tests afresh on the outcomes that it is given, and returns its AUC on that
    share of the rows, or None where there is none. A group's outcomes move together, in a new
    order. Rows of a group that share a number in `copies`, and an outcome, go on sharing one.
    """
    group = np.arange(len(outcomes)) if groups is None else np.unique_inverse(groups)[1]
    sizes = pl.DataFrame({"outcome": outcomes, "group": group}).unique()["outcome"].unique_counts()
    rarest = sizes.sort()[0]
    error = np.sqrt((1 / rarest + 1 / max(sizes.sum() - rarest, 1)) / (12 * share_tested))
    same = np.arange(len(outcomes)) if copies is None else copies
    cases = pl.DataFrame({"same": same, "group": group, "outcome": outcomes})
    _, first, case, _ = np.unique_all(cases.to_struct().rank("dense").to_numpy())
    random, areas = np.random.default_rng(seed), []
    for _ in range(SHUFFLES):
        if (area := score(_shuffled(outcomes[first], group[first], random)[case])) is None:
            break
        areas.append(area)
        if np.mean(areas) - 0.5 < DOUBTFUL * error / np.sqrt(len(areas)):
            break
    if not areas:
        return None, []
    mean = float(np.mean(areas))
    if mean < max(LEAST_AUC, 0.5 + SURE * error / np.sqrt(len(areas))):
        return mean, []
    finding = (
        f"With the outcomes shuffled the test still gives an AUC of {mean:.2f}, where chance gives "
        "0.50. Something lets the answers through, so do not trust its figures"
    )
    return mean, [Leak("", SHUFFLED, finding, False)]


def _shuffled(
    outcomes: NDArray[Any], group: NDArray[np.intp], random: np.random.Generator
) -> NDArray[Any]:
    """The groups line up in two random orders, and one line hands its outcomes to the other.

    Each group's rows are mixed too, or what comes late in every lesson would still be learned.
    """
    (within,) = random.spawn(1)
    givers, takers = (
        np.lexsort([within.random(len(group)), random.permutation(group.max() + 1)[group]])
        for _ in range(2)
    )
    shuffled = np.empty_like(outcomes)
    shuffled[takers] = outcomes[givers]
    return shuffled
