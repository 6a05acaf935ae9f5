"""The command `behaviour`."""

from pathlib import Path
from typing import Annotated

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Option

import earlybell
from earlybell.cli import options as o
from earlybell.cli.app import command
from earlybell.cli.terminal import plain, say, show_account

MOST_STUDENTS = 5


@command("earlybell behaviour log.csv observations.csv --label 'code=off task'")
def behaviour(
    inputs: o.Inputs,
    label: Annotated[
        str | None, Option(metavar="RULE", help="Which coded clips show it: 'OffTask=Y'.")
    ] = None,
    sample: Annotated[
        int | None, Option(metavar="N", help="With no codes yet: write N clips out to be coded.")
    ] = None,
    save: o.Save = None,
    model: Annotated[
        Path | None, Option(metavar="M", help="A detector saved by behaviour, in place of codes.")
    ] = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="regression (the default), or ensemble: SMOTE and a vote."),
    ] = None,
    clip_seconds: Annotated[
        float | None, Option(metavar="S", help="For a log with no clips. Without it: 20.")
    ] = None,
    idle_seconds: Annotated[
        float | None, Option(metavar="S", help="A longer action is idle time. Without it: 5.")
    ] = None,
    use: Annotated[
        list[str] | None,
        Option(metavar="COL", help="Predict from a column that would be left out. Repeatable."),
    ] = None,
    audit: o.Audit = None,
    ignore: o.Ignore = None,
    column: o.Column = None,
    timezone: o.Timezone = None,
    date_order: o.DateOrder = None,
    out: o.Out = Path("earlybell-behaviour"),
    seed: o.Seed = 0,
) -> None:
    """Which stretches of work are off task, or show any other coded behaviour."""
    result = earlybell.behaviour(
        inputs,
        label=label,
        model=model,
        sample=sample,
        method=method,
        clip_seconds=clip_seconds,
        idle_seconds=idle_seconds,
        use=use,
        ignore=ignore,
        audit=audit,
        column=column,
        timezone=timezone,
        date_order=date_order,
        seed=seed,
        save=save,
        out=out,
    )
    if isinstance(result, earlybell.ReplaysResult):
        say(result.headline, "bold")
        say("Fill in the columns code and coder, then give the log again with the coded sheets:")
        say("  earlybell behaviour LOG SHEET... --label code=off")
        show_account(result.findings.account)
        say(f"Sheet: {out / 'replays.xlsx'}, or the same as replays.csv", "bold")
    else:
        _show_detection(result, out, save)


def _show_detection(result: "earlybell.BehaviourResult", out: Path, model: Path | None) -> None:
    from earlybell.cli.audits import show_audits
    from earlybell.report import behaviour_report as report

    found = result.findings
    say(report.headline(found), "bold")
    say(report.trust(found))
    for sentence in report.log_adds(found.model.evidence) + report.coding(found):
        say(sentence)
    for caution in report.cautions(found):
        say(caution, "yellow")
    table = Table("Student", "Share of time", "Clips flagged", box=box.SIMPLE_HEAD)
    for row in result.students.head(MOST_STUDENTS).to_dicts():
        flagged = f"{row['flagged_clips']:,} of {row['clips']:,}"
        table.add_row(plain(row["student"], "bold"), f"{row['share_of_time']:.0%}", flagged)
    Console().print(table)
    show_audits(report.leak_audit(found), found.fairness, report.wording(found))
    show_account(found.account)
    if model:
        say(f"Detector: {model}", "bold")
    say(f"Report: {out / 'report.html'}", "bold")
