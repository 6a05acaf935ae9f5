"""How each week's list would have done on unseen students, beside the simple rules."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.concern import CLASS, assessed
from earlybell.analyses.risk.inputs import kind_measures, used_columns
from earlybell.analyses.risk.logistic import fit_calibration, log_loss
from earlybell.analyses.risk.scoring import calibrated, log_odds, probability, starter
from earlybell.evaluation import metrics
from earlybell.evaluation.splits import Split
from earlybell.features.standing import MEASURES, centred_rank
from earlybell.modelfile import RiskModel, Trust
from earlybell.progress import track

RULES = {"days_silent": pl.col("days_silent"), "fewest_active_days": -pl.col("active_days")}
METHODS = ["model", "starter", *RULES]

ROWS_FOR_IMPORTANCE = 20_000

failed = pl.col("failed")


@dataclass(frozen=True)
class Backtest:
    # A row for each method, student and week, with its `score` and `probability`.
    predictions: pl.DataFrame
    importance: pl.DataFrame


def backtest(
    rows: pl.DataFrame, splits: list[Split], fit: Callable[[pl.DataFrame], RiskModel], seed: int
) -> Backtest:
    predictions, importances = [], []
    baselines = {method: _baseline(method, rows) for method in METHODS[1:]}
    for split in track(splits, "Testing on unseen students"):
        model = fit(rows.filter(split.learn))
        learn = rows.select(*CLASS, "student", "failed").filter(split.learn)
        test = rows.filter(split.test)
        keys = test.select(*CLASS, "student", "failed")
        predictions.append(keys.hstack(_held_out(model, rows, split)))
        for method, order in baselines.items():
            calibration = fit_calibration(order.filter(split.learn).to_numpy(), learn)
            score = order.filter(split.test)
            odds = pl.Series(calibrated(calibration, score.to_numpy(), test))
            predictions.append(keys.with_columns(method=pl.lit(method), score=score, odds=odds))
        importances.append(_importance(model, test, seed))
    importance = pl.concat(importances).group_by("feature").agg(pl.sum("importance") / len(splits))
    return Backtest(
        pl.concat(predictions).with_columns(probability=probability(pl.col("odds"))).drop("odds"),
        importance.sort("importance", "feature", descending=[True, False]),
    )


def _held_out(model: RiskModel, rows: pl.DataFrame, split: Split) -> pl.DataFrame:
    """The tested students' places in their class, which compare across folds as odds do not."""
    classes = rows.with_columns(tested=split.test).filter(pl.col("tested").any().over(CLASS))
    return (
        classes.select(*CLASS, "tested", odds=assessed(classes, model)["score"])
        .with_columns(score=centred_rank(pl.col("odds"), CLASS))
        .filter("tested")
        .select(pl.lit("model").alias("method"), "score", "odds")
    )


def _baseline(method: str, rows: pl.DataFrame) -> pl.Series:
    if method == "starter":
        return assessed(rows, starter())["score"]
    return rows.select(2 * centred_rank(RULES[method].cast(pl.Float64), CLASS)).to_series()


def _importance(model: RiskModel, test: pl.DataFrame, seed: int) -> pl.DataFrame:
    """How much the log loss on unseen students grows when one feature is shuffled within a week."""
    test = test.sample(min(test.height, ROWS_FOR_IMPORTANCE), seed=seed).sort(
        "week", maintain_order=True
    )
    shuffle = np.argsort(
        test["week"].to_numpy() + np.random.default_rng(seed).random(test.height) / 2
    )

    def loss(rows: pl.DataFrame) -> float:
        return float(log_loss(log_odds(model, rows), rows["failed"].to_numpy()).mean())

    features = {m.label: [m.name, m.column] for m in [*MEASURES, *kind_measures(model.extras)]}
    features |= {name.removeprefix("use:"): c for name, c in used_columns(model.extras).items()}
    whole = loss(test)
    growth = [
        loss(test.with_columns(test[shuffle, c])) - whole if c else 0.0 for c in features.values()
    ]
    return pl.DataFrame({"feature": list(features), "importance": growth})


def by_week(predictions: pl.DataFrame, capacity: Capacity) -> pl.DataFrame:
    """A row for each method and week. AUC and wasted contacts are means over the courses."""
    score, area, variance = pl.col("score"), pl.col("auc"), pl.col("variance")
    in_courses = (
        predictions.group_by("method", *CLASS)
        .agg(
            auc=metrics.auc(score, failed),
            wasted=metrics.wasted(score, failed, capacity.of(pl.len())),
            failures=failed.sum(),
            passes=(~failed).sum(),
        )
        .with_columns(variance=metrics.auc_variance(area, pl.col("failures"), pl.col("passes")))
    )
    low, high = metrics.interval(area.mean(), variance.sum() / area.count() ** 2)
    ranking = in_courses.group_by("method", "week").agg(
        area.mean(), auc_low=low, auc_high=high, wasted=pl.col("wasted").mean()
    )
    chance = pl.col("probability")
    classifying = predictions.group_by("method", "week").agg(
        students=pl.len(),
        failure_rate=failed.mean(),
        majority_rate=pl.max_horizontal(failed.mean(), 1 - failed.mean()),
        calibration_error=metrics.calibration_error(chance, failed),
        **metrics.classification(chance, failed),
    )
    return (
        ranking.join(classifying, on=["method", "week"])
        .with_columns(pl.col("week").cast(pl.Int64))
        .with_columns(pl.col(pl.Float64).round(4))
        .sort("week", pl.col("method").cast(pl.Enum(METHODS)))
    )


def trust_by_week(weeks: pl.DataFrame, evidence: str | None = None) -> list[Trust]:
    rules = (
        weeks.filter(pl.col("method").is_in(list(RULES)))
        .group_by("week")
        .agg(rule_auc=pl.max("auc"))
    )
    model = weeks.filter(method="model").join(rules, on="week").drop_nulls("auc").sort("week")
    fields = [name for name in Trust.__struct_fields__ if name != "evidence"]
    return [Trust(evidence=evidence, **row) for row in model.select(fields).to_dicts()]
