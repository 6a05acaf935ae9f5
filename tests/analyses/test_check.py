import random
import re
import statistics
from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import earlybell
from earlybell import InputError
from helpers import (
    START,
    by_student,
    campus,
    contacts,
    courses,
    events_on,
    frame,
    on,
    roster,
    steady_class,
)


def check(days_of, *tables, **options):
    return earlybell.check(events_on(days_of), roster(days_of), courses(), *tables, **options)


def test_capacity_is_a_ceiling_not_a_quota():
    result = check(steady_class())
    assert contacts(result) == []
    assert result.students["rank"].to_list() == list(range(1, 21))


def test_the_absent_and_the_silent_come_first_with_true_reasons():
    result = check(steady_class() | {"never": [], "faded": range(8)}, week=4)
    never, faded = result.students.filter("contact").to_dicts()
    assert (
        never["reasons"]
        == "No activity since the course began; 21 of 22 in the class have been active"
    )
    assert "get into the course" in never["action"]
    assert faded["reasons"].startswith(
        "Last active on 5 Oct, 20 days ago; 20 of 22 in the class were active in the last 7 days"
    )
    assert "personal message" in faded["action"]


@pytest.mark.parametrize(("capacity", "listed"), [(None, 8), (3, 3), ("5%", 4), ("100%", 20)])
def test_capacity(capacity, listed):
    result = check(steady_class(60) | {f"gone{n}": [0] for n in range(20)}, capacity=capacity)
    assert len(contacts(result)) == listed
    assert result.summary["courses"][0]["of_concern"] == 20


def test_when_most_of_a_class_has_gone_they_are_still_of_concern():
    result = check(steady_class(6) | {f"gone{n}": [0, 1] for n in range(14)})
    assert result.summary["courses"][0]["of_concern"] == 14


def test_a_holiday_worries_nobody():
    days_of = {student: [d for d in days if d < 14] for student, days in steady_class().items()}
    assert contacts(check(days_of | {"s00": [*days_of["s00"], 27]})) == []


def test_new_still_and_improved():
    changes = {"never": [], "back": [0, *range(21, 28)], "fading": range(17)}
    students = by_student(check(steady_class() | changes, week=4).students)
    assert [students[name]["change"] for name in changes] == ["still", "improved", "new"]
    assert students["s00"]["change"] is None


def test_someone_who_enrolled_yesterday_is_not_a_silent_student():
    days_of = steady_class()
    enrolled = [*((student, on(-3)) for student in days_of), ("new", on(26)), ("no show", on(15))]
    result = earlybell.check(events_on(days_of), frame("student enrolled", enrolled), courses())
    assert contacts(result) == ["no show"]
    assert "since enrolling on 13 Oct" in result.students["reasons"][0]


@pytest.mark.parametrize(
    ("submitted", "score", "reason", "offer"),
    [
        (None, None, "Has not handed in “Essay”; 19 of 20 in the class have", "Essay"),
        (on(19), 20, "Average mark 20; the class median is 70", "marked work"),
    ],
)
def test_the_first_reason_is_what_drove_the_rank(submitted, score, reason, offer):
    days_of = steady_class()
    work = [(student, "Essay", on(20), on(19), 70) for student in days_of if student != "s07"]
    work.append(("s07", "Essay", on(20), submitted, score))
    result = check(days_of, frame("student task due submitted score", work))
    assert contacts(result) == ["s07"]
    assert result.students["reasons"][0].split(" | ")[0] == reason
    assert offer in result.students["action"][0]


def test_counts_of_active_days_in_reasons_are_true():
    checked = 0
    for seed in range(8):
        events = campus(40, seed)["events"]
        days = events.group_by("student").agg((pl.col("time") - START).dt.total_days().unique())
        recent = {student: sum(28 <= day < 42 for day in own) for student, own in days.rows()}
        result = earlybell.check(events, week=6, capacity="50%", start=START.date())
        for row in result.students.filter("contact").to_dicts():
            assert 1 <= len(row["reasons"].split(" | ")) <= 3
            pattern = r"Active on (\d+) of the last 14 days; the class median is ([\d.]+)"
            for own, median in re.findall(pattern, row["reasons"]):
                middle = statistics.median(recent[s] for s in result.students["student"])
                assert int(own) == recent[row["student"]] < float(median) == middle
                checked += 1
    assert checked > 10


def test_the_starter_rests_on_no_names_scale_or_row_order():
    events = campus()["events"]
    disguised = events.with_columns(
        action=pl.col("action").str.reverse(), item="x" + pl.col("item"), count=7
    ).sample(fraction=1, shuffle=True, seed=0)
    one, other = (
        earlybell.check(e, week=5).students.select("student", "risk") for e in (events, disguised)
    )
    assert_frame_equal(one, other)


def test_it_carries_to_small_campus_classes_and_gains_from_submissions():
    classes = [campus(20, seed, course=f"c{seed}-") for seed in range(40)]
    tables = {name: pl.concat(each[name] for each in classes) for name in classes[0]}

    def auc(*names):
        students = earlybell.check([tables[name] for name in names], week=6).students
        rows = students.join(tables["students"], on="student")
        return roc_auc_score(rows["failed"], -rows["rank"])

    events_alone = auc("events", "students", "courses")
    assert events_alone > 0.78
    assert auc(*tables) > events_alone + 0.03


def test_work_alone_is_enough():
    tables = campus()
    result = earlybell.check(tables["submissions"], tables["students"], tables["courses"], week=6)
    assert result.summary["courses"][0]["evidence"] == ["work", "marks"]
    assert "not handed in" in result.students["reasons"][0]


def test_a_week_is_valid_once_the_data_reach_into_it():
    days_of = steady_class(days=15)
    assert check(days_of, week=3).summary["courses"][0]["last_day"] == "2026-10-12"
    with pytest.raises(InputError, match=r"Week 4 is beyond.*--week 3 or earlier"):
        check(days_of, week=4)


@pytest.mark.parametrize("seed", range(25))
def test_odd_little_classes_get_a_whole_report(seed):
    chance = random.Random(seed)
    students = [str(n) for n in range(chance.randint(1, 6))]

    def maybe_time():
        return chance.choice([None, on(chance.randint(-3, 30))])

    events = [
        (chance.choice(students), on(chance.randint(0, 30))) for _ in range(chance.randint(1, 9))
    ]
    work = [
        (
            student,
            task,
            maybe_time(),
            maybe_time(),
            chance.choice([None, 0, 55]),
            chance.choice([0, 5]),
        )
        for student in students
        for task in "ab"
    ]
    result = earlybell.check(
        frame("student time", events),
        roster(students),
        frame("student task due submitted score weight", work),
        courses(START - timedelta(days=chance.randint(0, 3))),
    )
    assert result.students["rank"].to_list() == list(range(1, len(students) + 1))
    assert result.students["risk"].is_between(0, 1).all()
    assert result.students.filter("contact")["reasons"].null_count() == 0
    assert "How far to trust" in result.html


def chance_class(seed, size=40, days=70):
    chance = random.Random(seed)
    return {f"s{n:02}": [d for d in range(days) if chance.random() < 0.6] for n in range(size)}


@pytest.mark.parametrize("seed", range(6))
def test_a_good_record_does_not_hide_a_sudden_silence(seed):
    result = check(chance_class(seed) | {"keen": range(60)})
    assert "keen" in contacts(result)
    assert len(contacts(result)) <= 2
    assert "Last active" in by_student(result.students)["keen"]["reasons"]
    assert result.students["risk"].is_sorted(descending=True)


def test_marks_newer_than_the_log_do_not_hide_a_silence():
    work = frame("student task score graded", [("s00", "t", 70, on(39))])
    result = check(steady_class() | {"faded": range(15)}, work)
    assert contacts(result) == ["faded"]
    assert "the log is out of date" in result.html


def test_when_nearly_all_have_gone_the_list_is_not_empty():
    assert len(contacts(check(steady_class(3) | {f"gone{n}": range(7) for n in range(17)}))) == 5


@pytest.mark.parametrize(
    ("submitted", "score", "reason"),
    [
        (None, None, "2 of 2 tasks not handed in .*; 8 of 20 in the class missed fewer"),
        (on(5), 15, "Average mark 15; the class mean is 41"),
    ],
)
def test_trouble_that_most_of_the_class_shares_is_still_the_reason(submitted, score, reason):
    days_of = steady_class()
    work = [
        (student, task, on(6), *((on(5), 80) if student < "s08" else (submitted, score)))
        for student in days_of
        for task in "ab"
    ]
    result = check(days_of, frame("student task due submitted score", work))
    assert result.summary["courses"][0]["of_concern"] == 12
    assert result.summary["courses"][0]["improved"] == []
    assert re.match(reason, result.students["reasons"][0])


@pytest.mark.parametrize("scale", [10, 100])
def test_the_scale_of_marks_changes_no_rank(scale):
    tables = campus()
    scaled = tables | {"submissions": tables["submissions"].with_columns(pl.col("score") / scale)}
    one, other = (earlybell.check(*t.values(), week=7).students for t in (tables, scaled))
    assert_frame_equal(one.select("student", "contact"), other.select("student", "contact"))


def test_a_student_with_no_row_anywhere_is_the_most_worrying():
    work = frame(
        "student task due submitted",
        [(s, "t", on(9), on(9)) for s in "abcd"] + [("a", "u", on(20), on(12))],
    )
    result = earlybell.check(work, roster("abcde"), courses())
    assert contacts(result) == ["e"]
    assert "no row for e" in result.summary["notes"][0]


def test_a_log_that_begins_late_claims_nothing_about_the_time_before():
    days_of = {student: [d for d in days if d >= 14] for student, days in steady_class().items()}
    reason = check(days_of | {"unseen": []}).students["reasons"][0]
    assert reason.startswith("No activity since the log begins, on 12 Oct")


@pytest.mark.parametrize(
    "name", ["cutoff", "start", "data_end", "weeks", "week", "row", "known_as"]
)
def test_a_further_column_of_any_name_changes_nothing(name):
    tables = campus(12)
    widened = [
        t if name in t else t.with_columns(pl.lit(on(3)).alias(name)) for t in tables.values()
    ]
    assert_frame_equal(
        earlybell.check(widened).students, earlybell.check(*tables.values()).students
    )


def test_one_visit_in_six_weeks_is_no_improvement_even_beside_dropouts():
    days_of = steady_class(18, days=42) | {f"gone{n}": [1] for n in range(6)} | {"once": [35]}
    once = by_student(check(days_of, capacity=10).students)["once"]
    assert (once["contact"], once["change"]) == (True, "still")


def test_being_busy_does_not_hide_handing_in_nothing():
    days_of = steady_class() | {"busy": range(28)}
    work = [(s, task, on(9), None if s == "busy" else on(8)) for s in days_of for task in "abc"]
    model = earlybell.train(*list(campus(60).values())[:2], method="ranks")
    result = check(days_of, frame("student task due submitted", work), model=model)
    assert contacts(result) == ["busy"]
    assert "order is used" in result.html
