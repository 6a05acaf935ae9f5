"""The public functions. Each reads its inputs, analyses them, and returns a result.

An input is a path to a file, folder or zip archive, a pandas or Polars frame, a list of those, or
the tables that `read` returned. All but `forecast` take the reading options of `ReadOptions` as
keywords. Input that the user must fix raises `InputError`.
"""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import polars as pl

from earlybell.analyses.forecast import forecasting
from earlybell.analyses.forecast.model import ForecastModel
from earlybell.analyses.risk import weekly_list
from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.count.usual_rates import GivenRates, UsualRates
from earlybell.analyses.risk.moment import moments
from earlybell.analyses.risk.scoring import starter
from earlybell.errors import InputError
from earlybell.features.weekly import features_of
from earlybell.modelfile import RiskModel, open_as, open_model
from earlybell.output import write_files
from earlybell.readers.options import Options, ReadOptions, as_list
from earlybell.readers.reading import read_tables
from earlybell.readers.sheet import match
from earlybell.readers.sources import Source
from earlybell.report.results import CheckResult, ConvertResult, ForecastResult, Place, TrainResult
from earlybell.simulate.school import demo_files
from earlybell.tables import Tables, as_of

Inputs = Source | Sequence[Source]


def read(*inputs: Inputs, **options: Unpack[ReadOptions]) -> Tables:
    """The four tables: `.events`, `.students`, `.submissions` and `.courses`."""
    return _read(inputs, options, use=[])


def _read(inputs: Sequence[Inputs], options: ReadOptions, use: list[str]) -> Tables:
    sources = [
        source
        for given in inputs
        for source in (given if isinstance(given, list | tuple) else [given])
    ]
    return read_tables(sources, replace(Options.of(options), use=use))


def convert(
    *inputs: Inputs, out: Place | None = None, **options: Unpack[ReadOptions]
) -> ConvertResult:
    """What was read, as tables that save as `events.csv` and so on."""
    result = ConvertResult(read(*inputs, **options))
    if out is not None:
        result.save(out)
    return result


def check(
    *inputs: Inputs,
    week: int | None = None,
    model: Place | TrainResult | RiskModel | None = None,
    usual_rate: GivenRates = None,
    capacity: int | str | None = None,
    use: Sequence[str] | str | None = None,
    out: Place | None = None,
    **options: Unpack[ReadOptions],
) -> CheckResult:
    """Rank every student, and say whom to contact, why, and what to offer.

    Without `week` the list is for the end of the data, and without `model` the starter ranks.
    `capacity` is the most students to contact in a course: a number, or a share such as "15%".

    A trained model or a `usual_rate` also gives a count of how many will fail. The rate is the
    share of starters who fail or leave: "25%", 0.25, or a mapping from course or subject to one.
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
    tables = _read(inputs, options, learned)
    if isinstance(model, str | PathLike):
        paths = [*tables.account.paths, Path(model)]
        tables = replace(tables, account=replace(tables.account, paths=paths))
    result = CheckResult(weekly_list.check(tables, chosen, week, places, rates))
    if out is not None:
        result.save(out)
    return result


def train(
    *inputs: Inputs,
    method: str = "blend",
    use: Sequence[str] | str | None = None,
    capacity: int | str | None = None,
    seed: int = 0,
    save: Place | None = None,
    out: Place | None = None,
    **options: Unpack[ReadOptions],
) -> TrainResult:
    """Learn one model for every week from finished courses, and backtest it.

    `method` is "blend" (the starter with a local model), "tree" (a pruned tree for each week) or
    "ranks" (the starter's recipe). `use` names further columns of the students table.
    """
    # Imported here because scikit-learn takes longer to load than `check` takes to run.
    from earlybell.analyses.risk import training

    places = Capacity.parse(capacity)
    training.refuse_bad_choices(method, as_list(use), seed)
    result = TrainResult(
        training.train(_read(inputs, options, as_list(use)), method, as_list(use), places, seed)
    )
    result.save(out, model=save)
    return result


def forecast(
    past: Source | None = None,
    cohort: Source | None = None,
    *,
    fail: str | None = None,
    model: Place | ForecastResult | ForecastModel | None = None,
    method: str | None = None,
    by: str | None = None,
    use: Sequence[str] | str | None = None,
    ignore: Sequence[str] | str | None = None,
    column: Mapping[str, str] | Sequence[str] | str | None = None,
    seed: int = 0,
    save: Place | None = None,
    out: Place | None = None,
) -> ForecastResult:
    """Who in a cohort will fail, and how many, from two tables with a row for each student.

    `fail` says which past students failed, as in "Final<40". With `model`, give only the cohort.
    `method` is "blend" (the default) or "vote". `by` names a column to count groups by. Ids,
    protected attributes and copies of the outcome are left out unless named in `use`.
    """
    mapping = Options.of({"column": column}).column
    request = forecasting.Request(fail, method, by, as_list(use), as_list(ignore), mapping, seed)
    tables = [table for table in (past, cohort) if table is not None]
    if len(tables) != (2 if model is None else 1):
        raise InputError(
            "forecast takes two tables, the past students and then the cohort; or, with --model, "
            "the cohort alone."
        )
    if model is None:
        findings = forecasting.from_past(tables[0], tables[1], request)
    elif isinstance(model, str | PathLike):
        saved = open_as(ForecastModel, Path(model), "forecast")
        findings = forecasting.from_model(saved, tables[0], request)
        findings.account.paths.append(Path(model))
    else:
        learned = model.model if isinstance(model, ForecastResult) else model
        findings = forecasting.from_model(learned, tables[0], request)
    result = ForecastResult(findings)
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


def demo(*, seed: int = 0, out: Place | None = None) -> CheckResult:
    """Check a simulated course, written as Moodle would export it and read like any other.

    With `out`, the exports are kept in its folder `exports`, with last year's run to train on.
    """
    files = demo_files(seed)
    with tempfile.TemporaryDirectory() as scratch:
        write_files({Path(scratch, name): content for name, content in files.items()})
        result = check(Path(scratch, "exports", "this-year"))
    for file in result.findings.account.files:
        file.file = Path(file.file).relative_to(scratch).as_posix()
    result = replace(result, simulated=True, attachments=files)
    if out is not None:
        result.save(out)
    return result
