import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from msgspec.structs import replace

import earlybell
from earlybell import InputError
from earlybell.evaluation.detection import Interval
from earlybell.report.strategies import wording

START = datetime(2025, 3, 3, 9)
WAYS = ["read try", "hint copy"]


def course(days, name="A"):
    """Every third student fails, and comes on half as many days."""
    chance = random.Random(0)
    rows = [
        (name, f"s{n}", START + timedelta(days=day, seconds=100 * n + step), action, n % 3 == 0)
        for n in range(30)
        for day in range(days)
        if chance.random() < (0.9 if n % 3 else 0.45)
        for step, action in enumerate(chance.choice(WAYS).split())
    ]
    return pl.DataFrame(rows, ["course", "student", "time", "action", "bad"], orient="row")


def work(*students):
    """Each student is a list of sequences, as (phase, actions)."""
    rows = [
        (f"s{n:02}", phase, place, action)
        for n, own in enumerate(students)
        for place, (phase, actions) in enumerate(own)
        for action in actions.split()
    ]
    return pl.DataFrame(rows, ["student", "phase", "sequence", "action"], orient="row")


def failing(log, count):
    return log.with_columns(bad=pl.col("student") < f"s{count:02}")


@pytest.fixture(scope="module")
def by_week():
    return earlybell.strategies(course(28), fail="bad=true", week=3)


def test_a_week_that_the_log_has_not_reached_is_not_learned_from():
    with pytest.raises(InputError, match="stops 15 days before the end of week 3"):
        earlybell.strategies(course(7), fail="bad=true", week=3)


def test_not_being_back_a_day_after_the_week_is_not_stopping():
    def outcomes(days):
        return earlybell.strategies(course(days).drop("bad"), week=1).students["outcome"].count()

    assert (outcomes(9), outcomes(21)) == (0, 30)


def test_a_course_gets_no_risk_before_the_models_week(by_week):
    result = earlybell.strategies(course(7), model=by_week)
    assert result.students["risk"].count() == 0
    assert result.students["main_archetype"].count() == 30
    assert "before the end of week 3" in result.summary["no_risk"]
    assert "How far to trust" not in result.html
    both = earlybell.strategies(pl.concat([course(7), course(19, "B")]), model=by_week)
    assert both.students.drop_nulls("risk")["course"].to_list() == ["B"] * 30
    assert both.summary["cautions"][0].startswith("No risk in A, because the log stops")


def test_a_class_with_far_less_work_gets_no_risk_from_the_amount(by_week):
    thin = course(21).filter(pl.col("time").dt.day() % 4 == 3)
    assert "relies on the amount" in earlybell.strategies(thin, model=by_week).summary["no_risk"]


def test_the_answer_is_known_only_beside_the_risks_own_auc(by_week):
    def known(risk):
        evidence = by_week.model.evidence
        figures = replace(evidence.figures, auc=Interval(risk, 0.6, 1))
        early = {2: Interval(0.72, 0.6, 0.8)}
        return wording.known_after(replace(evidence, figures=figures, early=early))

    assert (known(0.73), known(1)) == (2, None)


def test_having_stopped_does_not_predict_itself():
    log = work(*[[(1, way) for way in WAYS]] * 10, *[[(1, way) for way in WAYS * 3]] * 20)
    result = earlybell.strategies(failing(log.drop("phase"), 10), fail="bad=true")
    assert result.summary["evaluation"]["auc"] == 0.5
    assert "first 2 sequences" in result.html
    again = earlybell.strategies(log.drop("phase"), model=result)
    assert again.students["risk"].n_unique() == 1


def test_stopping_is_absence_from_the_last_phase_and_a_stray_one_is_ignored():
    whole = [(phase, way) for phase in (1, 2, 3) for way in WAYS]
    log = work([(0, "read"), *whole[:4]], *[whole[:4]] * 2, [*whole, (4, "read")], *[whole] * 16)
    result = earlybell.strategies(log)
    assert result.summary["phases"] == ["1", "2", "3"]
    assert result.students["outcome"].to_list() == [True] * 3 + [False] * 17
    assert "The phases, in order: “1”, “2”, “3”." in wording.trust(result.findings)


def test_each_student_counts_once_in_the_rates():
    a, b = ((1, way) for way in WAYS)
    log = work(*[[a, b]] * 4, *[[a, b] * 5 + [(2, "read try")]] * 12)
    assert earlybell.strategies(log).archetypes["outcome_rate"].to_list() == [0.25, 0.25]


def test_a_certificate_with_a_few_exceptions_is_found():
    plain, passed = [(1, "read try hint copy")], [(1, "read certificate try hint copy")]
    log = failing(work(*[plain] * 22, *[passed] * 20).drop("phase"), 20)
    leaks = earlybell.strategies(log, fail="bad=true").summary["leaks"]
    assert [leak["column"] for leak in leaks] == ["action: certificate"]
