"""Whether each task that was due came on time, late or not at all."""

import polars as pl

from earlybell.features.work import TASK, done, is_late
from earlybell.tables import ENROLMENT

ON_TIME, LATE, MISSING = "on time", "late", "missing"
# It came, but nothing shows whether the student was in time.
UNTIMED = "handed in"
SEVERITY = {ON_TIME: 0.0, UNTIMED: 0.0, LATE: 0.5, MISSING: 1.0}
# A few tasks on which a whole class is dated late have a wrong deadline, or dates of marking.
NEARLY_ALL, FEWEST_TO_DOUBT_A_DATE = 0.95, 20

state = pl.col("state")
is_lapse = state.is_in([LATE, MISSING])


def task_states(counted: pl.DataFrame) -> pl.DataFrame:
    """Each task that a student owed by a known deadline, in order of time, with its `state`.

    `counted` comes from `work.tasks`. `days_early` is negative for late work.
    """
    due, handed_in = pl.col("due"), pl.col("handed_in")
    # In a sheet that notes some work as late, undated work without the note was in time.
    is_unremarked = is_late.any().over("course") & handed_in.is_null().all().over(TASK)
    notes_lateness = is_unremarked | is_late.is_not_null().any().over(TASK)
    is_judged = due.is_not_null() | is_late.is_not_null()
    is_judged |= notes_lateness & due.is_null().all().over(TASK)
    late = pl.coalesce(is_late, handed_in > due, pl.when(notes_lateness).then(False))
    share, timed = pl.col("late").mean().over(TASK), pl.col("late").count().over(TASK)
    is_doubted = (share >= NEARLY_ALL) & (timed >= FEWEST_TO_DOUBT_A_DATE)
    doubted, normal = (
        pl.col("task").filter(name).n_unique().over("course")
        for name in ("is_doubted", "is_normal")
    )
    rows = (
        counted.lazy()
        .filter("owed", is_judged, ~(due < pl.col("late_enrolment")).fill_null(False))
        .with_columns(late=pl.when(done).then(late))
        .with_columns(is_doubted=is_doubted.fill_null(False), is_normal=share < 0.5)
        .with_columns(is_misdated=pl.col("is_doubted") & (normal > 0) & (doubted <= normal + 1))
    )
    is_untimed = pl.col("late").is_null() | pl.col("is_misdated")
    days_early = (due - handed_in).dt.total_seconds() / 86_400
    return (
        rows.select(
            *("row", *ENROLMENT, "task", "due", "score", "is_misdated"),
            state=pl.when(~done)
            .then(pl.lit(MISSING))
            .when(is_untimed)
            .then(pl.lit(UNTIMED))
            .when("late")
            .then(pl.lit(LATE))
            .otherwise(pl.lit(ON_TIME)),
            days_early=pl.when(~is_untimed).then(days_early),
        )
        .with_columns(severity=state.replace_strict(SEVERITY, return_dtype=pl.Float64))
        .sort("course", "student", "due", *in_natural_order("task"))
        .collect()
    )


def in_natural_order(column: str) -> list[pl.Expr]:
    """Keys that sort "Task 2" before "Task 10"."""
    name = pl.col(column).cast(pl.String)
    number = name.str.extract(r"(\d+)").cast(pl.Int64, strict=False)
    return [name.str.extract(r"^(\D*)"), number, name]


def tally(states: pl.DataFrame) -> pl.DataFrame:
    """A row for each student with a task. `severity` is 0 if all came on time, 1 if none came."""
    return states.group_by(ENROLMENT, maintain_order=True).agg(
        tasks=pl.len().cast(pl.Int64),
        late=(state == LATE).sum().cast(pl.Int64),
        missing=(state == MISSING).sum().cast(pl.Int64),
        severity=pl.mean("severity"),
    )
