"""Why a student is at risk, as comparisons with past students."""

from typing import Any

import numpy as np
import polars as pl

from earlybell.analyses.forecast.encoding import Category, Column, by_column
from earlybell.analyses.forecast.model import ForecastModel
from earlybell.evaluation.groups import SMALLEST_GROUP
from earlybell.learn.counting import Flags, Floats
from earlybell.learn.novelty import Profile
from earlybell.readers.ordinary.columns import as_text
from earlybell.words import figure

MOST_REASONS = 3
# In log-odds, and beside the student's strongest reason.
LEAST_PUSH, LEAST_SHARE = 0.01, 0.05


def reasons(
    model: ForecastModel, table: pl.DataFrame, written: pl.DataFrame, cells: Floats, wanted: Flags
) -> list[list[str]]:
    """The columns that raise the regression's risk most, among those that make sense alone."""
    profile = model.blend.profile
    # Beside its neighbours a column's weight can turn round, which no reader could follow.
    agrees = np.subtract(profile.positive_means, profile.negative_means) * model.blend.weights > 0
    pushes = by_column(model.columns, model.blend.pushes(cells) * agrees)
    strongest = np.argsort(-pushes, axis=1, kind="stable")[:, :MOST_REASONS]
    least = np.maximum(LEAST_PUSH, LEAST_SHARE * pushes.max(axis=1))
    values = [
        _shown(written[c.name]) if isinstance(c, Category) else table[c.name] for c in model.columns
    ]
    rates = _failure_rates(model)
    found: list[list[str]] = [[] for _ in range(table.height)]
    for row in np.flatnonzero(wanted).tolist():
        places = [place for place in strongest[row] if pushes[row, place] >= least[row]]
        sentences = (
            _comparison(model.columns[place], values[place][row], rates[place], profile)
            for place in places
        )
        found[row] = list(filter(None, sentences))
    return found


def _shown(values: pl.Series) -> pl.Series:
    return pl.select(
        pl.when(as_text(values).is_not_null()).then(values.cast(pl.String))
    ).to_series()


def _failure_rates(model: ForecastModel) -> list[Floats]:
    """For each column, the past failure rate within each of its yes-or-no parts."""
    past = model.blend.profile
    overall = np.array(past.scaling.centres)
    among_failed = overall + np.multiply(past.positive_means, past.scaling.spreads)
    rates = past.rate * among_failed / np.where(overall == 0, 1, overall)
    return np.split(rates, np.cumsum([column.width for column in model.columns])[:-1])


def _comparison(column: Column, value: Any, rates: Floats, past: Profile) -> str | None:
    def of_group(share: float, rate: float) -> str | None:
        what = f'"{value}"' if value else "empty"
        if round(share * past.size) < SMALLEST_GROUP or rate <= past.rate:
            return None
        return (
            f"{column.name} is {what}; {rate:.0%} of such students failed, against {past.rate:.0%}"
        )

    if isinstance(column, Category):
        own = (value or "").strip().lower()
        rate = dict(zip(column.shares, rates, strict=False)).get(own, 0)
        return of_group(column.shares.get(own, 0), rate)
    if value is None:
        return of_group(column.unknown, rates[1]) if column.flags_gaps else None
    # The median reads better, but says nothing to a student who is on it or across it.
    is_beyond = (value - column.median) * (value - column.mean) > 0
    usual, name = (column.median, "median") if is_beyond else (column.mean, "average")
    return f"{column.name} is {figure(value)}; the past {name} is {figure(usual)}"
