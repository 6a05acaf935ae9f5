"""From the table of past students to a model with its evidence."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.analyses.forecast.encoding import fit_columns, matrix
from earlybell.analyses.forecast.evidence import hold_out, weigh
from earlybell.analyses.forecast.model import ForecastModel, Voters
from earlybell.analyses.forecast.outcome import FEWEST_OF_A_CLASS
from earlybell.analyses.forecast.predictors import Choice
from earlybell.errors import InputError
from earlybell.evaluation.leaks import Leak
from earlybell.learn.blending import fit_blend
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Flags
from earlybell.learn.resampling import sample
from earlybell.progress import working

# A larger past is tested on a sample, which is enlarged if it would hold few of the rarer class.
MOST_TESTED, RARER_TESTED = 5000, 200


def learn(
    choice: Choice, failed: Flags, ids: pl.Series | None, rule: str, method: str, seed: int
) -> ForecastModel:
    groups, leaks = _repeated_students(ids, failed)
    rarer = min(failed.mean(), 1 - failed.mean())
    tested = sample(failed, int(max(MOST_TESTED, RARER_TESTED / rarer)), seed)
    tested_groups = None if groups is None else groups[tested]
    held = hold_out(choice.table[tested], failed[tested], tested_groups, seed)

    columns = fit_columns(choice.table)
    cells = matrix(columns, choice.table)
    with working(f"Learning from {len(failed):,} students", is_long=len(failed) > MOST_TESTED):
        blend, _ = fit_blend(cells, failed, groups, seed)
    voters = None
    if method == "vote":
        # Shuffled, so that a row's place does not say whose it is.
        kept = np.random.default_rng(seed).permutation(sample(failed, MOST_TESTED, seed))
        calibration = Platt.fit(held.votes.sum(axis=1), held.failed)
        voters = Voters(cells[kept].tolist(), failed[kept].tolist(), seed, calibration)
    return ForecastModel(
        rule=rule,
        student_column=None if ids is None else ids.name,
        columns=columns,
        left_out=choice.left_out,
        leaks=[*choice.leaks, *leaks],
        blend=blend,
        evidence=weigh(held, seed),
        voters=voters,
        gap_words=choice.gap_words,
    )


def _repeated_students(
    ids: pl.Series | None, failed: Flags
) -> tuple[NDArray[Any] | None, list[Leak]]:
    """A student with several rows must not be tested by a model that learned from one of them."""
    if ids is None or ids.is_unique().all():
        return None, []
    if min(ids.filter(rows).n_unique() for rows in (failed, ~failed)) < FEWEST_OF_A_CLASS:
        raise InputError(
            f'By "{ids.name}", fewer than {FEWEST_OF_A_CLASS} different past students failed, or '
            "passed, which is too few to learn from. Add earlier years, or name the right id with "
            "--column student=NAME."
        )
    finding = (
        f"{len(ids):,} rows are of {ids.n_unique():,} students, so each student's rows were "
        "tested together"
    )
    return ids.rank("dense").to_numpy(), [Leak(ids.name, "repeated", finding, False)]
