"""The weekly list, and training a model for it."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import polars as pl

from earlybell.analyses.procrastination.playbook import open_playbook
from earlybell.analyses.risk import weekly_list
from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.count.usual_rates import GivenRates, UsualRates
from earlybell.analyses.risk.inputs import student_columns
from earlybell.analyses.risk.moment import moments
from earlybell.analyses.risk.scoring import starter
from earlybell.api.reading import Inputs, read, read_using
from earlybell.errors import InputError
from earlybell.features.weekly import features_of
from earlybell.modelfile import RiskModel, open_model
from earlybell.readers.options import ReadOptions, as_list
from earlybell.readers.sheet import match
from earlybell.report.results import CheckResult, TrainResult
from earlybell.report.saving import Place
from earlybell.tables import ENROLMENT, Account, as_of


def check(
    *inputs: Inputs,
    week: int | None = None,
    model: Place | TrainResult | RiskModel | None = None,
    usual_rate: GivenRates = None,
    capacity: int | str | None = None,
    use: Sequence[str] | str | None = None,
    audit: Sequence[str] | str | None = None,
    actions: Place | None = None,
    out: Place | None = None,
    **options: Unpack[ReadOptions],
) -> CheckResult:
    """Rank every student, and say whom to contact, why, and what to offer.

    Without `week` the list is for the end of the data, and without `model` the starter ranks.
    `capacity` is the most students to contact in a course: a number, or a share such as "15%".
    `actions` is an edited file of what to offer those who put work off.

    A trained model or a `usual_rate` also gives a count of how many will fail. The rate is the
    share of starters who fail or leave: "25%", 0.25, or a mapping from course or subject to one.

    `audit` names columns of the students table between whose groups the contacts are compared.
    """
    rates = UsualRates.parse(usual_rate)
    places, chosen = Capacity.parse(capacity), _model(model)
    learned = [*chosen.extras.numbers, *chosen.extras.categories]
    for name in as_list(use):
        if not match(name, learned):
            raise InputError(
                f'--use: this model has not learned what "{name}" means. Leave the option out, or '
                "train a model with it on a finished course."
            )
    for name in as_list(audit):
        if match(name, learned):
            raise InputError(
                f'--audit: this model predicts from "{name}", which an audited column must not do. '
                f'Train again with --audit "{name}", or leave the option out.'
            )
    tables = read_using(inputs, options, [*learned, *as_list(audit)])
    audited = student_columns(tables, "--audit", as_list(audit))
    tables = replace(tables, account=tables.account + Account.of_paths(model, actions))
    lists = weekly_list.check(tables, chosen, week, places, rates, open_playbook(actions))
    result = CheckResult(lists)
    if audited:
        from earlybell.analyses.risk.contacts_by_group import contacts_by_group

        contacts = pl.concat(c.students.select(*ENROLMENT, "contact") for c in lists.courses)
        result = replace(result, fairness=contacts_by_group(contacts, tables, audited))
    if out is not None:
        result.save(out)
    return result


def train(
    *inputs: Inputs,
    method: str = "blend",
    use: Sequence[str] | str | None = None,
    audit: Sequence[str] | str | None = None,
    capacity: int | str | None = None,
    seed: int = 0,
    save: Place | None = None,
    out: Place | None = None,
    **options: Unpack[ReadOptions],
) -> TrainResult:
    """Learn one model for every week from finished courses, and backtest it.

    `method` is "blend" (the starter with a local model), "tree" (a pruned tree for each week) or
    "ranks" (the starter's recipe). `use` names further columns of the students table, and
    `audit` those between whose groups the errors are compared, which are never predicted from.
    """
    # Imported here because scikit-learn takes longer to load than `check` takes to run.
    from earlybell.analyses.risk import training

    places = Capacity.parse(capacity)
    training.refuse_bad_choices(method, as_list(use), seed)
    tables = read_using(inputs, options, [*as_list(use), *as_list(audit)])
    recipe = training.Recipe(method, as_list(use), places, seed)
    result = TrainResult(training.train(tables, recipe, as_list(audit)))
    result.save(out, model=save)
    return result


def weekly_features(
    *inputs: Inputs, week: int | None = None, **options: Unpack[ReadOptions]
) -> pl.DataFrame:
    """A row for each student enrolled at the end of the week, with every feature known by then."""
    tables, _ = moments(read(*inputs, **options), week)
    features = features_of(as_of(tables, pl.col("moment")))
    kinds = features.kinds["action"].unique().sort().to_list()
    return features.students.hstack(features.of_kinds(kinds)).drop("row")


def _model(given: Place | TrainResult | RiskModel | None) -> RiskModel:
    if isinstance(given, str | PathLike):
        return open_model(Path(given))
    return given.model if isinstance(given, TrainResult) else given or starter()
