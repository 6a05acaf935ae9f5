"""Every analysis on a simulated school."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import cast

from earlybell.api.behaviour import behaviour
from earlybell.api.procrastination import procrastination
from earlybell.api.risk import check
from earlybell.api.strategies import strategies
from earlybell.errors import refuse_bad_seed
from earlybell.output import Content, write_files
from earlybell.report.behaviour_results import BehaviourResult
from earlybell.report.procrastination.result import ProcrastinationResult
from earlybell.report.results import CheckResult
from earlybell.report.saving import Place
from earlybell.report.strategies.result import StrategiesResult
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
        detected = behaviour(exports / "tutor", label="code=off task", seed=seed)
        others: dict[str, ProcrastinationResult | BehaviourResult | StrategiesResult] = {
            "procrastination": procrastination(exports / "mathematics", profile=survey, seed=seed),
            "behaviour": cast(BehaviourResult, detected),
            "strategies": strategies(exports / "word-problems.csv", seed=seed),
        }
    for each in (result, *others.values()):
        for file in each.findings.account.files:
            file.file = Path(file.file).relative_to(scratch).as_posix()
    attachments: dict[str, Content] = {**files}
    for folder, other in others.items():
        written = replace(other, simulated=True).files(folder)
        attachments |= {path.as_posix(): content for path, content in written.items()}
    result = replace(result, simulated=True, attachments=attachments)
    if out is not None:
        result.save(out)
    return result
