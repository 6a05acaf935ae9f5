"""What is learned from one class for the next, as plain numbers that can be saved."""

import numpy as np
import polars as pl
from msgspec import Struct

from earlybell.analyses.forecast.encoding import Column, Number, by_column, matrix
from earlybell.analyses.procrastination.behaviour import LEVEL_SO_FAR
from earlybell.analyses.procrastination.scale import LEVELS, Levels
from earlybell.evaluation.agreement import Agreement
from earlybell.learn.counting import Floats
from earlybell.learn.terms import Term, contributions

# A kappa that is surely above 0, but below this, is of no use to a teacher either.
LEAST_KAPPA = 0.1


class SoFar(Struct, frozen=True, tag="so far"):
    """Everyone keeps their level. Someone who has none yet gets the commonest."""

    commonest: int

    @property
    def needs(self) -> list[str]:
        return [LEVEL_SO_FAR]

    def predict(self, rows: pl.DataFrame) -> Levels:
        levels = rows[LEVEL_SO_FAR].replace_strict(
            LEVELS, range(len(LEVELS)), default=self.commonest, return_dtype=pl.Int64
        )
        return levels.to_numpy()


class Bayes(Struct, frozen=True, tag="naive Bayes"):
    columns: list[Column]
    # The levels that the class had, in the order of the prior and of every term.
    levels: list[int]
    log_prior: list[float]
    terms: list[Term]

    @property
    def needs(self) -> list[str]:
        return [column.name for column in self.columns]

    def predict(self, rows: pl.DataFrame) -> Levels:
        support = self.log_prior + self._contributions(rows).sum(axis=1)
        return np.asarray(np.take(self.levels, support.argmax(axis=1)))

    def pushes(self, rows: pl.DataFrame) -> Floats:
        """Rows × columns: how far each speaks for the worse levels."""
        return np.asarray(self._contributions(rows) @ self.levels)

    def _contributions(self, rows: pl.DataFrame) -> Floats:
        if not self.terms:
            return np.zeros((rows.height, 0, len(self.levels)))
        return contributions(self.terms, self.log_prior, within_range(self.columns, rows))


class Line(Struct, frozen=True, tag="regression"):
    """A weighted sum of the columns, cut into levels."""

    columns: list[Column]
    centre: list[float]
    weights: list[float]
    cuts: list[float]

    @property
    def needs(self) -> list[str]:
        return [column.name for column in self.columns]

    def predict(self, rows: pl.DataFrame) -> Levels:
        return np.asarray(np.searchsorted(self.cuts, self.pushes(rows).sum(axis=1)))

    def pushes(self, rows: pl.DataFrame) -> Floats:
        return by_column(self.columns, (matrix(self.columns, rows) - self.centre) * self.weights)


Predictor = SoFar | Bayes | Line


class Stage(Struct, frozen=True):
    """A way to predict from what is known by a week, and how it did on students it had not seen."""

    # Week 0 is the profile alone.
    week: int
    tasks: int
    students: int
    tested: Agreement
    # None where it did no better than chance.
    predictor: Predictor | None
    # The share of each column in what moves its predictions.
    reliance: dict[str, float]


class ProcrastinationModel(Struct, frozen=True, tag="procrastination", tag_field="kind"):
    """The earliest stage first."""

    stages: list[Stage]


def beats_chance(tested: Agreement) -> bool:
    return tested.kappa_low > 0 and tested.kappa >= LEAST_KAPPA


def within_range(columns: list[Column], rows: pl.DataFrame) -> pl.DataFrame:
    """One slip of the keyboard must not outweigh all else, nor one student's answer be saved."""
    return pl.DataFrame([_within_range(column, rows[column.name]) for column in columns])


def _within_range(column: Column, values: pl.Series) -> pl.Series:
    if isinstance(column, Number):
        held = values.to_numpy().clip(column.low, column.high)
        return pl.Series(values.name, held, nan_to_null=True)
    return values.set(column.is_unknown(values), None)
