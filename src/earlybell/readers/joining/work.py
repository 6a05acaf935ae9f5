"""One row for each student and task, from all that the files know of hand-ins, marks and dates."""

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.joining.tasks import TASK, name_tasks, with_deadlines, with_scores
from earlybell.readers.parts import Part, Parts, Work, stack
from earlybell.tables import (
    ENROLMENT,
    FLAG,
    NUMBER,
    OFFSET_SUFFIX,
    SCHEMAS,
    Account,
    conform,
    is_session,
)
from earlybell.words import listing

ROW_OF_WORK = [*ENROLMENT, "task"]
ONLY_IN_PARTS = {"points": NUMBER, "maximum": NUMBER, "has_own_deadline": FLAG}


def submissions_table(parts: Parts, students: pl.DataFrame) -> pl.DataFrame:
    stated = _stated(parts.submissions)
    _note_absent_rows(stated, students, parts.account)
    for part in parts.work:
        _give_way(part, stated, parts.account)
    work = [part for part in parts.work if part.table.height]
    facts = name_tasks(work, parts.tasks, stated, parts.account)
    tables = [with_deadlines(stated, facts)]
    if work:
        merged = with_deadlines(_set_to_all(_merged(work), work, students), facts)
        _note_unknown_deadlines(merged, facts, parts.account)
        tables.append(with_scores(_owed(merged, students), facts, parts.account))
    whole = stack(tables).drop(*ONLY_IN_PARTS, "task_id", strict=False)
    return conform(whole, "submissions")


def _stated(files: list[Part]) -> pl.DataFrame:
    stated = conform(stack([part.table for part in files]), "submissions")
    if len(files) > 1:
        stated = stated.unique(list(SCHEMAS["submissions"]), maintain_order=True)
        twice = stated.filter(pl.struct(ROW_OF_WORK).is_duplicated())
        if twice.height:
            raise InputError(
                f'The submissions files disagree about the task "{twice["task"][0]}" of student '
                f"{twice['student'][0]}. Give only the newest file for each task."
            )
    return stated


def _note_absent_rows(work: pl.DataFrame, students: pl.DataFrame, account: Account) -> None:
    without = students.join(work, on="course", how="semi").join(work, on=ENROLMENT, how="anti")
    if without.height:
        names = without.select(pl.coalesce("name", pl.col("student").cast(pl.String)))
        account.notes.append(
            f"The submissions have no row for {listing(names.to_series().sort())}, so no task is "
            "taken to be set to them. Work that was not handed in needs a row, with "
            '"submitted" empty.'
        )


def _give_way(part: Work, stated: pl.DataFrame, account: Account) -> None:
    """A submissions table is the user's last word on a course's tasks, if not its register."""
    kept = part.table.filter(
        is_session() | ~pl.col("course").is_in(stated["course"].unique().to_list())
    )
    if kept.height < part.table.height and not part.is_set_to_all:
        account.notes.append(
            f"The tasks in {part.account.file} are left out, as a submissions table takes their "
            "place. To use them, leave that table out."
        )
    absent = {name: pl.lit(None, dtype) for name, dtype in ONLY_IN_PARTS.items()}
    part.table = conform(kept, "submissions").with_columns(
        **{name: empty for name, empty in absent.items() if name not in kept}
    )


def _merged(work: list[Work]) -> pl.DataFrame:
    """Files may be of different ages, so the latest hand-in, deadline and marking count."""
    rows = stack([part.table for part in work]).drop_nulls("student")
    latest = ["due", "submitted", "graded"]
    earliest = ["first_submitted", "retracted", "resubmitted"]

    def offset_of(name: str) -> pl.Expr:
        return pl.col(name + OFFSET_SUFFIX).sort_by(name, descending=name in earliest)

    def newest(name: str) -> pl.Expr:
        return pl.col(name).last(ignore_nulls=True)

    # A log that ends with the work taken back outweighs an older download that still has it.
    taken_back = pl.col("retracted").filter(pl.col("submitted").is_null()).max()
    stands = (pl.max("submitted") > taken_back).fill_null(True)
    return (
        rows.sort("graded", maintain_order=True)
        .group_by(ROW_OF_WORK, maintain_order=True)
        .agg(
            pl.max("due", "graded", "excused", "is_done", "is_late", "has_own_deadline"),
            pl.min(*earliest),
            pl.when(stands).then(pl.max("submitted")),
            *map(newest, ["score", "points", "maximum", "weight"]),
            *(
                offset_of(name).last(ignore_nulls=True)
                for name in [*latest, *earliest]
                if name + OFFSET_SUFFIX in rows
            ),
        )
    )


def _set_to_all(merged: pl.DataFrame, work: list[Work], students: pl.DataFrame) -> pl.DataFrame:
    tasks = [part.table.select(TASK) for part in work if part.is_set_to_all]
    if not tasks:
        return merged
    everyone = students.select(ENROLMENT).join(pl.concat(tasks).unique(), on="course")
    return stack([merged, everyone.join(merged, on=ROW_OF_WORK, how="anti")])


def _note_unknown_deadlines(work: pl.DataFrame, facts: pl.DataFrame, account: Account) -> None:
    unknown = work.filter("has_own_deadline", pl.col("due").is_null())
    unknown = unknown.join(facts.drop_nulls("due"), on=TASK, how="semi")
    if unknown.height:
        account.notes.append(
            f"For {listing(unknown['task'].unique().sort())}, some students have an extension or "
            "override whose date no file gives, so they are not held to the usual deadline. "
            "The task's grading worksheet has those dates."
        )


def _owed(work: pl.DataFrame, students: pl.DataFrame) -> pl.DataFrame:
    """Platforms list every task for everyone, even one that fell due before they enrolled."""
    enrolled = students.select(*ENROLMENT, "enrolled")
    begun = pl.any_horizontal(
        pl.col("submitted", "first_submitted").is_not_null(),
        pl.col("score", "points") > 0,
        "is_done",
    )
    too_early = (pl.col("due") < pl.col("enrolled")).fill_null(False)
    return (
        work.join(enrolled, on=ENROLMENT, maintain_order="left")
        .filter(begun | ~too_early)
        .drop("enrolled")
    )
