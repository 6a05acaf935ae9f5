"""The commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from earlybell import api
from earlybell.cli import options as o
from earlybell.cli import terminal
from earlybell.errors import InputError

BAD_INPUT, SOME_COURSES_FAILED = 2, 3

app = typer.Typer(
    help="From a learning platform's export to this week's list of students to contact.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback with local variables would print student records.
    pretty_exceptions_enable=False,
)


@contextmanager
def _reporting_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        terminal.show_error(str(error))
        raise typer.Exit(BAD_INPUT) from None


@app.command(epilog="Example: earlybell check log.csv participants.csv")
def check(
    context: typer.Context,
    inputs: o.Inputs,
    week: Annotated[
        int | None, Option(metavar="N", help="The list at the end of week N, not of the data.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="M", help="A model saved by train, in place of the starter.")
    ] = None,
    usual_rate: Annotated[
        list[str] | None,
        Option(
            metavar="[COURSE=]N%",
            help="The share of starters who usually fail or leave, for a count. Repeatable.",
        ),
    ] = None,
    capacity: o.Capacity = None,
    use: o.Use = None,
    out: o.Out = Path("earlybell-results"),
    seed: Annotated[int, Option(hidden=True)] = 0,  # accepted everywhere; nothing here is random
    fail: o.Fail = None,
    column: o.Column = None,
    ignore: o.Ignore = None,
    staff: o.Staff = None,
    start: o.Start = None,
    timezone: o.Timezone = None,
    download_timezone: o.DownloadTimezone = None,
    date_order: o.DateOrder = None,
    recode: o.Recode = None,
) -> None:
    """Who needs help this week, why, and what to offer."""
    with _reporting_bad_input():
        result = api.check(
            inputs,
            week=week,
            model=model,
            usual_rate=usual_rate,
            capacity=capacity,
            use=use,
            out=out,
            **o.reading(context),
        )
    terminal.show_lists(result, out)
    if result.findings.problems:
        raise typer.Exit(SOME_COURSES_FAILED)


@app.command(
    epilog="Example: earlybell train log.csv grades.csv --fail 'Total<50' --save model.json"
)
def train(
    context: typer.Context,
    inputs: o.Inputs,
    save: Annotated[
        Path | None, Option(metavar="M", help="The model's file. Without it: model.json in --out.")
    ] = None,
    method: Annotated[
        str,
        Option(metavar="NAME", help="blend, tree (one for each week) or ranks (as the starter)."),
    ] = "blend",
    capacity: o.Capacity = None,
    use: o.Use = None,
    out: o.Out = Path("earlybell-training"),
    seed: o.Seed = 0,
    fail: o.Fail = None,
    column: o.Column = None,
    ignore: o.Ignore = None,
    staff: o.Staff = None,
    start: o.Start = None,
    timezone: o.Timezone = None,
    download_timezone: o.DownloadTimezone = None,
    date_order: o.DateOrder = None,
    recode: o.Recode = None,
) -> None:
    """Learn from finished courses, and find how early the list can be trusted."""
    save = save or out / "model.json"
    with _reporting_bad_input():
        result = api.train(
            inputs,
            method=method,
            use=use,
            capacity=capacity,
            seed=seed,
            save=save,
            out=out,
            **o.reading(context),
        )
    terminal.show_training(result, out, save)


@app.command(epilog="Example: earlybell forecast last-year.csv this-year.csv --fail 'Final<40'")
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
    save: Annotated[Path | None, Option(metavar="M", help="Keep the model in this file.")] = None,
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
    column: o.Column = None,
    out: o.Out = Path("earlybell-forecast"),
    seed: o.Seed = 0,
) -> None:
    """From one row per student: who will fail, and how many."""
    with _reporting_bad_input():
        result = api.forecast(
            past,
            cohort,
            fail=fail,
            model=model,
            method=method,
            by=by,
            use=use,
            ignore=ignore,
            column=column,
            seed=seed,
            save=save,
            out=out,
        )
    terminal.show_forecast(result, out, save)


@app.command(epilog="Example: earlybell convert log.csv participants.csv --out tables")
def convert(
    context: typer.Context,
    inputs: o.Inputs,
    out: o.Out = Path("earlybell-tables"),
    fail: o.Fail = None,
    column: o.Column = None,
    ignore: o.Ignore = None,
    staff: o.Staff = None,
    start: o.Start = None,
    timezone: o.Timezone = None,
    download_timezone: o.DownloadTimezone = None,
    date_order: o.DateOrder = None,
    recode: o.Recode = None,
) -> None:
    """Write what was read as Earlybell's four tables."""
    with _reporting_bad_input():
        result = api.convert(inputs, out=out, **o.reading(context))
    terminal.show_tables(result, out)


@app.command(epilog="Example: earlybell demo --out demo")
def demo(out: o.Out = Path("earlybell-demo"), seed: o.Seed = 0) -> None:
    """Check a simulated course, and keep its Moodle files to try the other commands on."""
    with _reporting_bad_input():
        result = api.demo(seed=seed, out=out)
    terminal.show_lists(result, out)
