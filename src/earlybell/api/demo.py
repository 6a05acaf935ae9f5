"""Every analysis on a simulated school."""

import tempfile
from dataclasses import replace
from pathlib import Path

from earlybell.api.risk import check
from earlybell.output import write_files
from earlybell.report.results import CheckResult
from earlybell.report.saving import Place
from earlybell.simulate.school import demo_files


def demo(*, seed: int = 0, out: Place | None = None) -> CheckResult:
    """Check a simulated course, written as Moodle would export it and read like any other.

    With `out`, the exports are kept in its folder `exports`, with last year's run to train on.
    """
    files = demo_files(seed)
    with tempfile.TemporaryDirectory() as scratch:
        write_files({Path(scratch, name): content for name, content in files.items()})
        result = check(Path(scratch, "exports", "this-year"))
    for file in result.findings.account.files:
        file.file = Path(file.file).relative_to(scratch).as_posix()
    result = replace(result, simulated=True, attachments=files)
    if out is not None:
        result.save(out)
    return result
