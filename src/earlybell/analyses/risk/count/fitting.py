"""Learning to count: each week's failure rate, and what each signal says within a class."""

import numpy as np
import polars as pl

from earlybell.analyses.risk.count.expectation import nearest_week
from earlybell.analyses.risk.count.norms import fit_norm
from earlybell.analyses.risk.logistic import fit_logistic
from earlybell.features.signals import SIGNALS, signals
from earlybell.learn.counting import logit
from earlybell.modelfile import CountModel, CountWeek, Signal
from earlybell.tables import ENROLMENT

# Assumed between the runs of a subject: in log-odds, and as a part of the spread within a class.
RATE_SPREAD, SIGNAL_SPREAD = 0.2, 0.15
SLOPE_PENALTY = 1.0
FEWEST_WITH_A_SIGNAL = 10

failed = pl.col("failed")


def with_signals(rows: pl.DataFrame) -> pl.DataFrame:
    """All that a count needs of the replayed weeks."""
    week = pl.col("week").round().cast(pl.Int64)
    return rows.select(*ENROLMENT, "subject", "start", "family", "kin", week, "failed", *signals())


def fit_count(rows: pl.DataFrame, prior: CountModel | None) -> CountModel:
    """With few students, the slopes stay near the prior's."""
    weeks = {}
    for own in rows.sort("week", maintain_order=True).partition_by("week"):
        week = own["week"][0]
        weeks[week] = _fit_week(own, nearest_week(prior, week).signals if prior else {})
    return CountModel(rows.n_unique(ENROLMENT), weeks)


def _fit_week(rows: pl.DataFrame, prior: dict[str, Signal]) -> CountWeek:
    runs = (
        rows.group_by("course", "subject", "start")
        .agg(
            pl.col(*SIGNALS).mean(),
            pl.col(*SIGNALS).count().name.prefix("with_"),
            students=pl.len(),
            rate=(failed.sum() + 0.5) / (pl.len() + 1),
        )
        .sort(pl.col("course").cast(pl.String))
    )
    students = runs["students"].to_numpy()
    pooled = np.average(runs["rate"].to_numpy(), weights=students)
    chance = 1 / (students * pooled * (1 - pooled))
    rate = fit_norm(runs, logit(runs["rate"].to_numpy()), chance, RATE_SPREAD)

    leads = rows.with_columns(
        *(pl.col(name) - pl.mean(name).over("course") for name in SIGNALS),
        outcome=failed - failed.mean().over("course"),
    )
    names = [
        name
        for name in SIGNALS
        if leads[name].count() >= FEWEST_WITH_A_SIGNAL and leads[name].abs().gt(1e-6).any()
    ]
    if not names:
        return CountWeek(rate, {})
    worry = np.array([SIGNALS[name] for name in names])
    usual = np.array([abs(prior[name].slope) if name in prior else 0 for name in names])
    inputs = leads.select(names).fill_null(0).to_numpy() * worry
    _, slopes = fit_logistic(inputs, rows, SLOPE_PENALTY, prior=usual, lowest=0)
    return CountWeek(
        rate,
        {
            name: _signal(name, float(slope), leads, runs)
            for name, slope in zip(names, slopes * worry, strict=True)
        },
    )


def _signal(name: str, slope: float, leads: pl.DataFrame, runs: pl.DataFrame) -> Signal:
    lead, outcome = leads.select(name, "outcome").drop_nulls().to_numpy().T
    variance, gap = np.mean(lead**2), lead @ outcome / (outcome @ outcome + 1)
    runs = runs.drop_nulls(name)
    norm = fit_norm(
        runs,
        (runs[name] - gap * runs["rate"]).to_numpy(),
        variance / runs[f"with_{name}"].to_numpy(),
        SIGNAL_SPREAD * np.sqrt(variance),
    )
    return Signal(slope, float(f"{variance:.4g}"), float(f"{gap:.4g}"), norm)
