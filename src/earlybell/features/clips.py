"""A row of features for each clip: of its own actions, and of the student's earlier ones."""

from collections.abc import Iterable, Mapping, Sequence

import polars as pl
from msgspec import Struct

from earlybell.readers.clips.log import LONGEST_PAUSE
from earlybell.readers.clips.roles import OWN

READY, FIVE, SUMMARIES, CONTEXT = "ready", "five", "summaries", "context"
# Numbers of earlier actions to look back over. No feature is open-ended, so that a detector made
# on a short log holds for a long one.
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

    def behind(self, features: Iterable[str]) -> "Columns":
        """Those that the features are made from. A feature's name quotes its column."""
        names = " ".join(features)
        categories = {name: own for name, own in self.categories.items() if f'"{name}"' in names}
        return Columns([name for name in self.numbers if f'"{name}"' in names], categories)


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
    five, summaries = _five(recipe.idle_seconds), _summaries(columns, recipe.clip_seconds)
    shares = {f"share of {kind} actions": pl.col("action") == kind for kind in recipe.kinds}
    shares |= _shares(columns.categories, 'share with "{}" at {}')
    summaries |= {name: is_so.fill_null(False).mean() for name, is_so in shares.items()}
    rows = clips.select("key").with_row_index("row")
    actions = actions.join(rows, "key", "left", maintain_order="left").with_columns(_places())
    table = (
        actions.with_columns(kind=pl.col("action").cast(pl.Categorical(pl.Categories.random())))
        .group_by("row", maintain_order=True)
        .agg(pl.first("student", "index", "earlier", "at_work"), **five, **summaries)
        .drop_nulls("row")
    )
    context = _context(table, actions, columns, recipe.clip_seconds)
    order = rows.join(table.select("row").with_row_index(), "row", "left", maintain_order="left")
    groups = {FIVE: table.select(list(five)), SUMMARIES: table.select(list(summaries))}
    return {name: own[order["index"]] for name, own in (groups | {CONTEXT: context}).items()}


def _places() -> list[pl.Expr]:
    """Each action's row, its student's number of earlier actions, and the seconds since a break."""
    index, student = pl.int_range(pl.len()), pl.col("student")
    is_first = student.ne_missing(student.shift())
    is_fresh = is_first | (pl.col("begins") - pl.col("at").shift() > LONGEST_PAUSE)
    # Whole milliseconds add up exactly, so no student's sum depends on another's.
    length = (DURATION.fill_null(0).clip(0, LONG_SITTING) * 1000).round()
    so_far = length.cum_sum() - length

    def since(is_start: pl.Expr, count: pl.Expr) -> pl.Expr:
        return count - pl.when(is_start).then(count).forward_fill()

    return [
        index.alias("index"),
        since(is_first, index).alias("earlier"),
        (since(is_fresh, so_far) / 1000).clip(0, LONG_SITTING).alias("at_work"),
    ]


def _five(idle_seconds: float) -> dict[str, pl.Expr]:
    idle = (DURATION * (idle_seconds < DURATION)).sum() / DURATION.sum()
    return {
        "actions": pl.len(),
        "mean duration": DURATION.mean(),
        "longest duration": DURATION.max(),
        "kinds of action": pl.col("kind").to_physical().n_unique(),
        "idle share": pl.when(DURATION.count() > 0).then(idle.fill_nan(0)),
    }


def _summaries(columns: Columns, clip_seconds: float) -> dict[str, pl.Expr]:
    clip_ends = (pl.first("at") // clip_seconds + 1) * clip_seconds
    quiet = clip_ends - pl.last("begins") - DURATION.last().fill_null(0)
    found = {
        "total duration": pl.when(DURATION.count() > 0).then(DURATION.sum()),
        "shortest duration": DURATION.min(),
        "first duration": DURATION.first(),
        "last duration": DURATION.last(),
        "quiet at the end": pl.when(pl.first("is_cut")).then(quiet.round(3).clip(0)),
    }
    for name in columns.numbers:
        found[f'mean "{name}"'] = pl.col(OWN + name).mean()
        found[f'highest "{name}"'] = pl.col(OWN + name).max()
    return found


def _context(
    firsts: pl.DataFrame, actions: pl.DataFrame, columns: Columns, clip_seconds: float
) -> pl.DataFrame:
    """From the actions before the first of each clip."""
    steps_back = [
        firsts.select(pl.when(pl.col("earlier") >= step).then(pl.col("index") - step)).to_series()
        for step in range(1, LATELY + 1)
    ]

    def before(values: pl.Series, count: int) -> pl.DataFrame:
        return pl.DataFrame({str(n): values.gather(steps_back[n]) for n in range(count)})

    durations = before(actions["duration"], LATELY)
    logs = before(actions["duration"].log1p(), LATELY)
    paces = firsts.select(
        before=pl.col("actions").shift().over("student"),
        lately=pl.col("actions").shift().rolling_mean(LATELY, min_samples=1).over("student"),
    )
    found = {
        "duration before": durations[:, 0],
        "usual duration recently": logs[:, :RECENT].mean_horizontal(),
        "usual duration lately": logs.mean_horizontal(),
        "longest duration just before": durations[:, :JUST_NOW].max_horizontal(),
        "longest duration recently": durations[:, :RECENT].max_horizontal(),
        "longest duration lately": durations.max_horizontal(),
        "long pauses lately": durations.select(
            pl.all() * (pl.all() > clip_seconds)
        ).sum_horizontal(),
        "time at work": firsts["at_work"],
        "actions in the clip before": paces["before"],
        "actions in a clip lately": paces["lately"],
    }
    for name in columns.numbers:
        found[f'"{name}" recently'] = before(actions[OWN + name], RECENT).mean_horizontal()
    return pl.DataFrame(found)


def _shares(categories: Mapping[str, Sequence[str]], wording: str) -> dict[str, pl.Expr]:
    return {
        wording.format(name, value): pl.col(OWN + name) == value
        for name, values in categories.items()
        for value in values
    }
