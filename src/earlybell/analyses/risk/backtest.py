"""How each week's list would have done on unseen students, beside the simple rules."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.concern import CLASS, assessed, ranked
from earlybell.analyses.risk.inputs import kind_measures, used_columns
from earlybell.analyses.risk.logistic import fit_calibration, log_loss
from earlybell.analyses.risk.scoring import calibrated, log_odds, probability, starter
from earlybell.evaluation import metrics
from earlybell.evaluation.splits import Split, forward_in_time, grouped
from earlybell.features.standing import MEASURES, centred_rank
from earlybell.modelfile import RiskModel, Trust
from earlybell.progress import track

RULES = {"days_silent": pl.col("days_silent"), "fewest_active_days": -pl.col("active_days")}
METHODS = ["model", "starter", *RULES]

FORWARD, BY_STUDENT = "forward in time", "grouped by student"
FOLDS = 5
ROWS_FOR_IMPORTANCE = 20_000
USUAL_CAPACITY = Capacity()

failed = pl.col("failed")


@dataclass(frozen=True)
class Backtest:
    # A row for each method, student and week, with its `score` and `probability`, and for the
    # model whether the student was a `contact`.
    predictions: pl.DataFrame
    importance: pl.DataFrame


def splits_of(rows: pl.DataFrame, seed: int, folds: int = FOLDS) -> tuple[str, list[Split]]:
    """How the rows are tested, and the splits."""
    if forward := forward_in_time(rows):
        return FORWARD, forward
    return BY_STUDENT, grouped(rows, "kin", folds, seed)


def backtest(
    rows: pl.DataFrame,
    splits: list[Split],
    fit: Callable[[pl.DataFrame], RiskModel],
    seed: int,
    capacity: Capacity = USUAL_CAPACITY,
) -> Backtest:
    predictions, importances = [], []
    baselines = {method: _baseline(method, rows) for method in METHODS[1:]}
    for split in track(splits, "Testing on unseen students"):
        model = fit(rows.filter(split.learn))
        learn = rows.select(*CLASS, "student", "failed").filter(split.learn)
        test = rows.filter(split.test)
        keys = test.select(*CLASS, "student", "kin", "failed")
        predictions.append(keys.hstack(held_out(model, rows, split, capacity)))
        for method, order in baselines.items():
            calibration = fit_calibration(order.filter(split.learn).to_numpy(), learn)
            score = order.filter(split.test)
            odds = pl.Series(calibrated(calibration, score.to_numpy(), test))
            predictions.append(keys.with_columns(method=pl.lit(method), score=score, odds=odds))
        importances.append(_importance(model, test, seed))
    importance = pl.concat(importances).group_by("feature").agg(pl.sum("importance") / len(splits))
    return Backtest(
        pl.concat(predictions, how="diagonal")
        .with_columns(probability=probability(pl.col("odds")))
        .drop("odds"),
        importance.sort("importance", "feature", descending=[True, False]),
    )


def held_out(
    model: RiskModel, rows: pl.DataFrame, split: Split, capacity: Capacity = USUAL_CAPACITY
) -> pl.DataFrame:
    """The tested students' places in their class, which compare across folds as odds do not."""
    classes = rows.with_columns(tested=split.test).filter(pl.col("tested").any().over(CLASS))
    return (
        ranked(classes, model, capacity)
        .select(*CLASS, "tested", "contact", odds="score")
        .with_columns(score=centred_rank(pl.col("odds"), CLASS))
        .filter("tested")
        .select(pl.lit("model").alias("method"), "score", "odds", "contact")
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

    def growth(columns: list[str]) -> float:
        return loss(test.with_columns(test[shuffle, columns])) - whole if columns else 0.0

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        importance = list(pool.map(growth, features.values()))
    return pl.DataFrame({"feature": list(features), "importance": importance})


def by_week(predictions: pl.DataFrame, capacity: Capacity) -> pl.DataFrame:
    """A row for each method and week. AUC and wasted contacts are means over the courses."""
    score, area, variance = pl.col("score"), pl.col("auc"), pl.col("variance")
    in_courses = (
        predictions.group_by("method", *CLASS)
        .agg(
            auc=metrics.auc(score, failed),
            wasted=metrics.wasted(score, failed, capacity.of(pl.len())),
            # Near-copies are one piece of evidence.
            failures=pl.col("kin").filter(failed).n_unique(),
            passes=pl.col("kin").filter(~failed).n_unique(),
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
