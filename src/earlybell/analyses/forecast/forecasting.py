"""The whole forecast: check the request, learn or take a model, and apply it to the cohort."""

import re
from dataclasses import dataclass, field, replace

import polars as pl

from earlybell.analyses.forecast import cohort as comparing
from earlybell.analyses.forecast.encoding import matrix
from earlybell.analyses.forecast.model import METHODS, ForecastModel
from earlybell.analyses.forecast.outcome import take_outcome
from earlybell.analyses.forecast.prediction import predict
from earlybell.analyses.forecast.predictors import Choice, choose
from earlybell.analyses.forecast.reasons import reasons
from earlybell.errors import InputError, refuse_bad_seed, refuse_unknown_method
from earlybell.evaluation.fairness import Fairness, audit_fairness
from earlybell.evaluation.groups import grouping
from earlybell.learn.counting import DRIFT, Count
from earlybell.progress import track
from earlybell.readers.ordinary.columns import as_text, typed
from earlybell.readers.ordinary.table import (
    id_column,
    open_table,
    row_owners,
    student_ids,
    student_names,
)
from earlybell.readers.sheet import Sheet, match, unknown_column
from earlybell.readers.sources import Source
from earlybell.tables import Account
from earlybell.words import listing


@dataclass(frozen=True)
class Request:
    fail: str | None = None
    method: str | None = None
    by: str | None = None
    use: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    column: dict[str, str] = field(default_factory=dict)
    seed: int = 0
    audit: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        refuse_unknown_method(self.method, METHODS)
        refuse_bad_seed(self.seed)


@dataclass(frozen=True)
class Forecast:
    model: ForecastModel
    # In order of risk: student, name if known, risk, predicted, reasons, and group with `by`.
    students: pl.DataFrame
    count: Count
    by: str | None
    groups: dict[str, Count]
    too_few: list[str]
    differences: list[comparing.Difference]
    # Whether the cohort's novelty has widened the interval by enough to mention.
    is_widened: bool
    account: Account
    fairness: list[Fairness]
    families: list[list[str]] = field(default_factory=list)


def from_past(past_source: Source, cohort_source: Source, request: Request) -> Forecast:
    if not request.fail:
        raise InputError(
            "--fail is needed, to say which past students failed. Write it like --fail 'Final<40' "
            "or --fail Result=Fail,Withdrawn."
        )
    account, mapped = Account(), request.column.values()
    outcome_name = re.split(r"!?[<>=]", request.fail)[0]
    past = open_table(past_source, "past students", [outcome_name, *mapped], account)
    cohort = open_table(cohort_source, "the cohort", [*past.columns, *mapped], account)
    _rename([past, cohort], request.column)
    _column(cohort, "--by", request.by)
    outcome, failed = take_outcome(past, request.fail, account.notes)
    student = id_column(past, request.column.get("student"))

    barred = {outcome: "the outcome"}
    for name in request.ignore:
        if found := past.find(name):
            barred.setdefault(found, "ignored as asked")
        elif not cohort.has(name):
            raise unknown_column("--ignore", name, past.columns)
    audited = _audited(past, cohort, request.audit, outcome)
    wanted = [name for name in request.use if past.find(name) not in audited]
    use = [_usable(past, name, barred) for name in wanted]
    barred |= dict.fromkeys(audited, "audited")
    mark = typed(past.table[outcome])
    choice = _known_of(cohort, choose(past, failed, barred, use, student, mark))
    if choice.table.is_empty():
        gone = listing(f'"{name}" is {why}' for name, why in choice.left_out.items())
        raise InputError(
            f"{past.name} has no column to predict from: {gone}. Add what is known of students "
            "before the outcome, or bring a column back with --use."
        )
    for values in choice.table:
        written = past.table[values.name]
        if len(words := written.filter(values.is_null() & as_text(written).is_not_null())):
            account.notes.append(comparing.unread(past.name, words))

    # Imported here, after the quick checks, because scikit-learn takes a second to load.
    from earlybell.analyses.forecast.learning import learn

    ids = row_owners(past, student)
    if ids is not None and (own := cohort.find(ids.name)):
        account.notes += _overlap(ids, student_ids(cohort, own))
    groups = pl.DataFrame([past.table[name] for name in audited])
    method = request.method or METHODS[0]
    learned = learn(choice, failed, ids, groups, request.fail, method, request.seed)
    rest = replace(request, audit=[name for name in request.audit if not past.has(name)])
    forecast = _apply(learned.model, cohort, rest, account)
    fairness = [*learned.fairness, *forecast.fairness]
    return replace(forecast, families=learned.families, fairness=fairness)


def from_model(model: ForecastModel, cohort_source: Source, request: Request) -> Forecast:
    names = [column.name for column in model.columns]
    conflicts = {
        "--fail": request.fail not in (None, model.rule),
        "--method": request.method not in (None, model.method),
        "--use": not all(match(name, names) for name in request.use),
        "--ignore": any(match(name, names) for name in request.ignore),
        "--audit": any(match(name, names) for name in request.audit),
    }
    if options := [option for option, conflict in conflicts.items() if conflict]:
        raise InputError(
            f"{listing(options)} cannot change a saved model. Leave that out, or learn again from "
            "the past students."
        )
    account = Account()
    cohort = open_table(cohort_source, "the cohort", [*names, *request.column.values()], account)
    _rename([cohort], request.column)
    return _apply(model, cohort, request, account)


def _apply(model: ForecastModel, cohort: Sheet, request: Request, account: Account) -> Forecast:
    by = _column(cohort, "--by", request.by)
    written = comparing.as_written(model.columns, cohort)
    table = comparing.in_past_terms(model, written, cohort.name, account.notes)
    cells = matrix(model.columns, table)
    prediction = predict(model, cells, comparing.blindness(model, table), request.seed)
    count = prediction.count()
    # The blend's cut comes before the cohort's move, so no flag depends on a student's classmates.
    predicted = (
        count.chances > 0.5 if model.voters else prediction.calibrated >= model.blend.threshold
    )
    is_of_concern = predicted | (count.chances > model.blend.profile.rate)

    student = id_column(cohort, request.column.get("student", model.student_column))
    ids = student_ids(cohort, student)
    if ids.is_duplicated().any():
        account.notes.append(
            f"{cohort.name} has {len(ids):,} rows for {ids.n_unique():,} students; all count."
        )
    if student is None:
        account.notes.append(f"{cohort.name} has no ids, so its students are numbered from 1.")
    why = reasons(model, table, written, cells, is_of_concern)
    parts = [
        ids,
        student_names(cohort, table.columns),
        pl.Series("risk", count.chances),
        pl.Series("predicted", predicted),
        pl.Series("reasons", why, pl.List(pl.String)),
        cohort.table[by].cast(pl.String).alias("group") if by else None,
    ]
    students = pl.DataFrame([part for part in parts if part is not None])
    split = grouping(cohort.table[by]) if by else None
    members = track(split.members.items(), "Counting groups") if split else []
    return Forecast(
        model=model,
        students=students.sort("risk", descending=True, maintain_order=True),
        count=count,
        by=by,
        groups={name: prediction.count(among) for name, among in members},
        too_few=split.too_few if split else [],
        differences=comparing.differences(model, table),
        is_widened=prediction.drift > 2.5 * DRIFT,
        account=account,
        fairness=_flags_by_group(students, cohort, request.audit),
    )


def _audited(past: Sheet, cohort: Sheet, names: list[str], outcome: str) -> list[str]:
    """The past's columns among those named. Of the cohort's alone, flags are compared."""
    for name in names:
        if past.find(name) == outcome:
            raise InputError(
                f'--audit: "{outcome}" is the outcome, so it cannot be audited. Leave it out.'
            )
        if not (past.has(name) or cohort.has(name)):
            raise unknown_column("--audit", name, past.columns)
    return list(dict.fromkeys(filter(None, map(past.find, names))))


def _flags_by_group(students: pl.DataFrame, cohort: Sheet, names: list[str]) -> list[Fairness]:
    columns = {
        found: cohort.table[found] for name in names if (found := _column(cohort, "--audit", name))
    }
    rows = students.select("student", flagged="predicted")
    return audit_fairness(rows, pl.DataFrame(columns)) if columns else []


def _overlap(past: pl.Series, cohort: pl.Series) -> list[str]:
    """A few students may be resitting. Most of them is a sign of the wrong file."""
    shared = cohort.is_in(past.implode()).sum()
    note = (
        f"{shared:,} of the cohort's ids are among the past students' too. If those are the same "
        "records, the model has seen their outcomes, and their risks are no forecast."
    )
    return [note] if 2 * shared > len(cohort) else []


def _rename(sheets: list[Sheet], mapping: dict[str, str]) -> None:
    """Give columns the names of --column. The id is only pointed at, so it keeps its own."""
    for ours, theirs in mapping.items():
        holders = [(sheet, found) for sheet in sheets if (found := sheet.find(theirs))]
        if not holders:
            raise unknown_column("--column", theirs, sheets[-1].columns)
        for sheet, found in holders:
            if ours not in ("student", found):
                renames = {ours: f"original {ours}", found: ours}
                sheet.table = sheet.table.rename(renames, strict=False)


def _column(cohort: Sheet, option: str, name: str | None) -> str | None:
    if name and not cohort.has(name):
        raise InputError(f"{cohort.name}: {unknown_column(option, name, cohort.columns)}")
    return cohort.find(name) if name else None


def _usable(past: Sheet, name: str, barred: dict[str, str]) -> str:
    if not (found := past.find(name)):
        raise unknown_column("--use", name, past.columns)
    if found in barred:
        raise InputError(f'--use: "{found}" is {barred[found]}. Leave the option out.')
    return found


def _known_of(cohort: Sheet, choice: Choice) -> Choice:
    """Without the columns that are still empty for the whole cohort."""
    remedy = "use --ignore for what is not known yet, or --column PAST=COHORT for another name"
    names = comparing.spellings(choice.table.columns, cohort, remedy)
    empty = [name for name, own in names.items() if not as_text(cohort.table[own]).count()]
    left_out = choice.left_out | dict.fromkeys(empty, "empty in the cohort")
    leaks = [leak for leak in choice.leaks if leak.column not in empty]
    return replace(choice, table=choice.table.drop(empty), left_out=left_out, leaks=leaks)
