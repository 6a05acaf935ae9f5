"""The command `forecast`."""

from pathlib import Path
from typing import Annotated

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Argument, Option

import earlybell
from earlybell.cli import options as o
from earlybell.cli.app import command
from earlybell.cli.terminal import (
    MOST_NOTES,
    plain,
    say,
    show_account,
)
from earlybell.report.results import ForecastResult
from earlybell.words import counted, listing

MOST_AT_RISK = 5


@command("earlybell forecast last-year.csv this-year.csv --fail 'Final<40'")
def forecast(
    past: Annotated[
        Path, Argument(metavar="PAST", help="A row for each past student, with the outcome.")
    ],
    cohort: Annotated[
        Path | None,
        Argument(metavar="COHORT", help="The students to forecast. With --model, give only these."),
    ] = None,
    fail: Annotated[
        str | None, Option(metavar="RULE", help="Who failed in the past: 'Final<40', 'Grade=F'.")
    ] = None,
    save: o.Save = None,
    model: Annotated[
        Path | None, Option(metavar="M", help="A model saved by forecast, in place of PAST.")
    ] = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="blend (the default), or vote: five classifiers' plain vote."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COL", help="Count each group of this column.")
    ] = None,
    use: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Predict from a column that would be left out. Repeatable."),
    ] = None,
    ignore: o.Ignore = None,
    audit: o.Audit = None,
    column: o.Column = None,
    out: o.Out = Path("earlybell-forecast"),
    seed: o.Seed = 0,
) -> None:
    """From one row per student: who will fail, and how many."""
    result = earlybell.forecast(
        past,
        cohort,
        fail=fail,
        model=model,
        method=method,
        by=by,
        use=use,
        ignore=ignore,
        audit=audit,
        column=column,
        seed=seed,
        save=save,
        out=out,
    )
    _show_forecast(result, out, save)


def _show_forecast(result: ForecastResult, out: Path, model: Path | None) -> None:
    from earlybell.cli.audits import show_audits
    from earlybell.report import forecast_report

    forecast = result.findings
    say(forecast_report.headline(forecast), "bold")
    say(forecast_report.background(forecast))
    for caution in forecast_report.cautions(forecast):
        say(caution, "yellow")
    for row in forecast_report.group_rows(forecast)[:MOST_NOTES]:
        say("  {group}: {expected:,} of {students:,}, probably {low:,} to {high:,}".format(**row))
    if len(forecast.groups) > MOST_NOTES:
        say(f"  The report has {counted(len(forecast.groups) - MOST_NOTES, 'more group')}.")
    if forecast.too_few:
        say(f"  Too few to tell alone: {listing(forecast.too_few)}.")
    table = Table("Student", "Risk", "Why", box=box.SIMPLE_HEAD)
    for student in forecast.students.head(MOST_AT_RISK).to_dicts():
        who, why = student.get("name") or student["student"], "\n".join(student["reasons"])
        table.add_row(plain(who, "bold"), forecast_report.risk(student["risk"]), plain(why))
    Console().print(table)
    say(forecast_report.trust(forecast.model))
    say(f"Left out: {'; '.join(forecast_report.left_out(forecast.model))}.")
    show_audits(forecast_report.leak_audit(forecast), forecast.fairness)
    show_account(forecast.account)
    if model:
        say(f"Model: {model}", "bold")
        if forecast.model.voters:
            say(forecast_report.HOLDS_RECORDS, "yellow")
    say(f"Report: {out / 'report.html'}", "bold")
