"""What the charts of a backtest show, in groups large enough to hide anyone in."""

import polars as pl

from earlybell.analyses.risk.inputs import SMALLEST_CATEGORY, kind_measures
from earlybell.features.standing import MEASURES
from earlybell.modelfile import Extras


def reliability(predictions: pl.DataFrame) -> pl.DataFrame:
    return (
        predictions.group_by("method", band=(pl.col("probability") * 10).floor())
        .agg(
            predicted=pl.mean("probability"),
            observed=pl.mean("failed"),
            students=pl.col("student").n_unique(),
        )
        .filter(pl.col("students") >= SMALLEST_CATEGORY)
        .sort("method", "band")
    )


def by_outcome(rows: pl.DataFrame, extras: Extras) -> pl.DataFrame:
    """Each feature's quartiles by week and outcome."""
    counts = [measure for measure in kind_measures(extras) if measure.name.startswith("count:")]
    labels = {measure.name: measure.label for measure in [*MEASURES, *counts]}
    labels |= {f"use:{name}": name for name in extras.numbers}
    summaries = []
    for name, label in labels.items():
        value = pl.col(name).cast(pl.Float64)
        if rows[name].drop_nulls().n_unique() > 1:
            summaries.append(
                rows.lazy()
                .group_by("week", "failed")
                .agg(
                    low=value.quantile(0.25),
                    mean=value.mean(),
                    high=value.quantile(0.75),
                    students=value.count(),
                )
                .filter(pl.col("students") >= SMALLEST_CATEGORY)
                .sort("week", "failed")
                .with_columns(feature=pl.lit(label))
            )
    return pl.concat(summaries).collect() if summaries else pl.DataFrame()
