"""From columns with numbers, categories and gaps to a matrix."""

import math

import numpy as np
import polars as pl
from msgspec import Struct

from earlybell.learn.counting import Floats

# A rarer value teaches nothing, and would put one student's answer into the model's file.
FEWEST_WITH_A_VALUE, MOST_CATEGORIES = 3, 40
TAIL = 0.01


class Number(Struct, frozen=True, tag="number"):
    """Held between its 1st and 99th percentiles. A gap is the mean, and flagged if it is common."""

    name: str
    low: float
    high: float
    mean: float
    spread: float
    median: float
    unknown: float
    flags_gaps: bool

    @classmethod
    def fit(cls, values: pl.Series) -> "Number":
        numbers = values.to_numpy()
        known = np.sort(numbers[~np.isnan(numbers)]) if values.count() else np.zeros(1)
        low = float(known[math.ceil(TAIL * (len(known) - 1))])
        high = float(known[math.floor((1 - TAIL) * (len(known) - 1))])
        low, high = sorted([low, high])
        held, gaps = np.clip(known, low, high), values.null_count()
        figures = float(held.mean()), float(held.std()), float(np.median(known))
        return cls(
            values.name, low, high, *figures, gaps / len(values), gaps >= FEWEST_WITH_A_VALUE
        )

    @property
    def width(self) -> int:
        return 1 + self.flags_gaps

    def encode(self, values: pl.Series) -> list[Floats]:
        # In NumPy: on a class's few rows, each Polars call costs far more than its work.
        numbers = values.to_numpy()
        is_gap = np.isnan(numbers)
        filled = np.where(is_gap, self.mean, numbers.clip(self.low, self.high))
        return [filled, is_gap.astype(float)][: self.width]

    def is_unknown(self, values: pl.Series) -> pl.Series:
        return values.is_null()


class Category(Struct, frozen=True, tag="category"):
    """A column for each common value, "" standing for a gap. Any other value is the average."""

    name: str
    shares: dict[str, float]

    @classmethod
    def fit(cls, values: pl.Series) -> "Category":
        counts = values.fill_null("").alias("value").value_counts()
        common = counts.filter(pl.col("count") >= FEWEST_WITH_A_VALUE)
        common = common.sort("count", "value", descending=True).head(MOST_CATEGORIES)
        return cls(values.name, {value: count / len(values) for value, count in common.rows()})

    @property
    def width(self) -> int:
        return max(1, len(self.shares))

    @property
    def unknown(self) -> float:
        return 1 - sum(share for value, share in self.shares.items() if value)

    def encode(self, values: pl.Series) -> list[Floats]:
        place = (
            values.fill_null("")
            .replace_strict(
                list(self.shares), range(len(self.shares)), default=-1, return_dtype=pl.Int64
            )
            .to_numpy()
        )
        is_other = (place < 0).astype(float)
        columns = [
            is_other * share + (place == at) for at, share in enumerate(self.shares.values())
        ]
        return columns or [is_other]

    def is_unknown(self, values: pl.Series) -> pl.Series:
        return values.is_null() | ~values.is_in(list(self.shares))


Column = Number | Category


def fit_columns(table: pl.DataFrame) -> list[Column]:
    return [(Category if values.dtype == pl.String else Number).fit(values) for values in table]


def matrix(columns: list[Column], table: pl.DataFrame) -> Floats:
    encoded = [part for column in columns for part in column.encode(table[column.name])]
    return np.column_stack(encoded)


def by_column(columns: list[Column], cells: Floats) -> Floats:
    """Adds up the parts of each column, along the last axis."""
    starts = np.cumsum([0, *(column.width for column in columns[:-1])])
    return np.add.reduceat(cells, starts, axis=-1)
