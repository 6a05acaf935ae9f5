"""The forecast's audits: which rows belong together, and what a careless test would have shown."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from earlybell.analyses.forecast.encoding import fit_columns, matrix
from earlybell.analyses.forecast.evidence import HeldOut
from earlybell.analyses.forecast.outcome import FEWEST_OF_A_CLASS
from earlybell.errors import InputError
from earlybell.evaluation.families import Numbers, duplicates, together
from earlybell.evaluation.leaks import REPEATED, Leak
from earlybell.evaluation.shuffling import shuffle_test
from earlybell.learn.blending import fit_blend
from earlybell.learn.counting import Flags, Floats
from earlybell.learn.resampling import FOLDS, Rows, folds, sample
from earlybell.learn.voting import VotingEnsemble
from earlybell.progress import track

# The shuffled test is run on so many rows at most, and tests so many of the folds at once.
MOST_SHUFFLED, FOLDS_SHUFFLED = 1000, 2


def kept_together(
    ids: pl.Series | None, families: pl.Series, failed: Flags
) -> tuple[Numbers | None, list[Leak]]:
    """No row may be tested by a model that learned from its student's other rows, or its copies."""
    groupings, leaks = [], []
    if ids is not None and not ids.is_unique().all():
        groupings.append(ids)
        _refuse_too_few(
            ids.to_numpy(),
            failed,
            f'By "{ids.name}"',
            "name the right id with --column student=NAME",
        )
        finding = (
            f"{len(ids):,} rows are of {ids.n_unique():,} students, so each student's rows were "
            "tested together"
        )
        leaks.append(Leak(ids.name, REPEATED, finding, False))
    if not families.count():
        return (ids.rank("dense").to_numpy() if ids is not None and leaks else None), leaks
    groups = together(*groupings, families)
    _refuse_too_few(groups, failed, "Near-copies apart", "give the table that they were made from")
    return groups, leaks + duplicates(families, "student" if ids is None else ids.name, "row")


def _refuse_too_few(groups: NDArray[Any], failed: Flags, counting: str, remedy: str) -> None:
    if min(len(np.unique(groups[rows])) for rows in (failed, ~failed)) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"{counting}, fewer than {FEWEST_OF_A_CLASS} different past students failed, or "
            f"passed, which is too few to learn from. Add earlier years, or {remedy}."
        )


def naive_auc(table: pl.DataFrame, failed: Flags, method: str, seed: int) -> float:
    """With the rows dealt into folds one by one."""
    scores = np.zeros(len(failed))
    for learn, test in track(folds(failed, None, seed), "Testing without the audit"):
        scores[test] = _scores(table, failed, None, (learn, test), method, seed)
    return float(roc_auc_score(failed, scores))


def shuffled(
    table: pl.DataFrame, failed: Flags, groups: Numbers | None, method: str, seed: int
) -> tuple[float | None, list[Leak]]:
    rows = sample(failed, MOST_SHUFFLED, seed)
    table, groups = table[rows], None if groups is None else groups[rows]

    def score(outcomes: Flags) -> float | None:
        cases = np.arange(len(rows)) if groups is None else groups
        if min(len(np.unique(cases[side])) for side in (outcomes, ~outcomes)) < FEWEST_OF_A_CLASS:
            return None
        test = np.concatenate([test for _, test in folds(outcomes, groups, seed)[:FOLDS_SHUFFLED]])
        learn = np.setdiff1d(np.arange(len(rows)), test)
        scores = _scores(table, outcomes, groups, (learn, test), method, seed)
        return float(roc_auc_score(outcomes[test], scores)) if np.ptp(1 * outcomes[test]) else None

    copies = table.to_struct().rank("dense").to_numpy()
    return shuffle_test(score, failed[rows], groups, seed, FOLDS_SHUFFLED / FOLDS, copies)


def _scores(
    table: pl.DataFrame,
    failed: Flags,
    groups: Numbers | None,
    split: tuple[Rows, Rows],
    method: str,
    seed: int,
) -> Floats:
    learn, test = split
    cells = matrix(fit_columns(table[learn]), table)
    if method == "vote":
        ensemble = VotingEnsemble(random_state=seed).fit(cells[learn], failed[learn])
        return np.asarray(ensemble.votes(cells[test]).mean(axis=1))
    blend, _ = fit_blend(
        cells[learn], failed[learn], None if groups is None else groups[learn], seed
    )
    return blend.probabilities(cells[test])


def predictions(held: HeldOut, method: str) -> pl.DataFrame:
    """The method's own, as the fairness audit takes them."""
    share = (1 + held.votes.mean(axis=1)) / 2
    flagged, risk = (share > 0.5, share) if method == "vote" else (held.flagged, held.risk)
    return pl.DataFrame({"outcome": held.failed, "flagged": flagged, "probability": risk})
