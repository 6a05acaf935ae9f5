import json
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace as replace_struct
from typer.testing import CliRunner

import earlybell
from earlybell import InputError
from earlybell.analyses.procrastination import methods
from earlybell.cli.main import app
from earlybell.simulate.hand_ins import simulate_hand_ins
from habits import column, surveyed, work
from helpers import START, campus, courses, frame, on, write

STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture(scope="module")
def learned():
    hand_ins, profile, _ = surveyed(0, students=120)
    return earlybell.procrastination(hand_ins, profile=profile)


def share_right(result, planted):
    return np.mean([planted[s] == level for s, level in column(result, "predicted_level").items()])


def test_the_report_has_the_papers_models_beside_the_baselines(learned):
    first, later = learned.summary["trials"]
    assert (first["week"], first["tasks"], later["week"], later["tasks"]) == (0, 0, 3, 3)
    assert list(first["models"]) == ["default", "A", "B", "C", "D", "regression", "majority"]
    assert later["models"]["same as so far"]["kappa"] > 0.3
    assert abs(first["models"]["majority"]["kappa"]) < 0.02
    assert np.sum(first["models"]["A"]["confusion"]) == 24
    assert np.sum(first["models"]["D"]["confusion"], axis=1).tolist() == list(
        learned.summary["courses"][0]["levels"].values()
    )
    decisions = {row["feature"]: row["decision"] for row in first["boruta"]}
    assert (decisions["maths_anxiety"], decisions["radio"]) == ("confirmed", "rejected")
    evaluation = learned.summary["evaluation"]
    assert 0.3 < evaluation["kappa_low"] < evaluation["kappa"] < evaluation["kappa_high"] < 0.9
    assert learned.html.count("<img") == 4


def test_a_saved_model_predicts_a_new_class_before_any_work_is_due(learned, tmp_path):
    learned.save(model=tmp_path / "m")
    hand_ins, profile, planted = surveyed(1, prefix="new")
    alone = earlybell.procrastination(profile=profile, model=tmp_path / "m")
    assert share_right(alone, planted) > 0.55
    assert alone.students["level"].null_count() == 60
    has_action = pl.col("action").is_not_null()
    assert alone.students.select(
        (has_action == pl.col("predicted_level").is_in(["moderate", "high"])).all()
    ).item()

    untouched = hand_ins.with_columns(submitted=None)
    first_days = frame("student time", [(student, on(1)) for student in planted])
    for inputs in (
        [first_days.head(40)],
        [untouched],
        [untouched, first_days],
        [profile.select("student")],
    ):
        result = earlybell.procrastination(inputs, profile=profile, model=learned)
        assert column(result, "predicted_level") == column(alone, "predicted_level")
    assert "s0" not in (tmp_path / "m").read_text()


def test_the_model_takes_behaviour_too_once_enough_is_due(learned):
    hand_ins, profile, _ = surveyed(1)
    weeks = [
        earlybell.procrastination(hand_ins, profile=profile, model=learned, week=week).summary[
            "evaluation"
        ]["week"]
        for week in (2, 3)
    ]
    assert weeks == [0, 3]


def test_next_years_sheet_may_be_written_differently(learned, tmp_path):
    _, profile, _ = surveyed(1)
    expected = column(earlybell.procrastination(profile=profile, model=learned), "predicted_level")
    retyped = profile.with_columns(
        pl.col("broadband", "radio").replace_strict({True: "Yes", False: "N"})
    ).rename(lambda name: name.replace("_", " ").upper())
    text = "Survey 2027\n\n" + retyped.write_csv(separator=";", decimal_comma=True)
    result = earlybell.procrastination(profile=write(tmp_path, "p.csv", text), model=learned)
    assert column(result, "predicted_level") == expected


def test_a_profile_on_other_scales_is_refused_and_one_gap_is_not(learned):
    _, profile, _ = surveyed(1)
    with pytest.raises(InputError, match=r"maths_anxiety.*same questions and scales"):
        earlybell.procrastination(
            profile=profile.with_columns(pl.col(pl.Float64) * 20), model=learned
        )
    halved = profile.with_columns(
        (pl.col("maths_anxiety", "time_management") + 2.2) / 2, previous_maths_grade=None
    )
    with pytest.raises(InputError, match="other terms"):
        earlybell.procrastination(profile=halved, model=learned)
    gappy = profile.with_columns(pl.when(pl.row_index() % 3 > 0).then("maths_anxiety"))
    predicted = earlybell.procrastination(profile=gappy, model=learned).students["predicted_level"]
    assert predicted.null_count() == 0


def test_noise_gives_no_predicted_level_now_or_from_the_saved_model(tmp_path):
    _, profile, _ = surveyed(2, students=80)
    alike = pl.Series(["moderate"] * 80)
    hand_ins = simulate_hand_ins(profile["student"], alike, START, 9, 2)
    result = earlybell.procrastination(hand_ins, profile=profile, save=tmp_path / "m")
    applied = earlybell.procrastination(profile=profile, model=tmp_path / "m")
    for each in (result, applied):
        assert each.students["predicted_level"].null_count() == 80
        assert not each.summary["evaluation"]["beats_chance"]
        assert "no better than chance" in each.html


def test_nothing_after_the_cutoff_and_no_tested_student_reaches_a_fit(monkeypatch):
    seen, fit_each = [], methods.fit_each

    def watch(learning, *more):
        seen.append([examples.known for examples in learning])
        return fit_each(learning, *more)

    monkeypatch.setattr(methods, "fit_each", watch)
    tables = campus(40)
    earlybell.procrastination(*tables.values(), cutoff=4)
    before = [tables for tables in seen if len(tables) == 12][-1][0]

    later = on(28, 0)
    tables["events"] = tables["events"].filter((pl.col("time") < later) | (pl.row_index() % 2 == 0))
    is_later = pl.col("submitted") >= later
    tables["submissions"] = tables["submissions"].with_columns(
        pl.col("submitted") + pl.when(is_later).then(timedelta(hours=20)).otherwise(timedelta(0)),
        pl.when(pl.col("graded") >= later).then(1).otherwise("score").alias("score"),
    )
    earlybell.procrastination(*tables.values(), cutoff=4)
    everyone, *folds, _ = [tables for tables in seen if len(tables) == 12][-1]
    assert everyone.equals(before)
    assert sum(everyone.height - table.height for table in folds) == everyone.height


def test_later_levels_come_only_from_tasks_due_after_the_cutoff():
    swapped = {f"a{n}": "mmmooo" for n in range(12)} | {f"b{n}": "ooommm" for n in range(12)}
    result = earlybell.procrastination(
        work(swapped), courses(), frame("student time", [("steady", on(45))]), cutoff=3
    )
    models = result.summary["trials"][-1]["models"]
    assert models["same as so far"]["confusion"] == [[1, 0, 0, 12], [0] * 4, [0] * 4, [12, 0, 0, 0]]
    assert column(result, "predicted_level")["a0"] == "none"


def test_rows_with_gaps_are_kept_and_ids_and_protected_columns_are_not_used():
    hand_ins, profile, _ = surveyed(3, students=40)
    profile = profile.with_columns(
        pl.when(pl.row_index() % 2 == 0).then("maths_anxiety"),
        gender=pl.Series(["f", "m"] * 20),
        income=pl.row_index() % 5,
        email="p" + pl.col("student") + "@example.org",
    )
    result = earlybell.procrastination(
        hand_ins, profile=profile, cutoff=0, use="Income", ignore="radio"
    )
    assert result.summary["evaluation"]["students"] == 40
    assert result.summary["left_out"] == {
        "radio": "ignored",
        "gender": "a protected attribute",
        "email": "an id",
    }
    assert "income" in [row["feature"] for row in result.summary["trials"][0]["boruta"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"profile": frame("student age", [("zz", 1)])}, "No row of .* matches.*zz.*--column"),
        ({"profile": frame("age mood", [(1, 2)])}, "no column that says who"),
        ({"cutoff": 0}, "profile alone.*Add --profile"),
        ({"cutoff": 9}, "week 9: the files do not reach"),
        ({"cutoff": -1}, "no week"),
        ({"use": "age"}, "Add --profile"),
        ({"save": "m"}, "no model to save: learning takes 20 "),
        ({"model": STORED / "v1-blend.json"}, "another command"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        earlybell.procrastination(work({"a": "olmo"}), out="out", **options)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_its_files_and_keeps_text_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    work({"=<b>x": "mmmm"}).write_csv("work.csv")
    done = CliRunner().invoke(app, ["procrastination", "work.csv", "--out", "out"])
    assert done.exit_code == 0
    assert "1 of 2 students puts work off" in done.stdout
    assert pl.read_csv("out/students.csv")["student"][0] == "'=<b>x"
    assert json.loads(Path("out/summary.json").read_text())["evaluation"] is None
    assert "<b>x" not in Path("out/report.html").read_text()
    assert CliRunner().invoke(app, ["check", "work.csv", "--out", "out"]).exit_code == 2


def test_an_honest_profile_raises_no_alarm(learned):
    assert learned.summary["leaks"] == []
    assert learned.summary["leak_audit"]["shuffled_auc"] < 0.62


def test_a_column_that_restates_the_level_is_dropped():
    hand_ins, profile, _ = surveyed(4)
    levels = earlybell.procrastination(hand_ins).students.select("student", habit="level")
    profile = profile.select("student", "radio").join(levels, on="student")
    summary = earlybell.procrastination(hand_ins, profile=profile, cutoff=0).summary
    assert [(leak["column"], leak["left_out"]) for leak in summary["leaks"]] == [("habit", True)]
    assert summary["evaluation"]["kappa"] < 0.3 < 0.8 < summary["leak_audit"]["naive_kappa"]


def test_copies_of_a_student_stay_in_one_fold():
    hand_ins, _, planted = surveyed(5, students=30)
    noise = pl.DataFrame(np.random.default_rng(5).normal(size=(30, 25)), orient="row")
    profile = noise.insert_column(0, pl.Series("student", list(planted)))

    def tripled(table):
        return pl.concat(table.with_columns(pl.col("student") + copy) for copy in "abc")

    summary = earlybell.procrastination(
        tripled(hand_ins), profile=tripled(profile), cutoff=0
    ).summary
    assert len(summary["families"]) == 30
    assert not summary["evaluation"]["beats_chance"]
    assert summary["leak_audit"]["naive_kappa"] > 0.4


def test_an_audited_column_is_compared_and_never_predicts():
    hand_ins, profile, _ = surveyed(6)
    summary = earlybell.procrastination(
        hand_ins, profile=profile, cutoff=0, audit="Broadband", use="broadband"
    ).summary
    assert "broadband" not in [row["feature"] for row in summary["trials"][0]["boruta"]]
    assert sum(group["students"] for group in summary["fairness"][0]["groups"]) == 60


def test_telling_a_lax_course_from_a_punctual_one_is_no_prediction():
    parts, profiles = [], []
    for seed, level in enumerate(["none", "moderate"]):
        _, profile, _ = surveyed(seed, students=40, prefix=level)
        hand_ins = simulate_hand_ins(profile["student"], pl.Series([level] * 40), START, 9, seed)
        parts.append(hand_ins.with_columns(course=pl.lit(level)))
        profiles.append(profile.with_columns(year=seed))
    result = earlybell.procrastination(pl.concat(parts), profile=pl.concat(profiles))
    assert result.summary["evaluation"]["accuracy"] > 0.6
    assert result.students["predicted_level"].null_count() == 80


@pytest.mark.parametrize(
    "words",
    [["Never", "Rarely", "Sometimes", "Often", "Always"], ["1 - No", "2", "3", "4", "5 (very)"]],
)
def test_a_scale_in_words_predicts_as_its_numbers_do(words):
    hand_ins, profile, _ = surveyed(7, students=40)
    step = (pl.col("maths_anxiety").rank("ordinal") - 1) // 8 + 1
    models = [
        earlybell.procrastination(
            hand_ins, profile=profile.select("student", worry=scale), cutoff=0
        ).model
        for scale in (step, step.replace_strict(range(1, 6), words))
    ]
    assert models[0] == models[1]


@pytest.mark.parametrize("name", ["v1-bayes", "v1-regression", "v1-so-far"])
@pytest.mark.parametrize("week", [1, 4])
def test_a_model_saved_by_a_release_predicts_what_it_did_then(name, week):
    folder = STORED / "procrastination"
    result = earlybell.procrastination(
        folder / "submissions.csv",
        profile=folder / "profile.csv",
        model=folder / f"{name}.json",
        week=week,
    )
    then = pl.read_csv(folder / f"{name}.csv").filter(week=week).drop("week")
    assert column(result, "predicted_level") == dict(then.rows())


def test_a_prediction_stays_within_a_step_of_a_record_that_belies_the_profile(learned):
    _, profile, planted = surveyed(1)
    records = {name: "oooo" if level == "high" else "mmml" for name, level in planted.items()}
    first_stage = replace_struct(learned.model, stages=learned.model.stages[:1])
    result = earlybell.procrastination(work(records), profile=profile, model=first_stage)
    pairs = set(result.students.select("level", "predicted_level").drop_nulls().rows())
    assert {("none", "low"), ("high", "moderate")} <= pairs
    assert not pairs & {("none", "moderate"), ("none", "high"), ("high", "none"), ("high", "low")}
