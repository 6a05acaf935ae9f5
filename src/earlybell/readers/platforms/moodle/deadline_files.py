"""Deadlines from the saved Assignments page and from a calendar export."""

import re
from collections.abc import Set
from datetime import UTC, datetime

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening.files import File, refusing_damage
from earlybell.readers.opening.grids import sheet_of
from earlybell.readers.opening.text import utf8_blocks
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, Parts
from earlybell.readers.sheet import Sheet
from earlybell.readers.times import read_times
from earlybell.tables import ID, TEXT

PAGE, CALENDAR = "Moodle Assignments page", "Moodle calendar"
ACTIVITY_LINK = re.compile(r"mod/(?:assign|quiz)/view\.php\?id=(\d+)$")
# What a calendar calls an assignment's deadline in en, es, pt-BR, de and fr, and a quiz's in en.
IS_DUE = (
    r"^(?:Vencimiento de (.+)|(.+?) (?:is due|\(due\)|closes|está en fecha de entrega"
    r"|está pendi?ente|está marcado\(a\) para esta data|ist fällig\.?"
    r"|doit être (?:effectué|rendu)|est due))$"
)


def open_page(file: File, headers: Set[str]) -> list[Sheet]:
    """In any language, the deadline is in the cell after the link to the activity."""
    from lxml import etree

    content = b"".join(utf8_blocks(file))
    page = etree.fromstring(content + b"<p>", etree.HTMLParser(encoding="utf-8"))
    rows = []
    for link in page.iterfind(".//tr/*//a[@href]") if page is not None else []:
        found = ACTIVITY_LINK.search(link.get("href"))
        cells = link.xpath("ancestor::*[self::td or self::th][1]/following-sibling::td[1]")
        if found and cells:
            name, due = (" ".join("".join(each.itertext()).split()) for each in (link, cells[0]))
            rows.append((name, found[1], due if re.search(r"\d", due) else None))
    if not rows and file.named:
        raise InputError(
            f"{file.name} is a web page without Moodle's table of assignments. Save the page "
            "/mod/assign/index.php?id=… of the course; download a log as CSV or Excel."
        )
    return _sheets(rows, ["task", "task_id", "due"], file, PAGE)


def open_calendar(file: File, headers: Set[str]) -> list[Sheet]:
    from icalendar import Calendar

    rows = []
    damaged = f"{file.name} is not a whole calendar file. Export it again."
    with refusing_damage(damaged, LookupError, AttributeError, TypeError, OverflowError):
        for event in Calendar.from_ical(b"".join(utf8_blocks(file))).walk("VEVENT"):
            start = event.decoded("DTSTART")
            if isinstance(start, datetime) and start.tzinfo:
                start = start.astimezone(UTC)
            course = str(event.decoded("CATEGORIES", ""))
            rows.append((str(event.get("SUMMARY", "")), course, start.isoformat()))
    if not rows and file.named:
        raise InputError(f"{file.name} holds no events. Export the calendar with a wider range.")
    return _sheets(rows, ["summary", "category", "due"], file, CALENDAR)


def _sheets(
    rows: list[tuple[str, str, str | None]] | list[tuple[str, str, str]],
    columns: list[str],
    file: File,
    role: str,
) -> list[Sheet]:
    sheet = sheet_of(pl.DataFrame(rows, dict.fromkeys(columns, TEXT), orient="row"), file.name)
    sheet.account.role = role
    return [sheet] if rows else []


def read_page(sheet: Sheet, options: Options, parts: Parts) -> None:
    sheet.keep(pl.col("due").is_not_null() & pl.col("task").is_not_null(), "without a deadline")
    due = read_times(sheet, {"due": "due"}, options, is_download=True)
    parts.tasks.append(
        Part(sheet.table.select(pl.col("^(course|task)$").cast(ID), "task_id", *due), sheet.account)
    )


def read_calendar(sheet: Sheet, options: Options, parts: Parts) -> None:
    names = pl.col("summary").str.extract_groups(IS_DUE).struct
    sheet.table = sheet.table.with_columns(task=pl.coalesce(names[0], names[1]))
    sheet.keep(pl.col("task").is_not_null(), "not an assignment's deadline")
    if sheet.table.is_empty():
        raise InputError(
            f'{sheet.name} has no event such as "Essay is due". Export it with Moodle set to '
            "English and a range that holds the deadlines, or leave it out."
        )
    _keep_one_course(sheet, parts)
    due = read_times(sheet, {"due": "due"}, options)
    parts.tasks.append(
        Part(sheet.table.select(pl.col("^(course|task)$").cast(ID), *due), sheet.account)
    )


def _keep_one_course(sheet: Sheet, parts: Parts) -> None:
    """A calendar may hold all of a teacher's courses, and each may have an "Essay 1"."""
    known = list({task for part in parts.work for task in part.table["task"].unique()})
    fits = sheet.table.group_by("category").agg(tasks=pl.col("task").is_in(known).sum())
    best = fits.filter(pl.col("tasks") == pl.max("tasks"))["category"].sort()
    if (
        len(best) > 1
        and sheet.table.filter(pl.col("category").is_in(best.implode()))["task"]
        .is_duplicated()
        .any()
    ):
        raise InputError(
            f"{sheet.name} has tasks of the same name in {best[0]} and {best[1]}, and nothing says "
            "which course is meant. Give the course's Assignments page instead."
        )
    sheet.keep(pl.col("category").is_in(best.implode(), nulls_equal=True), "of another course")
