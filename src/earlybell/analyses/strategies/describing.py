"""What the sequences of a cluster have in common, and a plain name made from that."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from statistics import median_low

import numpy as np
import polars as pl

from earlybell.analyses.strategies.model import Pattern
from earlybell.learn import mine_patterns
from earlybell.learn.counting import Floats
from earlybell.words import listing

Steps = tuple[str, ...]

# An action's minimum support is `BETA` times its own, and at least `FLOOR`.
BETA, FLOOR = 0.5, 0.4
LONGEST, MOST_PATTERNS = 10, 3000
# Patterns are sought in the openings of so many sequences: a long one holds nearly any pattern.
OPENING, MOST_MINED = 30, 500
# A backbone is at least this share of the usual sequence, or it says too little to merge by.
COVERS = 0.75
PATTERNS_SHOWN, STEPS_IN_NAME, LONGEST_WORD = 3, 6, 40
MOSTLY, FRAMED = 0.8, 4


@dataclass(frozen=True)
class Usual:
    """What the sequences of all archetypes are like, which a name need not say."""

    # The share of the sequences that hold each action.
    holders: dict[str, float]
    # Actions that open or close nearly every sequence.
    frame: set[str]

    @classmethod
    def of(cls, sequences: pl.Series) -> "Usual":
        def shares(actions: pl.Series) -> dict[str, float]:
            return {action: n / len(sequences) for action, n in Counter(actions).items()}

        ends = shares(sequences.list.first()) | shares(sequences.list.last())
        has_middle = np.median(sequences.list.len()) >= FRAMED
        frame = {action for action, share in ends.items() if share >= MOSTLY and has_middle}
        return cls(shares(sequences.list.unique().explode(empty_as_null=False)), frame)


def backbone(sequences: pl.Series, weights: Floats) -> Steps:
    """The longest frequent pattern, with a run of one action taken as one. Empty if the sequences
    are mostly something else."""
    heaviest = np.argsort(-weights, kind="stable")[:MOST_MINED]
    runs, weights = _without_runs(sequences.gather(heaviest)), weights[heaviest]
    longest = next(iter(_patterns(runs, weights)), ())
    usual = np.average(list(map(len, runs)), weights=weights)
    return longest if len(longest) >= COVERS * usual else ()


def describe(sequences: pl.Series, usual: Usual) -> tuple[str, list[Pattern]]:
    """A name, and the longest patterns of which none is part of another."""
    sequences = sequences.gather_every(len(sequences) // MOST_MINED + 1)
    found = _patterns(_without_runs(sequences), np.ones(len(sequences)))
    kept: list[Steps] = []
    for steps in found:
        if len(kept) < PATTERNS_SHOWN and not any(_is_within(steps, other) for other in kept):
            kept.append(steps)
    name = _name(sequences.to_list(), kept[0] if kept else (), usual)
    return name, [Pattern(list(steps), round(found[steps], 3)) for steps in kept]


def _without_runs(sequences: pl.Series) -> list[Steps]:
    return [tuple(action for action, _ in groupby(own)) for own in sequences.to_list()]


def _patterns(sequences: list[Steps], weights: Floats) -> dict[Steps, float]:
    """Each closed pattern's share, the longest first."""
    found = mine_patterns(
        [steps[:OPENING] for steps in sequences],
        FLOOR,
        beta=BETA,
        sample_weight=weights.round(),
        closed=True,
        max_length=LONGEST,
        max_patterns=MOST_PATTERNS,
    )
    ordered = sorted(found.counts, key=lambda steps: (-len(steps), -found.counts[steps], steps))
    return {steps: found.counts[steps] / found.total for steps in ordered}


def _is_within(steps: Steps, other: Steps) -> bool:
    rest = iter(other)
    return all(step in rest for step in steps)


def _name(sequences: list[list[str]], pattern: Steps, usual: Usual) -> str:
    """Such as "read, hint ×3, then answer", where 3 is the usual count in a sequence."""
    counts = defaultdict(list)
    for own in sequences:
        for action, count in Counter(own).items():
            counts[action].append(count)
    times = {action: median_low(own) for action, own in counts.items()}
    held = {action: len(own) / len(sequences) for action, own in counts.items()}
    done = {a: sum(own) for a, own in counts.items() if a not in usual.frame or times[a] > 1}

    def said(action: str) -> str:
        return _word(action) + f" ×{times[action]}" * (times[action] > 1)

    if sum(done.values()) < len(sequences) / 2:
        return "only " + listing(map(_word, dict.fromkeys(pattern or sequences[0])))
    # Each action is said once: at its first place, unless it is the last.
    steps = [action for action in dict.fromkeys(pattern) if action in done]
    steps.sort(key=lambda action: action == pattern[-1] != pattern[0])
    telling = sorted(done, key=lambda a: (-held[a] * np.log(held[a] / usual.holders[a]), a))
    besides = [action for action in telling if held[action] > 0.6 and action not in steps][:2]
    covered = sum(done[action] for action in steps + besides) / sum(done.values())
    if not steps or covered < 0.4:
        return "mixed: often " + listing(map(_word, telling[:3]))
    words = list(map(said, steps))
    if len(words) > STEPS_IN_NAME:
        words = [*words[: STEPS_IN_NAME - 2], "…", words[-1]]
    name = f"{', '.join(words[:-1])}, then {words[-1]}"
    if len(words) == 1:
        name = ("just " if covered >= 0.9 and not besides else "mostly ") + words[0]
    return name + f", with {listing(map(said, besides))}" * bool(besides)


def _word(action: str) -> str:
    return action if len(action) <= LONGEST_WORD else action[: LONGEST_WORD - 1] + "…"
