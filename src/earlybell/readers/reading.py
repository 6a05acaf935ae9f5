"""Reading any mix of inputs: open them, recognise each table, and apply the user's options."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import methodcaller

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.joining.assemble import assemble
from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, Platform
from earlybell.readers.platforms import (
    blackboard,
    caliper,
    canvas,
    datashop,
    moodle,
    openedx,
    oulad,
    own,
    spreadsheet,
    typed,
    xapi,
)
from earlybell.readers.platforms.moodle import deadline_files
from earlybell.readers.recode import recoded
from earlybell.readers.rules import Rule
from earlybell.readers.sheet import Sheet, key, match, unknown_column
from earlybell.readers.sources import WHAT_IS_READ, Source, open_sources
from earlybell.tables import Account, Tables
from earlybell.words import listing

# The first to recognise a table reads it, so the most particular come first.
PLATFORMS: list[Platform] = [
    *(xapi, caliper, openedx, datashop, canvas, blackboard),
    moodle,
    oulad,
    typed,
    spreadsheet,
    own,
]
WITHOUT_ACTIVITY = ("students", "courses", deadline_files.CALENDAR, deadline_files.PAGE)


def read_tables(sources: Iterable[Source], options: Options) -> Tables:
    sources = list(sources)
    if len(sources) == 1 and isinstance(sources[0], Tables):
        tables = sources[0]
        named = [*options.column.values(), *options.ignore]
        rest = replace(
            options,
            fail=None,
            recode=None,
            use=[],
            elsewhere=[],
            passed_over=[],
            column_pairs=[],
            ignore=[],
        )
        if rest != Options() or not all(match(name, options.elsewhere) for name in named):
            raise InputError("These tables are read already. Give the options to read() instead.")
    else:
        tables = _read_files(sources, options)
    if options.recode is not None:
        tables = replace(tables, events=recoded(tables.events, options.recode))
    return _with_outcome(tables, options.fail) if options.fail else tables


def _read_files(sources: list[Source], options: Options) -> Tables:
    account = Account(timezone=options.timezone)
    mapped = [*options.column.values()]
    headers = {key(name) for platform in PLATFORMS for name in [*platform.HEADERS, *mapped]}
    groups = list(open_sources(sources, headers, mapped, account, options.passed_over))
    _apply_column_options([sheet for sheets, _ in groups for sheet in sheets], options)

    recognised: list[tuple[Sheet, Platform]] = []
    for sheets, named in groups:
        readers = [_recognise(sheet) for sheet in sheets]
        if named and not any(readers):
            raise _unrecognised(sheets[0])
        for sheet, platform in zip(sheets, readers, strict=True):
            account.files.append(sheet.account)
            if sheet.account.role not in moodle.LARGE:
                sheet.read_rest()
            if platform:
                recognised.append((sheet, platform))
            else:
                sheet.account.skip("not a table that Earlybell knows", sheet.account.used)
    _refuse_nothing_to_read([sheet for sheet, _ in recognised], account)
    claimed = _by_platform(recognised, options, account)

    parts = Parts(account)
    for platform, sheets in claimed.items():
        platform.read(sheets, options, parts)
    # The text of a large log is the largest thing in memory.
    del groups, recognised, claimed, sheets
    return assemble(parts, options)


def _apply_column_options(sheets: list[Sheet], options: Options) -> None:
    columns = list(dict.fromkeys(column for sheet in sheets for column in sheet.columns))
    columns += options.elsewhere
    asked: Mapping[str, Iterable[str]] = {
        "--column": options.column.values(),
        "--ignore": options.ignore,
    }
    for option, names in asked.items():
        for name in names:
            if sheets and not match(name, columns):
                raise unknown_column(option, name, columns)
    for sheet in sheets:
        renames = {
            found: ours for ours, name in options.column.items() if (found := sheet.find(name))
        }
        displaced = {
            found: f"original {found}"
            for ours in renames.values()
            if (found := sheet.find(ours)) and found not in renames
        }
        ignored = list(filter(None, map(sheet.find, options.ignore)))
        sheet.change(methodcaller("drop", ignored, strict=False))
        sheet.change(methodcaller("rename", renames | displaced, strict=False))


def _recognise(sheet: Sheet) -> Platform | None:
    for platform in PLATFORMS:
        if role := platform.recognise(sheet):
            sheet.account.role = role
            return platform
    return None


def _by_platform(
    recognised: list[tuple[Sheet, Platform]], options: Options, account: Account
) -> dict[Platform, list[Sheet]]:
    """Whether a sheet holds marks or only describes students depends on what else was given."""
    has_activity = any(
        platform not in (spreadsheet, typed) and sheet.account.role not in WITHOUT_ACTIVITY
        for sheet, platform in recognised
    )
    sheets = [sheet for sheet, platform in recognised if platform is spreadsheet]
    spreadsheet.settle_roles(sheets, has_activity, options, account)
    claimed: dict[Platform, list[Sheet]] = {}
    for sheet, platform in recognised:
        is_own = sheet.account.role == "students" == own.recognise(sheet)
        claimed.setdefault(own if is_own else platform, []).append(sheet)
    return claimed


def _unrecognised(sheet: Sheet) -> InputError:
    columns = listing((column[:40] for column in sheet.columns if column.isprintable()), 8)
    return InputError(
        f"{sheet.name} is not recognised from its columns ({columns}). {WHAT_IS_READ} "
        "If it is one of its own tables, name the columns, as in --column student=user."
    )


def _refuse_nothing_to_read(sheets: list[Sheet], account: Account) -> None:
    if not sheets:
        seen = f" among {listing((file.file for file in account.files), 3)}" * bool(account.files)
        raise InputError(f"No table was recognised{seen}. {WHAT_IS_READ}")
    # A course may well have no submissions yet, but an empty class list is a failed download.
    empty = [sheet for sheet in sheets if sheet.table.is_empty()]
    failed = (
        empty if len(empty) == len(sheets) else [s for s in empty if s.account.role == "students"]
    )
    if failed:
        raise InputError(f"{failed[0].name} is empty but for its header. Download it again.")


def _with_outcome(tables: Tables, text: str) -> Tables:
    rule = Rule.parse(text, [*tables.further_student_columns(), "failed"])
    outcomes = sorted({*tables.account.outcome_columns, rule.column} - {"failed"})
    # Tables that were read before the rule was given may hold the outcome as a task.
    outcome = key(tables.account.task_of_column.get(rule.column, ""))
    tasks = [task for task in tables.submissions["task"].unique() if key(task) == outcome != ""]
    return replace(
        tables,
        submissions=tables.submissions.filter(~pl.col("task").is_in(tasks)),
        students=tables.students.with_columns(failed=rule.holds(tables.students)),
        account=replace(tables.account, outcome_columns=outcomes),
    )
