"""From a study to the features that a recipe asks for."""

from collections.abc import Iterable

import polars as pl

from earlybell.errors import InputError
from earlybell.features.clips import Columns, Recipe, clip_features
from earlybell.learn.counting import Floats
from earlybell.readers.clips.roles import OWN
from earlybell.readers.clips.study import Study
from earlybell.readers.ordinary.columns import as_number, as_text, refuse_huge
from earlybell.readers.sheet import match
from earlybell.readers.values import per_distinct
from earlybell.words import counted, listing


def features_of(study: Study, recipe: Recipe) -> dict[str, pl.DataFrame]:
    """By group, with a row for each clip."""
    clips, actions, notes = study.clips, study.actions, study.account.notes
    if recipe.of_clips is not None:
        clips = _typed(clips, recipe.of_clips, "The table of clips", notes)
    if recipe.of_log is not None and actions is not None:
        if recipe.kinds and not actions["action"].count():
            raise InputError(
                "The log has no kinds of action, which the detector learned from. Name their "
                "column with --column action=NAME."
            )
        actions = _typed(actions, recipe.of_log, "The log", notes).with_columns(
            per_distinct(actions["action"], as_text)
        )
    return clip_features(recipe, clips, actions)


def names_in(groups: dict[str, pl.DataFrame], wanted: Iterable[str]) -> list[str]:
    return [name for group in wanted for name in groups[group].columns]


def matrix(groups: dict[str, pl.DataFrame], names: list[str]) -> Floats:
    columns = {column.name: column for table in groups.values() for column in table}
    return pl.DataFrame([columns[name] for name in names]).to_numpy()


def _typed(rows: pl.DataFrame, columns: Columns, source: str, notes: list[str]) -> pl.DataFrame:
    own = [name for name in rows.columns if name.startswith(OWN)]
    found = {name: match(OWN + name, own) for name in columns.names}
    if missing := [f'"{name}"' for name, column in found.items() if not column]:
        raise InputError(
            f"{source} lacks {listing(missing)}, which the detector learned from. Add that, or "
            "learn again without it, with --ignore."
        )
    typed = []
    for name, column in found.items():
        written = rows[str(column)].alias(name)
        if name in columns.categories:
            values = per_distinct(written.cast(pl.String), as_text)
        else:
            values = _numbers(written, source, notes)
        typed.append(values.alias(OWN + name))
    return rows.drop(own).with_columns(typed)


def _numbers(written: pl.Series, source: str, notes: list[str]) -> pl.Series:
    values = as_number(written)
    if values.null_count() > written.null_count():
        values = as_number(with_plain_signs(written))
        if len(words := as_text(written.filter(values.is_null())).drop_nulls()):
            place = f'{source}, column "{written.name}": "{words[0][:60]}" is no number'
            if not values.count():
                raise InputError(
                    f"{place}, and the detector learned from numbers there. Write the column as "
                    "it was then."
                )
            note = f"{place}, so {counted(len(words), 'such cell')} counted as missing."
            notes += [] if note in notes else [note]
    refuse_huge(values, source)
    return values


def with_plain_signs(written: pl.Series) -> pl.Series:
    """Accounts write minus a half as (0.5) or as 0.5-."""
    if written.dtype != pl.String:
        return written
    return written.str.replace(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", "-$1$2")
