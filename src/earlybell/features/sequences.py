"""Cutting a log into sequences, each within one phase and one kind of activity."""

import re

import polars as pl

from earlybell.errors import InputError
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.recode import Rules, applied
from earlybell.readers.sequences.work import Work
from earlybell.readers.values import in_one_case, per_distinct
from earlybell.words import counted, number

PAUSE_MINUTES = 30
MOST_ACTIVITIES, MOST_PHASES = 12, 60
ALL, OTHER = "all", "other"
# Items are problems if students stay on one for this many actions, and seldom come back to it.
STAY, VISITS = 2, 2
MARKS = {"correct": "1", "right": "1", "incorrect": "0", "wrong": "0"}
# Names of phases that tell their own order.
IN_ORDER = ["i", "ii", "iii", "iv", "v", "vi", "pre", "before", "early", "first", "second", "third"]
IN_ORDER += ["mid", "middle", "late", "later", "after", "post"]

WHO, AT = pl.col("who"), pl.col("at")


def cut(work: Work, actions: pl.DataFrame, rules: Rules, pause: float | None) -> pl.DataFrame:
    """A row for each sequence: who, phase, activity, sequence (its name), score, and the lists
    `actions` and `seconds` (from each action to the next)."""
    notes = work.account.notes
    actions = actions.with_columns(activity=_activities(actions["activity"], notes))
    actions = actions.with_columns(pl.col("item").forward_fill().over("who"))
    parts = ["who", "phase", "activity"]
    actions = actions.with_columns(run=_starts(work, actions, parts, pause).cum_sum())
    # A named sequence may be taken up again after another.
    is_unnamed = pl.col("sequence").is_null()
    same = pl.struct(*parts, "sequence", pl.when(is_unnamed).then("run"))
    actions = actions.with_row_index().with_columns(run=pl.first("index").over(same))
    if nameless := actions["action"].null_count():
        notes.append(f"Left out: {counted(nameless, 'row')} with no action.")
    actions = actions.drop_nulls("action").with_columns(_in_one_case("action"))
    if rules:
        actions = applied(actions, rules, "run")
    sequences = actions.group_by("run", maintain_order=True).agg(
        pl.first(*parts, "sequence"),
        score=pl.mean("score"),
        actions="action",
        seconds=AT.shift(-1) - AT,
    )
    counting = pl.int_range(1, pl.len() + 1).over("who").cast(pl.String)
    return sequences.drop("run").with_columns(pl.col("sequence").fill_null(counting))


def as_scores(values: pl.Series) -> pl.Series:
    """Numbers, or words such as "correct"."""
    return per_distinct(values, lambda text: as_number(text.str.to_lowercase().replace(MARKS)))


def _in_one_case(column: str) -> pl.Expr:
    return pl.col(column).map_batches(
        lambda values: in_one_case([values])[0].cast(pl.String), pl.String
    )


def _activities(values: pl.Series, notes: list[str]) -> pl.Series:
    values = in_one_case([values])[0].cast(pl.String)
    kinds = values.drop_nulls().n_unique()
    if kinds > MOST_ACTIVITIES:
        notes.append(
            f"The column of activities has {kinds:,} values, and no more than {MOST_ACTIVITIES} "
            "kinds are analysed apart, so all were taken together."
        )
    if not 1 <= kinds <= MOST_ACTIVITIES:
        return pl.repeat(ALL, len(values), eager=True)
    return values.fill_null(OTHER)


def _starts(work: Work, actions: pl.DataFrame, parts: list[str], pause: float | None) -> pl.Expr:
    """Where a sequence starts, among rows that are in none by name."""

    def changes(*columns: str) -> pl.Expr:
        return pl.any_horizontal(pl.col(c).ne_missing(pl.col(c).shift()) for c in columns)

    starts, where = changes(*parts, "sitting"), "with each session"
    if pause is None and _has_problems(work, actions, changes("who", "item")):
        starts, where = starts | changes("item"), "wherever the student moves to another item"
    elif pause is not None or work.is_dated:
        minutes = pause or PAUSE_MINUTES
        starts |= (AT.diff() > 60 * minutes).fill_null(False)
        where = f"after a pause of over {number(minutes)} minutes"
    elif not actions["sitting"].count():
        where = "only with another student, phase or kind of activity"
    if actions["sequence"].has_nulls():
        work.account.notes.append(f"A new sequence starts {where}.")
    return starts


def _has_problems(work: Work, actions: pl.DataFrame, moves: pl.Expr) -> bool:
    if work.is_from_platform or not actions["item"].count():
        return False
    if not work.is_dated:
        return True
    visits = actions.select(moves.sum()).item()
    is_settled = visits <= VISITS * actions.n_unique(["who", "item"])
    has_others = actions["item"].drop_nulls().n_unique() > 1
    return bool(has_others and is_settled and actions.height >= STAY * visits)


def with_phases(work: Work) -> tuple[pl.DataFrame, list[str]]:
    """The actions with scores as numbers, and the phases in order. Without any, all is one."""
    actions = work.actions.with_columns(_in_one_case("phase"), as_scores(work.actions["score"]))
    if not actions["phase"].count():
        return actions.with_columns(phase=pl.lit(ALL)), [ALL]
    actions = actions.with_columns(pl.col("phase").forward_fill().over("who"))
    if unplaced := actions["phase"].null_count():
        work.account.notes.append(f"Left out: {counted(unplaced, 'action')} in no phase.")
    actions = actions.drop_nulls("phase")
    if (count := actions["phase"].n_unique()) > MOST_PHASES:
        raise InputError(
            f'The "phase" column has {count:,} values, and at most {MOST_PHASES} can be phases. '
            "Give an early and a later one, or leave it unread with --ignore phase."
        )
    return actions, _in_order(actions, work.is_dated)


def _in_order(actions: pl.DataFrame, is_dated: bool) -> list[str]:
    """As students go through them. Without dates, names such as "Phase II" count for more."""
    firsts = actions.with_row_index().group_by("who", "phase").agg(pl.min("index", "at"))
    place = pl.col("index").rank().over("who") - (pl.len().over("who") + 1) / 2
    phases = firsts.with_columns(place=place).group_by("phase").agg(pl.mean("place"), AT.median())
    names = phases.sort("place", "at", "phase")["phase"].to_list()
    told = [_told_place(name) for name in names]
    if is_dated or None in told:
        return names
    return [name for _, name in sorted(zip(told, names, strict=True))]


def _told_place(name: str) -> tuple[int, ...] | None:
    words = re.findall(r"\d+|[^\W\d_]+", name.lower())
    places = [int(word) for word in words if word.isdecimal()]
    return tuple(places or [IN_ORDER.index(word) for word in words if word in IN_ORDER]) or None
