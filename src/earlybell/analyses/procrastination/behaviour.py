"""What a class's behaviour up to a moment offers to predict from."""

import polars as pl

from earlybell.analyses.procrastination.record import records
from earlybell.analyses.procrastination.scale import level_name
from earlybell.features.punctuality import task_states
from earlybell.features.standing import ACTIVITY_THEMES, MEASURES, standing
from earlybell.features.weekly import features_of
from earlybell.tables import ENROLMENT, ID, Tables

LEVEL_SO_FAR = "Level so far"
LAPSED_SO_FAR, MISSING_SO_FAR = "Share late or missing so far", "Share missing so far"
# As standings in the class, which carry from one class to the next.
STANDINGS = [
    measure
    for measure in MEASURES
    if measure.name
    in (
        *("days_silent", "recent_days", "effort", "early_days", "coverage", "opening_delay"),
        *("promptness", "work_ahead", "mark_rank", "enrolled_days_before"),
    )
]
NAMES = [LEVEL_SO_FAR, LAPSED_SO_FAR, MISSING_SO_FAR, *(measure.label for measure in STANDINGS)]


def behaviour_of(known: Tables, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each student, and the states of the tasks due so far, from what `as_of` has cut.

    A column is empty for a class in which it tells nobody apart.
    """
    features = features_of(known)
    states = task_states(features.tasks)
    is_active = (pl.col("actions") > 0).any().over("course")
    standings = {
        measure.label: pl.when(
            pl.col(measure.name).n_unique().over("course") > 1,
            is_active if measure.theme in ACTIVITY_THEMES else pl.lit(True),
        ).then(standing(measure))
        for measure in STANDINGS
    }
    nobody = dict.fromkeys(ENROLMENT, ID) | dict.fromkeys(
        ["tasks", "late", "missing", "level"], pl.Int64()
    )
    work = pl.concat(
        [
            pl.DataFrame(schema=nobody),
            *(record.with_levels.select(*nobody) for record in records(states, seed).values()),
        ]
    ).select(
        *ENROLMENT,
        level_name(pl.col("level")).alias(LEVEL_SO_FAR),
        ((pl.col("late") + pl.col("missing")) / pl.col("tasks")).alias(LAPSED_SO_FAR),
        (pl.col("missing") / pl.col("tasks")).alias(MISSING_SO_FAR),
    )
    students = features.students.select(*ENROLMENT, **standings)
    return students.join(work, on=ENROLMENT, how="left", maintain_order="left"), states
