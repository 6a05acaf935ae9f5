"""How students go about a task, and which ways end in stopping."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Unpack

from earlybell.analyses.strategies import analysis
from earlybell.analyses.strategies.model import StrategiesModel
from earlybell.analyses.strategies.request import Request
from earlybell.api.reading import Inputs, flattened
from earlybell.modelfile import open_as
from earlybell.readers.options import Options, ReadOptions, as_list
from earlybell.readers.sequences.names import names_in
from earlybell.report.saving import Place
from earlybell.report.strategies.result import StrategiesResult
from earlybell.tables import Account

Names = Sequence[str] | str | None


def strategies(
    *inputs: Inputs,
    model: Place | StrategiesResult | StrategiesModel | None = None,
    names: Place | Mapping[str, str] | None = None,
    delimiter: Names = None,
    archetypes: int | None = None,
    pause: float | None = None,
    week: int | None = None,
    use: Names = None,
    audit: Names = None,
    seed: int = 0,
    save: Place | None = None,
    out: Place | None = None,
    **reading: Unpack[ReadOptions],
) -> StrategiesResult:
    """Group a log's sequences of actions into archetypes, and predict who stops from them.

    The outcome is `fail`, as in "Final<40", or else not appearing after the first phase. `week`
    makes so many weeks the first phase. With no outcome there are archetypes and no risk.

    Order does not matter between `delimiter` actions: "none", or by default those named like
    "submit" if most sequences repeat them. `archetypes` fixes their number, and `names` renames
    them. `pause` cuts a course log after so many minutes (30). `use` names columns of students'
    earlier scores. With `model`, sequences are given to its archetypes and students get its risk.
    """
    options = replace(Options.of(reading), use=as_list(use))
    new_names = names_in(Path(names)) if isinstance(names, str | PathLike) else names or {}
    request = Request(
        options, as_list(audit), as_list(delimiter), archetypes, pause, week, new_names, seed
    )
    read = Account.of_paths(options.recode).paths
    if isinstance(model, str | PathLike):
        # New names are saved over the model that they are for.
        read += [] if new_names else [Path(model)]
        model = open_as(StrategiesModel, Path(model), "strategies")
    if model is None:
        findings = analysis.learn(flattened(inputs), request)
    else:
        learned = model.model if isinstance(model, StrategiesResult) else model
        findings = analysis.apply(learned, flattened(inputs), request)
    findings.account.paths.extend(read)
    result = StrategiesResult(findings)
    result.save(out, model=save)
    return result
