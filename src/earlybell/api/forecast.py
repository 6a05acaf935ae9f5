"""Who and how many will fail, from a row for each student."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from earlybell.analyses.forecast import forecasting
from earlybell.analyses.forecast.model import ForecastModel
from earlybell.errors import InputError
from earlybell.modelfile import open_as
from earlybell.readers.options import Options, as_list
from earlybell.readers.sources import Source
from earlybell.report.results import ForecastResult
from earlybell.report.saving import Place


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
    audit: Sequence[str] | str | None = None,
    column: Mapping[str, str] | Sequence[str] | str | None = None,
    seed: int = 0,
    save: Place | None = None,
    out: Place | None = None,
) -> ForecastResult:
    """Who in a cohort will fail, and how many, from two tables with a row for each student.

    `fail` says which past students failed, as in "Final<40". With `model`, give only the cohort.
    `method` is "blend" (the default) or "vote". `by` names a column to count groups by. Ids,
    protected attributes and copies of the outcome are left out unless named in `use`. `audit`
    names columns between whose groups the errors are compared, which are never predicted from.
    """
    mapping = Options.of({"column": column}).column
    request = forecasting.Request(
        fail, method, by, as_list(use), as_list(ignore), mapping, seed, as_list(audit)
    )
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
