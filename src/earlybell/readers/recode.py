"""`--recode`: rename, merge or drop kinds of action."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening.files import find_files
from earlybell.readers.opening.formats import sheets_in
from earlybell.readers.options import Recoding
from earlybell.readers.sheet import Sheet
from earlybell.tables import ID
from earlybell.words import listing

# What a kind becomes at first, and later in the same sequence. With neither, it is dropped.
Rules = dict[str, tuple[str | None, str | None]]


def recoded(events: pl.DataFrame, recode: Recoding) -> pl.DataFrame:
    rules = rules_of(recode)
    refuse_unused(rules, events["action"])
    return applied(events, rules).cast({"action": ID})


def rules_of(recode: Recoding) -> Rules:
    given = recode if isinstance(recode, Mapping) else _rules_in(Path(recode))
    pairs = {old: new if isinstance(new, tuple) else (new, new) for old, new in given.items()}
    return {
        old.casefold(): (new or None, later or new or None) for old, (new, later) in pairs.items()
    }


def refuse_unused(rules: Rules, actions: pl.Series) -> None:
    kinds = actions.drop_nulls().unique().sort().to_list()
    if not any(kind.casefold() in rules for kind in kinds):
        raise InputError(
            "--recode names none of the kinds of action in the files. "
            f"Use these: {listing(kinds, 20)}."
        )


def applied(events: pl.DataFrame, rules: Rules, within: str | None = None) -> pl.DataFrame:
    """Kinds with no rule stay. `within` numbers sequences, in each of which only the first of a
    new kind keeps that name, if its rule has a later one."""
    kinds = events["action"].drop_nulls().unique().to_list()
    action = pl.col("action")
    new, later = (
        action.replace_strict(
            {kind: rules.get(kind.casefold(), (kind, kind))[part] for kind in kinds},
            default=None,
            return_dtype=pl.String,
        )
        for part in (0, 1)
    )
    if within:
        first = pl.struct(within, new.fill_null(later)).is_first_distinct()
        new = pl.when(first).then(new).otherwise(later)
    is_kept = events.select(action.is_null() | new.is_not_null()).to_series()
    return events.with_columns(new.alias("action")).filter(is_kept)


def _rules_in(path: Path) -> Rules:
    sheet = sheet_with(
        path,
        ["from", "to"],
        'is not a recoding. It needs the columns "from" and "to", with a row for each kind of '
        'action to rename; leave "to" empty to drop one.',
    )
    columns = sheet.need("from"), sheet.need("to"), sheet.need("later", "to")
    rows = zip(*(sheet.table[column].cast(pl.String) for column in columns), strict=True)
    return {old: (new, later) for old, new, later in rows if old}


def sheet_with(path: Path, columns: list[str], otherwise: str) -> Sheet:
    """The one small table in a file that an option names."""
    sheets = [sheet for file in find_files(path) for sheet in sheets_in(file, set(columns))]
    if len(sheets) != 1 or not sheets[0].has(*columns):
        raise InputError(f"{path} {otherwise}")
    return sheets[0]
