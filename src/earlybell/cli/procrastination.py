"""The command `procrastination`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from typer import Argument, Option

import earlybell
from earlybell.analyses.procrastination.scale import LEVELS
from earlybell.cli import options as o
from earlybell.cli.app import SOME_COURSES_FAILED, command
from earlybell.cli.terminal import MOST_COURSES, plain, say, show_account, show_error
from earlybell.readers.options import ReadOptions
from earlybell.words import counted

MOST_STUDENTS = 5


@command("earlybell procrastination submissions.csv --profile survey.csv --save habits.json")
def procrastination(
    inputs: Annotated[
        list[Path] | None,
        Argument(
            metavar="INPUT", help="Files, folders or zip archives with hand-ins and deadlines."
        ),
    ] = None,
    profile: Annotated[
        Path | None, Option(metavar="FILE", help="Enrolment and survey answers, a row a student.")
    ] = None,
    week: Annotated[
        int | None, Option(metavar="N", help="As things stood at the end of week N.")
    ] = None,
    cutoff: Annotated[
        int | None,
        Option(
            metavar="N", help="Predict from what was known after week N; 0 is the profile alone."
        ),
    ] = None,
    save: o.Save = None,
    model: Annotated[
        Path | None, Option(metavar="M", help="Predict with a model saved from an earlier class.")
    ] = None,
    actions: o.Actions = None,
    blanks: Annotated[
        Path | None,
        Option(metavar="DIR", help="Only write a blank profile sheet and the actions file there."),
    ] = None,
    use: Annotated[
        list[str] | None,
        Option(metavar="COL", help="A column of the profile that would be left out. Repeatable."),
    ] = None,
    audit: o.Audit = None,
    out: o.Out = Path("earlybell-procrastination"),
    seed: o.Seed = 0,
    **reading: Unpack[ReadOptions],
) -> None:
    """Who puts work off, who is going to, and what would help."""
    if blanks:
        new = earlybell.procrastination_blanks(blanks)
        say("\n".join(f"Wrote {path}" for path in new) or f"{blanks} has both files already.")
        return
    result = earlybell.procrastination(
        inputs or [],
        profile=profile,
        week=week,
        cutoff=cutoff,
        model=model,
        actions=actions,
        use=use,
        audit=audit,
        seed=seed,
        save=save,
        out=out,
        **reading,
    )
    _show(result)
    if save:
        say(f"Model: {save}", "bold")
    say(f"Report: {out / 'report.html'}", "bold")
    if result.findings.problems:
        raise typer.Exit(SOME_COURSES_FAILED)


def _show(result: "earlybell.ProcrastinationResult") -> None:
    from earlybell.cli.audits import show_audits
    from earlybell.report.procrastination import wording

    habits = result.findings
    for found in habits.classes[:MOST_COURSES]:
        say(wording.subheading(found))
        say(wording.headline(found), "bold")
        say(wording.levels(found))
        say(wording.prediction(found))
        for caution in wording.cautions(found):
            say(caution, "yellow")
        to_help = found.students.drop_nulls("action")
        table = Table("Student", "Level", "Why, and what to do", box=box.SIMPLE_HEAD, leading=1)
        for student in to_help.head(MOST_STUDENTS).to_dicts():
            level = student["level"]
            named = (
                f"likely {LEVELS[student['predicted_level']]}" if level is None else LEVELS[level]
            )
            why = plain("".join(f"- {sign}.\n" for sign in student["evidence"] or []))
            table.add_row(
                plain(student["shown_as"], "bold"), named, why + plain(student["action"], "cyan")
            )
        if to_help.height:
            Console().print(table)
        if to_help.height > MOST_STUDENTS:
            say(f"The other {to_help.height - MOST_STUDENTS:,} to help are in the report.")
        for advice in found.advice:
            say(f"{advice.finding} {advice.action}")
        say()
    if len(habits.classes) > MOST_COURSES:
        say(f"The report has {counted(len(habits.classes) - MOST_COURSES, 'more course')}.")
    show_audits(habits.learned.audit, habits.fairness, wording.AUDITED)
    if left_out := wording.left_out(habits):
        say(f"Left out of the profile: {'; '.join(left_out)}.")
    show_account(habits.account)
    for problem in habits.problems.values():
        show_error(problem)
