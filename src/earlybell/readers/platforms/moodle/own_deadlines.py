"""Extensions and overrides: which deadline holds for whom."""

import polars as pl

from earlybell.readers.parts import stack
from earlybell.readers.platforms.moodle import deeds
from earlybell.readers.platforms.moodle.deeds import deed
from earlybell.tables import ENROLMENT, FLAG, ID, OFFSET_SUFFIX, TEXT, TIME, Account
from earlybell.words import listing

EXTENSION, FOR_A_USER, FOR_A_GROUP = 0, 1, 2
# An exception to a task's deadline, for a student or a group. One that does not move the deadline
# changes something else, such as the cut-off. One that moves it without `due` leaves it unknown.
EXCEPTIONS: dict[str, pl.DataType] = {
    **{"course": ID, "task": ID, "task_id": TEXT, "student": ID, "group": ID},
    **{"rank": pl.Int32(), "order": pl.Float64(), "moves": FLAG, "due": TIME, "extended": TIME},
}
WHOSE = ["course", "student", "group", "rank"]
MEMBERS = {"group": ID, "student": ID}


def own_deadlines(
    stated: list[pl.DataFrame],
    members: list[pl.DataFrame],
    logged: pl.DataFrame | None,
    account: Account,
) -> pl.DataFrame:
    """A row for each student and task to which an exception applies.

    An extension comes before a user's override, and that before the first of their groups'.
    """
    exceptions = stack([pl.DataFrame(schema=EXCEPTIONS), *stated])
    if logged is not None:
        # The log says that there is an exception, but not its date.
        undated = _in_log(logged)
        grants = undated.drop_nulls("task_id").select(*WHOSE, "task_id", "extended")
        exceptions = exceptions.drop("extended").join(
            grants, on=[*WHOSE, "task_id"], how="left", nulls_equal=True
        )
        for task in ("task_id", "task"):
            same = [*WHOSE, task]
            undated = undated.join(
                exceptions.drop_nulls(task), on=same, how="anti", nulls_equal=True
            )
        exceptions = stack([exceptions, undated])
        members = members or [_members(logged)]
    exceptions = exceptions.filter("moves")
    everyone = stack([pl.DataFrame(schema=MEMBERS), *members]).select(*MEMBERS).unique()
    unplaced = exceptions.drop_nulls("group").join(everyone, on="group", how="anti")
    if unplaced.height:
        account.notes.append(
            f"For {listing(unplaced['task'].unique().sort())}, a group has a deadline of its own, "
            "but no file says who is in it, so its members may wrongly count as late. Add the "
            "task's grading worksheet, or a dump of groups_members."
        )
    of_groups = exceptions.drop("student").join(everyone, on="group")
    return (
        stack([exceptions.drop_nulls("student"), of_groups])
        .with_columns(which=pl.coalesce("task_id", pl.col("task").cast(TEXT)))
        .sort("rank", "order", nulls_last=True)
        .unique([*ENROLMENT, "which"], keep="first", maintain_order=True)
        .select(
            *ENROLMENT,
            "task",
            "task_id",
            "extended",
            pl.col(f"^due({OFFSET_SUFFIX})?$"),
            has_own_deadline=True,
        )
    )


def rank_of_override() -> pl.Expr:
    return pl.when(pl.col("group").is_null()).then(FOR_A_USER).otherwise(FOR_A_GROUP)


def _in_log(logged: pl.DataFrame) -> pl.DataFrame:
    rows = logged.filter(deed.is_in([deeds.EXTENDS, deeds.OVERRIDES, deeds.ENDS_OVERRIDE]))
    rank = pl.when(deed == deeds.EXTENDS).then(EXTENSION).otherwise(rank_of_override())
    return (
        rows.drop_nulls("task")
        .group_by("course", "task", "task_id", "group", student="target", rank=rank)
        .agg(moves=deed.sort_by("time").last() != deeds.ENDS_OVERRIDE, extended=pl.min("time"))
    )


def _members(logged: pl.DataFrame) -> pl.DataFrame:
    return (
        logged.filter(deed.is_in([deeds.ADDS_TO_GROUP, deeds.TAKES_FROM_GROUP]))
        .group_by("group", student="target")
        .agg(stays=deed.sort_by("time").last() == deeds.ADDS_TO_GROUP)
        .filter("stays")
        .drop_nulls()
    )
