"""What a gradebook's blanks mean beside the report of missing work."""

import polars as pl

from earlybell.readers.parts import PERSON, Parts
from earlybell.readers.platforms.canvas import analytics, gradebook
from earlybell.readers.sheet import key
from earlybell.tables import TEXT


def settle_blanks(parts: Parts) -> None:
    """In a task that has been collected, a blank that is not reported only awaits its mark."""
    reports = [part.table for part in parts.work if part.account.role == analytics.MISSING]
    missing = [cell for report in reports for cell in _cells(report)]
    students = {
        person: student
        for roster in parts.rosters
        if roster.account.role == gradebook.ROLE
        for person, student in roster.table.select(PERSON, "student").rows()
    }
    books = [part for part in parts.work if part.account.role == gradebook.ROLE]
    for book in books:
        cells = _cells(book.table.with_columns(student=pl.col(PERSON).replace(students)))
        work = book.table.with_columns(is_listed=cells.is_in(missing))
        # The report may be of another course. An empty one names none.
        if not (work["is_listed"].any() if reports else len(books) == 1):
            continue
        is_blank = pl.all_horizontal(pl.col("points", "score", "is_done", "excused").is_null())
        is_collected = (pl.col("is_listed").any() | ((~is_blank).mean() >= 0.5)).over("task")
        awaits_mark = is_blank & is_collected & ~pl.col("is_listed")
        book.table = work.with_columns(
            is_done=pl.when(awaits_mark).then(True).otherwise("is_done")
        ).drop("is_listed")


def _cells(work: pl.DataFrame) -> pl.Series:
    """Each row's student and task, however the task is spelled."""
    task = pl.col("task").cast(TEXT).replace({name: key(name) for name in work["task"].unique()})
    return work.select(pl.format("{} {}", "student", task)).to_series()
