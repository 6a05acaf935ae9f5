"""The command `check`."""

from pathlib import Path
from typing import Annotated, Unpack

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from typer import Option

import earlybell
from earlybell.analyses.risk.change import IMPROVED, NEW
from earlybell.analyses.risk.weekly_list import CourseList
from earlybell.cli import options as o
from earlybell.cli.app import SOME_COURSES_FAILED, command
from earlybell.cli.terminal import (
    MOST_COURSES,
    plain,
    say,
    show_account,
    show_apart,
    show_error,
)
from earlybell.readers.options import ReadOptions
from earlybell.report import check_report, count_report
from earlybell.report.blind_spots import basis, not_seen
from earlybell.report.results import CheckResult
from earlybell.words import counted, listing

MOST_CONTACTS = 15


@command("earlybell check log.csv participants.csv")
def check(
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
    audit: o.Audit = None,
    actions: o.Actions = None,
    out: o.Out = Path("earlybell-results"),
    seed: Annotated[int, Option(hidden=True)] = 0,  # accepted everywhere; nothing here is random
    **reading: Unpack[ReadOptions],
) -> None:
    """Who needs help this week, why, and what to offer."""
    result = earlybell.check(
        inputs,
        week=week,
        model=model,
        usual_rate=usual_rate,
        capacity=capacity,
        use=use,
        audit=audit,
        actions=actions,
        out=out,
        **reading,
    )
    show_lists(result, out)
    if result.findings.problems:
        raise typer.Exit(SOME_COURSES_FAILED)


def show_lists(result: CheckResult, out: Path) -> None:
    lists = result.findings
    for course in lists.courses[:MOST_COURSES]:
        _show_list(course)
    if len(lists.courses) > MOST_COURSES:
        say(f"The report has {counted(len(lists.courses) - MOST_COURSES, 'more course')}.")
    if not all(course.count for course in lists.courses):
        say(count_report.HOW_TO_GET_ONE)
    if result.fairness:
        from earlybell.cli.audits import show_audits

        show_audits(None, result.fairness)
    show_account(lists.account)
    for why in lists.problems.values():
        show_error(why)
    say(f"Report: {out / 'report.html'}", "bold")


def _show_list(course: CourseList) -> None:
    say(check_report.subheading(course))
    say(check_report.headline(course), "bold")
    for caution in check_report.cautions(course):
        say(caution, "yellow")
    contacts = course.students.filter("contact")
    table = Table("#", "Student", "Why, and what to do", box=box.SIMPLE_HEAD, leading=1)
    for student in contacts.head(MOST_CONTACTS).to_dicts():
        who = plain(student["shown_as"], "bold")
        if student["change"]:
            who += plain(
                "\nnewly of concern" if student["change"] == NEW else "\nstill of concern",
                "not bold",
            )
        why = plain("".join(f"- {reason}.\n" for reason in student["reasons"]))
        table.add_row(str(student["rank"]), who, why + plain(student["action"], "cyan"))
    if contacts.height:
        Console().print(table)
        say(check_report.verdict(course))
    if contacts.height > MOST_CONTACTS:
        say(f"The other {contacts.height - MOST_CONTACTS:,} to contact are in the report.")
    if overflow := check_report.overflow(course):
        say(overflow)
    if improved := course.students.filter(change=IMPROVED)["shown_as"].to_list():
        say(f"Improved since last week: {listing(improved)}.", "green")
    if course.count:
        say(count_report.sentence(course.count), "bold")
        if unlike_usual := count_report.caution(course.count):
            say(unlike_usual, "yellow")
        say(count_report.basis(course.count))
    say(" ".join([f"The ranking rests on {basis(course)}.", *not_seen(course).values()]))
    show_apart(course.apart)
    say()
