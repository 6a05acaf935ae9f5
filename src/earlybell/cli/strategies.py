"""The command `strategies`."""

from pathlib import Path
from typing import Annotated, Unpack

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Option

import earlybell
from earlybell.cli import options as o
from earlybell.cli.app import command
from earlybell.cli.terminal import plain, say, show_account
from earlybell.readers.options import ReadOptions
from earlybell.report.pages import percent


@command("earlybell strategies actions.csv results.csv --fail 'correct=0'")
def strategies(
    inputs: o.Inputs,
    save: o.Save = None,
    model: Annotated[
        Path | None, Option(metavar="M", help="Archetypes and risk saved by strategies.")
    ] = None,
    names: Annotated[
        Path | None, Option(metavar="FILE", help="Your names for the archetypes: a names.csv.")
    ] = None,
    delimiter: Annotated[
        list[str] | None,
        Option(
            metavar="ACTION",
            help="Order does not matter between these, or none. Without it: a repeated submit.",
        ),
    ] = None,
    archetypes: Annotated[
        int | None, Option(metavar="N", help="How many to find. Without it: the data decide.")
    ] = None,
    pause: Annotated[
        float | None,
        Option(metavar="MINUTES", help="Cut sequences at pauses. A course log's are 30."),
    ] = None,
    week: Annotated[
        int | None, Option(metavar="N", help="Take the first N weeks as the early phase.")
    ] = None,
    use: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column of students' earlier scores. Repeatable."),
    ] = None,
    audit: o.Audit = None,
    out: o.Out = Path("earlybell-strategies"),
    seed: o.Seed = 0,
    **reading: Unpack[ReadOptions],
) -> None:
    """How students go about a task, and which ways end in stopping."""
    result = earlybell.strategies(
        inputs,
        model=model,
        names=names,
        delimiter=delimiter,
        archetypes=archetypes,
        pause=pause,
        week=week,
        use=use,
        audit=audit,
        seed=seed,
        save=save,
        out=out,
        **reading,
    )
    _show(result)
    say(f"To rename archetypes, fill in {out / 'names.csv'} and give it with --names.")
    if save:
        say(f"Model: {save}", "bold")
    say(f"Report: {out / 'report.html'}", "bold")


def _show(result: "earlybell.StrategiesResult") -> None:
    from earlybell.cli.audits import show_audits
    from earlybell.report.strategies import wording

    found = result.findings
    say(wording.headline(found), "bold")
    table = Table(
        "Archetype",
        "Share",
        *[wording.outcome(found).rate] * bool(found.rates),
        box=box.SIMPLE_HEAD,
    )
    for row in result.archetypes.to_dicts():
        rate = [wording.rate(found.rates.get(row["archetype"]))] * bool(found.rates)
        table.add_row(plain(row["archetype"], "bold"), percent(row["share"]), *rate)
    Console().print(table)
    for sentence in wording.trust(found):
        say(sentence)
    for caution in wording.cautions(found):
        say(caution, "yellow")
    for sentence in wording.samples(found):
        say(sentence)
    show_audits(found.audit, found.fairness, wording.outcome(found))
    show_account(found.account)
