"""The two audits on the terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from earlybell.cli.terminal import plain, say
from earlybell.evaluation.fairness import UNEQUAL_ERRORS, Fairness
from earlybell.evaluation.leaks import LeakAudit
from earlybell.report import audit_report
from earlybell.report.audit_report import FAILING, Wording

MOST_FINDINGS = 10


def show_audits(
    audit: LeakAudit | None, fairness: Sequence[Fairness], wording: Wording = FAILING
) -> None:
    if audit:
        for leak in audit.leaks[:MOST_FINDINGS]:
            say(f"Leak audit: {audit_report.finding(leak)}", "yellow")
        if len(audit.leaks) > MOST_FINDINGS:
            say(f"The report has all {len(audit.leaks):,} findings.", "yellow")
        if not audit.is_complete:
            say(audit_report.NOT_SEARCHED)
        elif not audit.leaks:
            say("Leak audit: nothing found.")
        if correction := audit_report.correction(audit):
            say(correction, "yellow")
    for each in fairness:
        said = " ".join(audit_report.verdict(each, wording))
        say(f"By {each.column}: {said}", "yellow" if each.verdict == UNEQUAL_ERRORS else "")
        headings, rows = audit_report.table(each, wording)
        table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for row in rows:
            table.add_row(*(plain(c.value or "too few", "bold" * c.differs) for c in row))
        if rows:
            Console().print(table)
