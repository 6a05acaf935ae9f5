"""Logistic fits with a prior and with signs held: the starter's recipe, and calibration."""

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit

from earlybell.analyses.risk.scoring import Floats, by_ranks, log_week, starter
from earlybell.features.standing import ACTIVITY_THEMES, MEASURES, WORK_THEMES
from earlybell.modelfile import Calibration, Linear, RiskModel

EVIDENCE = ["activity", "activity+work", "activity+work+marks", "work", "work+marks"]
THEMES_OF = {"activity": ACTIVITY_THEMES, "work": WORK_THEMES, "marks": ("marks",)}

# Early warning happens in the first months, and later weeks would drown them out.
LAST_WEEK_FOR_RANKS = 16
RANKS_PENALTY = 20
# Distance courses favour the latest days. On campus a quiet few days mean less, so the plain share
# of days active keeps at least this weight; it costs little on the former and helps on the latter.
LEAST_WEIGHT = {"day_share": 1.0}


def fit_logistic(
    inputs: Floats,
    rows: pl.DataFrame,
    penalty: float | Floats,
    prior: float | Floats = 0,
    lowest: float | Floats = -np.inf,
) -> tuple[float, Floats]:
    """The intercept and weights, each weight drawn towards its prior and kept above its lowest."""
    failed, weight = rows["failed"].to_numpy(), student_weights(rows)
    total, width = weight.sum(), inputs.shape[1]

    def loss(values: Floats) -> tuple[float, Floats]:
        score = inputs @ values[1:] + values[0]
        error = weight * (expit(score) - failed)
        # The faint pull on the intercept keeps it finite in a fold where nobody failed.
        pull = np.r_[0.1 * values[0], penalty * (values[1:] - prior)]
        cost = weight @ log_loss(score, failed) + pull @ np.r_[values[0], values[1:] - prior] / 2
        return cost / total, (np.r_[error.sum(), error @ inputs] + pull) / total

    bounds = [(None, None), *((bound, None) for bound in np.broadcast_to(lowest, width))]
    start = np.r_[0.0, np.broadcast_to(prior, width)]
    values = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x.round(5)
    return float(values[0]), values[1:]


def log_loss(score: Floats, failed: Floats) -> Floats:
    losses: Floats = np.logaddexp(0, score) - failed * score
    return losses


def student_weights(rows: pl.DataFrame) -> Floats:
    """A student's weeks share one outcome, so together they count as one observation."""
    return rows.select(1 / pl.len().over("course", "student")).to_series().to_numpy()


def fit_calibration(score: Floats, rows: pl.DataFrame) -> Calibration:
    """With few students the slope stays near 1; it never turns the order round."""
    intercept, (slope, drift) = fit_logistic(
        np.column_stack([score, log_week(rows)]),
        rows,
        penalty=np.array([4.0, 10.0]),
        prior=np.array([1.0, 0.0]),
        lowest=np.array([0.05, -np.inf]),
    )
    return Calibration(intercept, float(slope), float(drift))


def calibrated_starter(method: str, rows: pl.DataFrame) -> RiskModel:
    """What a trained model falls back on. It carries its own copy, so upgrades do not change it."""
    ranks = starter().ranks
    return RiskModel(method, ranks, fit_calibration(by_ranks(ranks, rows), rows))


def fit_ranks(rows: pl.DataFrame) -> RiskModel:
    """The starter's recipe: weights on standings, one set for each kind of evidence.

    Each weight is held to the sign that a teacher would expect. That carries better to unlike
    courses, and makes every reason one that really raised the rank.
    """
    early = rows.filter(pl.col("week") <= LAST_WEEK_FOR_RANKS)
    return RiskModel("ranks", {evidence: _fit_for(evidence, early) for evidence in EVIDENCE})


def _fit_for(evidence: str, rows: pl.DataFrame) -> Linear:
    kinds = evidence.split("+")
    themes = {"ahead", *(theme for kind in kinds for theme in THEMES_OF[kind])}
    measures = [measure for measure in MEASURES if measure.worry and measure.theme in themes]
    # Rows with more evidence serve too: the weights simply do not look at the rest.
    enough = rows.filter(*(pl.col("evidence").str.contains(kind) for kind in kinds))
    if enough.is_empty():
        return starter().ranks[evidence]
    inputs = enough.select(pl.col(m.column).cast(pl.Float64) * m.worry for m in measures).to_numpy()
    lowest = np.array([LEAST_WEIGHT.get(measure.name, 0) / len(kinds) for measure in measures])
    intercept, weights = fit_logistic(inputs, enough, RANKS_PENALTY, lowest=lowest)
    return Linear(
        intercept,
        {m.column: float(w * m.worry) for m, w in zip(measures, weights, strict=True) if w},
    )
