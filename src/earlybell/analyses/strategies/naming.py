"""A plain name for an archetype, which states no order that its sequences do not keep."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median_low

import numpy as np
import polars as pl

from earlybell.words import listing

Steps = tuple[str, ...]

STEPS_IN_NAME, LONGEST_WORD = 6, 40
MOSTLY, FRAMED = 0.8, 4
# Of the sequences that have a pattern's actions, the share that must have them in its order.
ORDERLY = 0.6
# The share of the sequences that make a shape common, and the most steps that are read in one.
COMMON, LONGEST_SHAPE = 0.1, 60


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


def name_of(sequences: list[list[str]], pattern: Steps, usual: Usual) -> str:
    """Such as "read, hint ×3, then answer", where 3 is the usual count in a sequence."""
    counts, shares = defaultdict(list), defaultdict[str, float](float)
    for own in sequences:
        for action, count in Counter(own).items():
            counts[action].append(count)
            # Every sequence has one vote, however long it is.
            shares[action] += count / len(own)
    times = {action: median_low(own) for action, own in counts.items()}
    held = {action: len(own) / len(sequences) for action, own in counts.items()}
    done = {a: share for a, share in shares.items() if a not in usual.frame or times[a] > 1}
    if sum(held[action] * times[action] for action in done) < 0.5:
        return "only " + listing(map(_word, dict.fromkeys(pattern or sequences[0])))
    wanted = {action for action in done if action in pattern or held[action] > 0.6}
    pattern = _common_shape(sequences, wanted) or _shape(pattern, wanted)
    steps = list(dict.fromkeys(pattern))
    telling = sorted(done, key=lambda a: (-held[a] * np.log(held[a] / usual.holders[a]), a))
    besides = [action for action in telling if held[action] > 0.6 and action not in steps][:2]
    covered = sum(done[action] for action in steps + besides) / sum(done.values())
    if not steps or covered < 0.4:
        return "mixed: often " + listing(map(_word, telling[:3]))

    def said(actions: list[str]) -> str:
        return listing((_times(_word(action), times[action]) for action in actions), STEPS_IN_NAME)

    if len(steps) == 1:
        name = ("just " if covered >= 0.9 and not besides else "mostly ") + said(steps)
    elif ordered := _ordered(sequences, pattern, times):
        name = _then(ordered[0])
        besides = [action for action in steps if action not in ordered[1]] + besides
    else:
        return f"{said(steps + besides)}, in varying order"
    return name + f", with {said(besides)}" * bool(besides)


def _shape(sequence: Sequence[str], wanted: set[str]) -> Steps:
    """The wanted actions, with a run of one taken as one."""
    return tuple(action for action, _ in groupby(filter(wanted.__contains__, sequence)))


def _common_shape(sequences: list[list[str]], wanted: set[str]) -> Steps:
    """It says more than a pattern, which may skip steps. Empty if no shape is common."""
    shapes = Counter(_shape(own, wanted)[:LONGEST_SHAPE] for own in sequences)
    shape, count = shapes.most_common(1)[0]
    return shape if count >= COMMON * len(sequences) and set(shape) == wanted else ()


def _ordered(
    sequences: list[list[str]], pattern: Steps, times: dict[str, int]
) -> tuple[list[str], set[str]] | None:
    """The parts of a name and the actions in them. An action that is also done elsewhere than in
    its place is left out, as is one that comes back so often that the name would be too long."""
    needed, runs = Counter(pattern), [_runs(own, pattern) for own in sequences]
    able = sum(not needed - Counter(own) for own in sequences)
    found = [own for own in runs if len(own) == len(pattern)]
    if not found or len(found) < ORDERLY * able:
        return None
    steps = list(zip(pattern, map(median_low, zip(*found, strict=True)), strict=True))
    loops = _loops(pattern)
    places = Counter(action for _, own, _ in loops for action in set(own))
    parts: list[tuple[str, Steps]] = []
    for start, own, rounds in loops:
        words = [_times(_word(action), run) for action, run in steps[start : start + len(own)]]
        if rounds > 1:
            if all(places[action] == 1 for action in own):
                # A pattern is cut short, and the loop may go on.
                each = steps[start : start + len(own)]
                rounds = max(rounds, min(times[a] // (n * own.count(a)) for a, n in each))
            parts.append((_times(f"({', '.join(words)})", rounds), own))
        else:
            action = own[0]
            is_scattered = times[action] > 1 + sum(n for a, n in steps if a == action)
            if not is_scattered and (places[action] == 1 or len(loops) <= STEPS_IN_NAME):
                parts.append((words[0], own))
    actions = {action for _, own in parts for action in own}
    return ([words for words, _ in parts], actions) if len(actions) > 1 else None


def _runs(sequence: list[str], pattern: Steps) -> list[int]:
    """The length of the run at each of the pattern's steps, as far as the sequence follows it."""
    found: list[int] = []
    for action, run in groupby(filter(set(pattern).__contains__, sequence)):
        if len(found) < len(pattern) and action == pattern[len(found)]:
            found.append(len(list(run)))
    return found


def _loops(pattern: Steps) -> list[tuple[int, Steps, int]]:
    """The pattern in parts: where each starts, its steps, and how often they come round."""
    found, start = [], 0
    while start < len(pattern):
        rest = pattern[start:]
        size, rounds = max(
            (
                (size, rounds)
                for size in range(2, len(rest))
                for rounds in range(2, len(rest) // size + 1)
                if rest[: size * rounds] == rest[:size] * rounds
            ),
            key=lambda loop: loop[0] * loop[1],
            default=(1, 1),
        )
        found.append((start, rest[:size], rounds))
        start += size * rounds
    return found


def _then(words: list[str]) -> str:
    if len(words) > STEPS_IN_NAME:
        words = [*words[: STEPS_IN_NAME - 2], "…", words[-1]]
    return ", then ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _times(words: str, count: int) -> str:
    return words + f" ×{count}" * (count > 1)


def _word(action: str) -> str:
    return action if len(action) <= LONGEST_WORD else action[: LONGEST_WORD - 1] + "…"
