"""The reports of Canvas's New Analytics: the roster, late, missing and excused work, activity."""

from pathlib import PurePath

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import values
from earlybell.readers.options import Options
from earlybell.readers.parts import OTHER_IDS, Part, Parts, Roster, Work
from earlybell.readers.platforms.canvas.gradebook import TEST_STUDENT
from earlybell.readers.sheet import Sheet
from earlybell.readers.times import read_times
from earlybell.tables import ID, OFFSET_SUFFIX, TEXT

USER_ID = ["Student ID", "User ID"]
NAME = ["Student Name", "Sortable Name", "User Name"]
WORK_TIMES = {"due": "Due Date", "submitted": "Submitted Date", "graded": "Graded Date"}
VISIT_TIMES = {"first": "First Viewed", "last": "Last Viewed", "day": "Start Date"}
COUNTS = ["Times Viewed", "Times Participated"]
HEADERS = [
    *(*USER_ID, *NAME, *WORK_TIMES.values(), *VISIT_TIMES.values(), *COUNTS),
    *("Student SIS ID", "Course ID", "Section Name", "Assignment Name", "Content Name"),
]

ROSTER, ACTIVITY, UNCLEAR = "Canvas class roster", "Canvas course activity", "Canvas assignments"
LATE, MISSING, EXCUSED = (f"Canvas {kind} assignments" for kind in ("late", "missing", "excused"))
FLAGS = {
    LATE: {"is_done": True, "is_late": True},
    MISSING: {"is_done": False},
    EXCUSED: {"excused": True},
}
# An abbreviation such as CST stands for several zones, and is the course's own in any case.
ZONE_NAME = r"(?i)(:\d\d(?:\s*[ap]m)?)\s+(?:[a-fh-tv-z][a-z]{0,3}t|msk|wib)$"


def recognise(sheet: Sheet) -> str | None:
    if not sheet.find(*USER_ID):
        return None
    if sheet.has("Content Name", "Times Viewed"):
        return ACTIVITY
    if sheet.has("Assignment Name", "Section Name"):
        return _kind_of_work(sheet)
    return ROSTER if sheet.has("Student SIS ID", "Section Name") else None


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    visits = []
    for sheet in sheets:
        role = sheet.account.role
        if role == UNCLEAR:
            raise InputError(
                f"{sheet.name} is one of Canvas's reports on assignments, but its columns do not "
                'say which. Put "late", "missing" or "excused" in the file\'s name.'
            )
        if name := sheet.find(*NAME):
            is_test = pl.col(name).cast(TEXT).str.contains(TEST_STUDENT)
            sheet.keep(~is_test.fill_null(False), "of the test student")
        people = _people(sheet)
        if role == ROSTER:
            is_new = people["student"].is_first_distinct()
            sheet.keep(pl.lit(is_new), "of a student's further section")
            parts.rosters.append(Roster(_roster(sheet, people.filter(is_new)), sheet.account))
        elif people.height:
            named = people.unique(people.select(pl.exclude("name")).columns, maintain_order=True)
            parts.rosters.append(Roster(named, sheet.account, is_whole_class=False))
            who = people.drop("name", strict=False)
            if role == ACTIVITY:
                visits.append(Part(_visits(sheet, who, options), sheet.account))
            else:
                parts.work.append(Work(_work(sheet, who, options), sheet.account))
    _keep_fullest(visits)
    parts.events += [Part(_events(each.table), each.account, is_derived=True) for each in visits]


def _kind_of_work(sheet: Sheet) -> str:
    name = PurePath(sheet.name).name.casefold()
    if "excused" in name or any("excused" in column.casefold() for column in sheet.columns):
        return EXCUSED
    if sheet.has("Submitted Date"):
        return LATE
    return MISSING if "missing" in name or sheet.has("Unlock Date") else UNCLEAR


def _people(sheet: Sheet) -> pl.DataFrame:
    columns = [values.ids(sheet, sheet.need(*USER_ID), required=True).alias("student")]
    if course := sheet.find("Course ID"):
        columns.append(values.ids(sheet, course, required=True).alias("course"))
    if name := sheet.find(*NAME):
        columns.append(sheet.table[name].cast(TEXT).alias("name"))
    return pl.DataFrame(columns)


def _roster(sheet: Sheet, people: pl.DataFrame) -> pl.DataFrame:
    sis_ids = values.ids(sheet, sheet.need("Student SIS ID")).cast(TEXT)
    email = sheet.find("Email")
    return people.with_columns(
        pl.concat_list(sis_ids).alias(OTHER_IDS),
        sheet.table[sheet.need("Section Name")],
        email=sheet.table[email].cast(TEXT) if email else None,
    )


def _times(sheet: Sheet, wanted: dict[str, str], options: Options) -> list[pl.Series]:
    columns = {name: found for name, header in wanted.items() if (found := sheet.find(header))}
    for column in columns.values():
        text = sheet.table[column]
        if text.dtype == TEXT and text.str.contains(r"[A-Za-z]$").any():
            sheet.table = sheet.table.with_columns(text.str.replace(ZONE_NAME, "$1"))
    return read_times(sheet, columns, options)


def _work(sheet: Sheet, who: pl.DataFrame, options: Options) -> pl.DataFrame:
    task = values.ids(sheet, sheet.need("Assignment Name"), required=True).alias("task")
    work = who.with_columns(task, *_times(sheet, WORK_TIMES, options), **FLAGS[sheet.account.role])
    if maximum := sheet.find("Points Possible"):
        work = work.with_columns(maximum=values.numbers(sheet, maximum))
    if task_id := sheet.find("Assignment ID"):
        work = work.with_columns(task_id=values.ids(sheet, task_id).cast(TEXT))
    return work


def _visits(sheet: Sheet, who: pl.DataFrame, options: Options) -> pl.DataFrame:
    """A row for each student and item: how often it was used, and when first and last."""
    sheet.need(*VISIT_TIMES.values())
    counts = [values.numbers(sheet, found) for name in COUNTS if (found := sheet.find(name))]
    for count in counts:
        wrong = ~count.is_between(0, 1e9) | (count != count.floor())
        sheet.refuse_any(wrong, count.name, "is not a count. Download the report again.")
    kind = sheet.find("Content Type")
    visits = who.with_columns(
        *(time for time in _times(sheet, VISIT_TIMES, options) if OFFSET_SUFFIX not in time.name),
        action=values.ids(sheet, kind) if kind else pl.lit(None, ID),
        item=values.ids(sheet, sheet.need("Content Name")),
        count=pl.sum_horizontal(counts).cast(pl.Int64),
    )
    times = [name for name in VISIT_TIMES if name in visits]
    visits = visits.with_columns(
        first=pl.coalesce(times), last=pl.coalesce(pl.col("^last$"), *times)
    ).drop("day", strict=False)
    sheet.account.skip("with no date", visits["first"].null_count())
    visits = visits.drop_nulls("first")
    sheet.account.skip("with no view", int((visits["count"] == 0).sum()))
    return visits.filter(pl.col("count") > 0)


def _keep_fullest(downloads: list[Part]) -> None:
    """A later download has the same rows again, some with higher counts."""
    if len(downloads) < 2:
        return
    same = pl.struct(pl.col("^(course|student|action|item|first)$"))
    rows = pl.concat(
        (part.table.with_columns(file=pl.lit(file)) for file, part in enumerate(downloads)),
        how="diagonal",
    )
    is_fullest = pl.col("file") == pl.col("file").get(pl.col("count").arg_max()).over(same)
    kept = rows.filter(is_fullest)
    for file, part in enumerate(downloads):
        table = kept.filter(file=file).select(part.table.columns)
        part.account.skip("also in another file", part.table.height - table.height)
        part.table = table


def _events(visits: pl.DataFrame) -> pl.DataFrame:
    """Only the first and the last use have a time. Those between are put with the first."""
    came_back = (pl.col("last") > pl.col("first")) & (pl.col("count") > 1)
    first = visits.with_columns(pl.col("count") - came_back, time="first")
    last = visits.filter(came_back).with_columns(count=pl.lit(1, pl.Int64), time="last")
    return pl.concat([first, last]).drop("first", "last")
