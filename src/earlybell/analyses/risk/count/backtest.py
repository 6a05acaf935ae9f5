"""How each week's count would have done on unseen classes, beside the past failure rate."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from msgspec.structs import replace

from earlybell.analyses.risk.count.estimate import count_class
from earlybell.analyses.risk.count.expectation import learned
from earlybell.analyses.risk.count.fitting import fit_count, with_signals
from earlybell.analyses.risk.scoring import starter
from earlybell.evaluation.splits import Split, apart, grouped
from earlybell.modelfile import CountModel

FORWARD, BY_COURSE, WITHIN_COURSE = "forward in time", "on courses left out", "within one course"
COURSE_FOLDS, PARTS_OF_A_COURSE = 5, 3
FIGURES = ["count_error", "past_rate_error", "count_coverage", "count_width"]


@dataclass(frozen=True)
class CountBacktest:
    tested: str
    # A row for each tested `group` of students and week. The figures are shares of the group.
    classes: pl.DataFrame

    def by(self, column: str) -> pl.DataFrame:
        return self.classes.group_by(column).agg(pl.col(FIGURES).mean().round(4)).sort(column)

    @property
    def means(self) -> dict[str, float]:
        """Over the weeks, of the means over the classes."""
        return self.by("week").select(pl.col(FIGURES).mean().round(4)).row(0, named=True)


def learn_to_count(
    history: pl.DataFrame, forward: list[Split], seed: int
) -> tuple[CountModel, CountBacktest]:
    rows, prior = with_signals(history), starter().count
    tested, splits = (FORWARD, forward) if forward else _other_splits(rows, seed)
    classes = []
    for number, split in enumerate(splits, start=1):
        learn = rows.filter(split.learn)
        model, past_rates = fit_count(learn, prior), _past_rates(learn)
        for students in rows.filter(split.test).partition_by("course", "week"):
            group = f"Part {number}" if tested == WITHIN_COURSE else students["course"][0]
            classes.append({"group": group} | _tested(students, model, past_rates))
    backtest = CountBacktest(tested, pl.DataFrame(classes))
    model, means = fit_count(rows, prior), backtest.means
    # Parts of one cohort say nothing of the next, so they earn the model no record.
    if tested != WITHIN_COURSE:
        model = replace(
            model,
            error=means["count_error"],
            past_rate_error=means["past_rate_error"],
            coverage=means["count_coverage"],
        )
    return model, backtest


def _other_splits(rows: pl.DataFrame, seed: int) -> tuple[str, list[Split]]:
    """The ranking's folds spread the failures evenly, and so would give the count away."""
    if rows["course"].n_unique() > 1:
        splits = [apart(rows, split) for split in grouped(rows, "course", COURSE_FOLDS, seed)]
        # A course that is a copy of the others leaves nobody to learn from.
        if splits := [split for split in splits if split.learn.any()]:
            return BY_COURSE, splits
    student = rows["kin"].cast(pl.String).rank("dense").to_numpy() - 1
    part = pl.Series(np.random.default_rng(seed).permutation(student.max() + 1)[student])
    part %= PARTS_OF_A_COURSE
    return WITHIN_COURSE, [Split(part != n, part == n) for n in range(PARTS_OF_A_COURSE)]


def _past_rates(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.group_by("subject", "week").agg(pl.sum("failed"), students=pl.len())


def _tested(students: pl.DataFrame, model: CountModel, past: pl.DataFrame) -> dict[str, float]:
    week, subject, start = students.select("week", "subject", "start").row(0)
    count = count_class(students, learned(model, week, subject, start))
    size, failed = students.height, int(students["failed"].sum())
    # The subject's own rate where it has one, in the nearest week.
    if (own := past.filter(pl.col("subject").eq_missing(subject))).height:
        past = own
    distance = (pl.col("week") - week).abs()
    past_rate = past.filter(distance == distance.min()).select(
        pl.sum("failed") / pl.sum("students")
    )
    return {
        "week": week,
        "count_error": abs(count.expected - failed) / size,
        "past_rate_error": abs(past_rate.item() - failed / size),
        "count_coverage": float(count.low <= failed <= count.high),
        "count_width": (count.high - count.low) / size,
    }
