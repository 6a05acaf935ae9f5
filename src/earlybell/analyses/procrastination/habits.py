"""Patterns in a student's submissions that hint at why work is put off."""

import polars as pl

from earlybell.analyses.procrastination.playbook import HABITS, Playbook
from earlybell.features.punctuality import LATE, MISSING, is_lapse, state
from earlybell.tables import ENROLMENT

CLOSE_TOGETHER, JUST_LATE_DAYS = pl.duration(days=3), 2


def habit_signs(states: pl.DataFrame, playbook: Playbook) -> pl.DataFrame:
    """Each student's signs, the most telling first, with `theme` and `evidence` in words."""
    counts = _counts(states)
    mark, usual = pl.col("mark"), pl.col("mark").median().over("course")
    is_stopped = pl.col("last_missed").is_between(2, pl.col("tasks") - 1) & pl.col("is_dated")
    crowded, calm = pl.col("crowded"), pl.col("tasks") - pl.col("crowded")
    in_crowds, in_calm = pl.col("crowded_lapses"), pl.col("lapses") - pl.col("crowded_lapses")
    in_crowds_only = (in_crowds >= 2) & (calm >= 2) & (in_crowds / crowded - in_calm / calm >= 0.5)
    of_crowds = "Late or missing on {} of {} tasks due close to another, and on {} of {} others"
    signs = {
        "stopped": pl.when(is_stopped).then(
            pl.format("Missed the last {} tasks, after handing work in before", "last_missed")
        ),
        "busy weeks": pl.when(in_crowds_only).then(
            pl.format(of_crowds, in_crowds, crowded, in_calm, calm)
        ),
        "low marks": pl.when(pl.col("marked") >= 2, mark < 0.75 * usual).then(
            pl.format("Average mark {}; the class median is {}", _whole(mark), _whole(usual))
        ),
        "just late": pl.when(
            pl.col("just_late") >= 2, pl.col("just_late") >= pl.col("lapses") / 2
        ).then(pl.format("{} tasks came less than two days late", "just_late")),
    }
    found = [
        counts.select(*ENROLMENT, theme=pl.lit(theme.name), evidence=signs[habit]).drop_nulls()
        for habit in HABITS
        for theme in playbook.themes.values()
        if habit in theme.habits
    ]
    nothing = pl.lit(None, pl.String)
    empty = counts.clear().select(*ENROLMENT, theme=nothing, evidence=nothing)
    return pl.concat([empty, *found])


def _counts(states: pl.DataFrame) -> pl.DataFrame:
    due = pl.col("due")
    # Over the student, not the course: a deadline in another course weighs just as much.
    nearest = pl.min_horizontal(due.diff(), -due.diff(-1)).over("student", order_by="due")
    is_crowded = pl.col("is_crowded")
    return (
        states.with_columns(is_crowded=(nearest <= CLOSE_TOGETHER).fill_null(False))
        .group_by(ENROLMENT, maintain_order=True)
        .agg(
            tasks=pl.len(),
            lapses=is_lapse.sum(),
            is_dated=due.is_not_null().all(),
            last_missed=((state != MISSING).reverse().cum_sum() == 0).sum(),
            crowded=is_crowded.sum(),
            crowded_lapses=(is_crowded & is_lapse).sum(),
            just_late=((state == LATE) & (pl.col("days_early") > -JUST_LATE_DAYS)).sum(),
            mark=pl.mean("score"),
            marked=pl.col("score").count(),
        )
    )


def _whole(number: pl.Expr) -> pl.Expr:
    return number.round().cast(pl.Int64, strict=False)
