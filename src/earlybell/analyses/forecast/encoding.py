"""From columns with numbers, categories and gaps to a matrix."""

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
        known = values.drop_nulls().to_numpy() if values.count() else np.zeros(1)
        low = float(np.quantile(known, TAIL, method="higher"))
        high = float(np.quantile(known, 1 - TAIL, method="lower"))
        low, high = sorted([low, high])
        held, gaps = np.clip(known, low, high), values.null_count()
        figures = float(held.mean()), float(held.std()), float(np.median(known))
        return cls(
            values.name, low, high, *figures, gaps / len(values), gaps >= FEWEST_WITH_A_VALUE
        )

    @property
    def width(self) -> int:
        return 1 + self.flags_gaps

    def encode(self, values: pl.Series) -> list[pl.Series]:
        filled = values.clip(self.low, self.high).fill_null(self.mean)
        return [filled, values.is_null()][: self.width]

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

    def encode(self, values: pl.Series) -> list[pl.Series]:
        values = values.fill_null("")
        is_other = (~values.is_in(list(self.shares))).cast(pl.Float64)
        columns = [is_other * share + (values == value) for value, share in self.shares.items()]
        return columns or [is_other]

    def is_unknown(self, values: pl.Series) -> pl.Series:
        return values.is_null() | ~values.is_in(list(self.shares))


Column = Number | Category


def fit_columns(table: pl.DataFrame) -> list[Column]:
    return [(Category if values.dtype == pl.String else Number).fit(values) for values in table]


def matrix(columns: list[Column], table: pl.DataFrame) -> Floats:
    encoded = [part for column in columns for part in column.encode(table[column.name])]
    return np.column_stack([part.cast(pl.Float64).to_numpy() for part in encoded])


def by_column(columns: list[Column], cells: Floats) -> Floats:
    """Adds up the parts of each column, along the last axis."""
    starts = np.cumsum([0, *(column.width for column in columns[:-1])])
    return np.add.reduceat(cells, starts, axis=-1)
