"""How sure it is that a sheet holds marks or attendance.

A table of students with further columns looks much the same, and those columns must reach a model
only by name. So the more reason there is to take it for one, the more evidence it takes.
"""

import re
from collections import Counter
from enum import IntEnum

from earlybell.readers.platforms.spreadsheet import headers, words
from earlybell.readers.platforms.spreadsheet.dates import is_date
from earlybell.readers.platforms.spreadsheet.layout import Layout
from earlybell.readers.sheet import Sheet


class Evidence(IntEnum):
    NONE = 0
    SOME = 1
    GOOD = 2
    UNMISTAKABLE = 3


def evidence_needed(sheet: Sheet, is_beside_activity: bool) -> Evidence:
    if sheet.has("failed") or (is_beside_activity and sheet.find("student", "student id")):
        return Evidence.UNMISTAKABLE
    # The two columns may be those of a log that lacks its times.
    return Evidence.GOOD if is_beside_activity or sheet.find("action", "item") else Evidence.SOME


def evidence_in(layout: Layout) -> Evidence:
    if _is_unmistakable(layout):
        return Evidence.UNMISTAKABLE
    if not _is_likely(layout):
        return Evidence.NONE
    return Evidence.GOOD if _is_well_named(layout) else Evidence.SOME


def _is_unmistakable(layout: Layout) -> bool:
    days = [column for column in layout.sessions if column.is_for_a_day and not column.is_empty]
    with_words = [
        column
        for column in layout.tasks
        if column.says_work and (column.is_named or (column.has_marks and not layout.background))
    ]
    return (
        any(column.is_in_labelled_row for column in [*layout.tasks, *layout.sessions])
        or sum(column.header.is_explicit for column in layout.tasks) > 1
        or len(with_words) > 1
        or sum(bool(column.date or column.says_attendance) for column in days) > 1
    )


def _is_likely(layout: Layout) -> bool:
    """One strong sign is enough, or two weak ones that outnumber the background columns."""
    strong = sum(layout.is_register or column.says_attendance for column in layout.sessions)
    weak = len(layout.sessions) * any(not column.is_empty for column in layout.sessions)
    for column in layout.tasks:
        if column.column in layout.guessed:
            strong += column.says_work and not layout.background
            weak += column.says_work or layout.is_mark_book
        else:
            strong += (column.is_stated and not is_date(column.name)) or column.says_work
            weak += 1
    return strong > layout.background / 2 or weak >= max(2, layout.background + 1)


def _is_well_named(layout: Layout) -> bool:
    """A midterm and an exam, or a confidence out of five, may as well describe the student."""
    named = [
        column
        for column in [*layout.tasks, *layout.sessions]
        if column.is_for_a_day or headers.TASK.search(words.plain(column.name))
    ]
    series = Counter(re.sub(r"\d+", "", column.name) for column in named)
    return (
        layout.is_register
        or layout.is_mark_book
        or len(named) > 2
        or max(series.values(), default=0) > 1
        or any(column.is_stated or column.says_work for column in named)
    )
