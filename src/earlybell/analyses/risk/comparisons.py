"""Each theme as a true comparison with the class, and what to offer for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Any

import polars as pl
import polars.selectors as cs

from earlybell.analyses.risk.missed import ZERO, Undone, of_one, of_several, undone_by_student
from earlybell.features.standing import ACTIVITY_THEMES
from earlybell.words import counted, day, number

Student = Mapping[str, Any]

GET_STARTED = "Check that they can get into the course, and offer help with the first step."
COME_BACK = "Send a personal message: ask how things are, and offer a chat to plan a way back in."
ROUTINE = "Ask what is getting in the way, and agree on two or three set times to study each week."
CATCH_UP = "Point them to the two or three materials that matter most now."
PLAN_AHEAD = "Remind them of the next deadline, and suggest a first step to take this week."
FEEDBACK = "Offer to go through their marked work together, or a place in a support session."
ATTEND = "Ask what keeps them from coming, and offer a way to catch up on what they missed."
CHECK_IN = "Ask how the course is going, and what would help."


@dataclass(frozen=True)
class Reason:
    text: str
    action: str


def count_lately_active(students: pl.DataFrame) -> int:
    """How many were active in the last 7 days."""
    return students.filter(pl.col("days_silent") < 7, pl.col("actions") > 0).height


@dataclass(frozen=True)
class Classroom:
    """One class on one day: every student's inputs, and their tasks."""

    students: pl.DataFrame
    tasks: pl.DataFrame
    today: date
    # Where the log begins well after the course did.
    late_log: date | None

    @cached_property
    def median(self) -> dict[str, Any]:
        return self.students.select(cs.numeric().median()).row(0, named=True)

    @cached_property
    def mean(self) -> dict[str, Any]:
        return self.students.select(cs.numeric().mean()).row(0, named=True)

    @cached_property
    def ever_active(self) -> int:
        return int((self.students["actions"] > 0).sum())

    @cached_property
    def lately_active(self) -> int:
        return count_lately_active(self.students)

    @cached_property
    def undone(self) -> dict[int, list[Undone]]:
        return undone_by_student(self.tasks)

    @cached_property
    def upcoming(self) -> list[tuple[str, set[int]]]:
        """Tasks not yet owed, with who has handed them in; the most popular first."""
        early = self.tasks.filter(pl.col("done"), ~pl.col("owed").any().over("task"))
        tasks = early.group_by("task").agg("row").sort("task").rows()
        return sorted(((task, set(rows)) for task, rows in tasks), key=lambda task: -len(task[1]))

    def of_class(self, count: int) -> str:
        return f"{count:,} of {self.students.height:,} in the class"

    def beside_median(self, said: str, column: str) -> str:
        return f"{said}; the class median is {number(self.median[column])}"

    def plain_activity(self, student: Student) -> Reason:
        if not self.ever_active:
            return Reason("Further behind than most of the class, in no one respect", CHECK_IN)
        said = f"Active on {counted(student['active_days'], 'day')} so far"
        return Reason(self.beside_median(said, "active_days"), CHECK_IN)


def compare(theme: str, student: Student, room: Classroom) -> Reason | None:
    """None where the student is no worse than the class in any way that can be put plainly."""
    if theme.startswith("use:"):
        return _named_column(theme, student, room)
    if theme in ACTIVITY_THEMES or theme.startswith("kind:"):
        if not room.ever_active:
            return None
        if not student["actions"]:
            return _never_active(student, room)
    if theme.startswith("kind:"):
        return _kind(theme.removeprefix("kind:"), student, room)
    return _COMPARISONS[theme](student, room)


def _below(column: str, student: Student, room: Classroom, by: float = 0.05) -> bool:
    return student[column] is not None and bool(student[column] <= room.median[column] - by)


def _above(column: str, student: Student, room: Classroom, by: float = 0.05) -> bool:
    return student[column] is not None and bool(student[column] >= room.median[column] + by)


def _never_active(student: Student, room: Classroom) -> Reason:
    joined = student["late_enrolment"]
    since = f"enrolling on {day(joined)}" if joined else "the course began"
    if room.late_log and not (joined and joined.date() >= room.late_log):
        since = f"the log begins, on {day(room.late_log)}"
    others = f"{room.of_class(room.ever_active)} {'has' if room.ever_active == 1 else 'have'}"
    return Reason(f"No activity since {since}; {others} been active", GET_STARTED)


def _recent(student: Student, room: Classroom) -> Reason | None:
    silent = student["days_silent"]
    last = f"Last active on {day(room.today - timedelta(silent))}, {counted(silent, 'day')} ago"
    if silent >= 7 and room.lately_active >= max(2, room.students.height / 5):
        others = f"{room.of_class(room.lately_active)} were active in the last 7 days"
        return Reason(f"{last}; {others}", COME_BACK)
    if silent >= 7 and _above("days_silent", student, room, by=5):
        return Reason(room.beside_median(last, "days_silent"), COME_BACK)
    if silent >= 14 and room.lately_active:
        others = f"{room.of_class(room.lately_active)} active in the last 7 days"
        return Reason(f"{last}, with {others}", COME_BACK)
    window = min(14, student["course_days"] + 14 * bool(room.mean["early_days"]))
    if student["days_in"] < min(14, student["course_days"]):
        return _steady(student, room)
    # Of two true things, the teacher should hear the starker.
    halved = student["actions_of_14"] < room.median["actions_of_14"] / 2
    if _below("days_of_14", student, room, by=2 if halved else 0.5):
        said = f"Active on {student['days_of_14']} of the last {counted(window, 'day')}"
        return Reason(room.beside_median(said, "days_of_14"), ROUTINE)
    if _below("actions_of_14", student, room):
        said = f"{counted(student['actions_of_14'], 'action')} in the last {counted(window, 'day')}"
        return Reason(room.beside_median(said, "actions_of_14"), ROUTINE)
    if _above("days_silent", student, room):
        return Reason(room.beside_median(last, "days_silent"), ROUTINE)
    return _steady(student, room)


def _steady(student: Student, room: Classroom) -> Reason | None:
    active = f"{student['days_since_joining']} of {counted(student['days_in'], 'day')}"
    if student["days_in"] < student["course_days"]:
        if not _below("day_share", student, room, by=0.01):
            return None
        said = f"Active on {active} since enrolling ({student['day_share']:.0%})"
        return Reason(f"{said}; the class median is {room.median['day_share']:.0%}", ROUTINE)
    if _below("days_since_joining", student, room):
        return Reason(
            room.beside_median(f"Active on {active} so far", "days_since_joining"), ROUTINE
        )
    if _below("active_weeks", student, room):
        said = f"Active in {student['active_weeks']} of {counted(student['weeks_in'], 'week')}"
        return Reason(room.beside_median(said, "active_weeks"), ROUTINE)
    if _below("actions", student, room):
        said = f"{counted(student['actions'], 'action')} so far"
        return Reason(room.beside_median(said, "actions"), ROUTINE)
    return None


def _materials(student: Student, room: Classroom) -> Reason | None:
    if student["coverage"] is None:
        return None
    if student["core_items"] == room.median["core_items"] and _below("core_opened", student, room):
        items = counted(student["core_items"], "item")
        said = f"Opened {student['core_opened']} of the {items} that most of the class has opened"
        return Reason(room.beside_median(said, "core_opened"), CATCH_UP)
    if not student["items_opened"]:
        return None
    if _above("opening_delay", student, room, by=1):
        behind = counted(round(student["opening_delay"] - room.median["opening_delay"]), "day")
        return Reason(f"Opens materials about {behind} later than the class median", CATCH_UP)
    if _above("material_age", student, room, by=1):
        older = counted(round(student["material_age"] - room.median["material_age"]), "day")
        return Reason(f"Has opened materials about {older} older than the class median", CATCH_UP)
    return None


def _missed(student: Student, room: Classroom) -> Reason | None:
    missed = room.undone.get(student["row"])
    if not missed:
        if not student["absent"] or room.ever_active or not room.mean["tasks_done"]:
            return None
        others = room.of_class(int((room.students["tasks_done"] > 0).sum()))
        return Reason(f"No work on record; {others} handed some in", GET_STARTED)
    action = f"Ask about “{missed[0].task}”, and agree on a date and a first step for it."
    if len(missed) == 1:
        return Reason(of_one(missed[0]), action)
    said = of_several(missed, student["tasks_owed"])
    if _above("tasks_missed", student, room):
        return Reason(room.beside_median(said, "tasks_missed"), action)
    fewer = int((room.students["tasks_missed"] < len(missed)).sum())
    return Reason(f"{said}; {room.of_class(fewer)} missed fewer", action)


def _attendance(student: Student, room: Classroom) -> Reason | None:
    attended, in_a_row = student["sessions_attended"], student["sessions_missed_in_a_row"]
    held = attended + student["sessions_missed"]
    if not held and student["absent"] and room.mean["sessions_attended"]:
        others = room.of_class(int((room.students["sessions_attended"] > 0).sum()))
        return Reason(f"No attendance on record; {others} attended", ATTEND)
    if attended == held:
        return None
    said = f"Attended {attended} of {counted(held, 'session')} ({attended / held:.0%})"
    if attended and in_a_row > 1:
        said += f", and missed the last {in_a_row}"
    elif student["absent_share"] <= room.mean["absent_share"]:
        return None
    usual = f"the class median is {room.median['attended_share']:.0%}"
    return Reason(f"{said}; {usual}", COME_BACK if in_a_row >= 3 else ATTEND)


def _timing(student: Student, room: Classroom) -> Reason | None:
    if _above("tasks_late", student, room):
        said = (
            f"Handed in {student['tasks_late']} of {counted(student['tasks_timed'], 'task')} late"
        )
        return Reason(room.beside_median(said, "tasks_late"), PLAN_AHEAD)
    if _below("days_in_hand", student, room, by=0.5):
        later = counted(round(room.median["days_in_hand"] - student["days_in_hand"] + 1e-6), "day")
        return Reason(f"Hands work in about {later} later than the class median", PLAN_AHEAD)
    return None


def _ahead(student: Student, room: Classroom) -> Reason | None:
    for task, done_by in room.upcoming:
        if student["row"] not in done_by and len(done_by) > room.students.height / 2:
            others = f"{room.of_class(len(done_by))} have"
            return Reason(f"Has not yet handed in “{task}”; {others}", PLAN_AHEAD)
    return None


def _marks(student: Student, room: Classroom) -> Reason | None:
    mark = student["mean_mark"]
    has_zeros = any(task.state == ZERO for task in room.undone.get(student["row"], []))
    # Where most marks are low the median is too, and the mean still shows the gap.
    for name, usual in (("median", room.median["mean_mark"]), ("mean", room.mean["mean_mark"])):
        if mark is not None and mark < 0.98 * usual:
            said = f"Average mark {mark:.3g}{', zeros apart' * has_zeros}"
            return Reason(f"{said}; the class {name} is {usual:.3g}", FEEDBACK)
    return None


def _enrolment(student: Student, room: Classroom) -> Reason | None:
    if not _below("enrolled_days_before", student, room, by=7):
        return None
    later = counted(room.median["enrolled_days_before"] - student["enrolled_days_before"], "day")
    return Reason(f"Enrolled {later} later than the class median", CHECK_IN)


def _kind(kind: str, student: Student, room: Classroom) -> Reason | None:
    column = f"count:{kind}"
    if student[column] == room.median[column]:
        return None
    said = f"{counted(student[column], f'{kind} action')} so far"
    return Reason(room.beside_median(said, column), CHECK_IN)


def _named_column(column: str, student: Student, room: Classroom) -> Reason | None:
    value, name = student[column], column.removeprefix("use:")
    if isinstance(value, str):
        alike = room.of_class(int((room.students[column] == value).sum()))
        return Reason(f"{name} is {value}, as for {alike}", CHECK_IN)
    if value is None or value == room.median[column]:
        return None
    return Reason(f"{name} is {value:g}; the class median is {room.median[column]:g}", CHECK_IN)


_COMPARISONS: dict[str, Callable[[Student, Classroom], Reason | None]] = {
    "recent": _recent,
    "steady": _steady,
    "materials": _materials,
    "missed": _missed,
    "attendance": _attendance,
    "timing": _timing,
    "ahead": _ahead,
    "marks": _marks,
    "enrolment": _enrolment,
}
