"""The whole analysis: learning from the files, or applying what was saved."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from earlybell.analyses.strategies import archetypes, mixes, prediction, readiness
from earlybell.analyses.strategies.clustering import Settings
from earlybell.analyses.strategies.model import Recipe, StrategiesModel
from earlybell.analyses.strategies.profiles import MOST_TERMS
from earlybell.analyses.strategies.rarities import rare_actions
from earlybell.analyses.strategies.request import Request
from earlybell.analyses.strategies.study import Study, read_study
from earlybell.errors import InputError
from earlybell.evaluation.fairness import Fairness, audit_fairness
from earlybell.evaluation.leaks import LeakAudit
from earlybell.readers.recode import rules_of
from earlybell.readers.sources import Source
from earlybell.tables import Account
from earlybell.words import counted, listing

NO_RISKS = pl.DataFrame(schema={"who": pl.UInt32, "risk": pl.Float64, "flagged": pl.Boolean})
# Beyond this share of actions that a model has never met, it is for another kind of log.
FOREIGN, WORTH_A_NOTE = 0.8, 0.05


@dataclass(frozen=True)
class Strategies:
    model: StrategiesModel
    study: Study
    # The study's, with `archetype`.
    sequences: pl.DataFrame
    # who, course, student, name, risk, flagged, stopped, sequences, main_archetype, main_share,
    # style and early_style; the highest risk first.
    students: pl.DataFrame
    # Of the outcome, by archetype and by style in the early phase.
    rates: dict[str, mixes.Rate]
    style_rates: dict[str, mixes.Rate]
    moves: pl.DataFrame
    fairness: list[Fairness]
    is_learned: bool
    audit: LeakAudit | None
    # Why there is no risk.
    obstacle: str | None
    # Why some courses have none, though others do.
    withheld: dict[str | None, str]

    @property
    def account(self) -> Account:
        return self.study.work.account


def learn(sources: Sequence[Source], request: Request) -> Strategies:
    options = request.options
    rules = {} if options.recode is None else rules_of(options.recode)
    recipe = Recipe(options.column, rules, request.pause, request.week, options.use)
    study = read_study(sources, request, recipe, is_learning=True)
    recipe = replace(recipe, first=study.first)
    _refuse_too_little(study, request)
    rare = rare_actions(study.sequences, study.work.students["student"])
    settings = Settings(request.dividing, request.archetypes, request.seed, rare=rare)
    # The tables are small or sparse, and threads for their products only get in each other's way.
    with threadpool_limits(1, "blas"):
        activities = archetypes.learn_activities(study.sequences, settings)
        model = archetypes.renamed(
            StrategiesModel(recipe, activities, rule=study.rule), request.names
        )
        try:
            found = prediction.predicted(model, study, settings)
        except prediction.NoRiskError as obstacle:
            return _findings(model, study, NO_RISKS, True, None, str(obstacle))
    return _findings(found.model, study, found.risks, True, found.audit, None, study.unfinished)


def apply(model: StrategiesModel, sources: Sequence[Source], request: Request) -> Strategies:
    options = request.options
    fixed = {"--recode": options.recode, "--use": options.use, "--pause": request.pause}
    fixed |= {"--delimiter": request.delimiters, "--archetypes": request.archetypes}
    if request.week not in (None, model.recipe.week):
        fixed["--week"] = request.week
    if options.recode is not None and rules_of(options.recode) == model.recipe.recode:
        del fixed["--recode"]
    if given := [name for name, value in fixed.items() if value]:
        raise InputError(
            f"{given[0]} cannot change a saved model, which reads new files as it read its own. "
            "Leave it out, or learn again without --model."
        )
    model = archetypes.renamed(model, request.names)
    used = model.predictor.scores if model.predictor else []
    recipe = replace(model.recipe, use=[name for name in model.recipe.use if name in used])
    study = read_study(sources, request, recipe, is_learning=False)
    _compare_with(model, study)
    if model.predictor is None:
        return _findings(model, study, NO_RISKS, False, None, "the model learned from no outcome")
    withheld = readiness.unready(model, study)
    if set(study.work.students["course"].gather(study.early["who"])) <= withheld.keys():
        why = "; ".join(
            f"in {course} " * (len(withheld) > 1) + own for course, own in withheld.items()
        )
        return _findings(model, study, NO_RISKS, False, None, why or "no sequence is early")
    return _findings(model, study, prediction.applied(model, study), False, None, None, withheld)


def _refuse_too_little(study: Study, request: Request) -> None:
    kinds = study.sequences["actions"].explode(empty_as_null=False).unique().sort()
    if len(kinds) == 1:
        raise InputError(
            f'{study.files}: there is only one kind of action, "{kinds[0]}", so there are no '
            "strategies to tell apart. Name a column with several, with --column action=NAME."
        )
    if study.sequences.height < archetypes.FEWEST_SEQUENCES:
        raise InputError(
            f"{study.files}: only {counted(study.sequences.height, 'sequence')}, too few to find "
            f"archetypes in. At least {archetypes.FEWEST_SEQUENCES} are needed. Add students, or "
            "say where sequences start with --column sequence=NAME or --pause MINUTES."
        )
    for delimiter in request.dividing or []:
        if delimiter.casefold() not in map(str.casefold, kinds):
            raise InputError(
                f"--delimiter {delimiter} is no kind of action. Choose from {listing(kinds, 20)}."
            )
    rule, outcomes = request.options.fail, study.stopped.gather(study.early["who"]).drop_nulls()
    if rule and outcomes.is_empty():
        raise InputError(
            f"{study.files}: by --fail {rule}, no student of the log has an outcome. Check that "
            "the column is filled in, and that the files have the same ids."
        )
    if rule and outcomes.n_unique() < 2:
        raise InputError(
            f"{study.files}: by --fail {rule}, {'every' if outcomes.any() else 'no'} student "
            "failed, so there is only one class to learn from. Correct the rule, or leave it out "
            "for the archetypes alone."
        )


def _compare_with(model: StrategiesModel, study: Study) -> None:
    sequences, notes = study.sequences, study.work.account.notes
    kinds = set(sequences["activity"])
    if not kinds & model.activities.keys():
        raise InputError(
            f"{study.files}: the kinds of activity are {listing(sorted(kinds))}, and the model's "
            f"are {listing(model.activities)}. Name their column with --column activity=NAME."
        )
    if others := sorted(kinds - model.activities.keys()):
        notes.append(f"The model has no archetypes for {listing(others)}, so those are empty.")
    known = [term for activity in model.activities.values() for term in activity.sorter.terms]
    actions = sequences["actions"].explode(empty_as_null=False)
    new = actions.filter(~actions.is_in(known))
    said = f"The model does not know {len(new) / len(actions):.0%} of the actions, such as "
    said += listing(new.unique(maintain_order=True).head(3))
    # A model of thousands of kinds of action keeps only the commonest.
    if len(new) == len(actions) or (len(new) > FOREIGN * len(actions) and len(known) < MOST_TERMS):
        raise InputError(f"{study.files}: {said}. Give a log of the same task, or learn again.")
    if len(new) > WORTH_A_NOTE * len(actions):
        notes.append(f"{said}. Sequences were judged by the rest.")


def _findings(
    model: StrategiesModel,
    study: Study,
    risks: pl.DataFrame,
    is_learned: bool,
    audit: LeakAudit | None,
    obstacle: str | None,
    withheld: dict[str | None, str] | None = None,
) -> Strategies:
    courses = study.work.students["course"].gather(risks["who"])
    risks = risks.filter(~courses.is_in(list(withheld or {}), nulls_equal=True))
    sequences = study.sequences.with_columns(archetypes.assigned(study.sequences, model))
    early = sequences.filter(study.is_early)
    early_styles = mixes.styles(early).rename({"style": "early_style"})
    students = study.work.students.with_row_index("who").with_columns(study.stopped)
    for table in (risks, mixes.mixes(sequences), mixes.styles(sequences), early_styles):
        students = students.join(table, "who", "left", maintain_order="left")
    case = pl.col("family" if "family" in students else "student").rank("dense") - 1
    students = students.with_columns(pl.col("sequences").fill_null(0), case=case)
    outcomes = students.select("who", "case", "stopped").drop_nulls()
    return Strategies(
        model,
        study,
        sequences,
        students.sort("risk", descending=True, nulls_last=True, maintain_order=True),
        _by_archetype(early.join(outcomes, "who")),
        mixes.rates(students, "early_style"),
        mixes.moves(sequences, study.phases),
        _fairness(students, study.audited),
        is_learned,
        audit,
        obstacle,
        withheld or {},
    )


def _by_archetype(rows: pl.DataFrame) -> dict[str, mixes.Rate]:
    kinds = archetypes.by_activity(rows).values()
    return {name: rate for own in kinds for name, rate in mixes.rates(own, "archetype").items()}


def _fairness(students: pl.DataFrame, audited: pl.DataFrame) -> list[Fairness]:
    rows = students.select(
        "student", "flagged", family="case", outcome="stopped", probability="risk"
    )
    if not rows.drop_nulls().height:
        rows = rows.drop("outcome", "probability")
    is_whole = rows.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    if not (audited.width and is_whole.any()):
        return []
    return audit_fairness(rows.filter(is_whole), audited.filter(is_whole))
