"""Ways to hold students out. A split is two masks over the rows: learn, and test."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

# Runs that start closer together than this belong to one term.
TERM_GAP = timedelta(weeks=8)
TERMS_TESTED = 3
FEWEST_STUDENTS = 15
# A run's end is known only to the week.
ROUNDING = timedelta(weeks=1)


@dataclass(frozen=True)
class Split:
    learn: pl.Series
    test: pl.Series


def forward_in_time(rows: pl.DataFrame) -> list[Split]:
    """Test each of the latest terms on a model of the runs that had ended when it began.

    Empty where there are no such terms, or they hold too few students to judge by.
    """
    term_starts: list[datetime] = []
    for start in rows["start"].unique().sort():
        if not term_starts or start - term_starts[-1] >= TERM_GAP:
            term_starts.append(start)
    term = pl.Series(term_starts).search_sorted(rows["start"], side="right") - 1
    splits = [
        apart(rows, Split((term < number) & (rows["end"] <= start + ROUNDING), term == number))
        for number, start in enumerate(term_starts)
    ]
    splits = [split for split in splits if _has_enough(rows, [split.learn])][-TERMS_TESTED:]
    return splits if splits and _has_enough(rows, [split.test for split in splits]) else []


def apart(rows: pl.DataFrame, split: Split) -> Split:
    """Without learning from the `family` of anyone who is tested, where rows have one."""
    if "family" not in rows:
        return split
    tested = rows["family"].filter(split.test).drop_nulls().unique()
    return Split(split.learn & ~rows["family"].is_in(tested.implode()).fill_null(False), split.test)


def has_copies_across_courses(rows: pl.DataFrame) -> bool:
    copies = rows.select("family", "course").drop_nulls().unique()
    return copies["family"].is_duplicated().any()


def _has_enough(rows: pl.DataFrame, masks: list[pl.Series]) -> bool:
    students = rows.select("course", "student", "failed").filter(pl.any_horizontal(masks)).unique()
    failed = students["failed"]
    return len(failed) >= FEWEST_STUDENTS and min(failed.sum(), (~failed).sum()) >= 2


def grouped(rows: pl.DataFrame, by: str, folds: int, seed: int) -> list[Split]:
    """All rows of one group fall in one fold, and failures are spread evenly over the folds."""
    groups = rows.group_by(by).agg(pl.col("failed").mean()).sort(by)
    shuffled = groups[np.random.default_rng(seed).permutation(groups.height)]
    dealt = shuffled.sort("failed", maintain_order=True).select(by, fold=pl.row_index() % folds)
    fold = rows.select(by).join(dealt, on=by, maintain_order="left")["fold"]
    return [Split(fold != number, fold == number) for number in range(min(folds, groups.height))]
