"""Whether the files' times can be put on one clock."""

from datetime import time

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.parts import Part, Work
from earlybell.tables import ENROLMENT, OFFSET_SUFFIX, SCHEMAS, Account, FileAccount

# Summer time moves one zone by an hour; more than that is a second zone.
WIDEST_ZONE_MINUTES = 60
REMEDY = "Name the course's zone, as in --timezone Europe/Madrid."


def check_zones(parts: list[Part], account: Account) -> None:
    """For when the course's zone is not given."""
    offsets = [(part.account, _offsets(part.table)) for part in parts]
    files = {offset: file.file for file, found in offsets for offset in found}
    if files and max(files) - min(files) > WIDEST_ZONE_MINUTES:
        raise InputError(
            f"The times in {files[max(files)]} are in another zone than those in "
            f"{files[min(files)]}. {REMEDY}"
        )
    # A platform stores UTC wherever the course is. In their own tables, users mean what they write.
    in_utc = [file.file for file, found in offsets if found == {0} and file.role not in SCHEMAS]
    if not in_utc:
        return
    for part in parts:
        if _has_wall_clock(part.table):
            raise InputError(
                f"The times in {in_utc[0]} are in UTC, and those in {part.account.file} are local "
                f"time in a zone that it does not state. {REMEDY}"
            )
    account.notes.append(
        f"The times in {in_utc[0]} are in UTC, so days end at its midnight. {REMEDY}"
    )


def is_between_zones(gap: pl.Expr) -> pl.Expr:
    minutes = gap.dt.total_minutes().abs()
    return (minutes % 15 == 0) & minutes.is_between(1, 26 * 60)


def refuse_shifted_hand_ins(part: Work, others: list[Work]) -> None:
    minute = pl.col("submitted").dt.truncate("1m")
    own = part.table.select(*ENROLMENT, own=minute).drop_nulls()
    for other in (other for other in others if other.is_set_to_all):
        pairs = other.table.drop_nulls("submitted").join(own, on=ENROLMENT)
        gaps = pairs.group_by("task", gap=minute - pl.col("own")).len()
        if gaps.filter(
            is_between_zones(pl.col("gap")), pl.col("len") > max(4, own.height / 2)
        ).height:
            raise two_zones(part.account, other.account)


def two_zones(one: FileAccount, other: FileAccount) -> InputError:
    return InputError(
        f"{one.file} and {other.file} show the same things at different hours, so they were "
        "downloaded in different time zones. Leave one out, or have one person download both."
    )


def _offsets(table: pl.DataFrame) -> set[int]:
    columns = table.select(cs.ends_with(OFFSET_SUFFIX))
    return {offset for column in columns for offset in column.drop_nulls().unique()}


def _has_wall_clock(table: pl.DataFrame) -> bool:
    """Plain dates mean the same in any zone."""
    for column in table.select(cs.by_name("time", "due", "submitted", "graded", require_all=False)):
        offsets = table.get_column(column.name + OFFSET_SUFFIX, default=None)
        bare = column if offsets is None else column.filter(offsets.is_null())
        if (~bare.dt.time().is_in([time(0), time(23, 59, 59)])).any():
            return True
    return False
