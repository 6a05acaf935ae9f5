"""Ways to hold students out. A split is two masks over the rows: learn, and test."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

# Runs that start closer together than this belong to one term.
TERM_GAP = timedelta(weeks=8)
TERMS_TESTED = 3


@dataclass(frozen=True)
class Split:
    learn: pl.Series
    test: pl.Series


def forward_in_time(rows: pl.DataFrame) -> list[Split]:
    """Test each of the latest terms on a model of the terms before it. Empty for a single term."""
    term_starts: list[datetime] = []
    for start in rows["start"].unique().sort():
        if not term_starts or start - term_starts[-1] >= TERM_GAP:
            term_starts.append(start)
    term = pl.Series(term_starts).search_sorted(rows["start"], side="right") - 1
    tested = range(1, len(term_starts))[-TERMS_TESTED:]
    return [Split(term < number, term == number) for number in tested]


def grouped(rows: pl.DataFrame, by: str, folds: int, seed: int) -> list[Split]:
    """All rows of one group fall in one fold, and failures are spread evenly over the folds."""
    groups = rows.group_by(by).agg(pl.col("failed").mean()).sort(by)
    shuffled = groups[np.random.default_rng(seed).permutation(groups.height)]
    dealt = shuffled.sort("failed", maintain_order=True).select(by, fold=pl.row_index() % folds)
    fold = rows.select(by).join(dealt, on=by, maintain_order="left")["fold"]
    return [Split(fold != number, fold == number) for number in range(min(folds, groups.height))]
