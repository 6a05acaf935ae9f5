"""A logistic regression whose line may bend at each column's centre, with trees for the rest.

This is the fitted form: plain numbers, which can be saved as JSON and applied with NumPy alone.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from earlybell.learn.counting import Floats

FARTHEST = 4
# Counts and durations turn logarithmic at this share of their usual size.
KNEE = 0.05


class Squashing(Struct, frozen=True):
    """Gaps filled, long tails drawn in, and then standard scores. Units make no difference."""

    fills: list[float]
    units: list[float]
    centres: list[float]
    spreads: list[float]

    @classmethod
    def fit(cls, table: Floats) -> "Squashing":
        fills = _medians(table, 0)
        filled = np.where(np.isnan(table), fills, table)
        usual = _medians(np.where(filled == 0, np.nan, np.abs(filled)), 1)
        # A column with both signs is a difference already, and is left straight around zero.
        units = usual * np.where(filled.min(axis=0) < 0, 1, KNEE)
        drawn_in = _drawn_in(filled / units)
        spreads = drawn_in.std(axis=0)
        spreads[spreads < 1e-9] = 1
        return cls(fills.tolist(), units.tolist(), drawn_in.mean(axis=0).tolist(), spreads.tolist())

    def apply(self, table: Floats) -> Floats:
        drawn_in = _drawn_in(np.where(np.isnan(table), self.fills, table) / self.units)
        return np.asarray(np.clip((drawn_in - self.centres) / self.spreads, -FARTHEST, FARTHEST))


class Line(Struct, frozen=True):
    """Log-odds, with a slope below each column's centre and another above it."""

    intercept: float
    below: list[float]
    above: list[float]

    def scores(self, scaled: Floats) -> Floats:
        bends = np.subtract(self.above, self.below)
        return np.asarray(self.intercept + scaled @ self.below + np.maximum(scaled, 0) @ bends)


class LevelTree(Struct, frozen=True):
    """All the nodes of a level ask the same question, so the answers spell the leaf's number."""

    columns: list[int]
    cuts: list[float]
    leaves: list[float]

    def scores(self, scaled: Floats) -> Floats:
        leaf = np.zeros(len(scaled), np.uint8)
        for column, cut in zip(self.columns, self.cuts, strict=True):
            leaf = 2 * leaf + (scaled[:, column] > cut)
        return np.asarray(np.take(self.leaves, leaf))


class Bent(Struct, frozen=True, tag="regression", tag_field="kind"):
    squashing: Squashing
    line: Line
    trees: list[LevelTree] = []

    def scores(self, table: Floats) -> Floats:
        scaled = self.squashing.apply(np.asfortranarray(table))
        return self.line.scores(scaled) + sum(tree.scores(scaled) for tree in self.trees)

    def narrowed(self) -> tuple["Bent", list[int]]:
        """The same model on just the columns that it uses, and those columns."""
        has_slope = np.flatnonzero(np.abs([self.line.below, self.line.above]).sum(axis=0))
        asked = (column for tree in self.trees for column in tree.columns)
        used = sorted({*has_slope.tolist(), *asked}) or [0]
        squashing = Squashing(*(np.take(own, used).tolist() for own in astuple(self.squashing)))
        slopes = (np.take(own, used).tolist() for own in (self.line.below, self.line.above))
        trees = [replace(tree, columns=list(map(used.index, tree.columns))) for tree in self.trees]
        return Bent(squashing, Line(self.line.intercept, *slopes), trees), used


def _drawn_in(values: Floats) -> Floats:
    return np.asarray(np.copysign(np.log1p(np.abs(values)), values))


def _medians(table: Floats, if_empty: float) -> Floats:
    """Of each column's known values. NumPy's nanmedian is ten times slower on a small table."""
    known = (~np.isnan(table)).sum(axis=0)
    middle = np.sort(table, axis=0)[np.maximum(known - 1, 0) // 2, np.arange(table.shape[1])]
    return np.where(known > 0, middle, if_empty)
