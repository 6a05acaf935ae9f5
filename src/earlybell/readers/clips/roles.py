"""Opening the inputs, and telling what each table is from its columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from earlybell.errors import InputError
from earlybell.readers import values
from earlybell.readers.options import Options
from earlybell.readers.ordinary.columns import as_text
from earlybell.readers.ordinary.table import ID_HEADERS, keep_plain_values
from earlybell.readers.platforms import datashop
from earlybell.readers.rules import Rule
from earlybell.readers.sheet import Sheet, key, match, unknown_column
from earlybell.readers.sources import Source, open_sources
from earlybell.tables import Account, Tables
from earlybell.words import listing

LOG, CLIPS, OBSERVATIONS = "action log", "clips", "observations"
REPLAYS, STUDENTS = "coded replays", "students"
SPELLINGS = {
    "student": ["student", datashop.STUDENT, *(name for name in ID_HEADERS if name != "id")],
    "clip": ["clip", "clip id", "clip number"],
    "time": ["time", "timestamp", "date time", "elapsed", "elapsed seconds", "elapsed time"],
    "duration": ["duration", datashop.DURATION, "duration s", "duration seconds"],
    "action": ["action", "action type", "event", "event type", "event name"],
    "item": ["item", "problem", "problem name", "problem id", "item id", "question", "lesson"],
    "session": ["session", "session id", "sequence"],
    "coder": ["coder", "observer", "rater", "annotator", "coded by"],
}
OF_A_LOG = {"time", "duration", "action", "item", "session"}
# Marks the user's other columns, so that they can have any name.
OWN = "own:"
# Before a clip's name on a sheet of replays, so that no spreadsheet makes a number or date of it.
REFERENCE = "clip:"
# Observers code nearly every row that they write.
NEARLY_ALL = 0.8
WHAT_IS_READ = (
    "Give an action log (a student, and a time or a duration), a table with a row for each clip, "
    "or both."
)


@dataclass
class Table:
    """A sheet, with `found` giving its own header for each of Earlybell's names that it has."""

    sheet: Sheet
    found: dict[str, str]
    # Of its other columns, if not all are.
    needed: Collection[str] | None = None

    @property
    def role(self) -> str:
        return self.sheet.account.role

    def has_any(self, *names: str) -> bool:
        return any(name in self.found for name in names)

    def need(self, name: str) -> str:
        return self.found.get(name) or self.sheet.need(name)

    def ids(self, name: str) -> pl.Series:
        """As text, and all empty if there is no such column."""
        if name not in self.found:
            return pl.repeat(None, self.sheet.table.height, dtype=pl.String, eager=True).alias(name)
        return values.ids(self.sheet, self.found[name]).cast(pl.String).alias(name)

    def others(self, *taken: str) -> list[pl.Series]:
        used = {self.found.get(name) for name in (*taken, "label")}
        columns = [c for c in self.sheet.columns if c not in used]
        if self.needed is not None and self.role == LOG:
            columns = [c for c in columns if match(c, self.needed)]
        return [self.sheet.table[c].alias(OWN + c) for c in columns]


def open_tables(
    sources: Sequence[Source],
    options: Options,
    label: str | None,
    remembered: Mapping[str, str],
    account: Account,
) -> tuple[list[Table], Rule | None]:
    """`remembered` are the columns that were named by hand when a saved detector was made."""
    if unknown := options.column.keys() - SPELLINGS.keys():
        raise InputError(
            f"--column {min(unknown)}: behaviour has no such column. "
            f"Choose from {listing(SPELLINGS)}."
        )
    given = options.column_pairs
    chosen = [*{**remembered, **options.column}.values(), *(theirs for _, theirs in given)]
    named = [*chosen, re.split("[<>=!]", label or "")[0], "replay", *datashop.HEADERS]
    headers = {key(name) for names in [named, *SPELLINGS.values()] for name in names} - {""}
    frames = [source.events if isinstance(source, Tables) else source for source in sources]
    groups = list(open_sources(frames, headers, chosen, account))
    sheets = [sheet for sheets, _ in groups for sheet in sheets]
    for sheet in sheets:
        sheet.read_rest()
        keep_plain_values(sheet, account)
        account.files.append(sheet.account)
    columns = list(dict.fromkeys(column for sheet in sheets for column in sheet.columns))
    rule = Rule.parse(label, columns, "--label") if label and sheets else None
    tables = [Table(sheet, _found(sheet, remembered, given, rule)) for sheet in sheets]
    _give_roles(tables)
    _refuse_unknown_columns(tables, given, columns, account)
    for group, is_named in groups:
        if is_named and all(sheet.account.role == "not recognised" for sheet in group):
            group[0].need("student")
            raise InputError(f"{group[0].name} is not recognised from its columns. {WHAT_IS_READ}")
    for table in tables:
        if table.role == "not recognised":
            table.sheet.account.skip("not a table that Earlybell knows", table.sheet.account.used)
        elif table.sheet.table.is_empty():
            raise InputError(f"{table.sheet.name} is empty but for its header. Export it again.")
    return tables, rule


def _found(
    sheet: Sheet, remembered: Mapping[str, str], given: list[tuple[str, str]], rule: Rule | None
) -> dict[str, str]:
    kept = [(n, own) for n, own in remembered.items() if not (sheet.has(n) or n in dict(given))]
    found = {name: column for name, own in kept + given if (column := sheet.find(own))}
    label = rule.column if rule else remembered.get("label")
    if label and (column := sheet.find(label)):
        found["label"] = column
    for name, spellings in SPELLINGS.items():
        free = (c for c in map(sheet.find, spellings) if c and c not in found.values())
        if name not in found and (column := next(free, None)):
            found[name] = column
    if "clip" in found and sheet.table[found["clip"]].count() == 0:
        del found["clip"]
    return found


def _give_roles(tables: list[Table]) -> None:
    for table in tables:
        table.sheet.account.role = _role(table, is_alone=len(tables) == 1)
    uncoded = [table for table in tables if table.role == LOG and not table.has_any("label")]
    for table in tables if uncoded else []:
        is_coded = table.role == LOG and table.has_any("label")
        if not is_coded or any(_is_more_of(log, table) for log in uncoded):
            continue
        may_be_a_log = table.has_any("action", "clip")
        is_all_coded = table.ids("label").count() >= NEARLY_ALL * table.sheet.table.height
        if table.has_any("time") and (is_all_coded or not may_be_a_log):
            table.sheet.account.role = OBSERVATIONS
        elif may_be_a_log:
            raise unclear_role(table)


def _is_more_of(log: Table, coded: Table) -> bool:
    """A coded log beside an uncoded one has its columns, and its actions or other students."""
    others = [c for c in log.sheet.columns if c not in log.found.values()]
    roles = log.found.keys() & (OF_A_LOG - {"time"})
    if not ((others or roles) and coded.sheet.has(*others) and roles <= coded.found.keys()):
        return False

    def share_known(name: str) -> float:
        own, known = (as_text(table.ids(name)).drop_nulls() for table in (coded, log))
        return int(own.is_in(known.implode()).sum()) / max(len(own), 1)

    return not coded.has_any("action") or share_known("action") > 0.5 or not share_known("student")


def unclear_role(table: Table) -> InputError:
    return InputError(
        f"{table.sheet.name} could be observations or more of the log, and an observer's words "
        "must not be learned from. If it is observations, keep only the student, the time or clip, "
        "the code and the coder. If it is a log, put the logs into one file."
    )


def _role(table: Table, is_alone: bool) -> str:
    sheet = table.sheet
    if sheet.has("clip", "probability", "flagged") or sheet.has("share_of_time", "flagged_clips"):
        return "not recognised"
    if clip := sheet.find("clip"):
        first = sheet.table[clip].drop_nulls().head(1).cast(pl.String)
        if sheet.has("replay") or first.str.starts_with(REFERENCE).any():
            table.found["clip"] = clip
            return REPLAYS
    if table.has_any("clip"):
        if table.has_any("time", "duration") and table.has_any("action"):
            return LOG
        identity = [table.found[n] for n in ("student", "clip", "coder") if n in table.found]
        has_repeats = sheet.table.n_unique(identity) < sheet.table.height
        return LOG if has_repeats and table.has_any("time", "duration", "action") else CLIPS
    if not table.has_any("student"):
        return "not recognised"
    if table.has_any("time", "duration", "action"):
        return LOG
    has_repeats = sheet.table[table.found["student"]].is_duplicated().any()
    return CLIPS if is_alone or has_repeats else STUDENTS


def _refuse_unknown_columns(
    tables: list[Table], given: list[tuple[str, str]], columns: list[str], account: Account
) -> None:
    """A command that names the log's columns still works on the table of clips alone."""
    has_log = any(table.role == LOG for table in tables)
    has_clips = any(table.role == CLIPS and table.has_any("clip") for table in tables)
    for ours, theirs in given:
        if tables and not any(table.sheet.has(theirs) for table in tables):
            if has_log or not has_clips or ours not in OF_A_LOG:
                raise unknown_column("--column", theirs, columns)
            account.notes.append(f"--column {ours}={theirs} was not needed, as there is no log.")
