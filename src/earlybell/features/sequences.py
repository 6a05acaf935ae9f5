"""Cutting a log into sequences, each within one phase and one kind of activity."""

import polars as pl

from earlybell.errors import InputError
from earlybell.features.sequences_phases import in_order
from earlybell.readers.ordinary.columns import as_number
from earlybell.readers.recode import Rules, applied
from earlybell.readers.sequences.work import Work
from earlybell.readers.values import in_one_case, per_distinct
from earlybell.words import counted, number

PAUSE_MINUTES = 30
MOST_ACTIVITIES, MOST_PHASES = 12, 60
ALL, OTHER = "all", "other"
# Items are problems if students stay on one for this many actions. Where they come back to one
# more often than this, a long pause ends a sequence too.
STAY, VISITS = 2, 2
# A clock with no dates is taken to count seconds if the usual step on it is no longer than this.
LONGEST_STEP = 300
MARKS = {"correct": "1", "right": "1", "incorrect": "0", "wrong": "0"}

WHO, AT = pl.col("who"), pl.col("at")


def cut(work: Work, actions: pl.DataFrame, rules: Rules, pause: float | None) -> pl.DataFrame:
    """A row for each sequence: who, phase, activity, sequence (its name), at (its start), score,
    and the lists `actions` and `seconds` (from each action to the next)."""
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
        pl.first(*parts, "sequence", "at"),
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

    starts, moves, where = changes(*parts, "sitting"), changes("who", "item"), []
    visits = actions.select(moves.sum()).item()
    by_item = pause is None and _has_problems(work, actions, visits)
    if by_item:
        starts |= moves
        where.append("wherever the student moves to another item")
    if work.is_dated:
        by_pause = not by_item or visits > VISITS * actions.n_unique(["who", "item"])
    else:
        by_pause = not by_item and _has_pauses(actions)
    if by_pause or pause is not None:
        minutes = pause or PAUSE_MINUTES
        starts |= (AT.diff() > 60 * minutes).fill_null(False)
        where.append(f"after a pause of over {number(minutes)} minutes")
    if not where and actions["sitting"].count():
        where.append("with each session")
    if actions["sequence"].has_nulls():
        said = ", and ".join(where) or "only with another student, phase or kind of activity"
        work.account.notes.append(f"A new sequence starts {said}.")
    return starts


def _has_problems(work: Work, actions: pl.DataFrame, visits: int) -> bool:
    if work.is_from_platform or not actions["item"].count():
        return False
    has_others = actions["item"].drop_nulls().n_unique() > 1
    return not work.is_dated or (has_others and actions.height >= STAY * visits)


def _has_pauses(actions: pl.DataFrame) -> bool:
    steps = actions.select(AT.diff().over("who")).filter(AT > 0)
    is_paused = (AT.median() <= LONGEST_STEP) & (AT.max() > 60 * PAUSE_MINUTES)
    return bool(steps.select(is_paused).item())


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
    return actions, in_order(actions, work.is_dated)
