"""Every analysis on a simulated school."""

import tempfile
from dataclasses import replace
from pathlib import Path

from earlybell.api.procrastination import procrastination
from earlybell.api.risk import check
from earlybell.errors import refuse_bad_seed
from earlybell.output import Content, write_files
from earlybell.report.results import CheckResult
from earlybell.report.saving import Place
from earlybell.simulate.school import demo_files


def demo(*, seed: int = 0, out: Place | None = None) -> CheckResult:
    """Check a simulated course, written as Moodle would export it and read like any other.

    With `out`, the exports are kept in its folder `exports`, with last year's run to train on, and
    the other analyses of the school are in folders of their own.
    """
    refuse_bad_seed(seed)
    files = demo_files(seed)
    with tempfile.TemporaryDirectory() as scratch:
        write_files({Path(scratch, name): content for name, content in files.items()})
        exports = Path(scratch, "exports")
        result = check(exports / "this-year")
        survey = exports / "mathematics-survey.csv"
        habits = procrastination(exports / "mathematics", profile=survey, seed=seed)
    for file in [*result.findings.account.files, *habits.findings.account.files]:
        file.file = Path(file.file).relative_to(scratch).as_posix()
    attachments: dict[str, Content] = {**files}
    for path, content in replace(habits, simulated=True).files("procrastination").items():
        attachments[path.as_posix()] = content
    result = replace(result, simulated=True, attachments=attachments)
    if out is not None:
        result.save(out)
    return result
