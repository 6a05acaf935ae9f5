"""Moodle: its downloads, its backups and dumps of its database.

The participants download needs no code of its own: it is a class list like any other.
"""

from collections import Counter, defaultdict
from collections.abc import Callable

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening.formats import Opener
from earlybell.readers.options import Options
from earlybell.readers.parts import DEFAULT_COURSE, Parts, Work
from earlybell.readers.platforms.moodle import (
    backup,
    database,
    deadline_files,
    grades,
    log_columns,
    logstore,
    worksheet,
)
from earlybell.readers.platforms.moodle.activity import add_activity
from earlybell.readers.platforms.moodle.assignments import read_assignments
from earlybell.readers.platforms.moodle.enrolments import read_enrolments
from earlybell.readers.platforms.moodle.log import read_log
from earlybell.readers.platforms.moodle.own_deadlines import own_deadlines
from earlybell.readers.platforms.moodle.rows import Log
from earlybell.readers.sheet import Sheet
from earlybell.words import listing

HEADERS = [
    *log_columns.HEADERS,
    *worksheet.HEADERS,
    *logstore.REQUIRED,
    *(column for columns in database.KEY_COLUMNS.values() for column in columns),
]
OPENERS: dict[str, Opener] = {
    ".mbz": backup.open_backup,
    ".ics": deadline_files.open_calendar,
    **dict.fromkeys([".html", ".htm"], deadline_files.open_page),
}

LOG, LOGSTORE = "Moodle log", database.ROLE.format("logstore_standard_log")
GRADEBOOK, QUIZ, WORKSHEET = "Moodle gradebook", "Moodle quiz grades", "Moodle grading worksheet"
# These are digested a block at a time.
LARGE = {LOG, LOGSTORE}
SIGNS: dict[str, Callable[[Sheet], bool]] = {
    LOGSTORE: logstore.is_logstore,
    WORKSHEET: worksheet.is_worksheet,
    GRADEBOOK: grades.is_gradebook,
    QUIZ: grades.is_quiz,
    LOG: log_columns.is_log,
}
READERS: dict[str, Callable[[Sheet, Options, Parts], None]] = {
    GRADEBOOK: grades.read_gradebook,
    WORKSHEET: worksheet.read_worksheet,
    QUIZ: grades.read_quiz,
    deadline_files.CALENDAR: deadline_files.read_calendar,
    deadline_files.PAGE: deadline_files.read_page,
}


def recognise(sheet: Sheet) -> str | None:
    if sheet.account.role in (backup.BACKUP, deadline_files.CALENDAR, deadline_files.PAGE):
        return sheet.account.role
    if role := next((role for role, fits in SIGNS.items() if fits(sheet)), None):
        return role
    table = database.table_of(sheet)
    return table and database.ROLE.format(table)


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    of_role = defaultdict(list)
    for sheet in sheets:
        if sheet.table.height or sheet.account.role not in (*LARGE, *READERS):
            of_role[sheet.account.role].append(sheet)
    logs = [
        log for sheet in of_role.pop(LOG, []) for log in read_log(sheet, options, parts.account)
    ]
    for sheet in of_role.pop(LOGSTORE, []):
        logs += logstore.read_logstore(sheet, options, parts.account)
    # Where downloads overlap the first one's rows are kept, and the newest has today's names.
    logs.sort(key=lambda log: log.rows.select(pl.max("time")).item(), reverse=True)
    backups = of_role.pop(backup.BACKUP, [])
    downloads = {role: of_role.pop(role, []) for role in READERS}
    tables = database.Database([sheet for dumps in of_role.values() for sheet in dumps], options)
    courses = _course_names(logs, backups, tables)

    named = [(_name_of(log, courses), log) for log in logs]
    logged = add_activity(named, parts) if logs else None
    exceptions, members = [read_assignments(tables, courses, parts)], []
    if tables.accounts:
        read_enrolments(tables, courses, parts)
    if "groups_members" in tables:
        members.append(tables["groups_members"].select(group="groupid", student="userid"))
    for sheet in backups:
        title, number = backup.course_of(sheet)
        course = courses.get(number or "")
        if number and courses and not course:
            raise InputError(
                f"{sheet.name} is a backup of {title} (number {number}), and the other files are "
                f"of {listing(f'{name} (number {n})' for n, name in courses.items())}. "
                "Leave it out."
            )
        its_exceptions, its_members = backup.read_backup(sheet, course, options, parts)
        # Without a log or dump of the course, nothing links the backup's user ids to anyone.
        exceptions += [its_exceptions] if course else []
        members += [its_members] if its_members.height else []
    if (own := own_deadlines(exceptions, members, logged, parts.account)).height:
        parts.work.append(Work(own, parts.work[0].account, is_derived=True))
    for role, read_one in READERS.items():
        for sheet in downloads[role]:
            read_one(sheet, options, parts)


def _course_names(
    logs: list[Log], backups: list[Sheet], tables: database.Database
) -> dict[str, str]:
    """By number. Logs of one course share a name even if it was retitled; two runs do not."""
    active = [
        *((log.title, log.number) for log in logs),
        *((None, n) for n in tables["assign"]["course"].drop_nulls()),
    ]
    titled = [
        *active,
        *map(backup.course_of, backups),
        *tables["course"].select("fullname", "id").rows(),
    ]
    title_of = {number: title for title, number in reversed(titled) if title}
    titles = {number: title_of.get(number, number) for _, number in active if number}
    uses = Counter(titles.values())
    return {
        number: title if uses[title] == 1 else f"{title} ({number})"
        for number, title in titles.items()
    }


def _name_of(log: Log, courses: dict[str, str]) -> str:
    if log.number:
        return courses[log.number]
    return log.title or (next(iter(courses.values())) if len(courses) == 1 else DEFAULT_COURSE)
