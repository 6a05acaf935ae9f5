"""What the readers of event streams share: from rows of who did what to events, people and work.

A reader stacks its sheets with `stacked`, fills in what it knows of `MEANINGS`, and calls
`hand_over`.
"""

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.parts import APART, Part, Parts, Roster, Work, count_skipped
from earlybell.readers.platforms.streams.names import (
    described,
    titled,
    with_courses_inferred,
    without_own_words,
)
from earlybell.readers.platforms.streams.people import people_in, with_staff_settled
from earlybell.readers.platforms.streams.rows import (
    NO_COURSE,
    is_repeat,
    skipping,
    stacked,
    time_as,
)
from earlybell.readers.platforms.streams.work import deadlines_in, work_in
from earlybell.readers.sheet import Sheet
from earlybell.tables import ENROLMENT, FLAG, ID, NUMBER, OFFSET_SUFFIX, TEXT, TIME, FileAccount
from earlybell.words import listing

__all__ = [
    "NO_COURSE",
    "described",
    "hand_over",
    "is_repeat",
    "skipping",
    "stacked",
    "titled",
    "with_courses_inferred",
    "without_own_words",
]

MEANINGS: dict[str, pl.DataType] = {
    **dict.fromkeys(["course", "student", "name", "email", "action", "item", "task"], TEXT),
    # Further ids of the person, with a line break between them.
    "other_ids": TEXT,
    # Why the row is of no use. It can still show that someone `is_staff`.
    "skipped": TEXT,
    **dict.fromkeys(["is_staff", "is_activity", "is_hand_in"], FLAG),
    # A deed that is usually the staff's, and a sign of a student other than a hand-in.
    **dict.fromkeys(["seems_staff", "is_studying"], FLAG),
    # True for an enrolment and false for its end.
    "enrols": FLAG,
    # For a second row made of one record, which the file's account does not count.
    "is_extra": FLAG,
    **dict.fromkeys(["score", "points", "maximum"], NUMBER),
    "due": TIME,
}


def hand_over(log: pl.DataFrame, sheets: list[Sheet], parts: Parts) -> None:
    accounts = [sheet.account for sheet in sheets]
    has_ids = "id" in log and not log["id"].filter(log["is_activity"]).has_nulls()
    absent = {name: pl.lit(None, dtype) for name, dtype in MEANINGS.items() if name not in log}
    has_courses = log["course"].null_count() < log.height
    log = (
        log.with_columns(**absent)
        .select(*MEANINGS, "file", "time", cs.ends_with(OFFSET_SUFFIX))
        .with_columns(
            pl.col("course", "student", "action", "item", "task").cast(ID),
            pl.col("is_extra", "is_staff").fill_null(False),
        )
    )
    log = with_staff_settled(log)
    people = people_in(log.drop_nulls("course") if has_courses else log)
    if people[APART].is_not_null().any():
        log = skipping(log, {"done by staff": pl.col("is_staff").any().over(ENROLMENT)})
    count_skipped(log.filter(~pl.col("is_extra")), accounts)
    used = log.filter(pl.col("skipped").is_null())
    if used.is_empty():
        raise _nothing_used(accounts[0])

    def placed(table: pl.DataFrame) -> pl.DataFrame:
        return table if has_courses else table.drop("course")

    if has_courses:
        parts.people.append(people)
    else:
        parts.rosters.append(Roster(placed(people), accounts[0], is_whole_class=False))
    events = used.filter("is_activity").select(
        *ENROLMENT,
        *time_as("time"),
        "action",
        "item",
        "file",
        "is_extra",
        count=pl.lit(1, pl.Int64),
    )
    files = events.partition_by("file", "is_extra", as_dict=True, include_key=False)
    for (file, is_extra), rows in files.items():
        parts.events.append(
            Part(placed(rows), accounts[file], is_derived=is_extra, is_unrepeated=has_ids)
        )
    work = work_in(used)
    if work.height:
        parts.work.append(Work(placed(work), accounts[0], is_set_to_all=True))
        deadlines = deadlines_in(used, work)
        if deadlines.height:
            parts.tasks.append(Part(placed(deadlines), accounts[0]))


def _nothing_used(account: FileAccount) -> InputError:
    reasons = listing(f"{rows:,} {why}" for why, rows in account.skipped.items())
    return InputError(
        f"{account.file} shows nothing that a student did in a course. Its rows: "
        f"{reasons or 'none'}. Export a time when students were at work, or leave it out."
    )
