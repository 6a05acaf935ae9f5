"""From a sheet's task columns to rows of work."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.gradebooks import CELL, Cell, TaskColumn, add_work, as_tasks, cells_of
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts
from earlybell.readers.platforms.spreadsheet import words
from earlybell.readers.platforms.spreadsheet.cells import (
    INITIALS,
    Habits,
    habits_of,
    has_letter_grades,
    has_one_scale,
    is_mostly_letters,
    read_cell,
    signs_in,
)
from earlybell.readers.platforms.spreadsheet.crosses import means_no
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
    if layout.is_german:
        for column, read in zip(columns, readings, strict=True):
            _refuse_unclear_grades(sheet, column, read)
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
        Counter(sheet.table[c.column].cast(TEXT).drop_nulls().str.to_lowercase().to_list())
        for c in columns
    ]
    signs = list(map(signs_in, texts))
    everywhere: Counter[str] = Counter()
    for own in signs:
        everywhere.update(own)
    has_merits, has_letters = _has_merits(sheet, everywhere), has_letter_grades(everywhere)
    is_cross_missing = _is_cross_missing(sheet, signs)
    is_one_scale = len(columns) > 1 and has_one_scale(everywhere)
    readings = {}
    for column, written, own in zip(columns, texts, signs, strict=True):
        habits = habits_of(written, column.maximum is not None, column.header.is_one_best)
        habits = replace(
            habits,
            has_short_dates=habits.has_short_dates and not is_one_scale,
            has_letter_grades=has_letters and is_mostly_letters(own),
            has_merits=has_merits,
            is_cross_missing=is_cross_missing,
        )
        readings[column.column] = _understood(sorted(written), habits)
    return readings


def _understood(texts: list[str], habits: Habits) -> Readings:
    return {text: reading for text in texts if (reading := read_cell(text, habits))}


def _has_merits(sheet: Sheet, signs: Counter[str]) -> bool:
    """Distinction, merit and pass share their initials with a poor grade and missing work."""
    if signs["distinction"] or signs["merit"]:
        return True
    if signs["b"] or signs["c"]:
        return False
    if signs["m"] and signs["p"] and not signs["d"]:
        raise InputError(
            f'In {sheet.name}, an M could mean "merit" or "missing". Replace each M with one of '
            "those words."
        )
    return bool(signs["d"] and (signs["m"] or signs["p"]))


def _is_cross_missing(sheet: Sheet, columns: list[Counter[str]]) -> bool:
    crosses = ticks = 0
    for signs in columns:
        own = sum(signs[sign] for sign in words.CROSSES)
        crosses += own
        # A column of yes and no says nothing about another that is ticked with x.
        ticks += sum(signs[sign] for sign in (words.YES if own else words.CHECKS))
    return means_no(crosses, ticks, sheet.name, "done", "missing")


def _refuse_unclear_grades(sheet: Sheet, column: Column, read: Readings) -> None:
    marks = [cell.points for cell, _ in read.values() if cell.points and not cell.maximum]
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
    unclear = {*INITIALS, *words.CROSSES, "d", "p", "l", "m"}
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
