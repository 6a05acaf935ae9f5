"""A simulated course, written as Moodle's log and participants downloads."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from earlybell.simulate.course import Action, Student

LOG_HEADER = [
    *("Time", "User full name", "Affected user", "Event context", "Component", "Event name"),
    *("Description", "Origin", "IP address"),
]
TEACHER = ("Alex", "Teacher")
TEACHER_ID, FIRST_STUDENT_ID = 3, 101
COMPONENTS = {"page": "Page", "resource": "File", "url": "URL", "forum": "Forum"}

# A time, then the log's columns from the user's name to the description.
Row = tuple[datetime, str, str, str, str, str, str]


def log_csv(title: str, course_id: int, students: list[Student], until: datetime) -> str:
    modules: dict[str, int] = {}
    rows: list[Row] = []
    for user, student in enumerate(students, start=FIRST_STUDENT_ID):
        rows += _staff_rows(title, course_id, user, student, modules)
        for action in student.actions:
            module = modules.setdefault(action.item, len(modules) + 1)
            rows.append(_student_row(title, course_id, user, _name(student), action, module))
    newest_first = sorted((row for row in rows if row[0] < until), reverse=True)
    return _csv(
        LOG_HEADER,
        (
            [f"{time.day}/{time:%m/%y, %H:%M:%S}", *rest, "web", "192.0.2.1"]
            for time, *rest in newest_first
        ),
    )


def participants_csv(students: list[Student]) -> str:
    people = [TEACHER, *((student.given_name, student.family_name) for student in students)]
    rows = [[given, family, _email(given, family), ""] for given, family in people]
    return _csv(
        ["First name", "Last name", "Email address", "Groups"], sorted(rows, key=lambda r: r[1])
    )


def grades_csv(students: list[Student]) -> str:
    return _csv(
        ["First name", "Last name", "Email address", "Course total (Real)"],
        (
            [
                s.given_name,
                s.family_name,
                _email(s.given_name, s.family_name),
                f"{s.final_mark:.2f}",
            ]
            for s in students
        ),
    )


def _name(student: Student) -> str:
    return f"{student.given_name} {student.family_name}"


def _email(given: str, family: str) -> str:
    return f"{given}.{family}@example.org".lower().replace("á", "a").replace("ë", "e")


def _csv(header: list[str], rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return "\ufeff" + text.getvalue()


def _student_row(
    title: str, course_id: int, user: int, name: str, action: Action, module: int
) -> Row:
    who, where = f"The user with id '{user}'", f"with course module id '{module}'."
    if action.kind == "course":
        what = (
            f"Course: {title}",
            "System",
            "Course viewed",
            f"{who} viewed the course with id '{course_id}'.",
        )
    elif action.kind == "submit":
        said = f"{who} has submitted the submission with id '{user}' for the assignment {where}"
        what = f"Assignment: {action.item}", "Assignment", "A submission has been submitted.", said
    else:
        component = COMPONENTS.get(action.kind, "Assignment")
        said = f"{who} viewed the '{action.kind.replace('open', 'assign')}' activity {where}"
        what = f"{component}: {action.item}", component, "Course module viewed", said
    return (action.time, name, "-", *what)


def _staff_rows(
    title: str, course_id: int, user: int, student: Student, modules: dict[str, int]
) -> list[Row]:
    teacher, whom = f"The user with id '{TEACHER_ID}'", f"the user with id '{user}'"
    people = " ".join(TEACHER), _name(student)
    enrolment = (
        f"{teacher} enrolled {whom} using the enrolment method 'manual' "
        f"in the course with id '{course_id}'."
    )
    role = f"{teacher} assigned the role with id '5' to {whom}."
    rows = [
        (
            student.enrolled,
            *people,
            f"Course: {title}",
            "System",
            "User enrolled in course",
            enrolment,
        ),
        (student.enrolled, *people, f"Course: {title}", "System", "Role assigned", role),
    ]
    for action in student.actions:
        if action.kind == "submit":
            module = modules.setdefault(action.item, len(modules) + 1)
            said = (
                f"{teacher} has graded the submission '{user}' for {whom} "
                f"for the assignment with course module id '{module}'."
            )
            what = (
                f"Assignment: {action.item}",
                "Assignment",
                "The submission has been graded.",
                said,
            )
            rows.append((action.time + timedelta(days=5), *people, *what))
    return rows
