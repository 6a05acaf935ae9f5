"""Whether each student opens what classmates open, and how soon."""

import polars as pl

from earlybell.features.enrolment import decay, per_student_and


def materials(events: pl.LazyFrame, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """One row for each student in a course whose events name their items.

    An item weighs as much as the share of the class that opened it, and its age is the mean age of
    those first openings. Items older than a late enrolment are not held against the student.
    """
    students = enrolled.lazy().select("row", "course", "class_size", "enrolment_age")

    def students_own(column: pl.Series) -> pl.Expr:
        return pl.lit(column).gather(pl.col("row"))

    course_number = students_own(enrolled["course"].to_physical().cast(pl.UInt64))
    firsts = pl.col("age").max().alias("first_age"), pl.col("count").sum()
    opened = (
        per_student_and(events.drop_nulls("item"), pl.col("item").to_physical(), *firsts)
        .select("row", "first_age", "count", item=course_number * 2**32 + pl.col("other"))
        .collect()
        .lazy()
    )
    reach, item_age = pl.col("reach"), pl.col("item_age")
    items = (
        opened.group_by("item")
        .agg(pl.col("row").min(), openers=pl.len(), item_age=pl.col("first_age").mean())
        .join(students.drop("enrolment_age"), on="row")
        .select("course", "item", "item_age", reach=pl.col("openers") / pl.col("class_size"))
        .with_columns(recent_reach=reach * decay(item_age, 7), core=reach >= 0.5)
        .collect()
        .lazy()
    )
    weights = pl.col("reach", "recent_reach", "core")
    available = (
        students.select("course", "enrolment_age")
        .unique()
        .join(items, on="course")
        .filter(item_age <= pl.col("enrolment_age"))
        .group_by("course", "enrolment_age")
        .agg(weights.sum().name.suffix("_available"))
    )
    reached = (
        opened.join(items.drop("course"), on="item")
        .filter(item_age <= students_own(enrolled["enrolment_age"]))
        .group_by("row")
        .agg(
            weights.sum(),
            material_age=(reach * item_age).sum(),
            opening_delay=(reach * (item_age - pl.col("first_age"))).sum(),
            visits=(reach * pl.col("count").log()).sum(),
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
