"""Counting the short patterns in sequences: single actions, and pairs of neighbours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from earlybell.learn.counting import Floats

# Between the two actions of a pair. With nothing before it, the pair is a sequence's opening.
THEN = "\x1f"

action, row = pl.col("action"), pl.col("row")


@dataclass(frozen=True)
class Counts:
    """A sparse table with a column for each of `patterns`."""

    table: Any
    patterns: pl.Series

    @classmethod
    def of(cls, sequences: pl.Series, prefixes: pl.Series | None = None) -> "Counts":
        """A row for each list of actions. Its prefix sets its patterns apart from others'."""
        rows = sequences.to_frame("action").with_columns(
            row=pl.int_range(pl.len()), prefix=pl.lit("" if prefixes is None else prefixes)
        )
        steps = rows.explode("action", empty_as_null=False).lazy()
        before = pl.when(row == row.shift()).then(action.shift()).otherwise(pl.lit(""))
        found = pl.concat(
            steps.select(row, pattern=pl.concat_str("prefix", *parts))
            for parts in ([action], [before, pl.lit(THEN), action])
        ).collect()
        patterns = found["pattern"].unique().sort()
        columns = found["pattern"].cast(pl.Enum(patterns)).to_physical().to_numpy()
        cells = found["row"].to_numpy().astype(np.int32), columns.astype(np.int32)
        shape = len(sequences), len(patterns)
        return cls(csr_array((np.ones(found.height), cells), shape=shape), patterns)

    def summed(self, owners: np.ndarray, size: int) -> "Counts":
        """A row for each of `size` owners."""
        cells = owners.astype(np.int32), np.arange(len(owners), dtype=np.int32)
        owned = csr_array((np.ones(len(owners)), cells), shape=(size, len(owners)))
        return Counts(owned @ self.table, self.patterns)

    def commonest(self, most: int, fewest: int, weights: Floats | None = None) -> list[str]:
        """The patterns that the most rows hold, if at least `fewest` do."""
        weights = np.ones(self.table.shape[0]) if weights is None else weights
        holders = weights @ self.table.sign()
        order = np.argsort(-holders, kind="stable")[:most]
        return self.patterns.gather(order[holders[order] >= fewest]).to_list()

    def only(self, patterns: list[str]) -> Any:
        """The table with these columns, which are 0 for a pattern that no row has."""
        wanted = pl.Series(patterns, dtype=pl.String)
        places = wanted.cast(pl.Enum(self.patterns), strict=False).to_physical().cast(pl.Int32)
        cells = places.drop_nulls().to_numpy(), places.is_not_null().arg_true().to_numpy()
        rows, columns = (each.astype(np.int32) for each in cells)
        shape = len(self.patterns), len(patterns)
        return self.table @ csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
