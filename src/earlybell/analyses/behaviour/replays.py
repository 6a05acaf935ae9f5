"""A sample of clips as text replays, for people to code."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from earlybell.analyses.behaviour.request import Request
from earlybell.errors import InputError
from earlybell.readers.clips.roles import OWN, REFERENCE
from earlybell.readers.clips.study import read_study
from earlybell.readers.sheet import key
from earlybell.readers.sources import Source
from earlybell.tables import Account
from earlybell.words import counted, number

LARGEST_SAMPLE, MOST_LINES, LONGEST_WORD = 20_000, 25, 60
# The columns that tell a coder how an attempt went. Others could be someone's earlier code.
SHOWN = {"outcome", "result", "correct", "right", "iscorrect", "hint", "help", "step", "attempt"}


@dataclass(frozen=True)
class Replays:
    # clip, replay, and empty columns for the code and the coder.
    sheet: pl.DataFrame
    students: int
    of_clips: int
    account: Account


def sample_replays(sources: Sequence[Source], request: Request, size: int) -> Replays:
    """At random, in turns over the students, so that any first part is a fair sample too."""
    if not 1 <= size <= LARGEST_SAMPLE:
        raise InputError(f"--sample {size} is out of range. Give 1 to {LARGEST_SAMPLE:,} clips.")
    study = read_study(sources, request.options, None, request.seconds_of_a_clip)
    if study.actions is None:
        raise InputError("Replays are made from an action log, and the files hold none. Add it.")
    clips = study.clips.filter("has_log").select("key", "student")
    shuffled = clips[np.random.default_rng(request.seed).permutation(clips.height)]
    turn = pl.int_range(pl.len()).over("student")
    drawn = shuffled.sort(turn, maintain_order=True).head(size)
    if size > clips.height:
        study.account.notes.append(f"The log has only {counted(clips.height, 'clip')}.")
    shown = (SHOWN | set(map(key, request.use))) - set(map(key, request.options.ignore))
    details = [
        name
        for name in study.actions.columns
        if name.startswith(OWN) and key(name.removeprefix(OWN)) in shown
    ]
    actions = study.actions.join(drawn, "key", "semi", maintain_order="left")
    by_clip = actions.select("key", "duration", "item", "action", *details).rows_by_key(
        "key", named=True
    )
    sheet = pl.DataFrame(
        {"clip": REFERENCE + drawn["key"], "replay": [_replay(by_clip[k]) for k in drawn["key"]]}
    ).with_columns(code=pl.lit(None, pl.String), coder=pl.lit(None, pl.String))
    return Replays(sheet, drawn["student"].n_unique(), clips.height, study.account)


def _replay(actions: list[dict[str, Any]]) -> str:
    lines = []
    for action in actions[:MOST_LINES]:
        took = (
            "At some point"
            if action["duration"] is None
            else f"After {number(action['duration'])} s"
        )
        what = _word(action["action"] or "an action")
        place = f" in {_word(action['item'])}" if action["item"] else ""
        details = ", ".join(
            f"{name.removeprefix(OWN)}: {_word(value)}"
            for name, value in action.items()
            if name.startswith(OWN) and value is not None
        )
        lines.append(f"{took}: {what}{place}" + (f" ({details})" if details else ""))
    if len(actions) > MOST_LINES:
        lines.append(f"And {counted(len(actions) - MOST_LINES, 'more action')}.")
    return "\n".join(lines)


def _word(value: object) -> str:
    text = f"{value:g}" if isinstance(value, float) else " ".join(str(value).split())
    return "".join(filter(str.isprintable, text))[:LONGEST_WORD]
