import random
from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import earlybell
from earlybell import as_of, end_of_week
from helpers import START, by_student, campus, courses, events_on, frame, on

CUTOFF = on(14, hour=0)


def known(*tables):
    return as_of(earlybell.read(*tables, courses()), CUTOFF)


def test_an_event_at_the_cutoff_belongs_to_the_next_week():
    events = frame("student time", [("a", CUTOFF - timedelta(seconds=1)), ("a", CUTOFF)])
    cut = as_of(earlybell.read(events, courses()), end_of_week(2))
    assert cut.events["time"].to_list() == [CUTOFF - timedelta(seconds=1)]


def test_only_students_enrolled_at_the_time_remain_and_their_future_is_hidden():
    students = frame(
        "student enrolled withdrawn failed",
        [
            ("stays", on(-5), None, False),
            ("left", on(-5), on(13), True),
            ("will leave", on(-5), on(14), True),
            ("will join", on(14), None, False),
        ],
    )
    cut = known(students, events_on({"stays": [1], "left": [1], "will leave": [1]}))
    assert cut.students["student"].to_list() == ["stays", "will leave"]
    assert cut.students["withdrawn"].null_count() == cut.students["failed"].null_count() == 2
    assert sorted(cut.events["student"]) == ["stays", "will leave"]


def test_without_a_roster_a_student_is_unknown_until_first_seen():
    assert known(events_on({"a": [1], "b": [20]})).students["student"].to_list() == ["a"]


@pytest.mark.parametrize(
    ("due", "submitted", "graded", "score"),
    [
        (on(5), on(4), None, 70),
        (on(5), on(4), on(15), None),
        (on(20), on(4), None, None),
        (on(20), on(4), on(6), 70),
        (on(5), on(15), None, None),
        (None, on(4), None, 70),
    ],
)
def test_when_a_score_is_known(due, submitted, graded, score):
    work = frame(
        "student task due submitted graded score", [("a", "t", due, submitted, graded, 70)]
    )
    assert known(work, events_on({"a": [1, 30]})).submissions["score"].to_list() == [score]


def test_a_score_with_no_date_is_known_only_at_the_end_of_the_data():
    work = frame("student task score", [("a", "t", 70)])
    assert known(work, events_on({"a": [1, 30]})).submissions.is_empty()
    assert known(work, events_on({"a": [1, 13]})).submissions["score"].to_list() == [70]


def test_work_edited_later_stood_as_first_handed_in():
    work = frame("student task due submitted first_submitted", [("a", "t", on(5), on(20), on(4))])
    assert known(work).submissions["submitted"].to_list() == [on(4)]


def test_a_deadline_after_the_end_of_the_data_has_not_passed():
    work = frame(
        "student task due submitted", [("a", "t", on(13), on(10)), ("b", "t", on(13), None)]
    )
    tables = work, courses(), events_on({"a": [11], "b": [11]})
    assert by_student(earlybell.weekly_features(*tables, week=2))["b"]["tasks_missed"] == 0
    later = earlybell.weekly_features(*tables, events_on({"a": [20]}), week=2)
    assert by_student(later)["b"]["tasks_missed"] == 1


def with_another_future(tables, cutoff, chance):
    """Everything dated after the cutoff is moved, dropped, rewritten or added to."""

    def later():
        return cutoff + timedelta(seconds=chance.choice([0, chance.randrange(60 * 86_400)]))

    def future(time):
        return time is not None and time >= cutoff

    ids = tables["students"]["student"].to_list()
    events = [row for row in tables["events"].rows() if not future(row[2]) or chance.random() < 0.3]
    events += [("c", chance.choice(ids), later(), "novel", "unseen") for _ in range(300)]
    chance.shuffle(events)
    students = tables["students"].to_dicts()
    for student in students:
        student |= {"failed": chance.random() < 0.5, "withdrawn": chance.choice([None, later()])}
    students.append({"course": "c", "student": "newcomer", "enrolled": later()})
    work = tables["submissions"].to_dicts()
    for row in work:
        if future(row["due"]):
            row["due"] = later() + timedelta(seconds=1)
        if row["submitted"] is None or future(row["submitted"]):
            row["submitted"] = chance.choice([None, later()])
        elif chance.random() < 0.3:
            row |= {"first_submitted": row["submitted"], "submitted": later()}
        if row["graded"] is None or future(row["graded"]):
            row |= {"graded": later(), "score": chance.randrange(100)}
    work += [{"course": "c", "student": s, "task": "new", "submitted": later()} for s in ids[::2]]
    return [
        frame("course student time action item", events),
        pl.DataFrame(students, infer_schema_length=None),
        pl.DataFrame(work, infer_schema_length=None),
        tables["courses"],
    ]


@pytest.fixture(scope="module")
def models():
    past = list(campus(60, seed=99).values())
    return [None, earlybell.train(past), earlybell.train(past, method="tree")]


@pytest.mark.parametrize("seed", range(12))
def test_nothing_after_the_cutoff_changes_the_list(seed, models):
    chance = random.Random(seed)
    tables, week, model = campus(seed=seed), chance.randint(1, 9), models[seed % 3]
    changed = with_another_future(tables, START + timedelta(weeks=week), chance)
    before = earlybell.check(*tables.values(), week=week, model=model)
    after = earlybell.check(*changed, week=week, model=model)
    assert_frame_equal(before.students, after.students, check_exact=True)
    assert_frame_equal(
        earlybell.weekly_features(*tables.values(), week=week),
        earlybell.weekly_features(*changed, week=week),
    )
    # The changes are real: a week later they do show.
    next_week = [
        earlybell.check(t, week=week + 1).students for t in (list(tables.values()), changed)
    ]
    assert not next_week[0].equals(next_week[1])
