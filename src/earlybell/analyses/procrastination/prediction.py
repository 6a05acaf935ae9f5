"""Predicting a class's levels with the latest stage of a model that the class has reached."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from earlybell.analyses.forecast.encoding import Column, Number
from earlybell.analyses.procrastination.answers import in_words
from earlybell.analyses.procrastination.behaviour import LEVEL_SO_FAR, NAMES
from earlybell.analyses.procrastination.model import Predictor, SoFar, Stage
from earlybell.analyses.procrastination.scale import MODERATE
from earlybell.readers.ordinary.columns import as_number, as_text
from earlybell.readers.sheet import match
from earlybell.tables import ENROLMENT
from earlybell.words import figure, listing

CHANCE = "on students that it had not seen, the prediction was no better than chance"
MOST_REASONS, FEWEST_TO_COMPARE = 3, 10
# With more of what it relies on unusable, a stage is no longer the one that was tested.
MOST_LACKING = 1 / 3


@dataclass(frozen=True)
class Prediction:
    """`students` has course, student, `predicted_level` and `predicted_from`, in words."""

    stage: Stage
    students: pl.DataFrame
    lacking: list[str]
    # The levels are then those that were predicted at the cut-off, with the student held out.
    is_looking_back: bool = False


@dataclass(frozen=True)
class NoPrediction:
    why: str
    # Where the user could have one by giving other files.
    remedy: str | None = None


def predict(
    stages: list[Stage], known: pl.DataFrame, week: int, tasks: int
) -> Prediction | NoPrediction:
    """For one class in that week, with so many tasks due."""
    refusal = NoPrediction(CHANCE)
    for stage in reversed(stages):
        if stage.predictor is None:
            continue
        if tasks < stage.tasks or (not stage.tasks and week < stage.week):
            due = f"{stage.tasks} tasks are due" if stage.tasks > 1 else "a task is due"
            wait = due if stage.tasks else f"the files reach into week {stage.week}"
            refusal = NoPrediction(f"the model is no better than chance until {wait}")
            continue
        rows, lacking = _in_the_models_terms(stage.predictor, known)
        lacking.sort(key=lambda name: -stage.reliance[name])
        if sum(stage.reliance[name] for name in lacking) <= MOST_LACKING:
            return Prediction(stage, _predicted(stage.predictor, rows), lacking)
        names = listing((f'"{name}"' for name in lacking), 6)
        is_profile = any(name not in NAMES for name in lacking)
        refusal = NoPrediction(
            f"the model needs {names}, which these files lack or give in other terms",
            "Give a --profile with the same questions and scales as the model learned from."
            if is_profile
            else "Add the same kinds of download as the model learned from.",
        )
    return refusal


def _in_the_models_terms(
    predictor: Predictor, known: pl.DataFrame
) -> tuple[pl.DataFrame, list[str]]:
    """The rows of which anything is known, and the columns that are of no use in this class."""
    if isinstance(predictor, SoFar):
        rows = known.drop_nulls(LEVEL_SO_FAR)
        return rows, [] if rows.height else [LEVEL_SO_FAR]
    columns = [_converted(column, known) for column in predictor.columns]
    has_any = pl.any_horizontal(values.is_not_null() for values in columns)
    rows = known.select(ENROLMENT).hstack(columns).filter(has_any)
    return rows, [values.name for values in columns if not values.count()]


def _converted(column: Column, known: pl.DataFrame) -> pl.Series:
    """All empty where the class lacks the column, or has it on another scale or in other words."""
    found = match(column.name, known.columns)
    written = known[found] if found else pl.repeat(None, known.height, dtype=pl.String, eager=True)
    if isinstance(column, Number):
        values = as_number(written)
        is_known = _is_on_its_scale(column, values)
    else:
        values = as_text(written)
        is_known = ~column.is_unknown(values)
    is_foreign = column.name not in NAMES and is_known.sum() < written.count() / 2
    return (values.clear(len(values)) if is_foreign else values).alias(column.name)


def _is_on_its_scale(column: Number, values: pl.Series) -> pl.Series:
    """None is where the class as a whole has moved as it would from 1–10 to 1–5."""
    margin = (column.high - column.low) / 2
    is_near = values.is_between(column.low - margin, column.high + margin)
    near = values.filter(is_near).to_numpy()
    if len(near) < FEWEST_TO_COMPARE or (column.low, column.high) == (0, 1):
        return is_near
    shift, stretch = abs(near.mean() - column.mean) / column.spread, near.std() / column.spread
    return is_near & bool(shift <= (1.5 if 0.65 < stretch < 1.55 else 0.6))


def _predicted(predictor: Predictor, rows: pl.DataFrame) -> pl.DataFrame:
    levels = predictor.predict(rows)
    reasons: list[str | None] = [None] * rows.height
    if not isinstance(predictor, SoFar):
        pushes, table = predictor.pushes(rows), rows.select(predictor.needs)
        for row in np.flatnonzero(levels >= MODERATE).tolist():
            own = table.row(row)
            strongest = [at for at in np.argsort(-pushes[row]) if own[at] is not None]
            reasons[row] = "; ".join(
                _said(predictor.columns[at], own[at])
                for at in strongest[:MOST_REASONS]
                if pushes[row, at] > 0
            )
    return rows.select(
        *ENROLMENT,
        predicted_level=pl.Series(levels, dtype=pl.Int64),
        predicted_from=pl.Series(reasons, dtype=pl.String).replace("", None),
    )


def _said(column: Column, value: float | str) -> str:
    if isinstance(value, str) or not isinstance(column, Number):
        return f"{column.name}: {value}"
    if column.name.endswith("so far") and column.name in NAMES:
        return f"{column.name}: {value:.0%}"
    if column.name in NAMES:
        return f"{column.name}: {'above' if value > 0 else 'below'} the class's"
    is_yes_or_no = (column.low, column.high) == (0, 1)
    return f"{column.name}: {in_words(value) if is_yes_or_no else figure(value)}"
