"""Telling plain action logs from tables of students, and from a platform's exports."""

from collections.abc import Mapping

import polars as pl

from earlybell.readers.clips import roles
from earlybell.readers.clips.moments import CLOCK, SAMPLE
from earlybell.readers.clips.roles import Table
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.platforms import own, spreadsheet, typed
from earlybell.readers.reading import PLATFORMS
from earlybell.readers.sheet import Sheet

SPELLINGS = {
    "student": [*roles.SPELLINGS["student"], "id"],
    "course": ["course", "course id"],
    "time": [*roles.SPELLINGS["time"], "time created"],
    **{name: roles.SPELLINGS[name] for name in ("duration", "action")},
    "item": [*roles.SPELLINGS["item"], "task"],
    "sequence": ["sequence", "sequence id"],
    "sitting": ["sitting", "session", "session id"],
    "phase": ["phase"],
    "activity": ["activity", "activity type", "activity kind", "kind of activity", "kind"],
    "score": ["score", "correct", "is correct", "outcome"],
    "step": ["step", "order", "position"],
}


def as_table(sheet: Sheet, chosen: Mapping[str, str]) -> Table:
    found = {name: column for name, theirs in chosen.items() if (column := sheet.find(theirs))}
    for name, spellings in SPELLINGS.items():
        free = (c for c in map(sheet.find, spellings) if c and c not in found.values())
        if name not in found and (column := next(free, None)):
            found[name] = column
    return Table(sheet, found)


def is_plain_log(table: Table) -> bool:
    platform = next((each for each in PLATFORMS if each.recognise(table.sheet)), own)
    if platform not in (own, spreadsheet, typed):
        return False
    if table.has_any("action"):
        return True
    has_repeats = table.has_any("student") and table.ids("student").is_duplicated().any()
    return has_repeats and table.has_any("time", "duration", "step")


def has_dates(table: Table) -> bool:
    """Rather than seconds, times of day, or only an order."""
    if not table.has_any("time"):
        return False
    first = table.sheet.table[table.found["time"]].drop_nulls().head(SAMPLE)
    if first.dtype in (pl.Duration, pl.Time):
        return False
    text = first.cast(pl.String)
    return 2 * (text.str.contains(CLOCK) | as_number(text).is_not_null()).sum() < len(first)
