"""`check`: whom to contact this week, why, and what has changed since the week before."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import polars as pl

from earlybell.analyses.risk.capacity import Capacity
from earlybell.analyses.risk.change import change, week_before
from earlybell.analyses.risk.comparisons import Classroom
from earlybell.analyses.risk.concern import ranked
from earlybell.analyses.risk.inputs import model_inputs
from earlybell.analyses.risk.moment import moments
from earlybell.analyses.risk.reasons import action_for, reasons_for, with_drivers
from earlybell.analyses.risk.scoring import is_familiar, starter
from earlybell.analyses.risk.trust import trust_in
from earlybell.errors import InputError
from earlybell.features.timeline import class_activity, weekly_days
from earlybell.features.weekly import Features, features_of
from earlybell.modelfile import RiskModel, Trust
from earlybell.tables import ENROLMENT, WEEK, Account, Apart, Tables, as_of, suspended_at
from earlybell.words import day

SUSPENDED = "probably suspended"


@dataclass(frozen=True)
class CourseList:
    course: str
    week: int
    start: datetime
    today: date
    capacity: int
    evidence: str
    has_deadlines: bool
    trust: Trust | None
    # The model that the trust is about: the starter, where the user's own knows no such course.
    trusted: RiskModel
    # In order of rank. `reasons` is a list, and `weekly_days` the active days in each past week.
    students: pl.DataFrame
    activity: pl.DataFrame
    apart: list[Apart]


@dataclass(frozen=True)
class WeeklyLists:
    model: RiskModel
    courses: list[CourseList]
    # Why each of the other courses has no list.
    problems: dict[str, str]
    account: Account


def check(tables: Tables, model: RiskModel, week: int | None, capacity: Capacity) -> WeeklyLists:
    courses, problems = moments(tables, week)
    tables = replace(tables, courses=courses)
    known = as_of(tables, pl.col("moment"))
    features = features_of(known)
    rows = ranked(model_inputs(features, known, model.extras), model, capacity)
    for course, number in (
        courses.join(rows, on="course", how="anti").select("course", "week").rows()
    ):
        problems[course] = (
            f"No student of {course} had done anything by the end of week {number}, so there is "
            "nothing to rank them on. Choose a later week, or check the start date."
        )
    if rows.is_empty():
        raise InputError(next(iter(problems.values())))

    students = (
        rows.join(week_before(tables, model), on=ENROLMENT, how="left")
        .with_columns(change=change(), is_familiar=is_familiar(model))
        .join(known.students.select(*ENROLMENT, "name", "email"), on=ENROLMENT)
        .with_columns(shown_as=_shown_as())
        .join(_explained(rows, features, model, known), on="row", how="left")
        .join(weekly_days(known), on=ENROLMENT, how="left")
        .sort("course", "rank")
    )
    by_course = _by_course(students)
    tasks, activity = _by_course(features.tasks), _by_course(class_activity(known))
    apart = defaultdict(list)
    for person in [*tables.account.apart, *_suspended(tables, known)]:
        apart[person.course].append(person)
    lists = []
    for about in courses.filter(pl.col("course").is_in(list(by_course))).to_dicts():
        name = about["course"]
        first = by_course[name].row(0, named=True)
        trusted = _answerable(model, first["evidence"], first["is_familiar"])
        lists.append(
            CourseList(
                course=name,
                week=about["week"],
                start=about["start"],
                today=_last_day(about["moment"]),
                capacity=first["capacity"],
                evidence=first["evidence"],
                has_deadlines=name in tasks and tasks[name]["due"].is_not_null().any(),
                trust=trust_in(trusted, first["week"], first["evidence"]),
                trusted=trusted,
                students=by_course[name],
                activity=activity.get(name, pl.DataFrame()),
                apart=apart[name],
            )
        )
    return WeeklyLists(model, lists, problems, tables.account)


def _answerable(model: RiskModel, evidence: str, is_familiar: bool) -> RiskModel:
    """The model whose record applies: the starter, wherever it stands in."""
    if model.calibration is None:
        is_familiar = model.ranks.get(evidence) != starter().ranks[evidence]
    return model if is_familiar or model == starter() else starter()


def _by_course(table: pl.DataFrame) -> Mapping[str, pl.DataFrame]:
    return {str(key[0]): rows for key, rows in table.partition_by("course", as_dict=True).items()}


def _shown_as() -> pl.Expr:
    """The name, with the id where two students share it; or the id, where there is no name."""
    name, student = pl.col("name"), pl.col("student").cast(pl.String)
    is_shared = pl.len().over("course", "name") > 1
    return pl.coalesce(
        pl.when(is_shared).then(name + " (id " + student + ")").otherwise(name), student
    )


def _last_day(moment: datetime) -> date:
    return (moment - timedelta(microseconds=1)).date()


def _explained(
    rows: pl.DataFrame, features: Features, model: RiskModel, known: Tables
) -> pl.DataFrame:
    classes, tasks = _by_course(rows), _by_course(features.tasks)
    first_events = known.events.group_by("course").agg(first=pl.min("time"))
    late_log = pl.when(pl.col("first") >= pl.col("start") + WEEK).then(pl.col("first").dt.date())
    courses = known.courses.join(first_events, on="course", how="left")
    dates = courses.select("course", "moment", late_log).rows_by_key("course", unique=True)
    explained = []
    for name, concern in _by_course(with_drivers(rows, model)).items():
        moment, log_begins = dates[name]
        own_tasks = tasks.get(name, features.tasks.clear())
        room = Classroom(classes[name], own_tasks, _last_day(moment), log_begins)
        for student in concern.to_dicts():
            reasons = reasons_for(student, student["drivers"], room)
            explained.append((student["row"], [each.text for each in reasons], action_for(reasons)))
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
