import json
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import earlybell
from earlybell import InputError
from earlybell.analyses.risk.count.norms import fit_norm, level_of
from earlybell.analyses.risk.count.usual_rates import UsualRates
from earlybell.analyses.risk.scoring import STARTER_FILE
from earlybell.cli.main import app
from earlybell.features.signals import by_day, signals, signals_of
from earlybell.simulate.course import simulate_course
from helpers import START, campus, courses, events_on, frame, on, steady_class, write_tables

STORED = Path(__file__).parents[1] / "stored"
YEAR = timedelta(weeks=52)


def cohort(size, rate, seed, name="c", subject=None, start=START):
    """Three weeks with two tasks. Those who fail come less, miss more and get lower marks."""
    chance, events, students, work = np.random.default_rng(seed), [], [], []
    for number in range(size):
        who, fails = (name, f"{name}{number}"), number < round(rate * size)
        students.append((*who, fails))
        days = np.flatnonzero(chance.random(21) < (0.3 if fails else 0.6))
        events += [(*who, start + timedelta(days=int(day), hours=12)) for day in days]
        for day in (5, 12):
            due, did = start + timedelta(days=day), chance.random() > (0.5 if fails else 0.05)
            mark = float(np.clip(chance.normal(50 if fails else 70, 10), 1, 100))
            work.append((*who, f"task {day}", due, due if did else None, mark if did else None))
    return [
        frame("course student time", events),
        frame("course student failed", students),
        frame("course student task due submitted score", work),
        frame("course start subject", [(name, start, subject)]),
    ]


def simulated(students, gone=0):
    """The demo's students, of whom the first `gone` do nothing after week 3."""
    events, outcomes, work = [], [], []
    for number, student in enumerate(students):
        who, last = f"s{number}", START + (timedelta(weeks=3) if number < gone else YEAR)
        outcomes.append((who, student.enrolled, student.final_mark < 50))
        events += [(who, a.time, a.kind) for a in student.actions if a.time <= last]
        work += [(who, task, due, at if due <= last else None) for task, due, at in student.tasks]
    return [
        frame("student time action", events),
        frame("student enrolled failed", outcomes),
        frame("student task due submitted", work),
        courses(),
    ]


def course_of(*inputs, **options):
    return earlybell.check(*inputs, **options).summary["courses"][0]


def width(course):
    return course["forecast"]["high"] - course["forecast"]["low"]


@pytest.fixture(scope="module")
def one_course():
    return earlybell.train(cohort(150, 0.2, seed=0), method="ranks")


@pytest.fixture(scope="module")
def two_subjects():
    runs = [
        cohort(80, rate, year, f"{subject}{year}", subject, START - year * YEAR)
        for subject, rate in (("easy", 0.1), ("hard", 0.5))
        for year in (1, 2)
    ]
    return earlybell.train(*runs, method="ranks")


@pytest.mark.parametrize("model", [None, STARTER_FILE])
def test_with_no_rate_to_go_by_there_is_no_count_but_a_way_to_get_one(model):
    result = earlybell.check(cohort(20, 0.2, 1), model=model)
    assert "forecast" not in result.summary["courses"][0]
    assert "--usual-rate" in result.summary["courses"][0]["no_forecast"]
    assert "--usual-rate" in result.html


@pytest.mark.parametrize("rate", ["25%", "0.25", 0.25, " 25,0 %", ["c=25%"], {"c": 0.25}])
def test_ways_to_write_a_usual_rate(rate):
    assert UsualRates.parse(rate).of("c", None) == 0.25


def test_a_usual_rate_gives_a_count_and_leaves_the_list_alone():
    tables = cohort(40, 0.25, 1)
    result = earlybell.check(tables, week=1, usual_rate="25%")
    count = result.summary["courses"][0]["forecast"]
    assert count["expected"] == pytest.approx(10, abs=1)
    # Chance alone gives 6 to 15, and the rate is uncertain too.
    assert 2 <= count["low"] <= 6
    assert 15 <= count["high"] <= 20
    assert result.students.equals(earlybell.check(tables, week=1).students)


@pytest.mark.parametrize("rate", ["25", "0%", "100%", "-5%", "lots", 0, float("nan"), "d=25%"])
def test_a_bad_usual_rate_is_refused(rate):
    with pytest.raises(InputError, match=r"--usual-rate.*(such as 25%|Choose from c)"):
        earlybell.check(cohort(5, 0.2, 1), usual_rate=rate)


def test_rates_go_by_course_then_subject_and_other_courses_get_no_count():
    tables = [cohort(20, 0.2, 1, name, subject) for name, subject in ("ax", "bx", "cy")]
    found = earlybell.check(*tables, week=1, usual_rate=["x=10%", "b=50%"]).summary["courses"]
    usual = {c["course"]: c["forecast_by_week"][0]["usual"] for c in found if "forecast" in c}
    assert usual == {"a": 2, "b": 10}


def test_those_who_left_are_part_of_the_usual_rate_and_not_of_the_count():
    days = steady_class(20, 28)
    left = [on(-3), on(2), on(9), *[on(16)] * 5]
    students = frame("student withdrawn", zip(days, left + [None] * 12, strict=True))
    weeks = course_of(events_on(days), students, courses(), usual_rate="40%")["forecast_by_week"]
    assert [week["students"] for week in weeks] == [18, 17, 12, 12]
    # 40% of the 19 who started is 7.6. Once 7 have left, half the rate holds for the other 12.
    assert [week["usual"] for week in weeks] == [6.6, 5.6, 2.4, 2.4]


def test_each_week_of_the_series_is_what_that_week_would_have_said(one_course):
    tables = cohort(60, 0.4, 2)
    series = course_of(tables, model=one_course)["forecast_by_week"]
    assert [week["week"] for week in series] == [1, 2, 3]
    assert len({week["expected"] for week in series}) == 3
    for week in (1, 2):
        assert course_of(tables, model=one_course, week=week)["forecast_by_week"] == series[:week]


def test_nothing_after_the_week_reaches_its_count(one_course):
    events, students, work, start = cohort(60, 0.4, 2)
    early = [
        events.filter(pl.col("time") < on(7, 0)),
        students.drop("failed"),
        work.filter(pl.col("due") < on(7, 0)),
    ]
    whole, cut = (
        course_of(*tables, start, model=one_course, week=1)["forecast"]
        for tables in ([events, students, work], early)
    )
    assert whole == cut


def test_the_count_moves_towards_a_cohort_that_ranks_would_hide(one_course):
    strong, usual, weak = (
        course_of(cohort(100, rate, 3), model=one_course)["forecast"] for rate in (0.05, 0.2, 0.55)
    )
    assert strong["expected"] < 16 < usual["expected"] < 24 < 35 < weak["expected"]
    assert usual["low"] <= 20 <= usual["high"]
    assert weak["low"] <= 55 <= weak["high"]


@pytest.fixture(scope="module")
def pool():
    return simulate_course(START, 180, 10)


@pytest.fixture(scope="module", params=["model", "usual_rate"])
def anchor(request):
    if request.param == "usual_rate":
        return {"usual_rate": "34%"}
    return {"model": earlybell.train(simulated(simulate_course(START, 120, 1)), method="ranks")}


def mixed(pool, failing, passing):
    fail, do_well = ([s for s in pool if (s.final_mark < 50) == fails] for fails in (True, False))
    return simulated(fail[:failing] + do_well[:passing])


@pytest.mark.parametrize(
    ("failing", "passing", "unlike"), [(5, 95, "stronger"), (30, 60, None), (49, 21, "weaker")]
)
def test_an_unlike_class_is_named_and_its_interval_holds(pool, anchor, failing, passing, unlike):
    course = course_of(mixed(pool, failing, passing), week=11, **anchor)
    assert course["forecast"]["low"] <= failing <= course["forecast"]["high"]
    assert course["forecast_by_week"][-1]["unlike_usual"] == unlike
    if unlike:
        assert f"much {unlike} class" in course["forecast_caution"]
    else:
        assert course["forecast_caution"] is None
        assert width(course) < 30


def test_the_count_follows_a_class_most_of_which_has_stopped(pool, anchor):
    course = course_of(simulated(pool[:100], gone=60), week=11, **anchor)
    failing = 60 + sum(student.final_mark < 50 for student in pool[60:100])
    assert 60 <= course["forecast"]["expected"] < 95
    assert course["forecast"]["low"] <= failing <= course["forecast"]["high"]
    assert course["forecast_by_week"][2]["unlike_usual"] is None


def test_a_log_alone_does_not_make_a_class_that_has_stopped_look_strong(pool):
    events, students, _, start = simulated(pool[:100], gone=80)
    course = course_of(events, students, start, week=11, usual_rate="34%")
    assert course["forecast_by_week"][-1]["unlike_usual"] != "stronger"


def test_the_caution_is_in_the_terminal_the_report_and_the_summary(pool, tmp_path):
    tables = zip(("events", "students", "work", "courses"), simulated(pool[:30], 20), strict=True)
    folder = write_tables(tmp_path / "course", dict(tables))
    arguments = ["check", str(folder), "--week=11", "--usual-rate=34%", f"--out={tmp_path}/out"]
    printed = " ".join(CliRunner().invoke(app, arguments).stdout.split())
    (course,) = json.loads((tmp_path / "out/summary.json").read_text())["courses"]
    caution = course["forecast_caution"]
    assert caution.startswith("This class looks unlike the usual rate")
    assert caution in printed
    assert caution in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "rests mostly on the usual rate" not in printed


def test_one_signal_alone_does_not_pass_for_a_weak_cohort(one_course):
    events, students, work, start = cohort(100, 0.2, 3)
    harder = work.with_columns(pl.col("score") * 0.85)
    count = course_of(events, students, harder, start, model=one_course)["forecast"]
    assert count["expected"] < 30
    assert count["low"] <= 20


def test_a_log_that_misses_the_first_weeks_is_no_sign_of_a_weak_cohort(one_course):
    events, students, _, start = cohort(100, 0.2, 3)
    course = course_of(events.filter(pl.col("time") > on(14)), students, start, model=one_course)
    assert course["forecast"]["expected"] == pytest.approx(20, abs=1.5)


def test_a_subject_has_its_own_rate_and_an_unseen_one_a_wider_interval(two_subjects):
    easy, hard, new = (
        course_of(cohort(100, rate, 4, subject=subject), model=two_subjects)
        for subject, rate in (("easy", 0.1), ("hard", 0.5), ("new", 0.3))
    )
    assert easy["forecast_by_week"][0]["usual"] == pytest.approx(10, abs=3)
    assert hard["forecast_by_week"][0]["usual"] == pytest.approx(50, abs=3)
    assert (hard["forecast_basis"], new["forecast_basis"]) == ("past runs", "other subjects")
    assert width(new) > 1.3 * width(hard)


def test_a_usual_rate_overrules_the_models(one_course):
    course = course_of(cohort(50, 0.2, 1), model=one_course, usual_rate="60%", week=1)
    assert (course["forecast_basis"], course["forecast_by_week"][0]["usual"]) == ("usual rate", 30)


def test_the_backtest_sets_the_count_beside_the_past_rate(two_subjects, one_course):
    evaluation = two_subjects.summary["evaluation"]
    assert two_subjects.summary["count_backtest"] == "forward in time"
    # Each subject's rate is the same in both years, which only a baseline by subject can know.
    assert evaluation["past_rate_error"] == 0
    assert 0 < evaluation["count_error"] < 0.05
    assert evaluation["count_coverage"] == 1
    assert [week["week"] for week in two_subjects.summary["count_weeks"]] == [1, 2, 3]
    assert "the past rate by 0.0" in two_subjects.html

    assert one_course.summary["count_backtest"] == "within one course"
    assert "not been tested" in earlybell.check(cohort(9, 0.2, 1), model=one_course).html


def test_a_tested_course_lends_its_own_count_nothing():
    # The two behave alike, so only a look at its outcomes could tell that one does much worse.
    first, (events, students, *rest) = (cohort(40, 0.1, 1, name) for name in "ab")
    worse = students.with_columns(failed=pl.row_index() < 24)
    summary = earlybell.train(first, events, worse, *rest, method="tree").summary
    assert summary["count_backtest"] == "on courses left out"
    assert summary["evaluation"]["past_rate_error"] == 0.5
    assert summary["evaluation"]["count_error"] > 0.35


@pytest.mark.parametrize("model", sorted(STORED.glob("v1*.json")), ids=lambda path: path.stem)
def test_a_model_saved_without_a_count_counts_from_its_backtests_rate(model):
    course = course_of(STORED / "course", week=2, model=model)
    assert course["forecast_basis"] == "model's past rate"
    assert course["forecast_by_week"][-1]["usual"] == round(0.3026 * course["students"], 1)


@pytest.mark.parametrize("size", [1, 2])
def test_a_tiny_class_gets_a_count_within_its_size(one_course, size):
    count = course_of(cohort(size, 0, 1), model=one_course)["forecast"]
    assert 0 == count["low"] <= count["expected"] < count["high"] <= size


def test_a_gradebook_with_no_dates_has_a_count_and_no_weeks(one_course):
    marks = cohort(50, 0.2, 1)[2].select("student", "task", "score")
    result = earlybell.check(marks, model=one_course)
    (now,) = result.summary["courses"][0]["forecast_by_week"]
    assert now["week"] is None
    assert now["expected"] == pytest.approx(10, abs=2)
    assert 'class="count"' not in result.html


def test_signals_by_hand():
    work = [("a", "t1", on(2), on(1), 80), ("a", "t2", on(4), on(3), 60)]
    work += [("b", "t1", on(2), on(2), 30), ("b", "t2", on(4), None, None)]
    tables = earlybell.read(
        events_on({"a": [0, 0, 3, 6, 9], "b": [1]}),
        frame("student task due submitted score", work),
        courses(),
    )
    found = signals_of(earlybell.as_of(by_day(tables), earlybell.end_of_week(1)))
    # b has been silent for 5 days, 2.5 more than the median: (2.5 - 2) / 12.
    expected = np.array([[0, 0.7, 3 / 7, 0], [0.5, 0.3, 1 / 7, 0.5 / 12]])
    assert found.sort("student").drop("course", "student").to_numpy() == pytest.approx(
        expected, abs=1e-6
    )


def test_the_quick_signals_are_those_of_the_full_features():
    tables = earlybell.read(*campus(12).values())
    quick = signals_of(earlybell.as_of(by_day(tables), earlybell.end_of_week(5)))
    assert quick.equals(
        earlybell.weekly_features(tables, week=5).select(*quick.columns[:2], *signals())
    )


def test_a_norm_by_hand():
    one = frame("subject start", [("x", START)])
    level = level_of(fit_norm(one, np.array([1.0]), np.array([0.01]), spread=0.2), "x", START)
    # The next run strays by 0.2, as did the known one, which chance blurred too.
    assert (level.mean, level.variance) == pytest.approx((1, 0.04 + 0.04 + 0.01))

    spring = START - timedelta(days=182)
    runs = frame("subject start", [(name, day) for name in "xyz" for day in (START, spring)])
    norm = fit_norm(runs, np.array([0.0, 1.0] * 3), np.zeros(6), spread=0.2)
    assert level_of(norm, "x", START + YEAR).mean < 0.2 < 0.8 < level_of(norm, "x", spring).mean


def test_the_terminal_the_report_and_the_summary_agree(tmp_path):
    folder = write_tables(tmp_path / "course", campus(20))
    arguments = ["check", str(folder), "--week=3", "--usual-rate=25%", f"--out={tmp_path}/out"]
    printed = CliRunner().invoke(app, arguments).stdout
    (course,) = json.loads((tmp_path / "out/summary.json").read_text())["courses"]
    count, page = course["forecast"], (tmp_path / "out/report.html").read_text(encoding="utf-8")
    sentence = (
        f"Expect {round(count['expected'])} of the 20 students still enrolled to fail or leave, "
        f"probably between {count['low']} and {count['high']}."
    )
    assert sentence in printed
    assert sentence in page
    assert page.count("<circle") == 3
