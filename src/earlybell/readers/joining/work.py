"""One row for each student and task, from all that the files know of hand-ins, marks and dates."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import PurePath

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.joining.tasks import TASK, name_tasks, with_deadlines, with_scores
from earlybell.readers.parts import Part, Parts, Work, stack, with_offsets
from earlybell.tables import (
    ENROLMENT,
    FLAG,
    NUMBER,
    OFFSET_SUFFIX,
    SCHEMAS,
    TIME,
    Account,
    conform,
    is_session,
)
from earlybell.words import listing

ROW_OF_WORK = [*ENROLMENT, "task"]
ONLY_IN_PARTS = {
    **{"points": NUMBER, "maximum": NUMBER, "has_own_deadline": FLAG},
    **{"log_begins": TIME, "is_before_log": FLAG},
}


def submissions_table(parts: Parts, students: pl.DataFrame) -> pl.DataFrame:
    stated = _stated(parts.submissions)
    _note_absent_rows(stated, students, parts.account)
    for part in parts.work:
        _give_way(part, stated, parts.account)
    work = [part for part in parts.work if part.table.height]
    facts = name_tasks(work, parts.tasks, stated, parts.account)
    tables = [with_deadlines(stated, facts)]
    if work:
        rows = stack([part.table for part in sorted(work, key=_age)]).drop_nulls("student")
        merged = _merged(with_scores(rows, facts, parts.account))
        merged = with_deadlines(_set_to_all(merged, work, students), facts)
        _note_unknown_deadlines(merged, facts, parts.account)
        tables.append(_owed(_within_the_log(merged, parts.account), students).sort(ROW_OF_WORK))
    spare = [*ONLY_IN_PARTS, "log_begins" + OFFSET_SUFFIX, "task_id"]
    whole = stack(tables).drop(spare, strict=False)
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


def _age(part: Work) -> datetime:
    """When the file was downloaded, or else the last thing that it shows."""
    in_name = re.search(r"(20\d\d)-?(\d\d)-?(\d\d)", PurePath(part.account.file).name)
    with suppress(ValueError):
        if in_name and not part.downloaded:
            return datetime(int(in_name[1]), int(in_name[2]), int(in_name[3]), 23, 59)
    latest = part.table.select(pl.max_horizontal("submitted", "graded").max()).item()
    return part.downloaded or latest or datetime.min


def _merged(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows come oldest file first. The latest hand-in, deadline and marking count."""
    if not rows.select(ROW_OF_WORK).is_duplicated().any():
        return rows
    earliest = ["first_submitted", "retracted", "resubmitted", "extended"]
    graded, score, submitted = pl.col("graded"), pl.col("score"), pl.col("submitted")
    # A mark with a date is surer than one without.
    by_date = rows.sort("graded", maintain_order=True).with_columns(
        dated=pl.when(score.is_not_null()).then(graded)
    )
    is_remarked = score.filter(pl.col("dated").is_not_null()).n_unique() > 1
    marks = by_date.group_by(ROW_OF_WORK).agg(
        score.last(ignore_nulls=True),
        graded.max(),
        first_score=pl.when(is_remarked).then(score.filter(pl.col("dated").is_not_null()).first()),
        first_graded=pl.when(is_remarked).then(pl.min("dated")),
    )
    # A log that ends with the work taken back outweighs an older download that still has it.
    taken_back = pl.col("retracted").filter(submitted.is_null()).max()
    stands = (submitted.max() > taken_back).fill_null(True)
    newest = pl.col("due", "usual_due", "weight", "excused", "is_done", "is_late").last(
        ignore_nulls=True
    )
    merged = rows.group_by(ROW_OF_WORK).agg(
        newest,
        pl.min(*earliest),
        pl.max("has_own_deadline"),
        pl.when(stands).then(submitted.max()),
        pl.when(pl.col("log_begins").null_count() == 0).then(pl.max("log_begins", "is_before_log")),
    )
    merged = merged.join(marks, on=ROW_OF_WORK).with_columns(
        pl.when(submitted.is_null() | pl.col("is_done")).then("is_done")
    )
    return with_offsets(merged, rows)


def _set_to_all(merged: pl.DataFrame, work: list[Work], students: pl.DataFrame) -> pl.DataFrame:
    tasks = [part.table.select(*TASK, "log_begins") for part in work if part.is_set_to_all]
    if not tasks:
        return merged
    begins = pl.col("log_begins")
    each = pl.concat(tasks).group_by(TASK).agg(pl.when(begins.null_count() == 0).then(begins.min()))
    everyone = students.select(ENROLMENT).join(each, on="course")
    return stack([merged, everyone.join(merged, on=ROW_OF_WORK, how="anti")])


def _within_the_log(work: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Work is not missing just because the log begins after it was handed in."""
    is_unseen = pl.all_horizontal(
        (pl.col("due") < pl.col("log_begins")) | pl.col("is_before_log"),
        pl.col("submitted", "retracted").is_null(),
    ).fill_null(False)
    if len(tasks := work.filter(is_unseen)["task"].unique().sort()):
        account.notes.append(
            f"The log begins too late to show who handed in {listing(tasks)}, so that counts "
            "neither way. Download the log for all days."
        )
    return work.filter(~is_unseen)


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
        pl.col("score") > 0,
        "is_done",
    )
    too_early = (pl.col("due") < pl.col("enrolled")).fill_null(False)
    return (
        work.join(enrolled, on=ENROLMENT, maintain_order="left")
        .filter(begun | ~too_early)
        .drop("enrolled")
    )
