import math

import polars as pl
import pytest

import earlybell
from benchmarks import pandas_features
from benchmarks.speed import as_pandas, assert_same
from helpers import SHARED, by_student, campus, courses, events_on, frame, needs_shared, on, roster


def features(*tables, week=2):
    return by_student(earlybell.weekly_features(*tables, courses(), week=week))


def test_the_sources_features_by_hand():
    events = frame(
        "student time action count",
        [
            ("a", on(0), "read", 1),
            ("a", on(0, 15), "post", 1),
            ("a", on(1), "read", 2),
            ("a", on(6), "read", 4),
            ("b", on(13), "post", 3),
        ],
    )
    a, b, c = features(events, roster("abc")).values()
    assert (a["count:read"], a["count:post"], a["per_day"], a["active_days"]) == (7, 1, 2, 3)
    assert (a["entropy"], a["gap"], a["days_silent"]) == (1.5, 3, 7)
    assert (b["entropy"], b["gap"], b["days_silent"]) == (0, 6, 0)
    assert (c["actions"], c["count:read"], c["gap"], c["days_silent"]) == (0, 0, 6, 14)
    assert (a["active_weeks"], a["week_share"]) == (1, 0.5)
    assert b["recent_days"] == pytest.approx(1 / sum(0.5 ** (age / 7) for age in range(14)))


def test_coverage_weighs_items_by_how_many_opened_them():
    opened = {"a": "xyz", "b": "xy", "c": "x", "d": "x"}
    events = frame(
        "student time item", [(s, on(13), i) for s, items in opened.items() for i in items]
    )
    rows = features(events)
    assert rows["b"]["coverage"] == pytest.approx((1 + 0.5) / (1 + 0.5 + 0.25))
    assert (rows["c"]["core_opened"], rows["c"]["core_items"]) == (1, 2)


def test_missed_late_and_excused_work():
    work = frame(
        "student task due submitted score excused",
        [
            ("early", "t", on(5), on(3), 80, False),
            ("exact", "t", on(5), on(5), 60, False),
            ("late", "t", on(5), on(6), 40, False),
            ("zero", "t", on(5), None, 0, False),
            ("on paper", "t", on(5), None, 60, False),
            ("excused", "t", on(5), None, None, True),
        ],
    )
    rows = features(work, events_on({"early": [13]}))
    assert [s for s, row in rows.items() if row["tasks_missed"]] == ["zero"]
    assert [s for s, row in rows.items() if row["tasks_late"]] == ["late"]
    assert (rows["early"]["days_in_hand"], rows["late"]["days_in_hand"]) == (2, -1)
    assert (rows["excused"]["tasks_owed"], rows["zero"]["mean_mark"]) == (0, None)
    assert rows["early"]["mark_lead"] == pytest.approx(20 / (math.sqrt(200) + 80 / 20))


def test_a_late_enroller_is_measured_from_enrolment_and_owes_no_earlier_work():
    students = frame("student enrolled", [("old", on(-3)), ("new", on(10, 9))])
    work = frame(
        "student task due submitted", [("old", "t", on(5), on(4)), ("new", "t", on(5), None)]
    )
    new = features(students, work, events_on({"old": [1], "new": [10, 13]}))["new"]
    assert (new["days_in"], new["day_share"], new["tasks_owed"]) == (4, 0.5, 0)


@pytest.mark.parametrize(("second_hand_in", "missed"), [(11, 1), (13, 0), (None, 0)])
def test_a_task_with_no_deadline_is_owed_two_days_after_most_handed_it_in(second_hand_in, missed):
    second = second_hand_in and on(second_hand_in)
    hand_ins = {"a": on(3), "b": on(3), "c": second, "d": None}
    work = frame("student task submitted", [(s, "t", when) for s, when in hand_ins.items()])
    assert features(work, roster("abcd"), events_on({"a": [13]}))["d"]["tasks_missed"] == missed


@pytest.mark.parametrize("activity", [pandas_features.activity, pandas_features.by_student])
def test_every_feature_agrees_with_pandas(activity):
    tables = campus(40)
    work = tables["submissions"].drop("graded").with_columns(excused=False, weight=pl.len() % 7)
    read = earlybell.read(*(tables | {"submissions": work}).values())
    theirs = pandas_features.features(*map(as_pandas, read.named().values()), 6, activity)
    assert_same(earlybell.weekly_features(read, week=6), theirs)


@needs_shared
def test_the_published_values():
    topics = ["General", "Applications", "Theory", "Ethics", "Feedback", "La_types"]
    table = earlybell.weekly_features(
        SHARED / "data/moodle-la-course/Events.xlsx",
        column={"student": "user", "time": "timecreated"},
        recode=dict.fromkeys(topics, "Lecture"),
        start="2019-09-09",
        week=2,
    )
    columns = pl.col("^count:.*$"), "per_day", pl.col("entropy").round(4), "active_days", "gap"
    rows = table.select("student", *columns).rows_by_key("student", unique=True)
    assert rows["00a05cc62"] == (0, 31, 18, 9, 11, 5, 4, 13, 2.0590, 5, 2.5)
    assert rows["6eba3ff82"] == (1, 3, 1, 9, 35, 5, 4, 29, 0.6632, 2, 2)
    assert rows["05b604102"] == (1, 14, 1, 7, 1, 0, 0, 12, 0.7383, 2, 10)
