"""A row of features for each clip: of its own actions, and of the student's earlier ones."""

from collections.abc import Mapping, Sequence

import polars as pl
from msgspec import Struct

from earlybell.readers.clips.log import LONGEST_PAUSE
from earlybell.readers.clips.roles import OWN

READY, FIVE, SUMMARIES, CONTEXT = "ready", "five", "summaries", "context"
# Numbers of earlier actions to look back over. None is open-ended, so that a detector made on a
# short log holds for a long one.
JUST_NOW, RECENT, LATELY = 3, 5, 20
LONG_SITTING = 3600

DURATION = pl.col("duration")


class Columns(Struct, frozen=True):
    """The user's columns to make features from. A category has the values that get a feature."""

    numbers: list[str] = []
    categories: dict[str, list[str]] = {}

    @property
    def names(self) -> list[str]:
        return [*self.numbers, *self.categories]


class Recipe(Struct, frozen=True):
    clip_seconds: float
    idle_seconds: float
    # Kinds of action whose share of a clip is a feature.
    kinds: list[str] = []
    of_log: Columns | None = None
    of_clips: Columns | None = None


def clip_features(
    recipe: Recipe, clips: pl.DataFrame, actions: pl.DataFrame | None
) -> dict[str, pl.DataFrame]:
    """By group, each with a row for each of `clips`. Categories and kinds come in lower case.

    `actions` are in order of student and time.
    """
    groups = {}
    if recipe.of_clips is not None:
        ready = recipe.of_clips
        numbers = {f'"{name}"': pl.col(OWN + name) for name in ready.numbers}
        groups[READY] = clips.select(**numbers, **_shares(ready.categories, '"{}" is {}'))
    if recipe.of_log is not None and actions is not None:
        groups |= _from_log(recipe, recipe.of_log, clips, actions)
    return {name: table.cast(pl.Float64) for name, table in groups.items() if table.width}


def _from_log(
    recipe: Recipe, columns: Columns, clips: pl.DataFrame, actions: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    five, summaries = _five(recipe.idle_seconds), _summaries(columns)
    shares = {f"share of {kind} actions": pl.col("action") == kind for kind in recipe.kinds}
    shares |= _shares(columns.categories, 'share with "{}" at {}')
    summaries |= {name: is_so.fill_null(False).mean() for name, is_so in shares.items()}
    context = _context(columns, recipe.clip_seconds)
    is_after_break = (pl.col("begins") - pl.col("at").shift() > LONGEST_PAUSE).fill_null(False)
    rows = clips.select("key").with_row_index("row")
    table = (
        actions.join(rows, "key", "left", maintain_order="left")
        .with_columns(kind=pl.col("action").rank("dense"), sitting=is_after_break.cum_sum())
        .lazy()
        .with_columns(**context)
        .drop_nulls("row")
        .group_by("row", maintain_order=True)
        .agg(pl.first("student", *context), **five, **summaries)
        .collect()
    )
    earlier = pl.col("actions").shift()
    paces = {
        "actions in the clip before": earlier.over("student"),
        "actions in a clip lately": earlier.rolling_mean(LATELY, min_samples=1).over("student"),
    }
    table = rows.join(table.with_columns(**paces), "row", "left", maintain_order="left")
    groups = {FIVE: five, SUMMARIES: summaries, CONTEXT: context | paces}
    return {group: table.select(list(names)) for group, names in groups.items()}


def _five(idle_seconds: float) -> dict[str, pl.Expr]:
    idle = (DURATION * (idle_seconds < DURATION)).sum() / DURATION.sum()
    return {
        "actions": pl.len(),
        "mean duration": DURATION.mean(),
        "longest duration": DURATION.max(),
        "kinds of action": pl.col("kind").n_unique(),
        "idle share": pl.when(DURATION.count() > 0).then(idle.fill_nan(0)),
    }


def _summaries(columns: Columns) -> dict[str, pl.Expr]:
    found = {
        "total duration": pl.when(DURATION.count() > 0).then(DURATION.sum()),
        "shortest duration": DURATION.min(),
        "first duration": DURATION.first(),
        "last duration": DURATION.last(),
    }
    for name in columns.numbers:
        found[f'mean "{name}"'] = pl.col(OWN + name).mean()
        found[f'highest "{name}"'] = pl.col(OWN + name).max()
    return found


def _context(columns: Columns, clip_seconds: float) -> dict[str, pl.Expr]:
    """As it stands before each action. A clip takes that of its first."""
    before = DURATION.shift()
    found = {
        "duration before": before,
        "usual duration recently": before.log1p().rolling_mean(RECENT, min_samples=1),
        "usual duration lately": before.log1p().rolling_mean(LATELY, min_samples=1),
        "longest duration just before": before.rolling_max(JUST_NOW, min_samples=1),
        "longest duration recently": before.rolling_max(RECENT, min_samples=1),
        "longest duration lately": before.rolling_max(LATELY, min_samples=1),
        "long pauses lately": (before * (before > clip_seconds)).rolling_sum(LATELY, min_samples=1),
    }
    for name in columns.numbers:
        found[f'"{name}" recently'] = pl.col(OWN + name).shift().rolling_mean(RECENT, min_samples=1)
    at_work = before.fill_null(0).cum_sum().clip(0, LONG_SITTING).over("student", "sitting")
    return {name: value.over("student") for name, value in found.items()} | {
        "time at work": at_work
    }


def _shares(categories: Mapping[str, Sequence[str]], wording: str) -> dict[str, pl.Expr]:
    return {
        wording.format(name, value): pl.col(OWN + name) == value
        for name, values in categories.items()
        for value in values
    }
