"""Each course's count now, and as it stood at the end of each earlier week."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from earlybell.analyses.risk.count.estimate import count_class
from earlybell.analyses.risk.count.expectation import Expectation, known_as, learned, stated
from earlybell.analyses.risk.count.usual_rates import UsualRates, among_the_rest
from earlybell.analyses.risk.scoring import starter
from earlybell.features.signals import by_day, signals, signals_of
from earlybell.learn.counting import expit
from earlybell.modelfile import CountModel, RiskModel
from earlybell.tables import WEEK, Tables, as_of

STATED, SAME_SUBJECT, OTHER_SUBJECTS, OLD_MODEL = (
    "usual rate",
    "past runs",
    "other subjects",
    "model's past rate",
)
MOST_WEEKS = 52
# Files with no dates could be from any week, so they are taken to be from mid-term.
UNDATED_WEEK = 8


@dataclass(frozen=True)
class WeekCount:
    """Of the `students` enrolled in a week, how many will fail or leave, with a 90% interval."""

    week: int | None
    students: int
    expected: float
    low: int
    high: int
    # The count at the usual rate, whatever the class is like.
    usual: float
    # "weaker" or "stronger", for a class whose signals are far from what that rate implies.
    unlike_usual: str | None


@dataclass(frozen=True)
class CourseCount:
    basis: str
    # Oldest first. The last is the count now.
    weeks: list[WeekCount]
    # Who started and is no longer enrolled.
    left: int
    stated_rate: float | None
    # The model whose record applies.
    tested: CountModel | None


def counts(
    tables: Tables, classes: dict[str, pl.DataFrame], model: RiskModel, rates: UsualRates
) -> dict[str, CourseCount]:
    """For those of the classes, each with its model inputs, that have a failure rate to go by."""
    logs = tables.events.group_by("course").agg(log_begins=pl.min("time"))
    courses = (
        tables.courses.join(logs, on="course", how="left")
        .with_columns(has_late_log=pl.col("log_begins") >= pl.col("start") + WEEK)
        .rows_by_key("course", named=True, unique=True)
    )
    given = {name: rates.of(name, courses[name]["subject"]) for name in classes}
    names = [name for name in classes if given[name] or _knows_a_rate(model)]
    if not names:
        return {}
    starters, earlier = _earlier_weeks(tables.only(names))
    return {
        name: _course_count(
            courses[name] | {"rate": given[name]},
            classes[name],
            starters[name],
            earlier[name],
            model,
        )
        for name in names
    }


def _knows_a_rate(model: RiskModel) -> bool:
    """The starter's rate is another school's. A file with no count still has its backtest's."""
    card = model.card
    return card is not None and card != starter().card and bool(model.count or card.trust)


def _earlier_weeks(
    tables: Tables,
) -> tuple[dict[str, set[str]], dict[str, dict[int, pl.DataFrame]]]:
    """Who started each course, and its students' signals at the end of each earlier week."""
    tables = by_day(tables)
    starters, weeks = defaultdict(set), defaultdict[str, dict[int, pl.DataFrame]](dict)
    at_start = as_of(tables, pl.when(pl.col("week").is_not_null()).then("start")).students
    for course, student in at_start.select("course", "student").rows():
        starters[course].add(student)
    now = dict(tables.courses.select("course", "week").drop_nulls().rows())
    for back in reversed(range(1, min(max(now.values(), default=0), MOST_WEEKS))):
        week = pl.col("week") - back
        moment = pl.when(week > 0).then(pl.col("start") + WEEK * week)
        for rows in signals_of(as_of(tables, moment, with_undated=False)).partition_by("course"):
            weeks[rows["course"][0]][now[rows["course"][0]] - back] = rows
    return starters, weeks


def _course_count(
    about: dict[str, Any],
    now: pl.DataFrame,
    started: set[str],
    earlier: dict[int, pl.DataFrame],
    model: RiskModel,
) -> CourseCount:
    today = now["week"][0] if about["week"] else UNDATED_WEEK
    moments = [(week, float(week), rows) for week, rows in earlier.items()]
    moments.append((about["week"], today, now.select("student", *signals())))
    weeks = []
    for label, week, students in moments:
        started = started | set(students["student"])
        own = model if students["mark"].count() else model.without_marks or model
        rate = about["rate"] and among_the_rest(about["rate"], len(started), students.height)
        usual = _expectation(own, about, week, rate)
        if about["has_late_log"] or not now["has_known_kinds"][0]:
            usual = usual.without_the_log()
        count, size = count_class(students, usual), students.height
        at_usual_rate = round(size * float(expit(usual.rate.mean)), 1)
        figures = round(count.expected, 1), count.low, count.high
        weeks.append(WeekCount(label, size, *figures, at_usual_rate, count.unlike_usual))
    basis = _basis(own, about)
    tested = own.count if basis in (SAME_SUBJECT, OTHER_SUBJECTS) and about["week"] else None
    return CourseCount(basis, weeks, len(started) - now.height, about["rate"], tested)


def _expectation(
    model: RiskModel, about: dict[str, Any], week: float, rate: float | None
) -> Expectation:
    if not (model.count and _knows_a_rate(model)):
        return stated(rate or _tested_rate(model, week), week)
    usual = learned(model.count, week, about["subject"], about["start"] if about["week"] else None)
    if not about["week"]:
        # The past's signals go by the week, and say nothing of a course that has none.
        usual = replace(stated(0.5, week), rate=usual.rate)
    return replace(usual, rate=stated(rate, week).rate) if rate else usual


def _tested_rate(model: RiskModel, week: float) -> float:
    assert model.card is not None
    return min(model.card.trust, key=lambda record: abs(record.week - week)).failure_rate


def _basis(model: RiskModel, about: dict[str, Any]) -> str:
    if about["rate"]:
        return STATED
    if model.count is None:
        return OLD_MODEL
    return OTHER_SUBJECTS if known_as(model.count, about["subject"]) is None else SAME_SUBJECT
