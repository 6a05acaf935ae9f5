"""Which columns of a sheet are tasks, which are sessions, and whether it is such a sheet at all.

A table of students with further columns looks much the same, so it takes plain signs.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import polars as pl

from earlybell.readers.gradebooks import BLANK
from earlybell.readers.platforms.spreadsheet import headers, words
from earlybell.readers.platforms.spreadsheet.cells import (
    FRACTION,
    Habits,
    habits_of,
    number_in,
    read_cell,
)
from earlybell.readers.platforms.spreadsheet.dates import Written, is_date
from earlybell.readers.platforms.spreadsheet.people import identity_of, row_labels
from earlybell.readers.platforms.spreadsheet.presence import is_attendance
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import TEXT

ROWS_LOOKED_AT = 1_000
# The share of a column's cells that must be understood, with and without a telling header.
UNDER_A_TASKS_HEADER, UNDER_ANY_HEADER = 0.3, 0.75
HIGHEST_UNSTATED_MAXIMUM = 120
ABOUT_WORK = words.NOT_HANDED_IN - {"np", "ns", "miss", "incomplete"} | words.LATE | {"excused"}


@dataclass(frozen=True)
class Column:
    column: str
    name: str
    maximum: float | None
    weight: float | None
    # A task's deadline, or a session's day.
    date: Written | None
    is_one_best: bool
    # How often each text stands in the first rows.
    texts: Counter[str]

    @property
    def is_empty(self) -> bool:
        return not self.texts

    @cached_property
    def has_marks(self) -> bool:
        return any(number_in(text) is not None or FRACTION.fullmatch(text) for text in self.texts)

    def habits(self, texts: list[str]) -> Habits:
        return habits_of(texts, self.maximum is not None, self.is_one_best)


@dataclass
class Layout:
    tasks: list[Column] = field(default_factory=list)
    sessions: list[Column] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    is_convincing: bool = False
    is_german: bool = False


def layout_of(sheet: Sheet) -> Layout:
    title = words.plain(PurePath(sheet.name).name)
    page = title.rpartition(" [")[2]
    is_register = bool(headers.ATTENDANCE.search(page))
    is_mark_book = bool(headers.MARK_BOOK.search(page) or headers.TASK.search(page))
    columns = _columns(sheet)
    background = sum(bool(headers.BACKGROUND.search(words.plain(c.name))) for c in columns)
    layout = Layout(is_german=any(headers.GERMAN.search(words.plain(c)) for c in sheet.columns))
    maybe = [column for column in columns if not headers.is_never_work(column.name)]
    layout.sessions = _sessions(maybe, is_register, is_mark_book)
    sessions = {column.column for column in layout.sessions}

    # One strong sign is enough, or two weak ones that outnumber the background columns.
    strong = sum(is_register or _says_attendance(column) for column in layout.sessions)
    weak = sum(not column.is_empty for column in layout.sessions)
    for column in maybe:
        if column.column in sessions:
            continue
        is_stated = column.maximum is not None or column.date is not None
        is_named = headers.is_task_like(column.name) or headers.is_session_like(column.name)
        understood = _share_understood(column)
        if (is_stated or is_named) and understood >= UNDER_A_TASKS_HEADER:
            strong += (is_stated and not is_date(column.name)) or _says_work(column)
            weak += 1
        elif understood >= UNDER_ANY_HEADER and _says_work(column):
            strong += not background
            weak += 1
        elif understood >= UNDER_ANY_HEADER and not background and _may_be_marks(column):
            weak += is_mark_book
        else:
            continue
        layout.tasks.append(column)
    layout.tasks = _paired(layout.tasks)
    taken = sessions | {column.column for column in layout.tasks}
    layout.others = [column.column for column in columns if column.column not in taken]
    layout.is_convincing = strong > background / 2 or weak >= max(2, background + 1)
    return layout


def _columns(sheet: Sheet) -> list[Column]:
    top = Sheet(sheet.table.head(ROWS_LOOKED_AT), sheet.account)
    labels = row_labels(top)
    identity = identity_of(sheet).columns
    about = {
        kind: rows.row(0, named=True)
        for kind in ("date", "maximum", "weight")
        if (rows := top.table.filter(labels == kind)).height
    }
    students = top.table.filter(labels.is_null(), pl.any_horizontal(pl.col(identity).is_not_null()))
    header_row = max(min(top.table[ROW], default=1) - 1, 1)
    names = set(sheet.columns)
    columns = []
    for name in sheet.columns:
        if name in identity:
            continue
        # A header's second use has been given a number, which is no maximum.
        repeat = re.fullmatch(r"(.+) \(\d+\)", name)
        header = headers.read_header(repeat[1] if repeat and repeat[1] in names else name)
        date = Written(header.date, name, header_row) if header.date else None
        stated = {kind: words.plain(str(row[name])) for kind, row in about.items() if row[name]}
        if re.search(r"\d", stated.get("date", "")):
            date = Written(stated["date"], name, about["date"][ROW])
        for kind in ("maximum", "weight"):
            if (number := number_in(stated.get(kind, "").lstrip("/ "))) is not None:
                header = (
                    replace(header, maximum=number)
                    if kind == "maximum"
                    else replace(header, weight=number)
                )
        texts = Counter(students[name].cast(TEXT).drop_nulls().str.to_lowercase().to_list())
        columns.append(
            Column(
                name, header.name, header.maximum, header.weight, date, header.is_one_best, texts
            )
        )
    return columns


def _paired(tasks: list[Column]) -> list[Column]:
    """Columns such as "Essay mark" and "Essay submitted" are two sides of one task."""
    stems = [headers.SIDE_OF_A_TASK.sub("", column.name) for column in tasks]
    sides = Counter(zip(stems, (column.has_marks for column in tasks), strict=True))
    return [
        replace(column, name=stem) if sides[stem, True] == sides[stem, False] == 1 else column
        for column, stem in zip(tasks, stems, strict=True)
    ]


def _sessions(columns: list[Column], is_register: bool, is_mark_book: bool) -> list[Column]:
    """Ticks under "Week 3" are attendance, unless the sheet is called homework or the like."""

    def fits(column: Column) -> bool:
        known = sum(count for text, count in column.texts.items() if is_attendance(text))
        return column.maximum is None and known >= UNDER_ANY_HEADER * column.texts.total()

    fitting = [column for column in columns if fits(column)]
    unnamed = [c for c in fitting if headers.is_session_like(c.name) or c.name.isdigit()]
    is_said = is_register or any(map(_says_attendance, unnamed))
    # Among marks, a week in which everyone got an A is no register.
    unfit = [c for c in columns if headers.is_session_like(c.name) and not fits(c)]
    are_sessions = is_said or (
        not is_mark_book and len(unfit) < sum(not c.is_empty for c in unnamed)
    )

    def is_session(column: Column) -> bool:
        if headers.is_session_like(column.name):
            return are_sessions
        if column.name.isdigit():
            return is_said
        is_ticked = is_register and not headers.is_task_like(column.name) and not column.is_empty
        return is_ticked or _says_attendance(column)

    return list(filter(is_session, fitting))


def _says_attendance(column: Column) -> bool:
    said = {words.phrase_in(text) for text in column.texts}
    is_for_a_day = headers.is_session_like(column.name) or column.name.isdigit()
    by_initials = "p" in said and (is_for_a_day or ("a" in said and "f" not in said))
    return bool(said & words.PRESENT or by_initials or (is_for_a_day and said & words.ABSENT))


def _says_work(column: Column) -> bool:
    """Words such as "late" or "missing" among marks or ticks, or marks such as 17/20."""
    habits = column.habits(list(column.texts))
    for text in column.texts:
        cell = (read_cell(text, habits) or [BLANK])[0]
        if cell.maximum or (cell.is_late and text != "l") or words.phrase_in(text) in ABOUT_WORK:
            return True
    return False


def _share_understood(column: Column) -> float:
    habits = column.habits(list(column.texts))
    known = sum(count for text, count in column.texts.items() if read_cell(text, habits))
    return known / column.texts.total() if column.texts else 1


def _may_be_marks(column: Column) -> bool:
    numbers = [number for number in map(number_in, column.texts) if number is not None]
    is_row_count = len(numbers) > 4 and numbers == list(range(1, len(numbers) + 1))
    is_in_range = max(numbers, default=0) <= HIGHEST_UNSTATED_MAXIMUM
    is_sex = column.texts.keys() <= {"m", "f"}
    return is_in_range and not (is_row_count or is_sex)
