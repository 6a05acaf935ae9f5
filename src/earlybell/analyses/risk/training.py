"""`train`: learn from finished courses, and test the whole recipe on students it has not seen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from dataclasses import replace as with_fields
from functools import partial

import polars as pl
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from earlybell.analyses.risk import auditing
from earlybell.analyses.risk.backtest import (
    FORWARD,
    Backtest,
    backtest,
    by_week,
    splits_of,
    trust_by_week,
)
from earlybell.analyses.risk.blend import fit_blend
from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.contacts_by_group import contacts_by_group
from earlybell.analyses.risk.count.backtest import CountBacktest, learn_to_count
from earlybell.analyses.risk.history import refuse_one_class, replay
from earlybell.analyses.risk.inputs import (
    extras_for,
    student_columns,
)
from earlybell.analyses.risk.logistic import fit_ranks
from earlybell.analyses.risk.restating import without_restatements
from earlybell.analyses.risk.scoring import starter
from earlybell.analyses.risk.summaries import by_outcome, reliability
from earlybell.analyses.risk.tree import fit_trees
from earlybell.analyses.risk.trust import first_useful_week
from earlybell.errors import InputError, refuse_bad_seed, refuse_unknown_method
from earlybell.evaluation.fairness import Fairness
from earlybell.evaluation.families import duplicates, members
from earlybell.evaluation.ids import telling_id
from earlybell.evaluation.leaks import LeakAudit
from earlybell.evaluation.splits import Split
from earlybell.modelfile import Card, Extras, RiskModel
from earlybell.progress import track, working
from earlybell.tables import ENROLMENT, Account, Tables
from earlybell.words import listing

METHODS: dict[str, Callable[[pl.DataFrame, Extras, int], RiskModel]] = {
    "blend": fit_blend,
    "tree": fit_trees,
    "ranks": lambda rows, extras, seed: fit_ranks(rows),
}
LARGE_LOG = 1_000_000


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
    fairness: list[Fairness]
    audit: LeakAudit = field(default_factory=LeakAudit)
    # The backtest of the model's twin, where it has one.
    without_marks: "Training | None" = None


@dataclass(frozen=True)
class Recipe:
    method: str
    use: list[str]
    capacity: Capacity
    seed: int

    def fit(self, extras: Extras, rows: pl.DataFrame) -> RiskModel:
        seen = rows.group_by("evidence").agg(pl.max("week")).sort("evidence")
        return replace(METHODS[self.method](rows, extras, self.seed), seen=dict(seen.rows()))

    def test(self, extras: Extras, rows: pl.DataFrame, splits: list[Split]) -> Backtest:
        return backtest(rows, splits, partial(self.fit, extras), self.seed, self.capacity)


def train(tables: Tables, recipe: Recipe, audit: list[str]) -> Training:
    """Learn and test without whatever leaks, and say what the test would have shown with it."""
    audit = student_columns(tables, "--audit", audit)
    use = student_columns(tables, "--use", recipe.use)
    if barred := [name for name in use if name in audit]:
        note = f"Named with --audit, and so not predicted from: {listing(barred)}."
        account = with_fields(tables.account, notes=[*tables.account.notes, note])
        tables = with_fields(tables, account=account)
    given = with_fields(recipe, use=[name for name in use if name not in audit])
    refuse_one_class(tables.students["failed"].drop_nulls())
    # The matrices are small, so further threads of theirs would only wait and get in the way.
    with threadpool_limits(1, "blas"):
        with working("Auditing for leaks", is_long=tables.events.height > LARGE_LOG):
            cleared, use, leaks = without_restatements(tables, given.use)
            kinship = auditing.kinship(cleared, use)
        recipe = with_fields(given, use=use)
        extras = extras_for(cleared, use)
        rows = auditing.with_kin(replay(cleared, extras), kinship)
        training = _with_twin(
            _train(cleared, recipe, extras, rows, audit), cleared, recipe, kinship
        )
        leaks += duplicates(kinship["family"], "student")
        naive = _naive_auc(tables, given) if leaks else None
        shuffled, survives = auditing.shuffled(rows, partial(recipe.fit, extras), recipe.seed)
    known = tables.students.drop_nulls("failed")
    by_id = telling_id(known["student"].cast(pl.String), known["failed"], known["student"])
    found = LeakAudit(
        [*leaks, *filter(None, [by_id]), *survives],
        members(kinship["family"], kinship["student"]),
        corrected=_mean_auc(training.weeks),
        naive=naive,
        shuffled_auc=shuffled,
    )
    return with_fields(training, audit=found)


def _with_twin(whole: Training, tables: Tables, recipe: Recipe, kinship: pl.DataFrame) -> Training:
    """A gradebook is often given only for its outcome, and the model then used without one. So
    where its marks were learned from, a twin learns and is tested without them."""
    work = tables.submissions
    is_gradebook_mark = pl.col("is_done") & pl.col("score").is_not_null()
    if any("marks" in kind for kind in whole.model.seen) and work.filter(is_gradebook_mark).height:
        unmarked = work.with_columns(
            pl.when(pl.col("score").is_null()).then(pl.col("score", "is_done"))
        )
        tables, extras = with_fields(tables, submissions=unmarked), extras_for(tables, recipe.use)
        # Without the marks there may be nothing left to learn from.
        with suppress(InputError):
            rows = auditing.with_kin(replay(tables, extras), kinship)
            twin = _train(tables, recipe, extras, rows, audit=[])
            model = replace(whole.model, without_marks=twin.model)
            return with_fields(whole, model=model, without_marks=twin)
    return whole


def _naive_auc(tables: Tables, recipe: Recipe) -> float | None:
    extras = extras_for(tables, recipe.use)
    rows = replay(tables, extras)
    tested = recipe.test(extras, rows, splits_of(rows, recipe.seed)[1])
    return _mean_auc(by_week(tested.predictions, recipe.capacity))


def _mean_auc(weeks: pl.DataFrame) -> float | None:
    area: float | None = weeks.filter(method="model").select(pl.mean("auc")).item()
    return area


def _train(
    tables: Tables, recipe: Recipe, extras: Extras, rows: pl.DataFrame, audit: list[str]
) -> Training:
    how, splits = splits_of(rows, recipe.seed)
    tested = recipe.test(extras, rows, splits)
    weeks = by_week(tested.predictions, recipe.capacity)
    (model,) = [recipe.fit(extras, known) for known in track([rows], "Learning from everyone")]
    count, count_backtest = learn_to_count(rows, splits if how == FORWARD else [], recipe.seed)

    students = rows.unique(ENROLMENT)
    courses = rows["course"].unique().sort().to_list()
    starter_card = starter().card
    assert starter_card is not None
    card = Card(
        courses,
        students.height,
        how,
        trust_by_week(weeks),
        starter_card.credit if recipe.method == "blend" else None,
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
        reliability=reliability(tested.predictions),
        by_outcome=by_outcome(rows, extras),
        count=count_backtest,
        account=tables.account,
        fairness=contacts_by_group(tested.predictions.filter(method="model"), tables, audit),
    )


def refuse_bad_choices(method: str, use: list[str], seed: int) -> None:
    refuse_bad_seed(seed)
    refuse_unknown_method(method, METHODS)
    if method == "ranks" and use:
        raise InputError("--method ranks takes no further columns. Leave out --use.")
