"""The command `train`."""

from pathlib import Path
from typing import Annotated, Unpack

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Option

import earlybell
from earlybell.cli import options as o
from earlybell.cli.app import command
from earlybell.cli.terminal import (
    say,
    show_account,
)
from earlybell.readers.options import ReadOptions
from earlybell.report.pages import decimal, percent
from earlybell.report.results import TrainResult

WEEKS_SHOWN = [1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 30, 40]


@command("earlybell train log.csv grades.csv --fail 'Total<50' --save model.json")
def train(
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
    audit: o.Audit = None,
    out: o.Out = Path("earlybell-training"),
    seed: o.Seed = 0,
    **reading: Unpack[ReadOptions],
) -> None:
    """Learn from finished courses, and find how early the list can be trusted."""
    save = save or out / "model.json"
    result = earlybell.train(
        inputs,
        method=method,
        use=use,
        audit=audit,
        capacity=capacity,
        seed=seed,
        save=save,
        out=out,
        **reading,
    )
    _show_training(result, out, save)


def _show_training(result: TrainResult, out: Path, model: Path) -> None:
    from earlybell.cli.audits import show_audits
    from earlybell.report import train_report

    training = result.findings
    say(train_report.subheading(training))
    say(train_report.headline(training), "bold")
    headers = ["Week", "AUC (95% interval)", "Starter", "Better rule", "Wasted contacts"]
    table = Table(*headers, box=box.SIMPLE_HEAD)
    starter = dict(training.weeks.filter(method="starter").select("week", "auc").rows())
    for week in training.card.trust:
        if week.week in WEEKS_SHOWN:
            area = f"{week.auc:.2f} ({week.auc_low:.2f} to {week.auc_high:.2f})"
            rest = decimal(starter[week.week]), decimal(week.rule_auc), percent(week.wasted)
            table.add_row(str(week.week), area, *rest)
    Console().print(table)
    if leaning := train_report.leaning(training):
        say(leaning)
    if about_marks := train_report.about_marks(training):
        say(about_marks)
    say(train_report.about_the_count(training))
    show_audits(training.audit, training.fairness)
    show_account(training.account)
    say(f"Model: {model}\nReport: {out / 'report.html'}", "bold")
