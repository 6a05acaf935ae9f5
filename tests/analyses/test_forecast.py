"""On simulated students, whose mark and absences tell their outcome."""

import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import earlybell
from earlybell import InputError
from earlybell.analyses.forecast.encoding import Category, Number, matrix
from earlybell.analyses.forecast.evidence import HeldOut, weigh
from earlybell.analyses.forecast.predictors import choose
from earlybell.analyses.risk.scoring import STARTER_FILE
from earlybell.cli.main import app
from earlybell.evaluation.groups import grouping
from earlybell.readers.opening.grids import sheet_of
from earlybell.report import forecast_report

RULE = "final<40"


def students(size, rate, seed):
    random = np.random.default_rng(seed)
    failed = random.permutation(size) < round(size * rate)
    return pl.DataFrame(
        {
            "student": [f"0{seed}{number:03}" for number in range(size)],
            "name": [f"<b>Pupil {seed}-{number}" for number in range(size)],
            "course": random.choice(["Law", "Art", "=Maths"], size),
            "time": random.poisson(3 + 3 * failed),
            "action": random.choice(["tutor", "none", None], size).tolist(),
            "mark": random.normal(60 - 20 * failed, 10).round(1),
            "Gender": random.choice(["F", "M"], size),
            "result": np.where(failed, "fail", "pass"),
            "final": np.where(failed, 20, 60) + random.integers(0, 20, size),
        }
    ).with_columns(mark=pl.when(pl.row_index() % 20 > 0).then("mark"))


PAST = students(200, 0.25, 1)
COHORT = students(100, 0.25, 2).drop("result", "final")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    PAST.write_csv(folder / "past.csv", separator=";", decimal_comma=True)
    COHORT.write_csv(folder / "cohort.csv")
    return folder


@pytest.fixture(scope="module")
def result(folder):
    tables = folder / "past.csv", folder / "cohort.csv"
    return earlybell.forecast(*tables, fail=RULE, by="course", save=folder / "model.json")


def test_the_count_is_near_the_truth_and_everything_adds_up(result):
    count, summary = result.summary["forecast"], result.summary
    assert count["low"] <= 25 <= count["high"] < count["low"] + 25
    assert result.students["risk"].sum() == pytest.approx(count["expected"], abs=1e-3)
    assert sum(g["forecast"]["expected"] for g in summary["groups"]) == pytest.approx(
        count["expected"]
    )
    shown = forecast_report.group_rows(result.findings)
    assert sum(row["expected"] for row in shown) == round(count["expected"])
    assert not summary["unlike_past"]
    assert summary["notes"] == []


def test_students_come_by_risk_with_reasons(result):
    table, truth = result.students, students(100, 0.25, 2)
    assert table.columns[:3] == ["student", "risk", "predicted"]
    assert table["risk"].is_sorted(descending=True)
    top = table.head(10).join(truth, on="student", maintain_order="left")
    assert (top["result"] == "fail").sum() >= 9
    assert f"mark is {top['mark'][0]:g}; the past median is" in top["reasons"][0]


def test_ids_protected_attributes_and_copies_are_left_out_and_named(result):
    assert result.summary["predictors"] == ["course", "time", "action", "mark"]
    assert result.summary["left_out"] == {
        "final": "the outcome",
        "student": "an id",
        "name": "an id",
        "Gender": "a protected attribute",
        "result": "a copy of the outcome",
    }
    assert [leak["column"] for leak in result.summary["leaks"]] == ["result"]


def test_the_page_opens_with_the_sentence_and_keeps_text_as_text(result):
    count = result.summary["forecast"]
    assert (
        f"<h1>Expect {round(count['expected'])} of 100 to fail, probably between {count['low']} "
        f"and {count['high']}.</h1>"
    ) in result.html
    assert "&lt;b&gt;Pupil" in result.html
    assert "<b>Pupil" not in result.html
    assert "<iframe" in result._repr_html_()


def test_a_saved_model_gives_the_same_and_holds_no_student(result, folder):
    out = folder / "out"
    arguments = [folder / "cohort.csv", "--model", folder / "model.json", "--by", "course"]
    run = CliRunner().invoke(app, ["forecast", *map(str, [*arguments, "--out", out])])
    assert run.exit_code == 0, run.output
    assert run.output.startswith("Expect ")
    assert json.loads((out / "summary.json").read_text())["forecast"] == result.summary["forecast"]
    written = pl.read_csv(out / "students.csv", schema_overrides={"student": pl.String})
    assert written.select("student", "risk").equals(result.students.select("student", "risk"))
    assert "'=Maths" in written["group"]
    saved = (folder / "model.json").read_text()
    assert "Pupil" not in saved
    assert '"01007"' not in saved
    assert json.loads(saved)["model"]["voters"] is None


def test_a_much_weaker_cohort_is_followed(result):
    count = earlybell.forecast(students(200, 0.6, 3), model=result).summary["forecast"]
    assert count["expected"] == pytest.approx(120, abs=15)


def test_an_unlike_cohort_is_named_and_gets_a_wider_range(result):
    odd = earlybell.forecast(COHORT.with_columns(course=pl.lit("Law")), model=result).summary
    assert 'unlike the past: course is "law" for 100%' in odd["cautions"][0]
    usual = result.summary["forecast"]
    assert odd["forecast"]["high"] - odd["forecast"]["low"] > usual["high"] - usual["low"] + 4


def test_new_categories_gaps_other_spellings_and_one_student_just_work(result):
    cohort = COHORT.drop("student", "name").with_columns(course=pl.lit("Dance"), mark=None)
    frame = cohort.rename({"time": "Absences", "mark": "MARK"}).to_pandas()
    forecast = earlybell.forecast(frame, model=result, column="time=Absences")
    assert set(forecast.students["student"]) == {str(number) for number in range(1, 101)}
    assert {d["column"] for d in forecast.summary["differences"]} == {"course", "mark"}
    alone = earlybell.forecast(COHORT.head(1), model=result, by="course")
    assert alone.students["student"].to_list() == ["02000"]
    assert alone.summary["groups"] == []


def test_the_vote_counts_its_shares_and_says_what_its_file_holds(tmp_path):
    model = tmp_path / "vote.json"
    vote = earlybell.forecast(PAST.head(80), COHORT, fail=RULE, method="vote", save=model)
    risks = vote.students["risk"]
    assert set(risks) <= {0, 0.2, 0.4, 0.6, 0.8, 1}
    assert vote.students["predicted"].to_list() == (risks > 0.5).to_list()
    assert vote.summary["forecast"]["expected"] == pytest.approx(risks.sum())
    assert vote.summary["model_holds_records"]
    assert earlybell.forecast(COHORT, model=model).students.equals(vote.students)


def test_noise_is_not_called_useful_even_where_students_repeat():
    random = np.random.default_rng(0)
    noise = pl.DataFrame(random.normal(size=(60, 8))).with_row_index("id")
    past = pl.concat([noise.with_columns(failed=pl.col("id") % 3 == 0)] * 3)
    forecast = earlybell.forecast(past, noise, fail="failed=true")
    evaluation = forecast.summary["evaluation"]
    assert evaluation["auc"] < 0.65
    assert "is not useful" in forecast.html
    assert "60 of the cohort's ids" in forecast.summary["notes"][0]
    assert "repeated" in {leak["kind"] for leak in forecast.summary["leaks"]}


@pytest.mark.parametrize(
    ("past", "cohort", "options", "message"),
    [
        (PAST, COHORT.drop("mark"), {}, 'cohort has no column "mark"'),
        (PAST, COHORT, {"fail": "final<0"}, "no student failed.*one class"),
        (PAST, COHORT, {"fail": "result=F"}, "holds pass and fail"),
        (PAST.head(12), COHORT, {}, "too few to learn from"),
        (PAST, COHORT, {"fail": None}, "--fail is needed"),
        (PAST, COHORT, {"fail": "finl<40"}, 'Did you mean "final"'),
        (PAST.with_columns(final=None), COHORT, {}, '"final" is empty'),
        (PAST.select("student", "final"), COHORT, {}, "no column to predict from"),
        (PAST, COHORT.head(0), {}, "no rows"),
        (PAST, None, {}, "two tables"),
        (PAST, COHORT, {"method": "tree"}, "blend, vote"),
        (PAST, COHORT, {"by": "house"}, "--by"),
        (PAST, COHORT, {"ignore": "house"}, "--ignore"),
        (PAST, COHORT, {"use": "final"}, "is the outcome"),
        (PAST, COHORT, {"seed": -1}, "out of range"),
    ],
    ids=range(15),
)
def test_bad_input_is_explained(past, cohort, options, message):
    with pytest.raises(InputError, match=message):
        earlybell.forecast(past, cohort, **{"fail": RULE} | options)


def test_a_model_is_not_misapplied(result, folder):
    with pytest.raises(InputError, match="another command"):
        earlybell.forecast(COHORT, model=STARTER_FILE)
    with pytest.raises(InputError, match="another command"):
        earlybell.check(COHORT, model=folder / "model.json")
    with pytest.raises(InputError, match="--ignore cannot change"):
        earlybell.forecast(COHORT, model=result, ignore="mark")
    with pytest.raises(InputError, match=r'have numbers there, but this has "B\+"'):
        earlybell.forecast(COHORT.with_columns(mark=pl.lit("B+")), model=result)


def test_a_category_as_a_reason_has_its_true_past_rate():
    houses = ["East"] * 30 + ["West"] * 50
    past = pl.DataFrame({"house": houses, "failed": np.repeat([1, 0, 1, 0], [18, 12, 2, 48])})
    reasons = earlybell.forecast(past, past[29:31], fail="failed=1").students["reasons"]
    assert reasons.to_list() == ['house is "East"; 60% of such students failed, against 25%', None]


def test_a_class_list_is_not_replaced(result, tmp_path):
    COHORT.write_csv(tmp_path / "students.csv")
    with pytest.raises(InputError, match="not an earlier result"):
        result.save(tmp_path)


def test_columns_are_judged_by_what_they_hold():
    failed, random = (PAST["result"] == "fail").to_numpy(), np.random.default_rng(0)
    table = PAST.select(
        "Gender",
        student=pl.Series(random.choice(["full-time", "part-time"], 200)),
        household_income=pl.col("mark"),
        Essex_campus=pl.col("course"),
        clicks=pl.Series(random.choice(5000, 200, replace=False)),
        code=pl.Series(random.choice(90_000, 200, replace=False) + 10_000),
        percent=pl.col("final") / 80,
        left_on=pl.when(result="fail").then("time"),
        joined=pl.lit("2026-09-0") + (pl.row_index() % 9 + 1).cast(pl.String),
    )
    choice = choose(sheet_of(table, "past"), failed, {}, ["Gender"], None)
    assert choice.table.columns == ["Gender", "student", "Essex_campus", "clicks"]
    assert {leak.column: leak.kind for leak in choice.leaks} == {
        "percent": "copy",
        "left_on": "copy",
    }


def test_encoding_by_hand():
    mark = Number.fit(pl.Series("mark", [1.0, 2, 3, 4, 900, None, None, None]))
    house = Category.fit(pl.Series("house", ["a"] * 4 + ["b"] * 3 + ["c"]))
    new = pl.DataFrame({"mark": [50.0, None], "house": ["b", "z"]})
    assert matrix([mark, house], new).tolist() == [[4, 0, 0, 1], [3, 1, 4 / 8, 3 / 8]]


@pytest.mark.parametrize(("rarer", "minority"), [(True, "failed"), (False, "passed")])
def test_evidence_by_hand(rarer, minority):
    # Of 10 in the rarer class 6 are found, at the cost of 2 false alarms among the other 30.
    failed = np.repeat([rarer, not rarer], [10, 30])
    flagged = np.repeat([rarer, not rarer, rarer, not rarer], [6, 4, 2, 28])
    votes = np.where(flagged, 1.0, -1.0)[:, None]
    held = HeldOut(failed, np.arange(40) % 2, 0.2 + 0.6 * flagged, flagged, votes, ["only"], 40)
    evidence = weigh(held, 0)
    blend = evidence.blend
    assert (evidence.minority, evidence.majority_rate) == (minority, 0.75)
    assert (blend.f1, blend.precision, blend.recall) == pytest.approx((12 / 18, 0.75, 0.6))
    assert (blend.accuracy, blend.kappa) == pytest.approx((0.85, 0.2 / 0.35))
    assert (blend.f1_spread, evidence.baseline.f1) == pytest.approx((0, 0.4))


@pytest.mark.parametrize(
    ("sizes", "shown"),
    [
        ({"a": 30, "b": 10}, {"a": 30, "b": 10}),
        ({"a": 30, "b": 6, "c": 5}, {"a": 30, "b and c together": 11}),
        ({"a": 30, "b": 12, "c": 1}, {"a": 30, "b and c together": 13}),
    ],
)
def test_no_figure_is_of_fewer_than_ten(sizes, shown):
    members = grouping(pl.Series(np.repeat(list(sizes), list(sizes.values())))).members
    assert {name: among.sum() for name, among in members.items()} == shown
