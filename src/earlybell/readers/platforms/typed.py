"""Two small tables that a teacher types: the tasks' deadlines, and who is the same as whom."""

import re

import polars as pl

from earlybell.readers import persons, values
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, Parts
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import read_times
from earlybell.tables import TEXT

DEADLINES, LINKS = "deadlines", "links between people"
TASK = [
    *("task", "assignment", "assignments", "assignment name", "activity", "assessment", "homework"),
    *("Tarea", "Tareas", "Tarefa", "Trabalho", "Aufgabe", "Devoir", "Compito", "課題"),
]
DUE = [
    *("due", "due date", "deadline", "due at", "Fecha de entrega", "Fecha límite", "Plazo"),
    *("Data de entrega", "Prazo", "Fälligkeitsdatum", "Abgabetermin", "Frist", "Date de remise"),
    *("Échéance", "Termine consegne", "Scadenza", "終了日時", "締切"),
]
MAXIMUM = ["maximum", "max", "max points", "out of", "points possible"]
HEADERS = [*TASK, *DUE, *MAXIMUM, "same as"]
WHOLE_DATE = r"(?i)^[^\d(]{0,22}\d{1,4}\D.*\d\d"
ABOUT_PEOPLE = ["student", "student id", "user", "submitted", "score", *persons.EMAIL]


def recognise(sheet: Sheet) -> str | None:
    if sheet.has("student", "same as"):
        return LINKS
    if sheet.find(*ABOUT_PEOPLE):
        return None
    task, due = sheet.find(*TASK), sheet.find(*DUE)
    if task and not persons.name_columns(sheet):
        return DEADLINES if due or sheet.find(*MAXIMUM) or len(sheet.columns) == 2 else None
    is_pair = len(sheet.columns) == 2 and (due or _has_no_header(sheet))
    return DEADLINES if is_pair else None


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    for sheet in sheets:
        if sheet.account.role == LINKS:
            pairs = {"student": sheet.need("student"), "same_as": sheet.need("same as")}
            sheet.keep(pl.col(pairs["same_as"]).is_not_null(), "with nothing to link")
            columns = {name: values.ids(sheet, c, True).cast(TEXT) for name, c in pairs.items()}
            parts.links.append(Part(pl.DataFrame(columns), sheet.account))
        else:
            parts.tasks.append(Part(_tasks(sheet, options), sheet.account))


def _has_no_header(sheet: Sheet) -> bool:
    """A task and its date stand where the header would."""
    due = sheet.columns[1]
    dates = sheet.table[due].cast(TEXT).str.contains(WHOLE_DATE)
    return bool(re.match(WHOLE_DATE, due) and dates.all()) and not persons.name_columns(sheet)


def _tasks(sheet: Sheet, options: Options) -> pl.DataFrame:
    task, due, maximum = sheet.find(*TASK), sheet.find(*DUE), sheet.find(*MAXIMUM)
    if len(sheet.columns) == 2 and not maximum:
        others = [column for column in sheet.columns if column not in (task, due)]
        if len(others) == 2:
            first_row = {ROW: pl.Series([1], dtype=pl.UInt32)} | {name: name for name in others}
            sheet.table = pl.concat([pl.DataFrame(first_row), sheet.table], how="vertical_relaxed")
            sheet.account.rows += 1
        task = task or others.pop(0)
        due = due or others.pop(0)
    task = task or sheet.need("task")
    columns = [values.ids(sheet, task, required=True).alias("task")]
    if course := sheet.find("course"):
        columns.append(values.ids(sheet, course, required=True).alias("course"))
    names = pl.DataFrame(columns).select(pl.struct(pl.all().cast(TEXT).str.to_lowercase()))
    if due and (clock := sheet.find("due time", "time")):
        whole = pl.concat_str(
            due,
            pl.col(clock).cast(TEXT).str.extract(r"\d\d?:.*", 0),
            separator=" ",
            ignore_nulls=True,
        )
        sheet.table = sheet.table.with_columns(whole)
    if due:
        columns += read_times(sheet, {"due": due}, options)
    if maximum:
        columns.append(values.numbers(sheet, maximum).alias("maximum"))
    table = pl.DataFrame(columns)
    is_repeat = ~names.to_series().is_first_distinct() & ~table.is_duplicated()
    sheet.refuse_any(is_repeat, task, "is listed twice. Keep one row for each task.")
    return table
