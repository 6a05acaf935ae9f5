"""Applying a model. This needs NumPy alone, so that `check` starts quickly."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.modelfile import Calibration, Input, Layer, Linear, Node, RiskModel, open_model

Floats = NDArray[np.float64]

STARTER_FILE = Path(__file__).with_name("starter.json")
STARTER_INPUT = "starter"


@cache
def starter() -> RiskModel:
    return open_model(STARTER_FILE)


def is_familiar(model: RiskModel) -> pl.Expr:
    """Whether the model learned from classes like this one at about this week.

    What was learned with marks says nothing of a course without them, nor one platform's actions
    of another's.
    """
    last_week = pl.col("evidence").replace_strict(model.seen, default=-1, return_dtype=pl.Float64)
    to_the_end = last_week >= max(model.seen.values(), default=0)
    return pl.col("has_known_kinds") & (to_the_end | (pl.col("week") <= last_week + 1))


def log_odds(model: RiskModel, rows: pl.DataFrame) -> Floats:
    order = by_ranks(model.ranks, rows)
    score = calibrated(model.calibration, order, rows) if model.calibration else order
    if model.trees:
        share, learned = 1.0, _by_trees(model.trees, rows)
    elif local := model.local:
        inputs = standardised(local.inputs, rows.with_columns(pl.Series(STARTER_INPUT, order)))
        share, learned = local.share, by_networks(local.networks, inputs)
    else:
        return score.round(6)
    familiar = rows.select(is_familiar(model)).to_series().to_numpy()
    mixed: Floats = np.where(familiar, (1 - share) * score + share * learned, score)
    return mixed.round(6)


def probability(score: pl.Expr) -> pl.Expr:
    return 1 / (1 + (-score).exp())


def by_ranks(ranks: dict[str, Linear], rows: pl.DataFrame) -> Floats:
    scores = [
        pl.when(pl.col("evidence") == evidence).then(
            pl.sum_horizontal(
                linear.intercept,
                *(pl.col(name).cast(pl.Float64) * w for name, w in linear.weights.items()),
            )
        )
        for evidence, linear in ranks.items()
    ]
    return rows.select(pl.coalesce(scores)).to_series().to_numpy()


def calibrated(calibration: Calibration, score: Floats, rows: pl.DataFrame) -> Floats:
    drift = calibration.drift * log_week(rows)
    return calibration.intercept + calibration.slope * score + drift


def log_week(rows: pl.DataFrame) -> Floats:
    return rows["week"].cast(pl.Float64).clip(1).log().to_numpy()


def standardised(inputs: list[Input], rows: pl.DataFrame) -> Floats:
    columns = [
        (pl.col(each.name).cast(pl.Float64).clip(each.low, each.high) - each.centre) / each.scale
        for each in inputs
    ]
    return rows.select(columns).fill_null(0).to_numpy()


def by_networks(networks: list[list[Layer]], inputs: Floats) -> Floats:
    total = np.zeros(len(inputs))
    for *hidden, last in networks:
        signal = inputs
        for layer in hidden:
            signal = np.maximum(signal @ np.array(layer.weights) + layer.biases, 0)
        total += (signal @ np.array(last.weights) + last.biases)[:, 0]
    return total / len(networks)


def _by_trees(trees: dict[int, Node], rows: pl.DataFrame) -> Floats:
    """Each row goes down the tree of the nearest week that has one."""
    weeks = np.array(sorted(trees))
    nearest = weeks[np.abs(rows["week"].to_numpy()[:, None] - weeks).argmin(axis=1)]
    score = np.zeros(rows.height)
    for week in np.unique(nearest):
        chosen = rows.filter(nearest == week)
        score[nearest == week] = chosen.with_columns(score=_descend(trees[week]))["score"]
    return score


def _descend(node: Node) -> pl.Expr:
    if node.column is None or node.at_most is None or node.above is None:
        return pl.lit(float(np.log((node.failed + 1) / (node.students - node.failed + 1))))
    at_most = pl.col(node.column).fill_null(0) <= node.threshold
    return pl.when(at_most).then(_descend(node.at_most)).otherwise(_descend(node.above))
