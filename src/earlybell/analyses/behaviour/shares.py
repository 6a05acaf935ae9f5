"""How much of the time shows the behaviour: by student, by place, and along each student's work."""

import polars as pl

PROBABILITY, WEIGHT = pl.col("probability"), pl.col("weight")
# A clip with no known length still counts, if there is no other.
INSTANT = 1e-6


def shares(clips: pl.DataFrame, by: str) -> pl.DataFrame:
    """Highest first. `share_of_time` adds up probabilities, which flags alone would misjudge."""
    return (
        _weighted(clips)
        .drop_nulls(by)
        .group_by(by)
        .agg(
            share_of_time=_mean(PROBABILITY),
            flagged_share_of_time=_mean(pl.col("flagged")),
            clips=pl.len(),
            flagged_clips=pl.sum("flagged"),
            minutes=pl.when(pl.col("seconds").count() > 0).then(pl.sum("seconds") / 60),
            **({} if by == "student" else {"students": pl.n_unique("student")}),
        )
        .with_columns(pl.col(pl.Float64).round(6))
        .sort("share_of_time", by, descending=[True, False])
    )


def overall_share(clips: pl.DataFrame) -> float:
    return float(_weighted(clips).select(_mean(PROBABILITY)).item())


def timelines(clips: pl.DataFrame, students: pl.Series, parts: int) -> pl.DataFrame:
    """Each student's work in at most so many stretches, with `left` and `right` from 0 to 1."""
    right = WEIGHT.cum_sum() / WEIGHT.sum()
    return (
        _weighted(clips)
        .filter(pl.col("student").is_in(students.implode()))
        .with_columns(
            left=(right - WEIGHT / WEIGHT.sum()).over("student"), right=right.over("student")
        )
        .group_by("student", part=(pl.col("left") * parts + 1e-9).floor(), maintain_order=True)
        .agg(
            pl.min("left"),
            pl.max("right"),
            probability=_mean(PROBABILITY),
            flagged=_mean(pl.col("flagged")) >= 0.5,
        )
    )


def _weighted(clips: pl.DataFrame) -> pl.DataFrame:
    seconds = pl.col("seconds")
    return clips.with_columns(weight=seconds.fill_null(seconds.median()).fill_null(1) + INSTANT)


def _mean(values: pl.Expr) -> pl.Expr:
    return (values * WEIGHT).sum() / WEIGHT.sum()
