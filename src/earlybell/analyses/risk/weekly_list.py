"""`check`: whom to contact this week, why, and what has changed since the week before."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, datetime

import polars as pl

from earlybell.analyses.procrastination.playbook import Playbook
from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.change import change, week_before
from earlybell.analyses.risk.comparisons import Classroom
from earlybell.analyses.risk.concern import ranked
from earlybell.analyses.risk.count.series import CourseCount, counts
from earlybell.analyses.risk.count.usual_rates import UsualRates
from earlybell.analyses.risk.habit import habit_reasons
from earlybell.analyses.risk.inputs import model_inputs
from earlybell.analyses.risk.moment import last_day, moments
from earlybell.analyses.risk.reasons import action_for, reasons_for, with_drivers
from earlybell.analyses.risk.scoring import is_familiar, starter
from earlybell.analyses.risk.trust import trust_in
from earlybell.errors import InputError
from earlybell.features.timeline import class_activity, weekly_days
from earlybell.features.weekly import Features, features_of
from earlybell.modelfile import RiskModel, Trust
from earlybell.tables import (
    ENROLMENT,
    WEEK,
    Account,
    Apart,
    ByCourse,
    Tables,
    as_of,
    shown_as,
    suspended_at,
)
from earlybell.words import day

SUSPENDED = "probably suspended"


@dataclass(frozen=True)
class CourseList:
    course: str
    # All three are None where the files have no dates.
    week: int | None
    start: datetime | None
    today: date | None
    capacity: int
    evidence: str
    # In a teacher's terms: the model takes attendance for a kind of work.
    kinds_of_evidence: list[str]
    has_deadlines: bool
    # Some tasks show marks or ticks, but not when or whether anything was handed in.
    is_by_marks: bool
    has_undated_results: bool
    trust: Trust | None
    # The model that the trust is about: the starter, where the user's own knows no such course.
    trusted: RiskModel
    is_stand_in: bool
    # In order of rank. `reasons` is a list, and `weekly_days` the active days in each past week.
    students: pl.DataFrame
    activity: pl.DataFrame
    apart: list[Apart]
    # None where there is no failure rate to go by.
    count: CourseCount | None = None


@dataclass(frozen=True)
class WeeklyLists:
    model: RiskModel
    courses: list[CourseList]
    # Why each of the other courses has no list.
    problems: dict[str, str]
    account: Account


def check(
    tables: Tables,
    model: RiskModel,
    week: int | None,
    capacity: Capacity,
    rates: UsualRates,
    playbook: Playbook,
) -> WeeklyLists:
    rates.refuse_unknown(tables.courses)
    tables, problems = moments(tables, week)
    known = as_of(tables, pl.col("moment"))
    names = tables.courses["course"].to_list()
    if model.without_marks:
        marked = set(known.submissions.drop_nulls("score")["course"].unique())
        groups = [(model, marked), (model.without_marks, set(names) - marked)]
        found = {
            course.course: course
            for own, group in groups
            if group
            for course in _lists(
                tables.only([*group]), known.only([*group]), own, capacity, playbook
            )
        }
    else:
        found = {
            course.course: course for course in _lists(tables, known, model, capacity, playbook)
        }
    for course, number in tables.courses.select("course", "week").rows():
        if course not in found:
            problems[course] = (
                f"No student of {course} had done anything by the end of week {number}, so there "
                "is nothing to rank them on. Choose a later week, or check the start date."
                if number
                else f"No student of {course} has a mark or has done any work, so there is nothing "
                "to rank them on. Add the course's log, class list or gradebook."
            )
    if not found:
        raise InputError(next(iter(problems.values())))
    counted = counts(tables, {name: each.students for name, each in found.items()}, model, rates)
    lists = [replace(found[name], count=counted.get(name)) for name in names if name in found]
    return WeeklyLists(model, lists, problems, tables.account)


def _lists(
    tables: Tables, known: Tables, model: RiskModel, capacity: Capacity, playbook: Playbook
) -> list[CourseList]:
    features = features_of(known)
    # A model's own part goes by the week, so it knows nothing of a course that has none.
    is_dated = pl.col("course").is_in(tables.courses.drop_nulls("week")["course"].to_list())
    inputs = model_inputs(features, known, model.extras)
    rows = ranked(inputs.with_columns(pl.col("has_known_kinds") & is_dated), model, capacity)
    if rows.is_empty():
        return []

    undated = _with_undated_results(tables)
    students = (
        rows.join(week_before(tables, model, undated), on=ENROLMENT, how="left")
        .with_columns(change=change(), is_familiar=is_familiar(model))
        .join(known.students.select(*ENROLMENT, "name", "email"), on=ENROLMENT)
        .with_columns(shown_as=shown_as())
        .join(_explained(rows, features, model, known, playbook), on="row", how="left")
        .join(weekly_days(known), on=ENROLMENT, how="left")
        .sort("course", "rank")
    )
    by_course = ByCourse(students)
    tasks, activity = ByCourse(features.tasks), ByCourse(class_activity(known))
    apart = defaultdict(list)
    for person in [*tables.account.apart, *_suspended(tables, known)]:
        apart[person.course].append(person)
    lists = []
    for about in tables.courses.filter(pl.col("course").is_in(list(by_course))).to_dicts():
        name, week = about["course"], about["week"]
        first = by_course[name].row(0, named=True)
        kinds = _kinds_of_evidence(by_course[name])
        trusted = _answerable(model, first["evidence"], first["is_familiar"])
        # The starter's record is by week, and was earned without any register.
        is_tested = week and not ("attendance" in kinds and trusted == starter())
        own_tasks = tasks[name]
        lists.append(
            CourseList(
                course=name,
                week=week,
                start=week and about["start"],
                today=week and last_day(about["moment"]),
                capacity=first["capacity"],
                evidence=first["evidence"],
                kinds_of_evidence=kinds,
                has_deadlines=own_tasks["due"].is_not_null().any(),
                is_by_marks=own_tasks["by_marks"].any() or (not week and own_tasks.height > 0),
                has_undated_results=name in undated,
                trust=trust_in(trusted, first["week"], first["evidence"]) if is_tested else None,
                trusted=trusted,
                is_stand_in=trusted is not model,
                students=by_course[name],
                activity=activity.get(name, pl.DataFrame()),
                apart=apart[name],
            )
        )
    return lists


def _with_undated_results(tables: Tables) -> list[str]:
    """The courses with a gradebook's result that no time places before the end of the data."""
    is_untimed = pl.all_horizontal(pl.col("submitted", "first_submitted", "graded").is_null())
    is_placed = (pl.col("due") <= pl.col("data_end")) & ~pl.col("is_late").fill_null(False)
    flagged = tables.submissions.filter(pl.col("is_done").is_not_null(), is_untimed)
    ends = tables.courses.select("course", "data_end")
    return (
        flagged.join(ends, on="course")
        .filter(~is_placed.fill_null(False))["course"]
        .unique()
        .to_list()
    )


def _kinds_of_evidence(students: pl.DataFrame) -> list[str]:
    kinds = students["evidence"][0].split("+")
    if not students["sessions_attended"].sum():
        return [*kinds]
    has_work = students["tasks_owed"].sum() or "marks" in kinds
    return [*(kind for kind in kinds if kind != "work" or has_work), "attendance"]


def _answerable(model: RiskModel, evidence: str, is_familiar: bool) -> RiskModel:
    """The model whose record applies: the starter, wherever it stands in."""
    if model.calibration is None:
        is_familiar = model.ranks.get(evidence) != starter().ranks[evidence]
    return model if is_familiar or model == starter() else starter()


def _explained(
    rows: pl.DataFrame, features: Features, model: RiskModel, known: Tables, playbook: Playbook
) -> pl.DataFrame:
    classes, tasks = ByCourse(rows), ByCourse(features.tasks)
    first_events = known.events.group_by("course").agg(first=pl.min("time"))
    late_log = pl.when(pl.col("first") >= pl.col("start") + WEEK).then(pl.col("first").dt.date())
    courses = known.courses.join(first_events, on="course", how="left")
    dates = courses.select("course", "moment", late_log).rows_by_key("course", unique=True)
    habits, explained = habit_reasons(features.tasks, playbook), []
    for name, concern in ByCourse(with_drivers(rows, model)).items():
        moment, log_begins = dates[name]
        own_tasks = tasks[name]
        room = Classroom(classes[name], own_tasks, last_day(moment), log_begins)
        for student in concern.to_dicts():
            habit = habits.get((name, student["student"]))
            reasons = reasons_for(student, student["drivers"], room, habit)
            explained.append(
                (student["row"], [each.text for each in reasons], action_for(reasons, habit))
            )
    schema = {"row": pl.UInt32(), "reasons": pl.List(pl.String), "action": pl.String()}
    return pl.DataFrame(explained, schema=schema, orient="row")


def _suspended(tables: Tables, known: Tables) -> list[Apart]:
    people = suspended_at(tables, known.courses).sort(ENROLMENT)
    return [
        Apart(
            course,
            student,
            name,
            f"{SUSPENDED}: enrolment changed on {day(when)}, and no activity since",
        )
        for course, student, name, when in people.select(*ENROLMENT, "name", "suspended").rows()
    ]
