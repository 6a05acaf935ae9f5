"""Canvas's gradebook export."""

import re

import polars as pl

from earlybell.readers import values
from earlybell.readers.gradebooks import EXCUSED, NOT_SET, TaskColumn, add_gradebook
from earlybell.readers.options import Options
from earlybell.readers.parts import OTHER_IDS, Parts
from earlybell.readers.platforms.canvas.courses import Book, course_names
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import ID, TEXT

ROLE = "Canvas gradebook"
FURTHER_IDS = ["SIS User ID", "SIS Login ID", "Integration ID"]
HEADERS = ["Student", "ID", "Section", "LastName", "FirstName", *FURTHER_IDS]

ASSIGNMENT = re.compile(r"(.+?) ?[(\uff08](\d+)[)\uff09]")
WORDS = {"ex": EXCUSED, "n/a": NOT_SET}
TEST_STUDENT = r"(?i)^(student, ?test|test student)$"
# The test student's name is translated, but its login is always a digest.
TEST_LOGIN = r"^[0-9a-fA-F]{40}$"


def recognise(sheet: Sheet) -> str | None:
    names = _name_columns(sheet)
    if not (names and sheet.has("ID")):
        return None
    has_own_rows = sheet.has("Section") and _is_points_row(sheet).any()
    has_tasks = any(map(ASSIGNMENT.fullmatch, sheet.columns))
    is_canvas = sheet.find(*FURTHER_IDS) or (has_own_rows and has_tasks)
    return ROLE if is_canvas else None


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    tasks = [_tasks(sheet) for sheet in sheets]
    people = [_people(sheet) for sheet in sheets]
    books = [
        Book(sheet.name, set(listed["student"]), {task.task_id for task in columns})
        for sheet, listed, columns in zip(sheets, people, tasks, strict=True)
    ]
    courses = course_names(books, parts)
    for sheet, listed, columns in zip(sheets, people, tasks, strict=True):
        add_gradebook(sheet, listed, columns, options, parts, WORDS.get)
    for part in [*parts.rosters, *parts.work]:
        if course := courses.get(part.account.file):
            part.table = part.table.with_columns(course=pl.lit(course, ID))


def _name_columns(sheet: Sheet) -> list[str]:
    if student := sheet.find("Student"):
        return [student]
    return list(filter(None, map(sheet.find, ["LastName", "FirstName"])))


def _names(sheet: Sheet) -> pl.Series:
    names = pl.concat_str(_name_columns(sheet), separator=", ", ignore_nulls=True)
    return sheet.table.select(name=names.replace("", None)).to_series()


def _is_points_row(sheet: Sheet) -> pl.Series:
    return _names(sheet).str.contains(r"(?i)^points\s+possible$").fill_null(False)


def _is_test_student(sheet: Sheet) -> pl.Series:
    is_test = _names(sheet).str.contains(TEST_STUDENT)
    login, sis = sheet.find("SIS Login ID"), sheet.find("SIS User ID")
    if login:
        is_digest = sheet.table[login].cast(TEXT).str.contains(TEST_LOGIN)
        # An anonymised export may have a digest for everyone.
        if is_digest.sum() == 1 and not (sis and sheet.table[sis].filter(is_digest)[0]):
            is_test |= is_digest
    return is_test.fill_null(False)


def _tasks(sheet: Sheet) -> list[TaskColumn]:
    row = sheet.table.filter(_is_points_row(sheet)).drop(ROW).head(1).cast(TEXT)
    written = pl.Series(row.row(0) if row.height else [None] * row.width, dtype=TEXT)
    tasks = []
    for column, text, maximum in zip(row.columns, written, values.as_numbers(written), strict=True):
        # A total for a grading period such as "(2026)" ends like an assignment, but is read only.
        is_total = (text or "").endswith((")", "\uff09"))
        if (named := ASSIGNMENT.fullmatch(column)) and not is_total:
            tasks.append(TaskColumn(column, named[1], maximum, task_id=named[2]))
    return tasks


def _people(sheet: Sheet) -> pl.DataFrame:
    """Leaves only the students' rows in the sheet."""
    column = sheet.need("ID")
    sheet.keep(pl.lit(~_is_points_row(sheet)), "giving the points possible")
    identity = pl.col(column, *_name_columns(sheet))
    sheet.keep(pl.any_horizontal(identity.is_not_null()), "naming no student")
    sheet.keep(pl.lit(~_is_test_student(sheet)), "of the test student")
    students = values.ids(sheet, column, required=True).alias("student")
    sheet.refuse_any(~students.is_first_distinct(), column, "is listed twice. Keep one row.")
    people = pl.DataFrame([students, _names(sheet)])
    others = [
        values.ids(sheet, found).cast(TEXT) for name in FURTHER_IDS if (found := sheet.find(name))
    ]
    return people.with_columns(pl.concat_list(others).alias(OTHER_IDS)) if others else people
