"""Earlybell's own four tables, and any class list with names or e-mail addresses."""

import polars as pl

from earlybell.readers import persons, values
from earlybell.readers.options import Options
from earlybell.readers.parts import APART, STAFF, Part, Parts, Roster
from earlybell.readers.sheet import Sheet
from earlybell.readers.times import read_times
from earlybell.tables import FLAG, ID, NUMBER, SCHEMAS, TIME

OTHER_SPELLINGS = {
    "student": ["student id"],
    "course": ["course id"],
    "time": ["timestamp"],
    "due": ["due date", "deadline"],
}
REQUIRED = {
    "events": ["student", "time"],
    "submissions": ["student", "task"],
    "courses": ["start"],
    "students": [],
}
HEADERS = [
    *(name for schema in SCHEMAS.values() for name in schema),
    *(name for names in OTHER_SPELLINGS.values() for name in names),
    *persons.HEADERS,
]
STANDING = ["enrolled", "withdrawn", "failed", "suspended", "reinstated", "first_seen"]
HIGHEST_SCORE = 120  # leaves room for bonus marks
STAFF_ROLE = r"teach|tutor|instructor|lecturer|manager|admin|staff|assistant|^ta$"
APART_BY_COLUMN = [
    ("role", STAFF_ROLE, STAFF),
    ("roles", STAFF_ROLE, STAFF),
    ("status", "^suspended$", "suspended"),
    ("suspended", "^(yes|true|1)$", "suspended"),
]


def recognise(sheet: Sheet) -> str | None:
    """Any column particular to a table marks it, so that a missing one is named, not overlooked."""

    def has_any(*names: str) -> bool:
        return any(sheet.find(*_spellings(name)) for name in names)

    if sheet.has("rank", "risk", "contact"):
        return None
    if has_any("task", "due", "submitted") and not has_any("time"):
        return "submissions"
    if has_any("time", "action", "item"):
        return "events"
    is_of_people = has_any("student", *persons.EMAIL, *persons.GIVEN_NAME)
    if is_of_people or has_any(*persons.FULL_NAME, "failed", "enrolled", "withdrawn"):
        return "courses" if has_any("start") and not is_of_people else "students"
    return "courses" if has_any("start", "course") else None


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    for sheet in sheets:
        kind = sheet.account.role
        table = _typed(sheet, kind, options)
        if kind == "events":
            parts.events.append(Part(_counted(sheet, table), sheet.account))
        elif kind == "submissions":
            parts.submissions.append(Part(_checked_work(sheet, table), sheet.account))
        elif kind == "courses":
            parts.courses.append(Part(table, sheet.account))
        else:
            parts.rosters.append(Roster(_roster(sheet, table), sheet.account))


def standing(sheet: Sheet, options: Options) -> list[pl.Series | pl.Expr]:
    """`STANDING` as far as the sheet has it, and `APART`, for any sheet with a row per student."""
    found = {name: column for name in STANDING if (column := sheet.find(name))}
    return [*_converted(sheet, "students", found, options), _why_apart(sheet).alias(APART)]


def _spellings(name: str) -> list[str]:
    return [name, *OTHER_SPELLINGS.get(name, [])]


def _typed(sheet: Sheet, kind: str, options: Options) -> pl.DataFrame:
    schema = SCHEMAS[kind]
    for name in REQUIRED[kind]:
        sheet.need(*_spellings(name))
    found = {name: column for name in schema if (column := sheet.find(*_spellings(name)))}
    taken = {*found.values(), *schema}
    details = persons.person_details(sheet) if kind == "students" else []
    if details:
        taken |= {*persons.name_columns(sheet), sheet.find(*persons.EMAIL) or ""}
        found = {name: column for name, column in found.items() if name not in ("name", "email")}
    columns = _converted(sheet, kind, found, options)
    further = [c for c in sheet.columns if c not in taken and not persons.is_ip_address(c)]
    return pl.DataFrame([*columns, *details, *(sheet.table[column] for column in further)])


def _converted(sheet: Sheet, kind: str, found: dict[str, str], options: Options) -> list[pl.Series]:
    schema = SCHEMAS[kind]
    if "suspended" in found and not _holds_times(sheet, found["suspended"]):
        # A yes or no, as in Moodle's gradebook.
        found = {name: column for name, column in found.items() if name != "suspended"}
    times = {name: column for name, column in found.items() if schema[name] == TIME}
    columns = read_times(sheet, times, options, is_log=kind == "events")
    for name, column in found.items():
        if schema[name] == ID:
            required = name in ("course", "student", "task")
            columns.append(values.ids(sheet, column, required).alias(name))
        elif schema[name] == FLAG:
            columns.append(values.flags(sheet, column).alias(name))
        elif schema[name] in (NUMBER, pl.Int64()):
            columns.append(values.numbers(sheet, column).alias(name))
        elif schema[name] != TIME:
            columns.append(sheet.table[column].cast(pl.String).alias(name))
    return columns


def _counted(sheet: Sheet, events: pl.DataFrame) -> pl.DataFrame:
    sheet.refuse_any(
        events["time"].is_null(),
        sheet.need(*_spellings("time")),
        "gives the event no time. Fill it in, or delete the row.",
    )
    if "count" not in events:
        return events.with_columns(count=pl.lit(1, pl.Int64))
    count = events["count"].fill_null(1)
    sheet.refuse_any(
        ~count.is_between(0, 1e9) | (count != count.floor()),
        sheet.need("count"),
        "is not a count. Write a whole number, with no mark between the thousands.",
    )
    sheet.account.skip("a count of 0", int((count == 0).sum()))
    return events.with_columns(count=count.cast(pl.Int64)).filter(pl.col("count") > 0)


def _checked_work(sheet: Sheet, work: pl.DataFrame) -> pl.DataFrame:
    if not {"submitted", "first_submitted", "score"} & set(work.columns):
        sheet.need("submitted")
    if "score" in work:
        sheet.refuse_any(
            ~work["score"].is_between(0, HIGHEST_SCORE),
            sheet.need("score"),
            "is not a score from 0 to 100. Give scores as percentages.",
        )
    if "due" in work and "submitted" in work and _are_plain_dates(sheet, work):
        work = work.with_columns(pl.col("due") + pl.duration(days=1, seconds=-1))
    if "weight" in work:
        sheet.refuse_any(work["weight"] < 0, sheet.need("weight"), "is below 0. Correct it.")
    return _without_repeats(sheet, work, "task", "is set to this student twice. Keep one row.")


def _are_plain_dates(sheet: Sheet, work: pl.DataFrame) -> bool:
    """pandas holds a date as its midnight. Hand-ins crowd before the deadline that was meant."""
    written = sheet.table[sheet.need(*_spellings("due"))]
    if written.dtype != pl.Datetime or not (written == written.dt.truncate("1d")).all():
        return False
    days = (work["submitted"] - work["due"]).dt.total_seconds() / 86_400
    on_the_day = days.is_between(0, 1, closed="none").sum()
    return on_the_day > max(days.is_between(-1, 0).sum(), (days >= 1).sum())


def _without_repeats(sheet: Sheet, table: pl.DataFrame, last: str, cause: str) -> pl.DataFrame:
    """An exact repeat is dropped; two different rows for one thing are the user's to settle."""
    keys = [name for name in ("course", "student", "task") if name in table]
    if not table.select(keys).is_duplicated().any():
        return table
    first = table.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    sheet.keep(pl.lit(first), "a repeated row")
    table = table.filter(first)
    again = table.select(~pl.struct(keys).is_first_distinct()).to_series()
    sheet.refuse_any(again, sheet.need(*_spellings(last)), cause)
    return table


def _roster(sheet: Sheet, roster: pl.DataFrame) -> pl.DataFrame:
    roster = roster.with_columns(_why_apart(sheet).alias(APART))
    if "student" in roster:
        cause = (
            "is listed twice, with different details. Keep one row for each student; "
            'if this is a log, it needs a "time" column (--column time=NAME).'
        )
        return _without_repeats(sheet, roster, "student", cause)
    return roster


def _why_apart(sheet: Sheet) -> pl.Expr:
    reasons = [pl.lit(None, pl.String)]
    for header, pattern, why in APART_BY_COLUMN:
        if column := sheet.find(header):
            says_so = sheet.table[column].cast(pl.String).str.contains(f"(?i){pattern}")
            reasons.append(pl.when(says_so).then(pl.lit(why)))
    return pl.coalesce(reasons)


def _holds_times(sheet: Sheet, column: str) -> bool:
    return bool(sheet.table[column].cast(pl.String).str.contains(r"\d\d").any())
