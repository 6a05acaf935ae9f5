"""Whether each student opens what classmates open, and how soon."""

import polars as pl

from earlybell.features.enrolment import decay


def materials(events: pl.LazyFrame, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """One row for each student in a course whose events name their items.

    An item weighs as much as the share of the class that opened it, and its age is the mean age of
    those first openings. Items older than a late enrolment are not held against the student.
    """
    students = enrolled.lazy().select("row", "course", "class_size", "enrolment_age")
    opened = (
        events.drop_nulls("item")
        .group_by("row", "item")
        .agg(first_age=pl.col("age").max(), visits=pl.col("count").sum())
        .join(students, on="row")
    )
    reach, item_age = pl.col("reach"), pl.col("item_age")
    items = (
        opened.group_by("course", "item")
        .agg(reach=pl.len() / pl.col("class_size").max(), item_age=pl.col("first_age").mean())
        .with_columns(recent_reach=reach * decay(item_age, 7), core=reach >= 0.5)
    )
    owed = item_age <= pl.col("enrolment_age")
    weights = pl.col("reach", "recent_reach", "core")
    available = (
        students.select("course", "enrolment_age")
        .unique()
        .join(items, on="course")
        .filter(owed)
        .group_by("course", "enrolment_age")
        .agg(weights.sum().name.suffix("_available"))
    )
    reached = (
        opened.join(items, on=["course", "item"])
        .filter(owed)
        .group_by("row")
        .agg(
            weights.sum(),
            material_age=(reach * item_age).sum(),
            opening_delay=(reach * (item_age - pl.col("first_age"))).sum(),
            visits=(reach * pl.col("visits").log()).sum(),
        )
    )
    return (
        students.join(available, on=["course", "enrolment_age"])
        .join(reached, on="row", how="left")
        .select(
            "row",
            _mean_or_worst("material_age"),
            _mean_or_worst("opening_delay"),
            revisits=pl.col("visits") / reach,
            coverage=reach.fill_null(0) / pl.col("reach_available"),
            recent_coverage=(
                pl.col("recent_reach").fill_null(0) / pl.col("recent_reach_available")
            ).fill_nan(None),
            core_opened=pl.col("core").fill_null(0),
            core_items="core_available",
        )
    )


def _mean_or_worst(total: str) -> pl.Expr:
    """Someone who opened nothing is a day behind the slowest who did."""
    mean = pl.col(total) / pl.col("reach")
    return mean.fill_null(mean.max().over("course") + 1)
