"""A simulated class that solves word problems in planted ways, over two phases."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random

import polars as pl

from earlybell.learn.counting import expit

START = datetime(2026, 10, 5, 9)
# Each strategy's steps, and what it adds to the log-odds of stopping. A step that ends in + is
# done one to four times.
STRATEGIES = {
    "draws a model": ("open read highlight draw calculate check submit", -2.5),
    "guesses": ("open choose submit change submit change submit", 2.0),
    "leans on hints": ("open hint hint+ choose submit", 1.0),
    "watches first": ("open play pause play read calculate submit", -1.5),
    "gives up": ("open read scroll+ leave", 3.0),
    "redraws": ("open draw erase draw erase draw+ calculate submit", -1.0),
}
STRAYS = ["scroll", "read", "highlight", "undo", "zoom", "hint", "choose", "help"]
# Strategies that have much the same actions.
LOOKALIKES = {
    "order": ["read try hint answer", "hint answer read try", "try read answer hint"],
    "order, then submit": [
        "read draw calculate check submit",
        "check calculate draw read submit",
        "draw read check calculate submit",
    ],
    "repetition": [
        "read hint try submit",
        "read hint hint hint hint hint try submit",
        "read hint try try try try try submit",
    ],
    "loops": ["try submit", "try submit try submit try submit try submit", "read try submit"],
}
PHASES = ["early", "later"]


@dataclass(frozen=True)
class PlantedClass:
    # student, time, phase, item, action, and a score on the last action of each problem.
    log: pl.DataFrame
    # student, item and strategy, in the order of the log.
    truth: pl.DataFrame
    # student and stopped.
    students: pl.DataFrame


def simulate_strategies(
    students: int = 120, problems: int = 6, strategies: int = 6, noise: float = 0.1, seed: int = 0
) -> PlantedClass:
    """Each student has so many problems in a phase. With the chance `noise`, each step is left
    out, replaced by a stray action or followed by one. Scores say little of who stops."""
    random, names = Random(seed), list(STRATEGIES)[:strategies]
    log, truth, outcomes = [], [], []
    for number in range(1, students + 1):
        student, skill = f"P{number:04}", random.gauss(0, 1)
        favourite, loyalty = random.choice(names), random.choice([0.3, 0.7, 1])
        for weeks, phase in enumerate(PHASES):
            time = START + timedelta(weeks=3 * weeks, seconds=random.randrange(10 * 86_400))
            used = [
                favourite if random.random() < loyalty else random.choice(names)
                for _ in range(problems)
            ]
            for problem, name in enumerate(used, start=weeks * problems + 1):
                item, actions = f"Problem {problem}", _acted(STRATEGIES[name][0], noise, random)
                score = int(random.random() < expit(skill - STRATEGIES[name][1] / 8))
                for step, action in enumerate(actions, start=1):
                    time += timedelta(seconds=1 + round(random.lognormvariate(2, 0.8)))
                    log.append(
                        (
                            student,
                            time,
                            phase,
                            item,
                            action,
                            score if step == len(actions) else None,
                        )
                    )
                truth.append((student, item, name))
            if phase == PHASES[0]:
                pull = sum(STRATEGIES[name][1] for name in used) / problems
                stops = bool(random.random() < expit(1.3 * pull - 0.3 * skill - 1))
                outcomes.append((student, stops))
                if stops:
                    break
    return PlantedClass(
        pl.DataFrame(
            log,
            ["student", "time", "phase", "item", "action", "score"],
            orient="row",
            infer_schema_length=None,
        ),
        pl.DataFrame(truth, ["student", "item", "strategy"], orient="row"),
        pl.DataFrame(outcomes, ["student", "stopped"], orient="row"),
    )


def simulate_scripts(
    scripts: Sequence[str], students: int = 60, problems: int = 6, noise: float = 0.1, seed: int = 0
) -> pl.DataFrame:
    """A row for each student's sequence, with its script and its list of actions. The strays are
    the scripts' own actions, so noise can make one script look like another."""
    random, strays = Random(seed), sorted({step for own in scripts for step in own.split()})
    rows = [
        (f"P{number:04}", problem, script, _acted(script, noise, random, strays))
        for number in range(1, students + 1)
        for problem, script in enumerate(random.choices(scripts, k=problems), start=1)
    ]
    return pl.DataFrame(rows, ["student", "sequence", "script", "action"], orient="row")


def _acted(steps: str, noise: float, random: Random, strays: list[str] = STRAYS) -> list[str]:
    actions = []
    for step in steps.split():
        action = step.removesuffix("+")
        for _ in range(random.randint(1, 4) if step != action else 1):
            stray = random.choice(strays)
            slips = [[], [stray], [action, stray]]
            actions += random.choice(slips) if random.random() < noise else [action]
    return actions or [stray]
