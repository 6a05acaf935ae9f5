"""Dates in a sheet's headers and cells, which often have no year."""

import re
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from earlybell.readers.options import Options
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import read_start, read_times
from earlybell.tables import Account

MONTH = (
    r"(?:jan(?:uary|uar|vier|v|eiro)?|ene(?:ro)?|gen(?:naio)?|f[eé][bv](?:r\w*|braio|ereiro)?"
    r"|m[aä]r(?:ch|zo?|s|[cç]o)?|a[pbv]r(?:il|ile)?|ma[iy]o?|mag(?:gio)?|ju[nl](?:[eiy]|[ih]o)?"
    r"|juin|juil(?:let)?|giu(?:gno)?|lug(?:lio)?|aug(?:ust)?|ago(?:sto)?|ao[uû]t"
    r"|se(?:pt?|t)(?:t?i?emb\w+)?|o[ckut]t(?:ob\w+|ubr\w)?|nov(?:i?emb\w+)?|d[eéi][cz](?:i?emb\w+)?)\.?"
)
WEEKDAY = (
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|mo|di|mi|do|fr|sa"
    r"|(?:lun|mar|mi[eé]|jue|vie|mer|jeu|ven|gio|seg|ter|qua|qui|sex)(?:\w*(?:es|d[iì]))?)\.?,? "
)
YEAR = r"(?:\d{4}|\d\d)"
WITH_YEAR = [
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    rf"\d\d?[-/.]\d\d?[-/.]{YEAR}",
    rf"\d\d?(?:st|nd|rd|th|er|\.)?[-/ ]?(?:de |of )?{MONTH},?[-/ ]?(?:de )?{YEAR}",
    rf"{MONTH} \d\d?(?:st|nd|rd|th)?,? {YEAR}",
    r"4\d{4}(?:[.,]\d+)?",  # a spreadsheet's day number
    r"20\d\d[01]\d[0-3]\d",
]
WITHOUT_YEAR = [
    r"[0-3]?\d[-/][0-3]?\d",
    r"[0-3]?\d\.[01]?\d\.",
    rf"\d\d?(?:st|nd|rd|th|er|\.)?[-/ ]?(?:de |of )?{MONTH}",
    rf"{MONTH}[- ]\d\d?(?:st|nd|rd|th)?",
]
# Slow to compile, so that is left until a sheet needs it.
DATE = (
    rf"(?:{WEEKDAY})?(?:(?P<whole>{'|'.join(WITH_YEAR)})|(?P<part>{'|'.join(WITHOUT_YEAR)}))"
    r"(?:(?:,? (?:at )?|t)(?P<clock>\d\d?:\d\d[\d:.]* ?(?:[ap]\.?m\.?)?(?:z| utc|[+-][\d:]+)?))?"
)
LEAP_YEAR = 2000
# Registers and deadlines can begin a little before the course's stated start.
BEFORE_START, HALF_A_YEAR = timedelta(days=60), timedelta(days=182)
LONGEST_BREAK, SCHOOL_YEAR = timedelta(days=120), timedelta(days=275)


class Written(NamedTuple):
    """A date's text, and the first place where it stands."""

    text: str
    column: str
    row: int


Dates = dict[str, datetime]


def is_date(text: str) -> bool:
    return bool(re.fullmatch(DATE, text, re.IGNORECASE))


def as_deadline(when: datetime | None) -> datetime | None:
    """One without a time of day is the end of that day."""
    return when.replace(hour=23, minute=59, second=59) if when and when.time() == time() else when


def read_dates(
    sheet: Sheet,
    in_headers: list[Written],
    in_cells: list[Written],
    options: Options,
    account: Account,
) -> Dates:
    """The time of each text. Where nothing gives a year, none is made up."""
    firsts: dict[str, Written] = {}
    for each in [*in_headers, *in_cells]:
        firsts.setdefault(each.text, each)
    places = list(firsts.values())
    matches = [re.fullmatch(DATE, each.text, re.IGNORECASE) for each in places]
    has_year = [not (found and found["part"]) for found in matches]
    start = read_start(options)
    if not (start or any(has_year)):
        if places:
            account.notes.append(
                f'The dates in {sheet.name}, such as "{places[0].text}", have no year, so they '
                "are left out. Give the course's first day with --start to use them."
            )
        return {}
    if not places:
        return {}
    table = pl.DataFrame(
        [
            (place.row, place.column, place.text, _completed(found) if found else place.text)
            for place, found in zip(places, matches, strict=True)
        ],
        [ROW, "column", "written", "date"],
        orient="row",
    )
    scattered = _Scattered(table, sheet.account)
    times: list[datetime] = read_times(scattered, {"time": "date"}, options, True)[-1].to_list()
    stated = [when for when, is_whole in zip(times, has_year, strict=True) if is_whole and when]
    earliest = start - BEFORE_START if start else min(stated, default=datetime.max) - HALF_A_YEAR
    headers = {each.text for each in in_headers}
    run = [
        when
        for place, when, is_whole in zip(places, times, has_year, strict=True)
        if place.text in headers and when and not is_whole
    ]
    if _runs_across(run, earliest):
        earliest = _next(run[0], (start or min(stated)) - SCHOOL_YEAR) or earliest
    dates = {
        place.text: when if is_whole else _next(when, earliest)
        for place, when, is_whole in zip(places, times, has_year, strict=True)
    }
    return {text: when for text, when in dates.items() if when}


class _Scattered(Sheet):
    """Dates from all over a sheet, in one column so that one order of day and month is chosen."""

    def refuse_any(self, wrong: pl.Series, column: str, cause: str) -> None:
        for row, header, text in self.table.filter(wrong).select(ROW, "column", "written").rows():
            cell = Sheet(pl.DataFrame({ROW: row, header: text}), self.account)
            cell.refuse_any(pl.Series([True]), header, cause)


def _completed(found: re.Match[str]) -> str:
    day = found["whole"] or f"{found['part']} {LEAP_YEAR}"
    return " ".join(filter(None, [day, found["clock"]]))


def _runs_across(run: list[datetime], earliest: datetime) -> bool:
    """Whether columns that follow each other closely would be torn a year apart."""
    for before, after in pairwise(run):
        first, second = _next(before, earliest), _next(after, earliest)
        if not (first and second) or (_next(after, first) or second) - first > LONGEST_BREAK:
            return False
        if second < first:
            return True
    return False


def _next(when: datetime, earliest: datetime) -> datetime | None:
    """The first such day and month from the earliest time on."""
    year = earliest.year + ((when.month, when.day) < (earliest.month, earliest.day))
    try:
        return when.replace(year=year)
    except ValueError:  # 29 February
        return None
