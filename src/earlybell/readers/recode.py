"""`--recode`: rename, merge or drop kinds of action."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.opening.files import find_files
from earlybell.readers.opening.formats import sheets_in
from earlybell.tables import ID
from earlybell.words import listing


def recoded(
    events: pl.DataFrame, recode: Mapping[str, str | None] | PathLike[str] | str
) -> pl.DataFrame:
    """Each old kind becomes the new one, or is dropped if that is empty. The others stay."""
    rules = recode if isinstance(recode, Mapping) else _rules_in(Path(recode))
    wanted = {old.casefold(): new or None for old, new in rules.items()}
    kinds = events["action"].drop_nulls().unique().sort().to_list()
    renamed = {kind: wanted.get(kind.casefold(), kind) for kind in kinds}
    if not any(kind.casefold() in wanted for kind in kinds):
        raise InputError(
            "--recode names none of the kinds of action in the files. "
            f"Use these: {listing(kinds, 20)}."
        )
    action = pl.col("action")
    new_action = action.replace_strict(renamed, default=None, return_dtype=ID)
    return events.filter(action.is_null() | new_action.is_not_null()).with_columns(new_action)


def _rules_in(path: Path) -> dict[str, str | None]:
    sheets = [sheet for file in find_files(path) for sheet in sheets_in(file, {"from", "to"})]
    if len(sheets) != 1 or not sheets[0].has("from", "to"):
        raise InputError(
            f'{path} is not a recoding. It needs the columns "from" and "to", with a row for each '
            'kind of action to rename; leave "to" empty to drop one.'
        )
    sheet = sheets[0]
    pairs = sheet.table.select(pl.col(sheet.need("from"), sheet.need("to")).cast(pl.String))
    return {old: new for old, new in pairs.rows() if old}
