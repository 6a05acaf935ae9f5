"""The weekly list as a table, a summary and a page."""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import msgspec
import polars as pl

from earlybell.analyses.risk.change import IMPROVED, NEW
from earlybell.analyses.risk.comparisons import count_lately_active
from earlybell.analyses.risk.trust import strength
from earlybell.analyses.risk.weekly_list import SUSPENDED, CourseList, WeeklyLists
from earlybell.features.timeline import WEEKS_SHOWN
from earlybell.report import count_report
from earlybell.report.blind_spots import basis, not_seen
from earlybell.report.pages import account_summary, render
from earlybell.words import counted, day, full_day, listing

# A longer class is for a spreadsheet.
MOST_STUDENTS_SHOWN = 300
MOST_KINDS_SHOWN = 7

VERDICTS = {
    "weak": "Treat this list as a prompt for a friendly word, no more.",
    "fair": "This list is worth acting on, though it will miss some and worry others for nothing.",
    "strong": "This list is well worth acting on.",
    None: "This list is untested for this week or these files, so treat it as a prompt, no more.",
}


@dataclass(frozen=True)
class ActivityTable:
    """Weeks across, kinds of action down."""

    weeks: list[str]
    students: list[int]
    kinds: dict[str, list[int]]


def students_table(lists: WeeklyLists) -> pl.DataFrame:
    return pl.concat(course.students for course in lists.courses).select(
        pl.col("course", "student").cast(pl.String),
        "name",
        "rank",
        pl.col("risk").round(6),
        "contact",
        pl.col("reasons").list.join(" | "),
        "action",
        "change",
        "concern",
        "email",
    )


def summary(lists: WeeklyLists) -> dict[str, Any]:
    model = lists.model
    return {
        "method": model.method,
        "risk_is_probability": model.calibration is not None,
        "courses": [_course_summary(course) for course in lists.courses],
        "failed_courses": [{"course": name, "cause": why} for name, why in lists.problems.items()],
        **account_summary(lists.account),
        "apart": [asdict(person) for course in lists.courses for person in course.apart],
    }


def _course_summary(course: CourseList) -> dict[str, Any]:
    students = course.students
    return {
        "course": course.course,
        "week": course.week,
        "students": students.height,
        **count_report.summary(course.count),
        "start": course.start and course.start.date().isoformat(),
        "last_day": course.today and course.today.isoformat(),
        "capacity": course.capacity,
        "contacts": students["contact"].sum(),
        "of_concern": students["concern"].sum(),
        "new": students.filter(change=NEW)["student"].to_list(),
        "improved": students.filter(change=IMPROVED)["student"].to_list(),
        "evidence": course.kinds_of_evidence,
        "not_seen": not_seen(course),
        "trust": course.trust
        and {"strength": strength(course.trust)} | msgspec.to_builtins(course.trust),
    }


def headline(course: CourseList) -> str:
    contacts, size = course.students["contact"].sum(), course.students.height
    when = " this week" if course.week else ""
    if not contacts:
        return f"Nobody among {counted(size, 'student')} stands out as needing contact{when}"
    return f"{contacts:,} of {counted(size, 'student')} to contact{when}"


def subheading(course: CourseList) -> str:
    if not course.today:
        return f"{course.course}, from files with no dates"
    return f"{course.course}, week {course.week}, as of {full_day(course.today)}"


def verdict(course: CourseList) -> str:
    return VERDICTS[strength(course.trust) if course.trust else None]


def cautions(course: CourseList) -> list[str]:
    """What the teacher should know before reading the list."""
    students, said = course.students, []
    active = count_lately_active(students)
    if "activity" in course.evidence and active < students.height / 3:
        said.append(
            f"Only {active:,} of {students.height:,} were active in the last 7 days. Unless that "
            "is a holiday or the log is out of date, the whole class needs attention."
        )
    if course.is_stand_in:
        said.append(
            "The model has not learned from a course with this evidence or these kinds of action, "
            "so the starter's order is used."
        )
    return said


def overflow(course: CourseList) -> str | None:
    more = course.students.filter("concern", ~pl.col("contact"))
    if more.is_empty():
        return None
    marks = {NEW: " (new)", IMPROVED: " (improving)"}
    names = [name + marks.get(change, "") for name, change in more["shown_as", "change"].rows()]
    return (
        f"{more.height:,} more {'is' if more.height == 1 else 'are'} of concern, beyond the "
        f"capacity of {course.capacity}: {listing(names, 5)}."
    )


def page(lists: WeeklyLists, simulated: bool, audits: dict[str, Any] | None) -> str:
    sections = [_section(course) for course in lists.courses]
    return render(
        "check.html",
        sections=sections,
        lists=lists,
        account=lists.account,
        simulated=simulated,
        audits=audits,
    )


def _section(course: CourseList) -> dict[str, Any]:
    students = course.students
    weeks = len(students["weekly_days"][0])
    days = pl.col("weekly_days").list
    medians = students.select(days.get(week).median().alias(str(week)) for week in range(weeks))
    others = students.filter(~pl.col("contact"))
    return {
        "course": course,
        "headline": headline(course),
        "subheading": subheading(course),
        "verdict": verdict(course),
        "cautions": cautions(course),
        "basis": basis(course),
        "not_seen": not_seen(course).values(),
        "has_log": "activity" in course.evidence,
        "overflow": overflow(course),
        "contacts": students.filter("contact").to_dicts(),
        "improved": students.filter(change=IMPROVED).to_dicts(),
        "others": others.head(MOST_STUDENTS_SHOWN).to_dicts(),
        "not_shown": max(others.height - MOST_STUDENTS_SHOWN, 0),
        "suspended": [person for person in course.apart if person.why.startswith(SUSPENDED)],
        "medians": medians.row(0),
        "activity": _activity_table(course),
        "count_sentence": count_report.sentence(course.count),
        "count_caution": count_report.caution(course.count),
        "count": course.count and count_report.section(course.count),
    }


def _activity_table(course: CourseList) -> ActivityTable | None:
    if course.activity.is_empty() or not (course.week and course.start and course.today):
        return None
    first = max(course.week - WEEKS_SHOWN + 1, min(1, *course.activity["week"]))
    weeks = list(range(first, course.week + 1))
    kind = pl.col("action").cast(pl.String).fill_null("Any action")
    totals = course.activity.group_by(kind).agg(pl.sum("count"))
    common = totals.sort("count", "action", descending=[True, False])["action"].to_list()
    if len(common) > MOST_KINDS_SHOWN + 1:
        common = [*common[:MOST_KINDS_SHOWN], "All other kinds"]
    grouped = course.activity.group_by(
        "week", kind=pl.when(kind.is_in(common)).then(kind).otherwise(pl.lit(common[-1]))
    ).agg(pl.sum("count"))
    counts = {(week, name): count for week, name, count in grouped.rows()}
    students = dict(course.activity.select("week", "students").rows())
    labels = [str(week or "Before") for week in weeks]
    if course.today < (course.start + timedelta(weeks=course.week, days=-1)).date():
        labels[-1] += f" (to {day(course.today)})"
    return ActivityTable(
        labels,
        [students.get(week, 0) for week in weeks],
        {name: [counts.get((week, name), 0) for week in weeks] for name in common},
    )
