"""The audits, as `train`, `forecast` and `check` act on them."""

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import earlybell
from benchmarks import audit_cases as cases
from earlybell import InputError
from earlybell.analyses.risk.auditing import kinship
from earlybell.analyses.risk.restating import without_restatements
from earlybell.cli.main import app
from earlybell.modelfile import encode
from helpers import SHARED, campus, courses, frame, needs_shared, on, write_tables


def random():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def cloned():
    """Three copies each of 30 students, whose outcomes are noise, and a column that tells them."""
    events = cases.log(31, 0).drop("course").filter(pl.col("time") < on(20))
    people = events.select("student").unique().sort("student")
    people = people.with_columns(failed=random().permutation(people.height) % 2 == 0)

    def thrice(table):
        return pl.concat(table.with_columns(pl.col("student") + f" {n}") for n in range(3))

    students = thrice(people).with_columns(
        result=pl.when("failed").then(pl.lit("F")).otherwise(pl.lit("P")),
        origin=pl.when(pl.row_index() % 2 == 0).then(pl.lit("<b>far")).otherwise(pl.lit("near")),
    )
    options = {"use": ["result", "origin"], "audit": "Origin", "method": "tree"}
    return earlybell.train(thrice(events), students, courses(), **options)


def test_train_reports_the_corrected_figure_beside_the_naive_one(cloned):
    summary = cloned.summary
    assert [(leak["column"], leak["kind"]) for leak in summary["leaks"]] == [
        ("result", "copy"),
        ("student", "duplicates"),
    ]
    assert all(len({name[:6] for name in family}) == 1 for family in summary["families"])
    assert sum(len(family) == 3 for family in summary["families"]) >= 27
    assert summary["leak_audit"]["naive_auc"] > 0.95
    assert summary["evaluation"]["auc"] == summary["leak_audit"]["auc"] < 0.7
    assert "Without the audit the AUC would have been" in cloned.html


def test_an_audited_column_is_compared_and_never_learned_from(cloned):
    assert [group["group"] for group in cloned.summary["fairness"][0]["groups"]] == [
        "<b>far",
        "near",
    ]
    assert "&lt;b&gt;far" in cloned.html and "<b>far" not in cloned.html
    assert b"origin" not in encode(cloned.model) and b"result" not in encode(cloned.model)


@needs_shared
def test_the_families_of_the_public_course_are_recovered():
    folder = SHARED / "data/moodle-la-course"
    tables = earlybell.read(
        folder / "Events.xlsx",
        folder / "Results.xlsx",
        column={"student": "user", "time": "timecreated"},
        fail="Final_grade<=median",
    )
    truth = pl.read_csv(folder / "families.csv")
    found = kinship(tables, []).select(pl.col("student").cast(pl.String).alias("user"), "kin")
    both = truth.join(found, on="user")
    assert both["kin"].n_unique() == both.n_unique(["kin", "family"]) == 45


def marked_course(tasks, actions=()):
    """80 students with the marks 10 to 89, of whom those under 50 fail."""
    students = pl.DataFrame({"student": range(80), "Overall": range(10, 90)})
    work = [
        students.select("student", task=pl.lit(name), submitted=on(day), score=1.0 * score)
        for name, (day, score) in tasks.items()
    ]
    events = frame(
        "student time action",
        [(n, on(day), "view") for n in range(80) for day in (0, 70)] + list(actions),
    )
    tables = earlybell.read(events, students, pl.concat(work), courses(), fail="Overall<50")
    cleared, _, leaks = without_restatements(tables, [])
    assert not cleared.submissions["task"].is_in([leak.column for leak in leaks]).any()
    assert not cleared.events["action"].is_in([leak.column for leak in leaks]).any()
    return sorted(leak.column for leak in leaks)


def test_a_total_a_result_or_a_certificate_is_dropped_and_honest_work_is_not():
    overall, noise = pl.col("Overall"), pl.Series(random().normal(size=80))
    has_passed = overall >= 50
    honest = {
        "Mid-term": (30, (overall + 7 * noise).clip(1, 100)),
        "Essay": (40, pl.when(has_passed).then(60 + 5 * noise)),
        "Exam": (69, 30 + 40 * has_passed + 3 * noise),
    }
    leaking = {"Total": (20, overall / 2), "Passed": (20, 100 * has_passed)}
    certificates = [(n, on(60), "certificate") for n in range(40, 80)]
    assert marked_course(honest) == []
    assert marked_course(honest | leaking, certificates) == ["Passed", "Total", "certificate"]


@pytest.mark.parametrize(("missing", "found"), [(1, True), (4, True), (5, False)])
def test_a_result_or_certificate_may_be_missing_for_a_few(missing, found):
    tick = {"Passed": (20, 100 * (pl.col("Overall") >= 50 + missing))}
    certificates = [(n, on(60), "certificate") for n in range(40 + missing, 80)]
    assert marked_course(tick, certificates) == ["Passed", "certificate"] * found


def test_copies_in_a_gradebook_with_no_log_are_found():
    marks = cases.table(40, 0, numbers=8, categories=0).select(pl.all().clip(1, 100))
    rows = pl.concat([marks, marks.head(10)]).with_row_index("student")
    work = rows.unpivot(index="student", variable_name="task", value_name="score")
    students = rows.select("student", failed=pl.col("mark 0") < 55)
    found = kinship(earlybell.read(work.with_columns(due=on(9)), students, courses()), [])
    assert (found["family"].count(), found["kin"].n_unique()) == (20, 40)


def test_forecast_keeps_noisy_copies_together_and_audits_without_using(tmp_path):
    table = cases.table(30, 0).with_columns(y=random().permutation(30) % 2 == 0)
    copies = [cases.row_copies(table, random(), noise=noise) for noise in (0.03, 0.06)]
    past = pl.concat([table, *copies])
    options = {"audit": "answer 0", "use": "answer 0", "save": tmp_path / "m"}
    summary = earlybell.forecast(past, table, fail="y=true", **options).summary
    assert [leak["kind"] for leak in summary["leaks"]] == ["duplicates"]
    assert ["1", "31", "61"] in summary["families"]
    assert summary["evaluation"]["auc"] < 0.7 < 0.9 < summary["leak_audit"]["naive_auc"]
    assert summary["left_out"]["answer 0"] == "audited"
    assert sum(group["students"] for group in summary["fairness"][0]["groups"]) == 90

    again = earlybell.forecast(table, model=tmp_path / "m", audit="answer 0").summary
    assert (again["leaks"], again["leak_audit"]) == (summary["leaks"], summary["leak_audit"])
    assert "missed" not in again["fairness"][0]["groups"][0]
    with pytest.raises(InputError, match="--audit cannot change a saved model"):
        earlybell.forecast(table, model=tmp_path / "m", audit="mark 0")
    with pytest.raises(InputError, match="is the outcome"):
        earlybell.forecast(past, table, fail="y=true", audit="y")


def test_check_compares_the_share_contacted(tmp_path):
    tables = campus(100)
    tables["students"] = tables["students"].with_columns(
        band=pl.when(pl.col("mark") < 45).then(pl.lit("low")).otherwise(pl.lit("high"))
    )
    folder = write_tables(tmp_path / "in", tables)
    arguments = ["check", str(folder), "--out", str(tmp_path / "out"), "--audit"]
    shown = CliRunner().invoke(app, [*arguments, "Band"])
    assert "By band: The share flagged differs" in shown.output
    assert "Fairness audit" in (tmp_path / "out/report.html").read_text()
    assert CliRunner().invoke(app, [*arguments, "bnad"]).exit_code == 2
