"""Ways to hold students out. A split is two masks over the rows: learn, and test."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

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
    fold = pl.Series(dealt(rows[by], rows["failed"], folds, seed))
    return [Split(fold != number, fold == number) for number in range(fold.n_unique())]


def dealt(groups: ArrayLike, outcomes: ArrayLike, folds: int, seed: int) -> NDArray[np.int64]:
    """Each row's fold. A group stays in one, and outcomes are spread evenly over them."""
    rows = pl.DataFrame({"group": groups, "outcome": outcomes})
    means = rows.group_by("group").agg(pl.mean("outcome").round(9)).sort("group")
    shuffled = means[np.random.default_rng(seed).permutation(means.height)]
    hands = shuffled.sort("outcome", maintain_order=True).with_columns(fold=pl.row_index() % folds)
    return rows.join(hands, on="group", maintain_order="left")["fold"].cast(pl.Int64).to_numpy()
