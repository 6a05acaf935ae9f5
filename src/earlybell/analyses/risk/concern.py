"""Ranking a class, and drawing the line under those of real concern.

Someone is always last in a class. It takes a plain sign of trouble, and a score clearly above the
class's, to be of concern; everyone ranked above such a student is then of concern too.
"""

import polars as pl

from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.scoring import is_absent, log_odds, probability, with_absent_first
from earlybell.modelfile import RiskModel

# In log-odds above the class's mean: odds of failing about 1.6 times the usual.
CLEARLY_ABOVE = 0.5
DAYS_BEFORE_ABSENCE_TELLS = 5
LOW_MARK = 0.7  # of the class median

score = pl.col("score")


def ranked(rows: pl.DataFrame, model: RiskModel, capacity: Capacity) -> pl.DataFrame:
    """The inputs in order of rank, with `score`, `risk`, `rank`, `concern` and `contact`."""
    rows = rows.with_columns(score=pl.Series(log_odds(model, rows))).with_columns(
        score=with_absent_first(score, ["course"])
    )
    lead = score - score.mean().over("course")
    trouble = (
        _is_silent(days=7, others=0.5) | _is_far_behind() | _has_missed_work() | _has_low_marks()
    )
    if model.local or model.trees:
        # A model of the user's own courses may know signs that these rules do not.
        trouble |= score > 0
    long_absent = is_absent() & (pl.col("days_in") >= DAYS_BEFORE_ABSENCE_TELLS)
    # Where half the class has gone, none of them is far above its mean.
    long_silent = _is_silent(days=14, others=0.2) & (lead > 0)
    sign = (long_absent | long_silent | (trouble & (lead >= CLEARLY_ABOVE))).fill_null(False)
    rank = pl.col("rank")
    return (
        rows.sort(
            ["course", "score", "days_silent", "active_days", "student"],
            descending=[False, True, True, False, False],
        )
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("course"), risk=probability(score))
        .with_columns(
            concern=rank <= (rank * sign).max().over("course"),
            capacity=capacity.of(pl.len().over("course")),
        )
        .with_columns(contact=pl.col("concern") & (rank <= pl.col("capacity")))
    )


def _median(column: str) -> pl.Expr:
    return pl.col(column).median().over("course")


def _is_silent(days: int, others: float) -> pl.Expr:
    """For so many days, while at least that share of the class was active in the last week."""
    active = ((pl.col("days_silent") < 7) & (pl.col("actions") > 0)).mean().over("course")
    return (pl.min_horizontal("days_silent", "days_in") >= days) & (active >= others)


def _is_far_behind() -> pl.Expr:
    """At most half the usual count, further below it than chance explains, and not catching up."""
    days_in, course_days = pl.col("days_in"), pl.col("course_days")
    usual = {
        "days_of_14": _median("days_of_14") * days_in.clip(0, 14) / course_days.clip(0, 14),
        "days_since_joining": _median("day_share") * days_in,
        "core_opened": _median("core_opened") * pl.col("core_items") / _median("core_items"),
    }
    return (pl.col("latest_effort") < _median("latest_effort")) & pl.any_horizontal(
        (pl.col(name) <= count / 2) & ((count - pl.col(name)).fill_nan(0) > 1.5 * count.sqrt())
        for name, count in usual.items()
    )


def _has_missed_work() -> pl.Expr:
    return pl.col("missed_share_standing") > 0.1


def _has_low_marks() -> pl.Expr:
    return pl.col("mean_mark") < LOW_MARK * _median("mean_mark")
