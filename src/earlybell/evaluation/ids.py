"""Finding an id or a coder that predicts the outcome, as nothing about a student should."""

import numpy as np
import polars as pl
from scipy.stats import chi2

from earlybell.evaluation.groups import SMALLEST_GROUP
from earlybell.evaluation.leaks import ID, Leak, in_natural_order
from earlybell.evaluation.metrics import auc
from earlybell.readers.ordinary.headers import is_coder

__all__ = ["is_coder", "telling_id"]

CHANCE = 0.002
# In a large table the faintest pattern is beyond chance, so it must also be this strong.
LEAST_AUC = 0.6

value, outcome, excess = pl.col("value"), pl.col("outcome"), pl.col("excess")


def telling_id(
    values: pl.Series, outcomes: pl.Series, students: pl.Series | None = None
) -> Leak | None:
    """Whether the outcome goes with the id's values or their order, for a column that is left out.

    The outcome may have a few levels. Rows of one student count as one piece of evidence.
    """
    owner = pl.int_range(len(values), eager=True) if students is None else students
    rows = pl.DataFrame({"value": values, "student": owner, "level": outcomes}).drop_nulls()
    levels = rows["level"].unique().sort()
    if len(levels) < 2:
        return None
    levels = levels[1:] if len(levels) == 2 else levels
    for level in levels:
        own = rows.with_columns(outcome=pl.col("level") == level)
        own = own.with_columns(excess=outcome - outcome.mean())
        if finding := _by_value(own, CHANCE / len(levels)) or _by_order(own, CHANCE / len(levels)):
            return Leak(values.name, ID, finding, True)
    return None


def _by_value(rows: pl.DataFrame, chance: float) -> str | None:
    rows = rows.filter(pl.col("student").n_unique().over(value) >= SMALLEST_GROUP)
    if rows["value"].n_unique() < 2 or rows["outcome"].n_unique() < 2:
        return None
    rows = rows.with_columns(excess=outcome - outcome.mean(), rate=outcome.mean().over(value))
    cells = rows.group_by(value, "student").agg(excess.sum(), rows=pl.len())
    # How much more a student's rows vary together than one row would, taken over all values.
    variance = cells.select((excess**2).sum() / pl.sum("rows")).item()
    totals = cells.group_by(value).agg(excess.sum(), pl.sum("rows"))
    statistic = totals.select((excess**2 / pl.col("rows")).sum()).item() / variance
    area, low, high = rows.select(
        auc(pl.col("rate"), outcome), low=pl.min("rate"), high=pl.max("rate")
    ).row(0)
    if chi2.sf(statistic, totals.height - 1) > chance or area < LEAST_AUC:
        return None
    return f"the outcome's rate runs from {low:.0%} to {high:.0%} between its values"


def _by_order(rows: pl.DataFrame, chance: float) -> str | None:
    distinct = rows.select(value, written=value).unique()
    if distinct.height < SMALLEST_GROUP:
        return None
    places = distinct if rows["value"].dtype.is_numeric() else in_natural_order(distinct)
    rows = rows.join(places.select(place=value, value="written"), on="value")
    place = pl.col("place").rank()
    leads = rows.select("student", lead=(place - place.mean()) * excess)
    by_student = leads.group_by("student").sum()["lead"].to_numpy()
    area = rows.select(auc(place, outcome)).item()
    statistic = by_student.sum() ** 2 / (np.sum(by_student**2) + 1e-12)
    if chi2.sf(statistic, 1) > chance or max(area, 1 - area) < LEAST_AUC:
        return None
    return f"its order alone tells the outcome with an AUC of {max(area, 1 - area):.2f}"
