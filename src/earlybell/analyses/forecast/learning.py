"""From the table of past students to a model with its evidence."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.forecast import auditing
from earlybell.analyses.forecast.encoding import fit_columns, matrix
from earlybell.analyses.forecast.evidence import hold_out, weigh
from earlybell.analyses.forecast.model import ForecastModel, Voters
from earlybell.analyses.forecast.predictors import Choice
from earlybell.evaluation.copied_rows import row_families
from earlybell.evaluation.fairness import Fairness, audit_fairness
from earlybell.evaluation.families import members
from earlybell.learn.blending import fit_blend
from earlybell.learn.calibration import Platt
from earlybell.learn.counting import Flags
from earlybell.learn.resampling import sample
from earlybell.progress import working

# A larger past is tested on a sample, which is enlarged if it would hold few of the rarer class.
MOST_TESTED, RARER_TESTED = 5000, 200


@dataclass(frozen=True)
class Learned:
    """What names students or describes their groups stays out of the model, which is shared."""

    model: ForecastModel
    families: list[list[str]]
    fairness: list[Fairness]


def learn(
    choice: Choice,
    failed: Flags,
    ids: pl.Series | None,
    audited: pl.DataFrame,
    rule: str,
    method: str,
    seed: int,
) -> Learned:
    with working("Looking for near-copies", is_long=len(failed) > MOST_TESTED):
        families = row_families(choice.table, ids)
    groups, leaks = auditing.kept_together(ids, families, failed)
    rarer = min(failed.mean(), 1 - failed.mean())
    tested = sample(failed, int(max(MOST_TESTED, RARER_TESTED / rarer)), seed)
    tested_groups = None if groups is None else groups[tested]
    table = choice.table[tested]
    held = hold_out(table, failed[tested], tested_groups, seed)
    naive = None
    if leaks or choice.copies:
        everything = table.hstack([copy[tested] for copy in choice.copies])
        naive = auditing.naive_auc(everything, failed[tested], method, seed)
    shuffled, survives = auditing.shuffled(table, failed[tested], tested_groups, method, seed)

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
    model = ForecastModel(
        rule=rule,
        student_column=None if ids is None else ids.name,
        columns=columns,
        left_out=choice.left_out,
        leaks=[*choice.leaks, *leaks, *survives],
        blend=blend,
        evidence=weigh(held, seed),
        voters=voters,
        gap_words=choice.gap_words,
        naive_auc=naive,
        shuffled_auc=shuffled,
        is_audited=True,
    )
    names = pl.int_range(1, len(failed) + 1, eager=True) if ids is None else ids
    rows = auditing.predictions(held, method).with_columns(student=names[tested])
    if tested_groups is not None:
        rows = rows.with_columns(family=tested_groups)
    fairness = audit_fairness(rows, audited[tested]) if audited.width else []
    return Learned(model, members(families, names), fairness)
