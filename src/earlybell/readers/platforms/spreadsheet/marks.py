"""From a sheet's task columns to rows of work."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.gradebooks import CELL, Cell, TaskColumn, add_work, as_tasks, cells_of
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts
from earlybell.readers.platforms.spreadsheet import words
from earlybell.readers.platforms.spreadsheet.cells import INITIALS, Habits, read_cell
from earlybell.readers.platforms.spreadsheet.dates import Dates, Written, as_deadline
from earlybell.readers.platforms.spreadsheet.layout import Column, Layout
from earlybell.readers.platforms.spreadsheet.unread import note_unread
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import FLAG, NUMBER, TEXT, TIME
from earlybell.words import listing, number

# Leaves room for bonus marks.
MOST_OVER_MAXIMUM = 1.2
MEANING = {"position": pl.Int64(), "text": TEXT, **CELL, "submitted": TIME, "is_read": FLAG}

Readings = dict[str, tuple[Cell, str | None]]

points, maximum = pl.col("points"), pl.col("maximum")


def dates_in_tasks(sheet: Sheet, readings: dict[str, Readings]) -> Iterator[Written]:
    for column, read in readings.items():
        dated = {text: date for text, (_, date) in read.items() if date}
        if dated:
            texts = sheet.table[column].cast(TEXT).str.to_lowercase()
            rows = dict(zip(texts.reverse(), sheet.table[ROW].reverse(), strict=True))
            yield from (Written(date, column, rows[text]) for text, date in dated.items())


def add_marks(
    sheet: Sheet,
    layout: Layout,
    by_column: dict[str, Readings],
    dates: Dates,
    options: Options,
    parts: Parts,
) -> None:
    by_header = {column.column: column for column in layout.tasks}
    tasks = _tasks(sheet, layout.tasks, options, parts)
    if not tasks:
        return
    columns = [by_header[task.column] for task in tasks]
    readings = [by_column[task.column] for task in tasks]
    for position, (column, read) in enumerate(zip(columns, readings, strict=True)):
        marks = [cell.points for cell, _ in read.values() if cell.points and not cell.maximum]
        if layout.is_german:
            _refuse_unclear_grades(sheet, column, marks)
        # A cell formatted as 85% holds 0.85.
        if (column.maximum or 0) >= 10 and 0 < min(marks, default=0) < 1 >= max(marks):
            tasks[position] = replace(tasks[position], maximum=1)
    meanings = [
        (position, text, *cell, dates.get(date or ""), True)
        for position, read in enumerate(readings)
        for text, (cell, date) in read.items()
    ]
    facts = pl.DataFrame(
        [
            (as_deadline(c.date and dates.get(c.date.text)), c.weight, task.maximum)
            for c, task in zip(columns, tasks, strict=True)
        ],
        {"due": TIME, "weight": NUMBER, "out_of": NUMBER},
        orient="row",
    )
    cells = cells_of(sheet, [task.column for task in tasks])
    cells = cells.hstack(facts[cells["position"]]).join(
        pl.DataFrame(meanings, MEANING, orient="row"),
        on=["position", "text"],
        how="left",
        maintain_order="left",
    )
    _refuse_beyond_maximum(sheet, cells, tasks)
    # A spreadsheet turns a typed 7/10 into a date, so among such marks a date proves nothing.
    is_mangled = pl.col("submitted").is_not_null() & (maximum <= 12).any().over("position")
    is_unread = pl.col("text").is_not_null() & (pl.col("is_read").is_null() | is_mangled)
    note_unread(sheet, cells.filter(is_unread), tasks, parts.account)
    add_work(sheet, cells.filter(~is_unread), tasks, parts)
    _note_initials(sheet, readings, parts)


def _tasks(sheet: Sheet, columns: list[Column], options: Options, parts: Parts) -> list[TaskColumn]:
    """A column of marks may share its task's name with one of dates or ticks."""
    kept: dict[str, TaskColumn] = {}
    for has_marks in True, False:
        alike = [
            TaskColumn(c.column, c.name, c.maximum) for c in columns if c.has_marks == has_marks
        ]
        kept |= {task.column: task for task in as_tasks(sheet, alike, options, parts.account)}
    return [kept[column.column] for column in columns if column.column in kept]


def readings_of(sheet: Sheet, columns: list[Column]) -> dict[str, Readings]:
    """For each column, the meaning of each text in it that is understood."""
    texts = [
        sorted({text.lower() for text in sheet.table[c.column].cast(TEXT).unique() if text})
        for c in columns
    ]
    habits = [column.habits(own) for column, own in zip(columns, texts, strict=True)]
    has_checks = any(each.has_checks for each in habits)
    return {
        column.column: _understood(own, replace(each, has_checks=has_checks))
        for column, own, each in zip(columns, texts, habits, strict=True)
    }


def _understood(texts: list[str], habits: Habits) -> Readings:
    return {text: reading for text in texts if (reading := read_cell(text, habits))}


def _refuse_unclear_grades(sheet: Sheet, column: Column, marks: list[float]) -> None:
    if column.maximum is None and marks and min(marks) >= 1 and max(marks) <= 6:
        raise InputError(
            f'{sheet.name}, column "{column.column}": marks from 1 to 6 could have either end as '
            f'the best. Write the header as "{column.name} (1 = sehr gut)", or with its maximum, '
            f'as "{column.name} /6".'
        )


def _refuse_beyond_maximum(sheet: Sheet, cells: pl.DataFrame, tasks: list[TaskColumn]) -> None:
    out_of = pl.when(points.is_null()).then(100).otherwise(pl.coalesce(maximum, "out_of"))
    beyond = cells.with_columns(out_of=out_of).filter(
        pl.coalesce(points, "score") > MOST_OVER_MAXIMUM * pl.col("out_of"), pl.col("out_of") > 0
    )
    for row, position, highest in beyond.select(ROW, "position", "out_of").head(1).rows():
        sheet.refuse_any(
            sheet.table[ROW] == row,
            tasks[position].column,
            f"is far above the maximum of {number(highest)}. Correct the mark or the maximum.",
        )


def _note_initials(sheet: Sheet, readings: list[Readings], parts: Parts) -> None:
    """Initials and crosses mean different things in different schools."""
    unclear = {*INITIALS, *words.CROSSES, "p", "l", "m"}
    read_as = {
        f"{text.upper()} as {_in_words(read[text][0])}"
        for read in readings
        for text in unclear & read.keys()
    }
    if read_as:
        parts.account.notes.append(
            f"The tasks in {sheet.name} read {listing(sorted(read_as), 20)}."
        )


def _in_words(cell: Cell) -> str:
    if cell.score is not None:
        return f"a mark of {number(cell.score)}%"
    if cell.excused or cell.is_late:
        return "excused" if cell.excused else "late"
    return "done" if cell.is_done else "missing"
