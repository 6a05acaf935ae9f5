"""The default method: the starter, calibrated, and a local model as far as it proves better."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import polars as pl
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from earlybell.analyses.risk.inputs import kind_measures, used_columns
from earlybell.analyses.risk.logistic import (
    calibrated_starter,
    fit_calibration,
    fit_logistic,
    log_loss,
    student_weights,
)
from earlybell.analyses.risk.scoring import (
    STARTER_INPUT,
    Floats,
    by_networks,
    by_ranks,
    calibrated,
    standardised,
)
from earlybell.evaluation.splits import grouped, has_copies_across_courses
from earlybell.features.standing import MEASURES
from earlybell.modelfile import Extras, Input, Layer, Local, RiskModel

# Plain values that the local model sees beside the standings; they can show a weak cohort.
PLAIN_INPUTS = [
    *("week", "tasks_owed", "tasks_marked", "tasks_excused", "days_silent", "recent_days"),
    *("recent_weeks", "day_share", "coverage", "recent_coverage", "opening_delay"),
    *("missed_share", "late_share", "days_in_hand", "mean_mark", "enrolled_days_before"),
]

FEWEST_OF_EACH_OUTCOME = 10
FEWEST_FOR_NETWORKS = 2_000
MOST_ROWS = 80_000
PENALTIES = (300.0, 30.0)
NETWORKS, HIDDEN_UNITS, BATCH, STEPS = 5, 48, 512, 1_000


def fit_blend(rows: pl.DataFrame, extras: Extras, seed: int) -> RiskModel:
    rows = _thinned(rows, seed)
    leaning = calibrated_starter("blend", rows)
    rows = rows.with_columns(pl.Series(STARTER_INPUT, by_ranks(leaning.ranks, rows)))
    outcomes = rows.unique(["course", "kin", "failed"])["failed"]
    if min(outcomes.sum(), (~outcomes).sum()) < FEWEST_OF_EACH_OUTCOME:
        return leaning
    names = _input_names(extras)
    is_large = len(outcomes) >= FEWEST_FOR_NETWORKS
    penalty, share = _prove(rows, names, is_large, seed)
    if not share:
        return leaning
    inputs = _inputs(rows, names)
    networks = _fit_local(standardised(inputs, rows), rows, penalty, is_large, seed)
    local = Local(share, inputs, networks)
    return replace(leaning, local=local, extras=extras)


def _thinned(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """A student's neighbouring weeks are nearly alike. The early ones, which matter most, stay."""
    if rows.height <= MOST_ROWS:
        return rows
    draw = np.random.default_rng(seed).random(rows.height) * rows["week"].clip(3).to_numpy() ** 1.6
    return rows[np.sort(np.argsort(draw)[:MOST_ROWS])]


def _input_names(extras: Extras) -> list[str]:
    return [
        STARTER_INPUT,
        *PLAIN_INPUTS,
        *(measure.column for measure in [*MEASURES, *kind_measures(extras)]),
        *(f"subject:{subject}" for subject in extras.subjects),
        *(column for columns in used_columns(extras).values() for column in columns),
    ]


def _inputs(rows: pl.DataFrame, names: list[str]) -> list[Input]:
    inputs = []
    for name in names:
        values = rows[name].cast(pl.Float64).drop_nulls().to_numpy()
        if len(values) and values.std() > 1e-6:
            centre, scale = values.mean(), values.std()
            low, high = max(values.min(), centre - 4 * scale), min(values.max(), centre + 4 * scale)
            inputs.append(Input(name, *(float(f"{x:.6g}") for x in (low, high, centre, scale))))
    return inputs


def _prove(rows: pl.DataFrame, names: list[str], is_large: bool, seed: int) -> tuple[float, float]:
    """The local model's penalty and its share, from how it does on students it has not seen."""
    penalties = PENALTIES[:1] if is_large else PENALTIES
    has_courses = is_large and rows["course"].n_unique() >= 6
    by = "course" if has_courses and not has_copies_across_courses(rows) else "kin"
    base, local = np.zeros(rows.height), np.zeros((len(penalties), rows.height))
    for split in grouped(rows, by, 3 if is_large else 5, seed):
        learn, test, held_out = (
            rows.filter(split.learn),
            rows.filter(split.test),
            split.test.to_numpy(),
        )
        calibration = fit_calibration(learn[STARTER_INPUT].to_numpy(), learn)
        base[held_out] = calibrated(calibration, test[STARTER_INPUT].to_numpy(), test)
        inputs = _inputs(learn, names)
        if not inputs:
            return 0, 0
        known, unseen = standardised(inputs, learn), standardised(inputs, test)
        for scores, penalty in zip(local, penalties, strict=True):
            networks = _fit_local(known, learn, penalty, is_large, seed)
            scores[held_out] = by_networks(networks, unseen)

    failed, weight = rows["failed"].to_numpy(), student_weights(rows)
    gains = {
        (penalty, share / 10): weight
        * (log_loss(base, failed) - log_loss(base + share / 10 * (scores - base), failed))
        for penalty, scores in zip(penalties, local, strict=True)
        for share in range(1, 11)
    }
    penalty, share = max(gains, key=lambda choice: gains[choice].sum())
    by_student = np.bincount(rows["kin"].rank("dense").to_numpy() - 1, gains[penalty, share])
    standard_errors = by_student.mean() / (by_student.std() / np.sqrt(len(by_student)) + 1e-12)
    # The best of many choices gains a little by luck, so a small gain earns nothing.
    return penalty, round(share * float(np.clip(standard_errors - 1.5, 0, 1)), 2)


def _fit_local(
    inputs: Floats, rows: pl.DataFrame, penalty: float, is_large: bool, seed: int
) -> list[list[Layer]]:
    # The starter's score comes first and is barely penalised: the rest are corrections to it.
    intercept, weights = fit_logistic(inputs, rows, np.r_[1.0, [penalty] * (inputs.shape[1] - 1)])
    regression = [Layer(weights[:, None].tolist(), [intercept])]
    if not is_large:
        return [regression]
    # A network draws batches of rows, which is far quicker when each row lies in one piece.
    by_row, failed = np.ascontiguousarray(inputs, np.float32), rows["failed"].to_numpy()
    with warnings.catch_warnings(), ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        # Stopping after a few passes keeps a network from learning the students by heart.
        warnings.simplefilter("ignore", ConvergenceWarning)
        fit = partial(_fit_network, by_row, failed)
        return [regression, *pool.map(fit, range(seed, seed + NETWORKS))]


def _fit_network(inputs: NDArray[np.float32], failed: Floats, seed: int) -> list[Layer]:
    passes = int(np.clip(round(STEPS * BATCH / len(inputs)), 2, 10))
    network = MLPClassifier(
        (HIDDEN_UNITS,), alpha=1.5, batch_size=BATCH, max_iter=passes, random_state=seed
    ).fit(inputs, failed)
    layers = zip(network.coefs_, network.intercepts_, strict=True)
    return [Layer(_rounded(w).tolist(), _rounded(b).tolist()) for w, b in layers]


def _rounded(values: Floats) -> Floats:
    return values.astype(np.float64).round(5)
