"""The audits of a backtest: near-copies among the students, and shuffled outcomes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from earlybell.analyses.risk.backtest import held_out, splits_of
from earlybell.errors import InputError
from earlybell.evaluation import families
from earlybell.evaluation.copied_logs import log_families
from earlybell.evaluation.copied_rows import row_families
from earlybell.evaluation.leaks import Leak
from earlybell.evaluation.metrics import auc
from earlybell.evaluation.shuffling import shuffle_test
from earlybell.modelfile import RiskModel
from earlybell.readers.ordinary.columns import typed
from earlybell.tables import ATTENDED, ENROLMENT, ID, Tables, is_session

# The shuffled test is run on so many students at most, in so many of the weeks.
MOST_SHUFFLED, WEEKS_SHUFFLED = 1000, 3


def kinship(tables: Tables, use: list[str]) -> pl.DataFrame:
    """Each enrolment with an outcome, with its `family` of near-copies if it has one, and its
    `kin`: the first id among all those that a family or a shared id joins it to."""
    students = tables.students.drop_nulls("failed").sort(ENROLMENT)
    # A register's times are the timetable's, and not the student's own.
    log = tables.events.select(*ENROLMENT, "time", "action", "item")
    if (log["action"] == ATTENDED).any():
        log = log.filter(pl.col("action").ne_missing(ATTENDED))
    unlogged = students.join(log.select("course").unique(), on="course", how="anti")
    by_marks = _gradebook_families(tables.submissions, unlogged, use)
    students = students.select(ENROLMENT).join(by_marks, ENROLMENT, "left", maintain_order="left")
    by_log = log_families(log, students)
    family = families.as_families(families.together(by_log, students["family"]))
    joined = pl.Series("joined", families.together(family, students["student"]))
    kin = pl.col("student").cast(pl.String).min().over("joined").cast(ID)
    return students.with_columns(family, joined).select(*ENROLMENT, "family", kin=kin)


def _gradebook_families(work: pl.DataFrame, students: pl.DataFrame, use: list[str]) -> pl.DataFrame:
    """For courses with no log, from a row of marks for each student. Runs that set the same tasks
    are searched together."""
    marks = work.filter(~is_session()).drop_nulls("score").join(students, ENROLMENT, "semi")
    tasks = marks.group_by("course").agg(pl.col("task").cast(pl.String).unique().sort())
    found = [students.select(*ENROLMENT, family=pl.lit(None, pl.String)).clear()]
    for number, courses in enumerate(tasks.group_by("task").agg("course")["course"]):
        own = marks.filter(pl.col("course").is_in(courses.implode()))
        table = (
            own.with_columns(task=pl.format("task {}", "task"))
            .sort("task")
            .pivot("task", index=ENROLMENT, values="score", aggregate_function="mean")
            .sort(ENROLMENT)
        )
        further = table.select(ENROLMENT).join(students, ENROLMENT, maintain_order="left")
        used = [typed(further[name]).alias(f"use {name}") for name in use]
        family = row_families(table.drop(ENROLMENT).with_columns(used))
        found.append(table.select(*ENROLMENT, family=f"{number} " + family.cast(pl.String)))
    return pl.concat(found)


def with_kin(rows: pl.DataFrame, kinship: pl.DataFrame) -> pl.DataFrame:
    if not kinship["family"].count():
        return rows
    rows = rows.drop("family", "kin").join(kinship, on=ENROLMENT, maintain_order="left")
    if min(side["kin"].n_unique() for side in rows.partition_by("failed")) < 2:
        raise InputError(
            "All the students who failed, or all who passed, are near-copies of one student, "
            "which is too few to learn from and test on. Add more courses."
        )
    return rows


def shuffled(
    rows: pl.DataFrame, fit: Callable[[pl.DataFrame], RiskModel], seed: int
) -> tuple[float | None, list[Leak]]:
    weeks, kin = rows["week"].unique().sort(), rows["kin"].unique().sort()
    weeks = weeks.gather(np.linspace(0, len(weeks) - 1, WEEKS_SHUFFLED).astype(int))
    kin = kin.sample(min(len(kin), MOST_SHUFFLED), seed=seed)
    rows = rows.filter(pl.col("week").is_in(weeks.implode()), pl.col("kin").is_in(kin.implode()))
    students = rows.select(*ENROLMENT, "kin", "failed").unique(maintain_order=True)
    if students["failed"].n_unique() < 2:
        return None, []

    def score(outcomes: NDArray[Any]) -> float | None:
        dealt = students.select(*ENROLMENT, failed=pl.Series(outcomes))
        own = rows.drop("failed").join(dealt, on=ENROLMENT, maintain_order="left")
        tested = pl.concat(
            held_out(fit(own.filter(split.learn)), own, split).with_columns(
                own["failed"].filter(split.test)
            )
            for split in splits_of(own, seed, folds=2)[1]
        )
        area: float | None = tested.select(auc(pl.col("score"), pl.col("failed"))).item()
        return area

    share = sum(int(s.test.sum()) for s in splits_of(rows, seed, folds=2)[1]) / rows.height
    groups = students["kin"].rank("dense").to_numpy()
    return shuffle_test(score, students["failed"].to_numpy(), groups, seed, share)
