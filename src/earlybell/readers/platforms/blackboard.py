"""Blackboard's Grade Center download."""

import re

import polars as pl

from earlybell.readers import persons, values
from earlybell.readers.gradebooks import (
    BLANK,
    DONE,
    EXCUSED,
    MISSING,
    Cell,
    TaskColumn,
    add_gradebook,
)
from earlybell.readers.options import Options
from earlybell.readers.parts import APART, OTHER_IDS, Parts
from earlybell.readers.persons import STUDENT_ID, USERNAME
from earlybell.readers.sheet import Sheet
from earlybell.tables import TEXT

AVAILABILITY = ["Availability", "Disponibilidad", "Disponibilidade"]
HEADERS = [*USERNAME, *STUDENT_ID, *persons.HEADERS, *AVAILABILITY, "Last Access"]

# Such as "Quiz 3 [Total Pts: 10 Score] |664617". A calculated column has "up to" before its points.
GRADE_COLUMN = re.compile(
    r"(?P<title>.+?) ?\[(?P<label>[^\[\]:]+): ?(?P<up_to>[^\d\[\]]*)(?P<points>\d[\d.,]*)"
    r" ?(?P<shown_as>[^\[\]]*)\](?: ?\| ?(?P<id>\d+))?"
)
TOTAL = re.compile(r"(?i)(weighted |running )?total|(overall|final) grade")
PERCENTAGE = re.compile(r"(?i)p[eo]u?rcent|prozent")
WORDS = {
    "needs grading": DONE,
    "needs marking": DONE,
    "complete": DONE,
    "incomplete": MISSING,
    "in progress": BLANK,
    "exempt": EXCUSED,
}
PREVIEW_USER = "_previewuser"


def recognise(sheet: Sheet) -> str | None:
    found = filter(None, map(GRADE_COLUMN.fullmatch, sheet.columns))
    if any(each["id"] or each["label"].casefold() == "total pts" for each in found):
        return "Blackboard Grade Center"
    return None


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    for sheet in sheets:
        username = sheet.need(*USERNAME, "student", *STUDENT_ID)
        is_preview = sheet.table[username].cast(TEXT).str.to_lowercase().str.ends_with(PREVIEW_USER)
        sheet.keep(pl.lit(~is_preview.fill_null(False)), "of a teacher's preview user")
        tasks = list(filter(None, map(_task, sheet.columns)))
        add_gradebook(sheet, _people(sheet, username), tasks, options, parts, _meaning)


def _task(column: str) -> TaskColumn | None:
    found = GRADE_COLUMN.fullmatch(column)
    if not found or found["up_to"] or TOTAL.fullmatch(found["title"]):
        return None
    maximum = _number(re.sub(r",(?=\d{3}\b)", "", found["points"]))
    if not maximum and found["shown_as"].casefold().startswith("text"):
        return None
    is_percentage = bool(PERCENTAGE.match(found["shown_as"]))
    return TaskColumn(column, found["title"], maximum, found["id"], is_percentage)


def _number(text: str) -> float | None:
    number: float | None = values.as_numbers(pl.Series([text]))[0]
    return number


def _meaning(word: str) -> Cell | None:
    """With a further attempt under way or waiting, the mark that stands follows in brackets."""
    if earlier := re.fullmatch(r"[^\d()]+\((\d+(?:[.,]\d+)?) ?(%?)\)", word):
        mark = float(earlier[1].replace(",", "."))
        return Cell(score=mark, is_done=True) if earlier[2] else Cell(points=mark, is_done=True)
    return WORDS.get(word)


def _people(sheet: Sheet, username: str) -> pl.DataFrame:
    students = values.ids(sheet, username, required=True).alias("student")
    sheet.refuse_any(~students.is_first_distinct(), username, "is listed twice. Keep one row.")
    details: list[pl.Expr | pl.Series] = [students]
    if names := persons.name_columns(sheet):
        details.append(persons.whole_name(names).alias("name"))
    if number := sheet.find(*STUDENT_ID):
        details.append(pl.concat_list(values.ids(sheet, number).cast(TEXT)).alias(OTHER_IDS))
    if available := sheet.find(*AVAILABILITY):
        is_shut_out = pl.col(available).cast(TEXT).str.contains("(?i)^(no|não|false)$")
        why = pl.when(is_shut_out).then(pl.lit("the course is unavailable to them"))
        details.append(why.alias(APART))
    return sheet.table.select(details)
