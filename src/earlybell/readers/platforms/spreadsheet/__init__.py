"""A teacher's own sheet: a row for each student, and a column for each task or session."""

from dataclasses import replace
from itertools import combinations

import polars as pl

from earlybell.readers.gradebooks import roster_of
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, Roster
from earlybell.readers.platforms.spreadsheet import people
from earlybell.readers.platforms.spreadsheet.dates import read_dates
from earlybell.readers.platforms.spreadsheet.layout import Layout, layout_of
from earlybell.readers.platforms.spreadsheet.marks import add_marks, dates_in_tasks, readings_of
from earlybell.readers.platforms.spreadsheet.register import add_register
from earlybell.readers.sheet import Sheet
from earlybell.words import listing

HEADERS = people.HEADERS

# Each of these marks one of Earlybell's own tables.
OWN_COLUMNS = ["time", "timestamp", "task", "action", "item", "failed", "withdrawn"]


def recognise(sheet: Sheet) -> str | None:
    is_own = sheet.find(*OWN_COLUMNS) or sheet.has("rank", "risk")
    if is_own or not people.identity_of(sheet).columns:
        return None
    layout = layout_of(sheet)
    if not layout.is_convincing:
        return None
    kinds = ["tasks"] * bool(layout.tasks) + ["attendance"] * bool(layout.sessions)
    return f"a sheet of {listing(kinds)}"


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    layouts = [layout_of(sheet) for sheet in sheets]
    rosters = [people.students_in(sheet) for sheet in sheets]
    _tell_pages_apart(sheets, layouts, rosters)
    for sheet, layout, roster in zip(sheets, layouts, rosters, strict=True):
        parts.rosters.append(Roster(roster_of(sheet, roster), sheet.account))
        if sheet.table.is_empty():
            continue
        columns = [*layout.sessions, *layout.tasks]
        readings = readings_of(sheet, layout.tasks)
        written = [*(c.date for c in columns if c.date), *dates_in_tasks(sheet, readings)]
        dates = read_dates(sheet, written, options, parts.account)
        add_marks(sheet, layout, readings, dates, options, parts)
        add_register(sheet, layout, dates, options, parts)
        if layout.others:
            parts.account.notes.append(
                f"In {sheet.name}, these columns are not taken for tasks or attendance: "
                f"{listing(layout.others, 12)}."
            )


def _tell_pages_apart(
    sheets: list[Sheet], layouts: list[Layout], rosters: list[pl.DataFrame]
) -> None:
    """Two pages of a workbook may each have a "Quiz 1" or a "Week 1" for the same students."""
    for earlier, later in combinations(range(len(sheets)), 2):
        book, _, page = sheets[later].name.rpartition(" [")
        if not (book and sheets[earlier].name.startswith(f"{book} [")):
            continue
        if not {*rosters[earlier].to_series()} & {*rosters[later].to_series()}:
            continue
        first, second = layouts[earlier], layouts[later]
        # One page's marks and another's dates of hand-in are about the same task.
        for taken, columns in (first.tasks, second.tasks), (first.sessions, second.sessions):
            names = {(column.name, column.has_marks) for column in taken if not column.is_empty}
            columns[:] = [
                replace(c, name=f"{c.name} [{page}") if (c.name, c.has_marks) in names else c
                for c in columns
            ]
