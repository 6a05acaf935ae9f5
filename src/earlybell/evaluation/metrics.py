"""Metrics as Polars expressions, so that one pass serves every course and week.

A metric that is undefined, such as AUC where nobody failed, is empty.
"""

import polars as pl

Z_95 = 1.959964


def auc(score: pl.Expr, failed: pl.Expr) -> pl.Expr:
    """The chance that a failing student is ranked above a passing one; a tie counts half."""
    failures, passes = failed.sum().cast(pl.Float64), (~failed).sum()
    rank_sum = (score.rank() * failed).sum()
    return ((rank_sum - failures * (failures + 1) / 2) / (failures * passes)).fill_nan(None)


def auc_variance(area: pl.Expr, failures: pl.Expr, passes: pl.Expr) -> pl.Expr:
    """Hanley and McNeil's (1982), with the area pulled off 0 and 1, where it would vanish."""
    fewer = pl.min_horizontal(failures, passes)
    area = (area * fewer + 0.5) / (fewer + 1)
    among_failures = (failures - 1.0) * (area / (2 - area) - area**2)
    among_passes = (passes - 1.0) * (2 * area**2 / (1 + area) - area**2)
    return (area * (1 - area) + among_failures + among_passes) / (1.0 * failures * passes)


def interval(estimate: pl.Expr, variance: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """95%, for a share."""
    margin = Z_95 * variance.sqrt()
    return (estimate - margin).clip(0, 1), (estimate + margin).clip(0, 1)


def wasted(score: pl.Expr, failed: pl.Expr, places: pl.Expr) -> pl.Expr:
    """The share of the top places that go to students who pass. A tie shares its places evenly."""
    first, last = score.rank("min", descending=True), score.rank("max", descending=True)
    chance = ((places - first.cast(pl.Float64) + 1) / (last - first + 1)).clip(0, 1)
    return (chance * ~failed).sum() / chance.sum()


def classification(probability: pl.Expr, failed: pl.Expr) -> dict[str, pl.Expr]:
    """For predicting failure wherever it is at least as likely as not."""
    predicted = probability >= 0.5
    hits = (predicted & failed).sum()
    return {
        "accuracy": (predicted == failed).mean(),
        "precision": (hits / predicted.sum()).fill_nan(None),
        "recall": (hits / failed.sum()).fill_nan(None),
        "f1": (2 * hits / (predicted.sum() + failed.sum())).fill_nan(None),
        "brier": ((probability - failed) ** 2).mean(),
    }


def calibration_error(probability: pl.Expr, failed: pl.Expr) -> pl.Expr:
    """The mean gap between predicted and observed failure, over ten equal bands of probability."""
    band = (probability * 10).floor().clip(0, 9)
    gaps = [((probability - failed) * (band == number)).sum().abs() for number in range(10)]
    return pl.sum_horizontal(gaps) / pl.len()
