"""Telling the teacher which cells were not understood."""

from collections.abc import Sequence

import polars as pl

from earlybell.readers.gradebooks import TaskColumn
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import Account
from earlybell.words import counted, listing


def note_unread(
    sheet: Sheet, cells: pl.DataFrame, columns: Sequence[TaskColumn], account: Account
) -> None:
    if cells.is_empty():
        return
    firsts = cells.unique("text", keep="first", maintain_order=True)
    places = [
        f'"{text[:30]}" (row {row}, column "{columns[position].column}")'
        for text, row, position in firsts.select("text", ROW, "position").rows()
    ]
    account.notes.append(
        f"{sheet.name} has {counted(cells.height, 'cell')} not understood, and so counted neither "
        f"for nor against the student: {listing(places, 5)}. Write a mark, a date, or a word such "
        "as late, missing, excused, present or absent."
    )
