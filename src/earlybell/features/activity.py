"""How much, how lately and how steadily each student was active."""

import polars as pl

from earlybell.features.enrolment import decay, decayed_span, per_student_and

age, count, days_in = pl.col("age"), pl.col("count"), pl.col("days_in")


def activity(events: pl.LazyFrame, enrolled: pl.DataFrame) -> pl.LazyFrame:
    """One row for each student, with zeros for a student who did nothing."""
    calendar = enrolled.lazy().select("row", "course", "days_in", "course_days")
    days = (
        per_student_and(events, age, count.sum())
        .sort("key")
        .select("row", "count", age=pl.col("other").cast(pl.Int32))
    )
    same_student = pl.col("row") == pl.col("row").shift()
    week = age // 7
    days = days.with_columns(
        gap=pl.when(same_student).then(age.diff()),
        opens_week=~(same_student & (week == week.shift())).fill_null(False),
    ).join(calendar.drop("course"), on="row")

    counts_as_week = pl.col("opens_week") & (age < days_in)
    # The root keeps one long sitting from counting as a week's work.
    effort = count.sqrt()
    sums = {
        "actions": count,
        "active_days": age >= 0,
        "days_since_joining": age < days_in,
        "early_days": age >= pl.col("course_days"),
        "days_of_14": age < 14,
        "actions_of_14": count * (age < 14),
        "active_weeks": counts_as_week,
        "recent_weeks": counts_as_week * decay(week, 3),
        "recent_days": decay(age, 7),
        "latest_effort": effort * decay(age, 3),
        "recent_effort": effort * decay(age, 7),
        "effort": effort * decay(age, 21),
        "information": count * count.log(2),
    }
    totals = (
        days.with_columns(**sums)
        .group_by("row")
        .agg(
            pl.col(*sums).sum(),
            per_day=count.median(),
            gap=pl.col("gap").median(),
            days_silent=age.min(),
        )
    )
    weeks_in = (days_in + 6) // 7
    actions = pl.col("actions")
    own_silence = pl.min_horizontal("days_silent", days_in)
    usual_silence = own_silence.median().over("course")
    return (
        calendar.join(totals, on="row", how="left")
        .with_columns(pl.col(*sums, "per_day").fill_null(0))
        .with_columns(
            pl.col("gap").fill_null(2 * pl.col("gap").max().over("course")),
            pl.col("days_silent").fill_null(
                pl.max_horizontal(days_in, pl.col("days_silent").max().over("course") + 1)
            ),
            pl.col("recent_weeks") / decayed_span(weeks_in, 3),
            pl.col("recent_days") / decayed_span(days_in, 7),
            pl.col("latest_effort") / decayed_span(days_in, 3),
            pl.col("recent_effort") / decayed_span(days_in, 7),
            pl.col("effort") / decayed_span(days_in, 21),
            weeks_in=weeks_in,
            week_share=pl.col("active_weeks") / weeks_in,
            day_share=pl.col("days_since_joining") / days_in,
            entropy=(actions.log(2) - pl.col("information") / actions).fill_nan(0).clip(0),
        )
        .with_columns(long_silence=((own_silence - usual_silence - 2) / 12).clip(0, 1))
        .drop("information", "course", "days_in", "course_days")
    )


def by_kind(events: pl.LazyFrame) -> pl.LazyFrame:
    """Each student's `count` of each kind of action, and the same with old ones fading."""
    return (
        events.drop_nulls("action")
        .group_by("row", "action")
        .agg(count.sum(), lately=(count * decay(age, 14)).sum())
    )
