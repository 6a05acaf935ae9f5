"""Made-up records of hand-ins. A record has a letter for each weekly task: o for on time, l for a
day late, L for five days late, m for missing, x for excused."""

from datetime import timedelta

import polars as pl

from earlybell.simulate.hand_ins import simulate_hand_ins
from earlybell.simulate.survey import simulate_survey
from helpers import START, by_student, frame, on

DAYS_LATE = {"o": -1, "l": 1, "L": 5}


def deadline(task):
    return on(7 * task + 4, 17)


def work(records, deadlines=None):
    """The student "steady" is always on time, so that no task goes uncollected."""
    tasks = max(map(len, records.values()))
    rows = []
    for student, record in {"steady": "o" * tasks, **records}.items():
        for task, letter in enumerate(record):
            due = deadlines[task] if deadlines else deadline(task)
            when = due + timedelta(days=DAYS_LATE[letter]) if letter in DAYS_LATE else None
            rows.append((student, f"Task {task + 1}", due, when, letter == "x"))
    return frame("student task due submitted excused", rows)


def seen_on(day):
    """An event that carries the data to that day."""
    return frame("student time", [("steady", on(0)), ("steady", on(day))])


def column(result, name="level"):
    return {student: row[name] for student, row in by_student(result.students).items()}


def surveyed(seed, students=60, tasks=9, prefix="s"):
    """A simulated class: its hand-ins, a short profile, and its planted levels."""
    survey, levels = simulate_survey(seed, students)
    ids = pl.Series("student", [f"{prefix}{number:03}" for number in range(students)])
    kept = ["maths_anxiety", "time_management", "previous_maths_grade", "broadband", "radio"]
    profile = survey.select(ids, *kept)
    return (
        simulate_hand_ins(ids, levels, START, tasks, seed),
        profile,
        dict(zip(ids, levels, strict=True)),
    )
