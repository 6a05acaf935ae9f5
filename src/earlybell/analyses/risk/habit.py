"""A habit of putting work off, as a reason on the weekly list."""

import polars as pl

from earlybell.analyses.procrastination.habits import habit_signs
from earlybell.analyses.procrastination.playbook import Playbook
from earlybell.analyses.procrastination.scale import FEWEST_TASKS, HIGHEST_CUTS, MODERATE
from earlybell.analyses.risk.comparisons import PLAN_AHEAD, Reason
from earlybell.features.punctuality import tally, task_states
from earlybell.tables import ENROLMENT
from earlybell.words import number


def habit_reasons(counted: pl.DataFrame, playbook: Playbook) -> dict[tuple[str, str], Reason]:
    """For those whom `procrastination` is sure to call moderate or high, by course and student.

    Someone who is never late has only missed work, which is a reason of its own.
    """
    if counted["task"].n_unique() < FEWEST_TASKS:
        return {}
    states, lapses = task_states(counted), pl.col("late") + pl.col("missing")
    students = (
        tally(states)
        .with_columns(usual=lapses.median().over("course"))
        .filter(pl.col("tasks") >= FEWEST_TASKS, pl.col("late") > 0, lapses > pl.col("usual"))
        .filter(pl.col("severity") > HIGHEST_CUTS[MODERATE - 1] + 1e-9)
    )
    if students.is_empty():
        return {}
    signs = habit_signs(states, playbook).unique(ENROLMENT, keep="first")
    reasons = {}
    for own in students.join(signs, on=ENROLMENT, how="left").to_dicts():
        what = (
            f"{own['late']} late and {own['missing']} missing"
            if own["missing"]
            else f"{own['late']} late"
        )
        said = (
            f"Often puts work off: {what} of {own['tasks']} tasks; the class median is "
            f"{number(own['usual'])} late or missing"
        )
        action = playbook.themes[own["theme"]].action if own["theme"] else PLAN_AHEAD
        reasons[own["course"], own["student"]] = Reason(said, action)
    return reasons
