"""`train`: learn from finished courses, and test the whole recipe on students it has not seen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import replace as with_fields
from functools import partial

import polars as pl
from msgspec.structs import replace

from earlybell.analyses.risk.backtest import backtest, by_week, trust_by_week
from earlybell.analyses.risk.blend import fit_blend
from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.count.backtest import CountBacktest, learn_to_count
from earlybell.analyses.risk.history import replay
from earlybell.analyses.risk.inputs import SMALLEST_CATEGORY, extras_for, kind_measures
from earlybell.analyses.risk.logistic import fit_ranks
from earlybell.analyses.risk.scoring import starter
from earlybell.analyses.risk.tree import fit_trees
from earlybell.analyses.risk.trust import first_useful_week
from earlybell.errors import InputError
from earlybell.evaluation.splits import forward_in_time, grouped
from earlybell.features.standing import MEASURES
from earlybell.modelfile import Card, Extras, RiskModel
from earlybell.progress import track
from earlybell.tables import ENROLMENT, Account, Tables

METHODS: dict[str, Callable[[pl.DataFrame, Extras, int], RiskModel]] = {
    "blend": fit_blend,
    "tree": fit_trees,
    "ranks": lambda rows, extras, seed: fit_ranks(rows),
}
FORWARD, BY_STUDENT = "forward in time", "grouped by student"
FOLDS = 5


@dataclass(frozen=True)
class Training:
    model: RiskModel
    card: Card
    weeks: pl.DataFrame
    useful_from: int | None
    tested_courses: list[str]
    failed: int
    without_outcome: int
    # Tested courses that the starter was itself fitted on, where its figures are flattering.
    known_to_starter: list[str]
    importance: pl.DataFrame
    reliability: pl.DataFrame
    by_outcome: pl.DataFrame
    count: CountBacktest
    account: Account
    # The backtest of the model's twin, where it has one.
    without_marks: "Training | None" = None


def train(tables: Tables, method: str, use: list[str], capacity: Capacity, seed: int) -> Training:
    """A gradebook is often given only for its outcome, and the model then used without one. So
    where its marks were learned from, a twin learns and is tested without them."""
    whole = _train(tables, method, use, capacity, seed)
    work = tables.submissions
    is_gradebook_mark = pl.col("is_done") & pl.col("score").is_not_null()
    if any("marks" in kind for kind in whole.model.seen) and work.filter(is_gradebook_mark).height:
        unmarked = work.with_columns(
            pl.when(pl.col("score").is_null()).then(pl.col("score", "is_done"))
        )
        # Without the marks there may be nothing left to learn from.
        with suppress(InputError):
            twin = _train(with_fields(tables, submissions=unmarked), method, use, capacity, seed)
            model = replace(whole.model, without_marks=twin.model)
            return with_fields(whole, model=model, without_marks=twin)
    return whole


def _train(tables: Tables, method: str, use: list[str], capacity: Capacity, seed: int) -> Training:
    extras = extras_for(tables, use)
    rows = replay(tables, extras)
    fit = partial(_fit, method, extras, seed)
    forward = forward_in_time(rows)
    tested = backtest(rows, forward or grouped(rows, "student", FOLDS, seed), fit, seed)
    weeks = by_week(tested.predictions, capacity)
    (model,) = [fit(everyone) for everyone in track([rows], "Learning from everyone")]
    count, count_backtest = learn_to_count(rows, forward, seed)

    students = rows.unique(ENROLMENT)
    courses = rows["course"].unique().sort().to_list()
    starter_card = starter().card
    assert starter_card is not None
    card = Card(
        courses,
        students.height,
        FORWARD if forward else BY_STUDENT,
        trust_by_week(weeks),
        starter_card.credit if method == "blend" else None,
    )
    tested_courses = tested.predictions["course"].unique().sort().to_list()
    return Training(
        model=replace(model, card=card, count=count),
        card=card,
        weeks=weeks,
        useful_from=first_useful_week(card.trust),
        tested_courses=tested_courses,
        failed=int(students["failed"].sum()),
        without_outcome=tables.students["failed"].null_count(),
        known_to_starter=[course for course in tested_courses if course in starter_card.courses],
        importance=tested.importance,
        reliability=_reliability(tested.predictions),
        by_outcome=_by_outcome(rows, extras),
        count=count_backtest,
        account=tables.account,
    )


def refuse_bad_choices(method: str, use: list[str], seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed {seed} is out of range. Give a whole number from 0 to 2 billion.")
    if method not in METHODS:
        raise InputError(f"--method {method} is not a method. Choose from {', '.join(METHODS)}.")
    if method == "ranks" and use:
        raise InputError("--method ranks takes no further columns. Leave out --use.")


def _fit(method: str, extras: Extras, seed: int, rows: pl.DataFrame) -> RiskModel:
    seen = rows.group_by("evidence").agg(pl.max("week")).sort("evidence")
    return replace(METHODS[method](rows, extras, seed), seen=dict(seen.rows()))


def _reliability(predictions: pl.DataFrame) -> pl.DataFrame:
    return (
        predictions.group_by("method", band=(pl.col("probability") * 10).floor())
        .agg(
            predicted=pl.mean("probability"),
            observed=pl.mean("failed"),
            students=pl.col("student").n_unique(),
        )
        .filter(pl.col("students") >= SMALLEST_CATEGORY)
        .sort("method", "band")
    )


def _by_outcome(rows: pl.DataFrame, extras: Extras) -> pl.DataFrame:
    """Each feature's quartiles by week and outcome, for groups large enough to hide anyone in."""
    counts = [measure for measure in kind_measures(extras) if measure.name.startswith("count:")]
    labels = {measure.name: measure.label for measure in [*MEASURES, *counts]}
    labels |= {f"use:{name}": name for name in extras.numbers}
    summaries = []
    for name, label in labels.items():
        value = pl.col(name).cast(pl.Float64)
        if rows[name].drop_nulls().n_unique() > 1:
            summaries.append(
                rows.lazy()
                .group_by("week", "failed")
                .agg(
                    low=value.quantile(0.25),
                    mean=value.mean(),
                    high=value.quantile(0.75),
                    students=value.count(),
                )
                .filter(pl.col("students") >= SMALLEST_CATEGORY)
                .sort("week", "failed")
                .with_columns(feature=pl.lit(label))
            )
    return pl.concat(summaries).collect() if summaries else pl.DataFrame()
