"""Choosing each student's action from their own evidence."""

import polars as pl

from earlybell.analyses.procrastination.answers import answer_signs
from earlybell.analyses.procrastination.habits import habit_signs
from earlybell.analyses.procrastination.playbook import Playbook
from earlybell.tables import ENROLMENT

MOST_EVIDENCE = 2


def signs_of(states: pl.DataFrame, answers: pl.DataFrame, playbook: Playbook) -> pl.DataFrame:
    """Each student's strongest `theme` with its `evidence`, for those who show any sign."""
    habits = habit_signs(states, playbook).with_columns(weight=0.0)
    signs = pl.concat([answer_signs(answers, playbook), habits]).sort(
        pl.col("weight").sum().over(*ENROLMENT, "theme").round(6),
        descending=True,
        maintain_order=True,
    )
    of_strongest = pl.col("evidence").filter(pl.col("theme") == pl.first("theme"))
    return signs.group_by(ENROLMENT).agg(
        pl.first("theme"), of_strongest.unique(maintain_order=True).head(MOST_EVIDENCE)
    )


def with_actions(students: pl.DataFrame, signs: pl.DataFrame, playbook: Playbook) -> pl.DataFrame:
    """`theme`, `evidence` and `action`, where `needs_action`. No sign leaves only the last."""
    wording = {name: theme.action for name, theme in playbook.themes.items()}
    action = pl.col("theme").replace_strict(
        wording, default=playbook.plain_action, return_dtype=pl.String
    )
    nothing_came = pl.col("theme").is_not_null() & (pl.col("severity") == 1)
    first = pl.when(nothing_came).then(pl.lit(playbook.if_nothing_came))
    return (
        students.join(signs, on=ENROLMENT, how="left", maintain_order="left")
        .with_columns(action=pl.concat_str(first, action, separator=" ", ignore_nulls=True))
        .with_columns(pl.when("needs_action").then(pl.col("theme", "evidence", "action")))
    )
