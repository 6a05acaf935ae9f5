"""Which stretches of work are off task, or show any other coded behaviour."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from earlybell.analyses.behaviour import detecting
from earlybell.analyses.behaviour.model import BehaviourModel
from earlybell.analyses.behaviour.replays import sample_replays
from earlybell.analyses.behaviour.request import Request
from earlybell.api.reading import Inputs, flattened
from earlybell.errors import InputError
from earlybell.modelfile import open_as
from earlybell.readers.options import Options, as_list
from earlybell.report.behaviour_results import BehaviourResult, ReplaysResult
from earlybell.report.saving import Place

Names = Sequence[str] | str | None


def behaviour(
    *inputs: Inputs,
    label: str | None = None,
    model: Place | BehaviourResult | BehaviourModel | None = None,
    sample: int | None = None,
    method: str | None = None,
    clip_seconds: float | None = None,
    idle_seconds: float | None = None,
    use: Names = None,
    ignore: Names = None,
    audit: Names = None,
    column: Mapping[str, str] | Names = None,
    timezone: str | None = None,
    date_order: str | None = None,
    seed: int = 0,
    save: Place | None = None,
    out: Place | None = None,
) -> BehaviourResult | ReplaysResult:
    """Detect a behaviour in clips of work, from an action log, a table of clips, or both.

    Give one of three things. `label` says which coded clips show the behaviour, as in "OffTask=Y",
    and a detector is learned and tested. `model` applies a detector to clips with no codes.
    `sample` draws so many clips as text replays, for people to code.

    `method` is "regression" (the default) or "ensemble". A log with no clips is cut into ones of
    `clip_seconds` (20), and an action that took over `idle_seconds` (5) counts as idle time.
    """
    options = Options.of(
        {"column": column, "ignore": ignore, "timezone": timezone, "date_order": date_order}
    )
    request = Request(
        options, label, method, as_list(use), as_list(audit), clip_seconds, idle_seconds, seed
    )
    sources = flattened(inputs)
    if sample is not None:
        if label or method or audit or model is not None or save is not None:
            raise InputError(
                "--sample only draws clips to code. Give --label, --method, --audit, --model or "
                "--save in a later run, with the coded sheet."
            )
        replays = ReplaysResult(sample_replays(sources, request, sample))
        if out is not None:
            replays.save(out)
        return replays
    if isinstance(model, str | PathLike):
        saved = open_as(BehaviourModel, Path(model), "behaviour")
        findings = detecting.from_model(saved, sources, request)
        findings.account.paths.append(Path(model))
    elif model is not None:
        learned = model.model if isinstance(model, BehaviourResult) else model
        findings = detecting.from_model(learned, sources, request)
    elif label:
        findings = detecting.from_labels(sources, request)
    else:
        raise InputError(
            "--label is needed, to say which clips show the behaviour: --label OffTask=Y. With no "
            "codes yet, give --sample 200 for a sheet of clips to code, or a detector with --model."
        )
    result = BehaviourResult(findings)
    result.save(out, model=save)
    return result
