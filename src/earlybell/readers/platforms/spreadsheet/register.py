"""From a sheet's attendance columns to events, and a row of submissions for each session."""

from collections import Counter

import polars as pl

from earlybell.readers.gradebooks import TaskColumn, as_tasks, cells_of
from earlybell.readers.options import Options
from earlybell.readers.parts import PERSON, Part, Parts, Work
from earlybell.readers.platforms.spreadsheet import presence, words
from earlybell.readers.platforms.spreadsheet.dates import Dates, is_date
from earlybell.readers.platforms.spreadsheet.layout import Column, Layout
from earlybell.readers.platforms.spreadsheet.unread import note_unread
from earlybell.readers.sheet import Sheet
from earlybell.readers.values import per_distinct
from earlybell.tables import ATTENDED, ID, TEXT, TIME, session_name
from earlybell.words import listing

meaning, sign = pl.col("meaning"), pl.col("sign")


def add_register(
    sheet: Sheet, layout: Layout, dates: Dates, options: Options, parts: Parts
) -> None:
    last = max((n for n, column in enumerate(layout.sessions, 1) if not column.is_empty), default=0)
    held = layout.sessions[:last]
    named = [TaskColumn(c.column, _name(c, number, dates)) for number, c in enumerate(held, 1)]
    sessions = as_tasks(sheet, named, options, parts.account)
    if not sessions:
        return
    days = {column.column: column.date and dates.get(column.date.text) for column in held}
    facts = pl.DataFrame(
        [(each.task, days[each.column]) for each in sessions],
        {"task": ID, "due": TIME},
        orient="row",
    )
    cells = cells_of(sheet, [each.column for each in sessions])
    signs = per_distinct(cells["text"], _phrases).fill_null(presence.BLANK)
    is_used = cells.select(pl.col("text").is_not_null().any().over("position")).to_series()
    counts = Counter(dict(signs.filter(is_used).value_counts().rows()))
    meanings = presence.meanings_of(counts, sheet.name, layout.is_german)
    cells = cells.hstack(facts[cells["position"]]).with_columns(
        sign=signs, meaning=signs.replace_strict(meanings, default=None, return_dtype=TEXT)
    )
    note_unread(sheet, cells.filter(meaning.is_null()), sessions, parts.account)

    came, is_excused = meaning.is_in([presence.PRESENT, presence.LATE]), meaning == presence.EXCUSED
    # An excuse may be entered ahead, for a session that is still to come.
    is_entry, position = (sign != presence.BLANK) & ~is_excused, pl.col("position")
    was_taken = is_entry.any().over(position)
    if meanings[presence.BLANK] == presence.PRESENT:
        # Where only absence is marked, a session that everyone attended has no entry.
        was_taken = position <= position.filter(is_entry).max()
    cells = cells.filter(came.any().over(position) & was_taken)
    _note_reading(sheet, {s: meanings[s] for s in cells["sign"].unique() if s in meanings}, parts)
    cells = cells.filter(meaning != presence.UNRECORDED)
    work = cells.select(
        PERSON,
        "task",
        "due",
        excused=pl.when(is_excused).then(True),
        is_done=pl.when(~is_excused).then(came),
    )
    if work.height:
        parts.work.append(Work(work, sheet.account, is_derived=True))
    events = work.filter("is_done", pl.col("due").is_not_null()).select(
        PERSON, time="due", action=pl.lit(ATTENDED, ID), count=pl.lit(1, pl.Int64)
    )
    if events.height:
        parts.events.append(Part(events, sheet.account, is_derived=True))


def _name(column: Column, number: int, dates: Dates) -> str:
    when = column.date and dates.get(column.date.text)
    if when and (is_date(column.name) or is_date(column.name.partition(" ")[2])):
        return session_name(f"{when:%Y-%m-%d %H:%M}".removesuffix(" 00:00"))
    return session_name(column.name, None if when else number)


def _phrases(texts: pl.Series) -> pl.Series:
    return pl.Series([words.phrase_in(text) for text in texts], dtype=TEXT)


def _note_reading(sheet: Sheet, meanings: dict[str, str], parts: Parts) -> None:
    """Initials, crosses and blanks mean different things in different schools."""
    read_as = [
        f"{each.upper() or 'a blank'} as {meanings[each]}"
        for each in sorted(meanings, key=lambda each: (not each, each))
        if len(each) <= 2 and each not in words.CHECKS | {"0", "1", "no", "si", "ja"}
    ]
    if read_as:
        parts.account.notes.append(f"The attendance in {sheet.name} reads {listing(read_as, 20)}.")
