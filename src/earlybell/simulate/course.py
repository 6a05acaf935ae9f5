"""A simulated twelve-week campus course."""

import math
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

WEEKS = 12
GIVEN_NAMES = (
    "Aisha Ben Carla Dmitri Elif Farid Grace Hugo Ines Jonas Kavya Liam Mei Noor Oskar Priya Quinn "
    "Rosa Sami Tomás Uma Viktor Wanjiru Xin Yara Zoë"
)
FAMILY_NAMES = (
    "Abara Berg Costa Dubois Eriksen Fischer Gupta Haddad Ito Jansen Kowalski Lindqvist Moreau "
    "Novak Okafor Petrov Quispe Rossi Silva Tanaka Usman Varga Weber Yilmaz Zhang"
)
# Each task with the week on whose Friday it is due.
TASKS = {"Problem set 1": 2, "Lab report": 4, "Problem set 2": 6, "Essay": 9, "Final project": 12}
WEEKDAY_PULL = (1.2, 1.2, 1.1, 1.1, 0.9, 0.4, 0.6)


@dataclass(frozen=True)
class Action:
    time: datetime
    kind: str
    item: str


@dataclass
class Student:
    given_name: str
    family_name: str
    enrolled: datetime
    final_mark: int = 0
    actions: list[Action] = field(default_factory=list)
    # Each task's name, when it was due, and when it was handed in.
    tasks: list[tuple[str, datetime, datetime | None]] = field(default_factory=list)


def simulate_course(start: datetime, size: int, seed: int) -> list[Student]:
    """Marks follow from ability, work handed in and luck, so behaviour tells only part of them."""
    chance = random.Random(seed)
    names = [(given, family) for given in GIVEN_NAMES.split() for family in FAMILY_NAMES.split()]
    chance.shuffle(names)
    students = []
    for number in range(size):
        given, family = names[number % len(names)]
        lap = number // len(names)
        student = Student(given, f"{family}-{lap}" if lap else family, start - timedelta(days=6))
        _live_the_course(student, start, number, chance)
        students.append(student)
    return students


def _live_the_course(student: Student, start: datetime, number: int, chance: random.Random) -> None:
    drive = chance.gauss(0, 1)
    away = _weeks_away(number, drive, chance)
    first_day = 16 if number % 40 == 3 else 0
    if first_day:
        student.enrolled = start + timedelta(days=first_day, hours=8)
    for day in range(first_day, 7 * WEEKS):
        keenness = 1 / (1 + math.exp(0.1 - 0.6 * drive)) * WEEKDAY_PULL[day % 7]
        if day // 7 + 1 not in away and chance.random() < keenness:
            student.actions += _sitting(start + timedelta(days=day), day // 7 + 1, drive, chance)
    for task, week in TASKS.items():
        due = start + timedelta(weeks=week - 1, days=4, hours=17)
        if due < student.enrolled:
            continue
        when = None
        if week not in away and chance.random() < 1 / (1 + math.exp(-2.8 - 1.1 * drive)):
            when = due - timedelta(seconds=round(3600 * chance.gauss(20 + 12 * drive, 18)))
            student.actions += [Action(when, "open", task), Action(when, "submit", task)]
        student.tasks.append((task, due, when))
    missed = sum(when is None for _, _, when in student.tasks)
    ability = 64 + 6 * drive + chance.gauss(0, 11)
    student.final_mark = round(min(max(ability * (1 - 0.15 * missed), 0), 100))


def _weeks_away(number: int, drive: float, chance: random.Random) -> range:
    """In every forty, one never comes, one fades early and one comes back; others may drift off."""
    planted = {0: range(1, WEEKS + 1), 1: range(4, WEEKS + 1), 2: range(3, 5)}
    if number % 40 in planted:
        return planted[number % 40]
    if chance.random() < 1 / (1 + math.exp(2.6 + drive)):
        return range(chance.randint(3, WEEKS), WEEKS + 1)
    return range(0)


def _sitting(day: datetime, week: int, drive: float, chance: random.Random) -> list[Action]:
    time = day + timedelta(seconds=chance.randint(9 * 3600, 22 * 3600))
    actions = [Action(time, "course", "")]
    for _ in range(chance.randint(1, 5)):
        time += timedelta(seconds=chance.randint(20, 900))
        topic = max(1, week - int(chance.expovariate(math.exp(0.7 + 0.4 * drive))))
        kind, item = chance.choice(
            [
                *[("page", f"Week {topic} notes")] * 2,
                ("resource", f"Week {topic} slides"),
                ("url", f"Week {topic} video"),
                ("forum", "Questions"),
            ]
        )
        actions.append(Action(time, kind, item))
    return actions
