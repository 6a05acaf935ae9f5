"""Small made-up courses for the tests."""

import csv
import io
import random
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from earlybell.simulate.course import simulate_course
from earlybell.simulate.moodle import LOG_HEADER

START = datetime(2026, 9, 28)
SHARED = Path(__file__).parents[2] / "shared"
MOODLE = SHARED / "formats" / "moodle-server"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data are not present")


def on(day, hour=12):
    return START + timedelta(days=day, hours=hour)


def frame(columns, rows):
    return pl.DataFrame(list(rows), columns.split(), orient="row", infer_schema_length=None)


def courses(start=START):
    return frame("start", [(start,)])


def events_on(days_of):
    """One event on each given day, for each student."""
    rows = ((student, on(day)) for student, days in days_of.items() for day in days)
    return frame("student time", rows)


def steady_class(size=20, days=28):
    """Everyone is active on four or five days in seven."""
    return {f"s{n:02}": [d for d in range(days) if (d + n) % 3] for n in range(size)}


def roster(students):
    return frame("student", ((student,) for student in students))


def campus(size=30, seed=0, start=START, course="c"):
    """A simulated course as Earlybell's four tables, with marks."""
    chance, events, students, work = random.Random(seed), [], [], []
    for number, student in enumerate(simulate_course(start, size, seed)):
        who = course, f"{course}{number:03}"
        students.append((*who, student.enrolled, student.final_mark < 50, student.final_mark))
        events += [(*who, a.time, a.kind, a.item or None) for a in student.actions]
        for task, due, when in student.tasks:
            mark = when and min(100, student.final_mark + chance.randint(0, 30))
            work.append((*who, task, due, when, mark, when and max(due, when) + timedelta(days=4)))
    return {
        "events": frame("course student time action item", events),
        "students": frame("course student enrolled failed mark", students),
        "submissions": frame("course student task due submitted score graded", work),
        "courses": frame("course start", [(course, start)]),
    }


def write_tables(folder, tables):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.write_csv(folder / f"{name}.csv")
    return folder


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


def csv_text(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def log_row(when, name, user, event="Course viewed", did="viewed the course with id '2'.", **other):
    return [
        f"{when.day}/{when:%m/%y, %H:%M:%S}",
        name,
        other.get("affected", "-"),
        other.get("context", "Course: Physics"),
        other.get("component", "System"),
        event,
        f"The user with id '{user}' {did}",
        other.get("origin", "web"),
        "192.0.2.7",
    ]


def write_log(folder, rows, name="log.csv"):
    return write(folder, name, csv_text([LOG_HEADER, *reversed(rows)]), "utf-8-sig")


def write_participants(folder, names, name="participants.csv"):
    rows = [[*full.split(" ", 1), f"p{n}@example.org", ""] for n, full in enumerate(names)]
    return write(
        folder, name, csv_text([["First name", "Last name", "Email address", "Groups"], *rows])
    )


def by_student(table):
    return {row["student"]: row for row in table.to_dicts()}


def contacts(result):
    return result.students.filter("contact")["student"].to_list()
