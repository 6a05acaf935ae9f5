"""Dumps of Moodle's tables other than the log, under Earlybell's names for their columns."""

import re
from collections import defaultdict
from functools import cache

import polars as pl

from earlybell.readers import values
from earlybell.readers.options import Options
from earlybell.readers.parts import Part, stack
from earlybell.readers.sheet import ROW, Sheet
from earlybell.readers.times import read_times
from earlybell.tables import ID, NUMBER, TEXT, TIME, FileAccount
from earlybell.words import listing

# The first whose columns a sheet has is the table that it is.
KEY_COLUMNS = {
    "assign": ["id", "course", "name", "duedate"],
    "assign_submission": ["assignment", "userid", "status", "timemodified"],
    "assign_user_flags": ["assignment", "userid", "extensionduedate"],
    "assign_grades": ["assignment", "userid", "grade", "timemodified"],
    "assign_overrides": ["assignid", "duedate"],
    "user_enrolments": ["enrolid", "userid", "status"],
    "role_assignments": ["roleid", "contextid", "userid"],
    "groups_members": ["groupid", "userid"],
    "course_modules": ["id", "course", "instance"],
    "enrol": ["id", "enrol", "courseid"],
    "course": ["id", "fullname", "shortname"],
    "assign_user_mapping": ["id", "assignment", "userid"],
    "user": ["id", "firstname", "lastname"],
}
# All that is read of any of them: the user table also holds passwords.
COLUMNS: dict[str, pl.DataType] = {
    **dict.fromkeys(["id", "course", "courseid", "assignment", "assignid", "userid"], ID),
    **dict.fromkeys(["groupid", "enrolid", "roleid", "grader", "instance", "module"], ID),
    **dict.fromkeys(["name", "fullname", "firstname", "lastname", "email"], TEXT),
    **dict.fromkeys(["idnumber", "username", "status", "modname"], TEXT),
    **dict.fromkeys(["grade", "sortorder", "attemptnumber"], NUMBER),
    **dict.fromkeys(["duedate", "extensionduedate", "timemodified", "timecreated"], TIME),
    **dict.fromkeys(["timestart", "timeend"], TIME),
}
STATUSES = ["new", "draft", "submitted", "reopened"]
ROLE = "Moodle table {}"


class Database:
    """Each table with the columns of `COLUMNS`, empty where the dump lacks them, and `sheet`."""

    def __init__(self, sheets: list[Sheet], options: Options) -> None:
        self.accounts = [sheet.account for sheet in sheets]
        dumps = defaultdict(list)
        for number, sheet in enumerate(sheets):
            dumps[table_of(sheet)].append(_typed(sheet, options).with_columns(sheet=number))
        self._tables = {name: stack([_no_rows(), *tables]) for name, tables in dumps.items()}

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self._tables.get(name, _no_rows())

    def __contains__(self, name: str) -> bool:
        return name in self._tables

    def account_of(self, name: str) -> FileAccount:
        return next(each for each in self.accounts if each.role == ROLE.format(name))

    def keep(self, name: str, wanted: pl.Expr, why: str) -> pl.DataFrame:
        """The table without the other rows, which are counted."""
        if name in self:
            table = self[name].with_columns(is_kept=wanted.fill_null(False))
            for number, rows in table.filter(~pl.col("is_kept"))["sheet"].value_counts().rows():
                self.accounts[number].skip(why, rows)
            self._tables[name] = table.filter("is_kept").drop("is_kept")
        return self[name]

    def part(self, name: str, table: pl.DataFrame) -> Part:
        return Part(table, self.account_of(name))


@cache
def _no_rows() -> pl.DataFrame:
    return pl.DataFrame(schema={**COLUMNS, "sheet": pl.Int32(), "moves": pl.Boolean()})


def table_of(sheet: Sheet) -> str | None:
    name = next((name for name, columns in KEY_COLUMNS.items() if sheet.has(*columns)), None)
    # Any class list may have an id and two names.
    is_user_table = sheet.find("auth", "mnethostid") or re.search(r"(^|_)user$", sheet.title)
    if (name == "user" and not is_user_table) or sheet.has("student"):
        return None
    # Their columns are so few that other tables have them too.
    is_too_wide = len(sheet.columns) > {"groups_members": 6, "assign_user_mapping": 3}.get(
        name or "", 999
    )
    return None if is_too_wide else name


def deadline(sheet: Sheet, column: str, options: Options, name: str = "due") -> list[pl.Series]:
    """Moodle stores 0 for a time that is not set."""
    is_set = ~pl.col(column).cast(TEXT).str.contains(r"^0([.,]0+)?$")
    times = Sheet(sheet.table.select(ROW, pl.when(is_set).then(column)), sheet.account)
    return read_times(times, {name: column}, options)


def _typed(sheet: Sheet, options: Options) -> pl.DataFrame:
    if table_of(sheet) == "assign_submission":
        status = sheet.need("status")
        is_known = sheet.table[status].cast(TEXT).str.to_lowercase().is_in(STATUSES)
        cause = f"is not one of {listing(STATUSES)}. Dump the table again."
        sheet.refuse_any(~is_known.fill_null(False), status, cause)
    columns = []
    for name, kind in COLUMNS.items():
        if not (column := sheet.find(name)):
            continue
        written = sheet.table[column]
        stated = written.cast(TEXT).replace(["\\N", "NULL", "null"], None)
        if kind == TIME:
            columns += deadline(sheet, column, options, name)
        elif kind == NUMBER:
            columns.append(values.numbers(sheet, column).alias(name))
        else:
            columns.append((values.as_ids(stated) if kind == ID else stated).alias(name))
        if name == "duedate":
            columns.append(stated.is_not_null().alias("moves"))
    return pl.DataFrame(columns)
