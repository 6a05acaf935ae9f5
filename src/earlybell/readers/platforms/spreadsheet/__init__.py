"""A teacher's own sheet: a row for each student, and a column for each task or session."""

from copy import deepcopy
from dataclasses import replace
from itertools import combinations

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.gradebooks import reserved_columns, roster_of
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, Roster
from earlybell.readers.platforms.spreadsheet import people
from earlybell.readers.platforms.spreadsheet.dates import read_dates
from earlybell.readers.platforms.spreadsheet.evidence import Evidence, evidence_in, evidence_needed
from earlybell.readers.platforms.spreadsheet.layout import Layout, layout_of
from earlybell.readers.platforms.spreadsheet.marks import add_marks, dates_in_tasks, readings_of
from earlybell.readers.platforms.spreadsheet.register import add_register
from earlybell.readers.platforms.spreadsheet.rows import keep_students
from earlybell.readers.platforms.spreadsheet.two_rows import join_header_rows
from earlybell.readers.sheet import Sheet
from earlybell.tables import Account
from earlybell.words import listing

HEADERS = people.HEADERS

# Each of these marks one of Earlybell's own tables.
OWN_COLUMNS = ["time", "timestamp", "task"]
STUDENTS = "students"
REMEDY = 'To count a column as a task, give its maximum in a row labelled "Out of".'


def recognise(sheet: Sheet) -> str | None:
    is_own = sheet.find(*OWN_COLUMNS) or sheet.has("rank", "risk")
    if is_own or not people.identity_of(sheet).columns:
        return None
    layout = _trial_layout(sheet, Options())
    if evidence_in(layout) < evidence_needed(sheet, is_beside_activity=False):
        return None
    kinds = ["tasks"] * bool(layout.tasks) + ["attendance"] * bool(layout.sessions)
    return f"a sheet of {listing(kinds)}"


def settle_roles(
    sheets: list[Sheet], has_activity: bool, options: Options, account: Account
) -> None:
    """Take for tables of students those that are too doubtful, given the other files."""
    if not (has_activity or len(sheets) > 1 or options.use):
        return
    layouts = [_trial_layout(sheet, options) for sheet in sheets]
    found = list(map(evidence_in, layouts))
    for sheet, layout, evidence in zip(sheets, layouts, found, strict=True):
        is_beside_work = any(
            other > max(evidence, Evidence.SOME) and _file(beside) != _file(sheet)
            for beside, other in zip(sheets, found, strict=True)
        )
        if evidence >= evidence_needed(sheet, has_activity or is_beside_work):
            continue
        sheet.account.role = STUDENTS
        taken = (column.column for column in [*layout.tasks, *layout.sessions])
        if columns := [column for column in taken if column not in layout.guessed]:
            account.notes.append(
                f"{sheet.name} is taken for a table of students, so its columns "
                f"({listing(columns, 5)}) are no tasks or attendance. {REMEDY}"
            )


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    layouts, rosters = [], []
    for sheet in sheets:
        join_header_rows(sheet)
        has_work = sheet.account.role != STUDENTS
        layouts.append(layout_of(sheet, reserved_columns(sheet, options)) if has_work else Layout())
        keep_students(sheet, parts.account)
        rosters.append(people.students_in(sheet, options))
    _tell_pages_apart(sheets, layouts, rosters)
    for sheet, layout, roster in zip(sheets, layouts, rosters, strict=True):
        parts.rosters.append(Roster(roster_of(sheet, roster), sheet.account))
        if sheet.table.is_empty():
            continue
        _refuse_unclear_headers(sheet, layout)
        readings = readings_of(sheet, layout.tasks)
        in_headers = [column.date for column in [*layout.sessions, *layout.tasks] if column.date]
        in_cells = list(dates_in_tasks(sheet, readings))
        dates = read_dates(sheet, in_headers, in_cells, options, parts.account)
        add_marks(sheet, layout, readings, dates, options, parts)
        add_register(sheet, layout, dates, options, parts)
        _note_columns(sheet, layout, parts.account)


def _file(sheet: Sheet) -> str:
    return sheet.name.rpartition(" [")[0] or sheet.name


def _trial_layout(sheet: Sheet, options: Options) -> Layout:
    """Leaves the sheet as it is, since another reader may yet take it."""
    copy = replace(sheet, account=deepcopy(sheet.account))
    join_header_rows(copy)
    return layout_of(copy, reserved_columns(copy, options))


def _refuse_unclear_headers(sheet: Sheet, layout: Layout) -> None:
    for column in layout.tasks:
        if column.header.is_unclear and (pair := column.header.date):
            as_maximum = column.column.replace(pair, pair.replace("/", " /"))
            as_deadline = column.column.replace(pair, f"(due {pair})")
            raise InputError(
                f'{sheet.name}, column "{column.column}": {pair} could be a day, or a number and '
                f'a maximum. Write such headers like "{as_deadline}" or "{as_maximum}".'
            )


def _note_columns(sheet: Sheet, layout: Layout, account: Account) -> None:
    if layout.guessed:
        account.notes.append(
            f"In {sheet.name}, these columns are taken for tasks or attendance from their cells "
            f"alone: {listing(layout.guessed, len(layout.guessed))}. Leave one out with --ignore."
        )
    if layout.others:
        account.notes.append(
            f"In {sheet.name}, these columns are not taken for tasks or attendance: "
            f"{listing(layout.others, 12)}. {REMEDY}"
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
