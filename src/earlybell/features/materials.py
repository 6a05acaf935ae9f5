"""Whether each student opens what classmates open, how soon, and how long they stay with it."""

import polars as pl

from earlybell.features.enrolment import decay, per_student_and

reach, item_age, in_use = pl.col("reach"), pl.col("item_age"), pl.col("in_use")
first_age, last_age = pl.col("first_age"), pl.col("last_age")


def materials(events: pl.LazyFrame, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """One row for each student in a course whose events name their items.

    An item weighs as much as the share of the class that opened it, and its age is the mean age of
    those first openings. Items older than a late enrolment are not held against the student.
    """
    students = enrolled.lazy().select("row", "course", "class_size", "enrolment_age")
    opened = _opened(events, enrolled)
    items = _items(opened, students)
    weights = pl.col("reach", "recent_reach", "core")
    available = (
        students.select("course", "enrolment_age")
        .unique()
        .join(items, on="course")
        .filter(item_age <= pl.col("enrolment_age"))
        .group_by("course", "enrolment_age")
        .agg(weights.sum().name.suffix("_available"), in_use_available=in_use.sum())
    )
    reached = (
        opened.join(items.drop("course"), on="item")
        .filter(item_age <= _students_own(enrolled["enrolment_age"]))
        .group_by("row")
        .agg(
            weights.sum(),
            items_opened=pl.len(),
            recent_items=pl.sum("warmth"),
            in_use=(in_use * pl.col("warmth")).sum(),
            return_share=(first_age > last_age).mean(),
            material_age=(reach * item_age).sum(),
            opening_delay=(reach * (item_age - first_age)).sum(),
            lingering=(reach * (pl.col("item_last_age") - last_age)).sum(),
            visits=(reach * pl.col("count").log()).sum(),
        )
    )
    return (
        students.join(available, on=["course", "enrolment_age"])
        .join(reached, on="row", how="left")
        .select(
            "row",
            "return_share",
            pl.col("items_opened", "recent_items").fill_null(0),
            _mean_or_worst("material_age"),
            _mean_or_worst("opening_delay"),
            lingering=pl.col("lingering") / reach,
            revisits=pl.col("visits") / reach,
            coverage=_share_of("reach"),
            recent_coverage=_share_of("recent_reach"),
            current_coverage=_share_of("in_use"),
            core_opened=pl.col("core").fill_null(0),
            core_items="core_available",
        )
    )


def _students_own(column: pl.Series) -> pl.Expr:
    return pl.lit(column).gather(pl.col("row"))


def _opened(events: pl.LazyFrame, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """A row for each student and item. `item` becomes a number that differs between courses."""
    age = pl.col("age")
    totals = age.max().alias("first_age"), age.min().alias("last_age"), pl.col("count").sum()
    course = _students_own(enrolled["course"].to_physical().cast(pl.UInt64))
    return (
        per_student_and(events.drop_nulls("item"), pl.col("item").to_physical(), *totals)
        .with_columns(item=course * 2**32 + pl.col("other"), warmth=decay(last_age, 7))
        .drop("key", "other")
        .collect()
        .lazy()
    )


def _items(opened: pl.LazyFrame, students: pl.LazyFrame) -> pl.LazyFrame:
    return (
        opened.group_by("item")
        .agg(
            pl.col("row").min(),
            reach=pl.len(),
            in_use=pl.sum("warmth"),
            item_age=first_age.mean(),
            item_last_age=last_age.mean(),
        )
        .join(students, on="row")
        .with_columns(pl.col("reach", "in_use") / pl.col("class_size"))
        .with_columns(recent_reach=reach * decay(item_age, 7), core=reach >= 0.5)
        .drop("row", "class_size", "enrolment_age")
        .collect()
        .lazy()
    )


def _share_of(weight: str) -> pl.Expr:
    return (pl.col(weight).fill_null(0) / pl.col(f"{weight}_available")).fill_nan(None)


def _mean_or_worst(total: str) -> pl.Expr:
    """Someone who opened nothing is a day behind the slowest who did."""
    mean = pl.col(total) / reach
    return mean.fill_null(mean.max().over("course") + 1)
