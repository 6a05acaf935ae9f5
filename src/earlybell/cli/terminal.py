"""Results on the terminal."""

import re
import sys
from collections import defaultdict
from itertools import groupby
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from earlybell.analyses.risk.change import IMPROVED, NEW
from earlybell.analyses.risk.weekly_list import CourseList
from earlybell.report import check_report, count_report, forecast_report
from earlybell.report.blind_spots import basis, not_seen
from earlybell.report.pages import decimal, percent
from earlybell.report.results import CheckResult, ConvertResult, ForecastResult, TrainResult
from earlybell.tables import Account, Apart, FileAccount
from earlybell.words import counted, listing

MOST_CONTACTS, MOST_COURSES, MOST_FILES_OF_A_KIND, MOST_NOTES = 15, 10, 12, 30
MOST_AT_RISK = 5
WEEKS_SHOWN = [1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 30, 40]


def _plain(text: object, style: str = "") -> Text:
    """Text from a file can hold neither markup nor control codes, and never fails to print."""
    encoding = sys.stdout.encoding or "utf-8"
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", str(text))
    return Text(printable.encode(encoding, "replace").decode(encoding), style)


def _say(text: str = "", style: str = "") -> None:
    Console().print(_plain(text, style), soft_wrap=True)


def show_error(message: str) -> None:
    Console(stderr=True).print(_plain(f"earlybell: {message}"), soft_wrap=True)


def show_lists(result: CheckResult, out: Path) -> None:
    lists = result.findings
    for course in lists.courses[:MOST_COURSES]:
        _show_list(course)
    if len(lists.courses) > MOST_COURSES:
        _say(f"The report has {counted(len(lists.courses) - MOST_COURSES, 'more course')}.")
    if not all(course.count for course in lists.courses):
        _say(count_report.HOW_TO_GET_ONE)
    _show_account(lists.account)
    for why in lists.problems.values():
        show_error(why)
    _say(f"Report: {out / 'report.html'}", "bold")


def _show_list(course: CourseList) -> None:
    _say(check_report.subheading(course))
    _say(check_report.headline(course), "bold")
    for caution in check_report.cautions(course):
        _say(caution, "yellow")
    contacts = course.students.filter("contact")
    table = Table("#", "Student", "Why, and what to do", box=box.SIMPLE_HEAD, leading=1)
    for student in contacts.head(MOST_CONTACTS).to_dicts():
        who = _plain(student["shown_as"], "bold")
        if student["change"]:
            who += _plain(
                "\nnewly of concern" if student["change"] == NEW else "\nstill of concern",
                "not bold",
            )
        why = _plain("".join(f"- {reason}.\n" for reason in student["reasons"]))
        table.add_row(str(student["rank"]), who, why + _plain(student["action"], "cyan"))
    if contacts.height:
        Console().print(table)
        _say(check_report.verdict(course))
    if contacts.height > MOST_CONTACTS:
        _say(f"The other {contacts.height - MOST_CONTACTS:,} to contact are in the report.")
    if overflow := check_report.overflow(course):
        _say(overflow)
    if improved := course.students.filter(change=IMPROVED)["shown_as"].to_list():
        _say(f"Improved since last week: {listing(improved)}.", "green")
    if course.count:
        _say(count_report.sentence(course.count), "bold")
        if unlike_usual := count_report.caution(course.count):
            _say(unlike_usual, "yellow")
        _say(count_report.basis(course.count))
    _say(" ".join([f"The ranking rests on {basis(course)}.", *not_seen(course).values()]))
    _show_apart(course.apart)
    _say()


def show_training(result: TrainResult, out: Path, model: Path) -> None:
    from earlybell.report import train_report

    training = result.findings
    _say(train_report.subheading(training))
    _say(train_report.headline(training), "bold")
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
        _say(leaning)
    if about_marks := train_report.about_marks(training):
        _say(about_marks)
    _say(train_report.about_the_count(training))
    _show_account(training.account)
    _say(f"Model: {model}\nReport: {out / 'report.html'}", "bold")


def show_forecast(result: ForecastResult, out: Path, model: Path | None) -> None:
    forecast = result.findings
    _say(forecast_report.headline(forecast), "bold")
    _say(forecast_report.background(forecast))
    for caution in forecast_report.cautions(forecast):
        _say(caution, "yellow")
    for row in forecast_report.group_rows(forecast)[:MOST_NOTES]:
        _say("  {group}: {expected:,} of {students:,}, probably {low:,} to {high:,}".format(**row))
    if len(forecast.groups) > MOST_NOTES:
        _say(f"  The report has {counted(len(forecast.groups) - MOST_NOTES, 'more group')}.")
    if forecast.too_few:
        _say(f"  Too few to tell alone: {listing(forecast.too_few)}.")
    table = Table("Student", "Risk", "Why", box=box.SIMPLE_HEAD)
    for student in forecast.students.head(MOST_AT_RISK).to_dicts():
        who, why = student.get("name") or student["student"], "\n".join(student["reasons"])
        table.add_row(_plain(who, "bold"), forecast_report.risk(student["risk"]), _plain(why))
    Console().print(table)
    _say(forecast_report.trust(forecast.model))
    _say(f"Left out: {'; '.join(forecast_report.left_out(forecast.model))}.")
    _show_account(forecast.account)
    if model:
        _say(f"Model: {model}", "bold")
        if forecast.model.voters:
            _say(forecast_report.HOLDS_RECORDS, "yellow")
    _say(f"Report: {out / 'report.html'}", "bold")


def show_tables(result: ConvertResult, out: Path) -> None:
    _show_account(result.tables.account)
    _show_apart(result.tables.account.apart)
    for name, table in result.tables.named().items():
        _say(f"{out / name}.csv: {counted(table.height, 'row')}", "bold")


def _show_apart(people: list[Apart]) -> None:
    for why, group in groupby(sorted(people, key=lambda p: p.why), key=lambda p: p.why):
        _say(f"Not ranked ({why}): {listing(person.shown_as for person in group)}.")


def _show_account(account: Account) -> None:
    by_role = defaultdict(list)
    for file in account.files:
        by_role[file.role].append(file)
    for files in by_role.values():
        for file in files if len(files) <= MOST_FILES_OF_A_KIND else [_together(files)]:
            skipped = "".join(f"; {rows:,} {why}" for why, rows in file.skipped.items())
            _say(f"{file.file} ({file.role}): {counted(file.used, 'row')} used{skipped}.", "dim")
    for note in account.notes[:MOST_NOTES]:
        _say(note)
    if len(account.notes) > MOST_NOTES:
        _say(f"And {counted(len(account.notes) - MOST_NOTES, 'more note')}.")


def _together(files: list[FileAccount]) -> FileAccount:
    name = f"{len(files):,} files, from {files[0].file} to {files[-1].file}"
    total = FileAccount(name, files[0].role, sum(file.rows for file in files))
    for file in files:
        for why, rows in file.skipped.items():
            total.skip(why, rows)
    return total
