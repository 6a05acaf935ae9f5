"""Missed work, in words that claim no more than the files show."""

from typing import NamedTuple

import polars as pl

from earlybell.words import listing

NOT_HANDED_IN, LISTED, NO_MARK, ZERO = "not handed in", "listed", "no mark", "zero"
# For one task: what is so of the student, and of the one or many classmates who did it.
OF_ONE_TASK = {
    NOT_HANDED_IN: ("Has not handed in", "has", "have"),
    LISTED: ("Has not handed in", "is not listed as missing it", "are not listed as missing it"),
    NO_MARK: ("Has no mark for", "has done it", "have done it"),
    ZERO: ("Has a mark of 0 for", "has done better", "have done better"),
}
OF_SEVERAL = {
    NOT_HANDED_IN: "not handed in",
    LISTED: "not handed in",
    NO_MARK: "with no mark",
    ZERO: "marked 0",
}


class Undone(NamedTuple):
    task: str
    state: str
    did: int
    of: int


def undone_by_student(tasks: pl.DataFrame) -> dict[int, list[Undone]]:
    """Each student's missed tasks, latest first."""
    # A gradebook's blank or zero need not mean that nothing was handed in.
    state = (
        pl.when(pl.col("is_presumed").any().over("task"))
        .then(pl.lit(LISTED))
        .when(~pl.col("by_marks") | pl.col("is_done").eq_missing(False))
        .then(pl.lit(NOT_HANDED_IN))
        .when("is_zero")
        .then(pl.lit(ZERO))
        .otherwise(pl.lit(NO_MARK))
    )
    tasks = tasks.with_columns(
        state=state, did=pl.col("done").sum().over("task"), of=pl.len().over("task")
    ).sort("deadline", "task", descending=[True, False])
    missed: dict[int, list[Undone]] = {}
    for row, *task in tasks.filter("owed", ~pl.col("done")).select("row", *Undone._fields).rows():
        missed.setdefault(row, []).append(Undone(*task))
    return missed


def of_one(missed: Undone) -> str:
    said, one, many = OF_ONE_TASK[missed.state]
    others = f"{missed.did:,} of {missed.of:,} in the class {one if missed.did == 1 else many}"
    return f"{said} “{missed.task}”; {others}"


def of_several(missed: list[Undone], owed: int) -> str:
    found = {task.state for task in missed}
    states = dict.fromkeys(words for state, words in OF_SEVERAL.items() if state in found)
    names = listing((f"“{task.task}”" for task in missed), 3)
    return f"{len(missed)} of {owed} tasks {' or '.join(states)} ({names})"
