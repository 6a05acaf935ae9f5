"""Any inputs as a table of actions in order, and a table of the students."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import methodcaller
from pathlib import Path

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError
from earlybell.readers.clips.roles import OWN, Table
from earlybell.readers.options import Options
from earlybell.readers.ordinary.table import keep_plain_values
from earlybell.readers.platforms import datashop
from earlybell.readers.reading import PLATFORMS, read_tables
from earlybell.readers.rules import column_of
from earlybell.readers.sequences import undated
from earlybell.readers.sequences.roles import SPELLINGS, as_table, has_dates, is_plain_log
from earlybell.readers.sheet import Sheet, key, match, unknown_column
from earlybell.readers.sources import Source, open_sources
from earlybell.tables import ENROLMENT, Account, Tables
from earlybell.words import counted, listing

# Our own results may lie in a folder of inputs.
RESULTS = [("archetype",), ("student", "risk"), ("from", "to")]
OF_EVENTS = ["course", "student", "time", "action", "item"]


@dataclass(frozen=True)
class Work:
    # who (a row of `students`), at (seconds), action, item, sequence, sitting, phase, activity
    # and score, in order of student and time.
    actions: pl.DataFrame
    # course, student and name.
    students: pl.DataFrame
    # The user's own columns about them, row for row.
    about: pl.DataFrame
    is_dated: bool
    # A learning platform's log is of visits to a course, rather than of work on problems.
    is_from_platform: bool
    account: Account
    tables: Tables | None = None


def read_work(
    sources: Sequence[Source], options: Options, remembered: Mapping[str, str], audit: list[str]
) -> Work:
    """`remembered` are the columns that were named by hand when a saved model was made."""
    outcome = [column_of(options.fail)] if options.fail else []
    wanted = list(dict.fromkeys([*options.use, *audit, *outcome]))
    if any(isinstance(source, Tables) for source in sources):
        return _from_tables(sources, replace(options, use=[]), [], wanted)
    account = Account(timezone=options.timezone)
    mapped = [*remembered.values(), *options.column.values()]
    names = [mapped, wanted, *SPELLINGS.values(), *(each.HEADERS for each in PLATFORMS)]
    headers = {key(name) for some in names for name in some}
    groups = list(open_sources(list(sources), headers, mapped, account))
    sheets = [sheet for sheets, _ in groups for sheet in sheets]
    chosen = _chosen_columns(sheets, options, remembered)
    tables = [as_table(sheet, chosen) for sheet in sheets if not _is_result(sheet)]
    logs = [table for table in tables if is_plain_log(table)]
    for table in logs:
        table.need("student")
        table.need("action")
    if all(map(has_dates, logs)):
        for table in logs:
            chosen = {
                n: c for n, c in table.found.items() if n in OF_EVENTS and key(c) != n
            } | chosen
        is_in_log = any(log.sheet.has(name) for log in logs for name in outcome)
        options = replace(
            options,
            column_pairs=list(chosen.items()),
            fail=None if is_in_log else options.fail,
            passed_over=[Path(sheet.name).resolve() for sheet in filter(_is_result, sheets)],
        )
        return _from_tables(sources, options, audit, wanted)
    named = {id(sheets[0]) for sheets, is_named in groups if is_named}
    lists = []
    for table in (table for table in tables if not any(table is log for log in logs)):
        if table.has_any("student") or id(table.sheet) in named:
            lists.append(table)
        else:
            account.notes.append(f"{table.sheet.name} names no students, and was passed over.")
    return _from_undated(logs, lists, options, wanted, account)


def _is_result(sheet: Sheet) -> bool:
    return any(sheet.has(*marks) for marks in RESULTS)


def _chosen_columns(
    sheets: list[Sheet], options: Options, remembered: Mapping[str, str]
) -> dict[str, str]:
    """Those that are named by hand. The ones to ignore leave the sheets."""
    columns = list(dict.fromkeys(column for sheet in sheets for column in sheet.columns))
    for option, given in (("--column", options.column.values()), ("--ignore", options.ignore)):
        for name in given:
            if sheets and not match(name, columns):
                raise unknown_column(option, name, columns)
    for sheet in sheets:
        sheet.change(methodcaller("drop", list(filter(None, map(sheet.find, options.ignore)))))
    kept = {ours: theirs for ours, theirs in remembered.items() if match(theirs, columns)}
    return kept | options.column


def _from_undated(
    logs: list[Table], lists: list[Table], options: Options, wanted: list[str], account: Account
) -> Work:
    if unknown := options.column.keys() - SPELLINGS.keys():
        raise InputError(
            f"--column {min(unknown)}: strategies has no such column. "
            f"Choose from {listing(SPELLINGS, 20)}."
        )
    for table in logs + lists:
        table.sheet.read_rest()
        keep_plain_values(table.sheet, account)
        account.files.append(table.sheet.account)
        if table.sheet.table.is_empty():
            raise InputError(f"{table.sheet.name} is empty but for its header. Export it again.")
    actions, is_dated = undated.read_actions(logs, options, wanted, account)
    students = undated.read_students(lists)
    if not actions["course"].count():
        known = students.filter(pl.col("student").is_unique()).select(ENROLMENT)
        actions = actions.drop("course").join(known, "student", "left", maintain_order="left")
    elif not students["course"].count():
        students = (
            actions.select(ENROLMENT)
            .unique()
            .join(students.drop("course"), "student", "full", coalesce=True)
        )
    if options.staff:
        is_student = ~pl.col("student").is_in(options.staff)
        actions, students = actions.filter(is_student), students.filter(is_student)
    if lists and not students["student"].is_in(actions["student"].implode()).any():
        raise InputError(
            f"{lists[0].sheet.name} has none of the students of the log. It has ids such as "
            f'"{students["student"][0]}", and the log such as "{actions["student"][0]}". Name the '
            "column that both have with --column student=NAME."
        )
    return Work(*_joined(actions, students, account), is_dated, False, account)


def _from_tables(
    sources: Sequence[Source], options: Options, audit: list[str], wanted: list[str]
) -> Work:
    tables = read_tables(sources, replace(options, recode=None, use=options.use + audit))
    events, columns = tables.events, tables.events.columns
    found = {
        name: next(filter(None, (match(n, columns) for n in SPELLINGS[name])), None)
        for name in undated.KEPT
    }
    actions = events.sort("time", maintain_order=True).select(
        pl.col("student", "action", "item").cast(pl.String),
        *((pl.col(c) if c else pl.lit(None)).cast(pl.String).alias(n) for n, c in found.items()),
        *(pl.col(c).alias(OWN + name) for name in wanted if (c := match(name, columns))),
        at=pl.col("time").dt.epoch("us") / 1e6,
    )
    further = [*tables.further_student_columns(), "failed"]
    students = tables.students.select(
        pl.col(ENROLMENT).cast(pl.String), "name", cs.by_name(further).name.prefix(OWN)
    )
    roles = {file.role for file in tables.account.files}
    is_from_platform = not roles & {"events", datashop.TRANSACTIONS}
    account = tables.account + Account()  # A copy, since notes are added.
    joined = _joined(actions, students, account)
    return Work(*joined, True, is_from_platform, account, tables)


def _joined(
    actions: pl.DataFrame, listed: pl.DataFrame, account: Account
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The first three parts of `Work`. A log's column is about a student if it never changes."""
    if not actions["action"].count():
        files = listing((file.file for file in account.files), 3)
        raise InputError(
            f"No actions were found in {files}. Give a log with a row for each thing that a "
            "student did, and name its kind with --column action=NAME."
        )
    own = cs.starts_with(OWN) - cs.by_name(listed.columns, require_all=False)
    logged = actions.group_by(ENROLMENT).agg(own.drop_nulls().unique())
    for column in logged.select(own):
        if (changes := column.list.len() > 1).any():
            raise InputError(
                f'"{column.name.removeprefix(OWN)}" changes within the log of '
                f"{counted(int(changes.sum()), 'student')}. --fail, --use and --audit need "
                "one value for each student: give it in a table of students."
            )
    students = (
        logged.with_columns(own.list.first())
        .join(listed, ENROLMENT, "full", coalesce=True, nulls_equal=True)
        .sort(ENROLMENT)
        .with_row_index("who")
    )
    who = students.select("who", *ENROLMENT)
    actions = actions.join(who, ENROLMENT, nulls_equal=True, maintain_order="left")
    name = pl.col("name") if "name" in students else pl.lit(None, pl.String).alias("name")
    return (
        actions.drop(*ENROLMENT, cs.starts_with(OWN)).sort("who", maintain_order=True),
        students.select(*ENROLMENT, name),
        students.select(cs.starts_with(OWN).name.map(lambda name: name.removeprefix(OWN))),
    )
