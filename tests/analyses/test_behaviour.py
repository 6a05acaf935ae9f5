import json
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import earlybell
from earlybell import InputError
from earlybell.analyses.behaviour import evidence
from earlybell.cli.main import app
from earlybell.learn import soft_voting
from earlybell.simulate.tutor import simulate_tutor
from helpers import SHARED, frame, needs_shared

TUTOR = simulate_tutor(students=20, actions=90, observations=15)
LOG, SEEN, RULE = TUTOR.log, TUTOR.observations, "code=off task"
STORED = Path(__file__).parents[1] / "stored" / "behaviour"


@pytest.fixture(scope="module")
def learned():
    return earlybell.behaviour(LOG, SEEN, label=RULE)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(evidence, "REPEATS", 1)


def ready_clips(size=400, students=20, seed=0):
    random = np.random.default_rng(seed)
    signal, noise = random.normal(size=(2, size))
    return pl.DataFrame(
        {
            "student": [f"s{n % students}" for n in range(size)],
            "clip": [f"c{n}" for n in random.permutation(size)],
            "signal": signal,
            "noise": noise,
            "y": signal + random.normal(size=size) > 1.2,
        }
    )


def test_a_detector_finds_the_behaviour_in_new_students(learned):
    figures = learned.summary["evaluation"]
    assert figures["auc_low"] < figures["auc"] < figures["auc_high"]
    assert figures["auc"] > 0.8
    assert figures["kappa"] > 0.3
    assert learned.summary["leaks"] == []
    assert learned.clips.columns[:4] == ["clip", "student", "probability", "flagged"]

    new = simulate_tutor(students=20, actions=90, seed=1)
    scored = earlybell.behaviour(new.log, model=learned).students
    seconds = pl.col("time").diff().over("student").dt.total_seconds()
    truth = (
        new.log.with_columns(seconds=seconds, off=new.states == "off task")
        .group_by("student")
        .agg(true=(pl.col("seconds") * pl.col("off")).sum() / pl.sum("seconds"))
    )
    both = scored.join(truth, "student")
    assert both.select(pl.corr("share_of_time", "true")).item() > 0.7


def test_a_saved_detector_names_nobody_and_gives_the_same_probabilities(learned, tmp_path):
    learned.save(tmp_path / "out", model=tmp_path / "m")
    assert "S00" not in (tmp_path / "m").read_text()
    again = earlybell.behaviour(LOG, model=tmp_path / "m").clips
    is_coded = learned.clips["label"].is_not_null()
    assert_frame_equal(again.filter(~is_coded), learned.clips.filter(~is_coded))
    # Coded clips were scored by models that had not seen them.
    gaps = (again["probability"] - learned.clips["probability"]).filter(is_coded)
    assert (gaps != 0).mean() > 0.95
    assert json.loads((tmp_path / "out/summary.json").read_text()) == learned.summary


@pytest.mark.parametrize("method", ["regression", "ensemble"])
def test_detectors_saved_by_earlier_releases_give_the_same_probabilities(method):
    result = earlybell.behaviour(STORED / "tutor.csv", model=STORED / f"v1-{method}.json")
    expected = pl.read_csv(STORED / f"v1-{method}.csv")
    assert_frame_equal(result.clips.select(expected.columns), expected, abs_tol=2e-6)


def test_the_ensemble_shows_its_steps_and_can_be_saved(quick, monkeypatch, tmp_path):
    for name, value in {"TREES": 3, "TREES_TO_COMPARE": 2, "SETTINGS_TRIED": 1}.items():
        monkeypatch.setattr(soft_voting, name, value)
    result = earlybell.behaviour(LOG, SEEN, label=RULE, method="ensemble", save=tmp_path / "m")
    assert [step["step"] for step in result.summary["steps"]][1:3] == ["+ tuning", "+ SMOTE"]
    assert result.summary["evaluation"]["auc"] > 0.7
    assert len(result.model.detectors["log"].features) == 10
    assert_frame_equal(
        earlybell.behaviour(LOG, model=tmp_path / "m").clips,
        earlybell.behaviour(LOG, model=result).clips,
    )


@needs_shared
def test_the_off_task_data_from_the_command_line(tmp_path):
    columns = ["student=namea", "clip=Unique-id", "duration=time", "action=prod"]
    options = [*(word for c in columns for word in ("--column", c)), "--label", "OffTask=Y"]
    clips, log = (str(SHARED / f"data/offtask/ca{n}-dataset.csv") for n in (1, 2))
    model, out = str(tmp_path / "m"), ["--out", str(tmp_path)]
    run = CliRunner().invoke(app, ["behaviour", log, clips, *options, "--save", model, *out])
    summary = json.loads((tmp_path / "summary.json").read_text())
    figures = summary["evaluation"]
    assert (figures["clips"], figures["positives"], figures["students"]) == (763, 34, 89)
    assert figures["auc"] >= 0.86
    assert figures["average_precision"] >= 0.40
    assert figures["kappa"] >= 0.37
    assert [leak["column"] for leak in summary["leaks"]] == ["Behaviour", "Coder"]
    assert summary["leak_audit"]["naive_auc"] > 0.99
    assert summary["left_out"]["Row"] == "a row number"
    assert summary["log_adds"]["auc_low"] > 0
    assert "9 negative durations counted as missing." in run.stdout

    for alone in (log, clips):
        run = CliRunner().invoke(app, ["behaviour", alone, *options, "--model", model, *out])
        assert "For 763 clips only the" in run.stdout


def test_labels_that_follow_only_the_student_teach_nothing(quick):
    """Each student has values of their own, which a leaky split would learn the label from."""
    clips, random = ready_clips(600, 60), np.random.default_rng(1)
    own = np.tile(random.normal(size=(60, 6)), (10, 1)) + random.normal(0, 0.01, (600, 6))
    clips = clips.with_columns(pl.DataFrame(own), y=np.tile(random.random(60) < 0.4, 10))
    result = earlybell.behaviour(clips, label="y=true")
    assert result.summary["evaluation"]["auc"] < 0.65
    assert not result.clips["flagged"].any()
    assert "Nothing is flagged" in result.html


def test_ids_coders_and_copies_are_never_predictors(quick):
    clips = ready_clips().sort("y")
    word = pl.when("y").then(pl.lit("away")).otherwise(pl.lit("here"))
    clips = clips.with_columns(
        verdict=word,
        n=pl.int_range(pl.len()),
        rater2=pl.col("y").cast(int),
        session_id=pl.col("signal").round(),
        sex=pl.int_range(pl.len()) % 2,
    )
    clips = clips.rename({"signal": "error_rate_recent", "noise": "spend time"})
    summary = earlybell.behaviour(clips, label="y=true", use="rater2").summary
    assert summary["predictors"] == ['"error_rate_recent"', '"spend time"']
    assert ("verdict", "copy") in [(leak["column"], leak["kind"]) for leak in summary["leaks"]]
    assert summary["leak_audit"]["naive_auc"] > 0.99 > 0.9 > summary["evaluation"]["auc"]


def test_kinds_of_action_that_restate_the_label_are_not_told_apart(quick):
    log = LOG.with_columns(TUTOR.states, action=TUTOR.states)
    summary = earlybell.behaviour(log, label="state=off task").summary
    assert summary["left_out"] == {"action": "a copy of the label"}
    assert summary["evaluation"]["auc"] < 0.97 < summary["leak_audit"]["naive_auc"]


def test_a_column_that_only_coders_fill_in_is_no_predictor(quick):
    clips = ready_clips().with_columns(pl.when(pl.int_range(400) < 300).then(pl.col("y", "noise")))
    result = earlybell.behaviour(clips, label="y=true")
    assert result.summary["left_out"] == {"noise": "filled in only for coded clips"}
    assert result.clips["probability"].count() == 400


def test_copied_students_are_tested_together(quick):
    clips = ready_clips(300, 30).with_columns(pl.col("y").shuffle(0))
    copies = [clips.with_columns(pl.col("student", "clip") + mark) for mark in "abc"]
    summary = earlybell.behaviour(copies, label="y=true").summary
    assert len(summary["families"]) == 30
    assert ["s0a", "s0b", "s0c"] in summary["families"]
    assert summary["evaluation"]["auc"] < 0.6 < summary["leak_audit"]["naive_auc"]


def test_errors_are_compared_between_groups_of_students(quick):
    clips = ready_clips(1200, 60)
    students = frame("student sex", [(f"s{n}", "fm"[n % 2]) for n in range(60)])
    blurred = pl.when(pl.int_range(1200) % 2 == 0).then("noise").otherwise("signal")
    clips = clips.with_columns(signal=blurred).drop("noise")
    result = earlybell.behaviour(clips, students, label="y=true", audit="sex")
    assert result.summary["fairness"][0]["verdict"] == "unequal errors"
    assert "Missed clips" in result.html


def test_with_many_labels_it_learns_what_no_line_can(quick):
    clips = ready_clips(1000).with_columns(y=pl.col("signal") * pl.col("noise") > 0.2)
    new = ready_clips(1000, seed=1)
    scored = earlybell.behaviour(new, model=earlybell.behaviour(clips, label="y=true")).clips
    assert roc_auc_score(new["signal"] * new["noise"] > 0.2, scored["probability"]) > 0.95


def test_probabilities_keep_their_level_when_only_a_sample_is_learned_from(quick, monkeypatch):
    monkeypatch.setattr("earlybell.analyses.behaviour.testing.MOST_CLIPS", 500)
    clips = ready_clips(2000)
    result = earlybell.behaviour(clips, label="y=true")
    assert result.clips["probability"].mean() == pytest.approx(clips["y"].mean(), abs=0.03)


def test_the_report_has_timelines_and_places_and_keeps_text_as_text(learned):
    odd = LOG.with_columns(pl.col("student", "item") + "<b>")
    result = earlybell.behaviour(odd, model=learned)
    assert result.html.count('class="timeline"') == 20
    assert "Word problems 3&lt;b&gt;" in result.html
    assert "1<b>" not in result.html
    clips = result.clips.filter(student="S0001<b>")
    share = (clips["probability"] * clips["seconds"]).sum() / clips["seconds"].sum()
    own = result.students.filter(student="S0001<b>")
    assert own["share_of_time"].item() == pytest.approx(share, abs=1e-5)


def test_results_replace_no_table_of_the_users(learned, tmp_path):
    learned.save(tmp_path)
    learned.save(tmp_path)
    ready_clips().write_csv(tmp_path / "clips.csv")
    with pytest.raises(InputError, match="not an earlier result"):
        learned.save(tmp_path)


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ([LOG, SEEN], {"label": "code=asleep"}, "only one class.*on task, off task"),
        ([LOG, SEEN], {"label": "code=off tsk,gaming"}, 'Did you mean "off task"'),
        ([LOG, SEEN.head(45)], {"label": RULE}, "too few students"),
        (
            [LOG, SEEN.with_columns(pl.col("time") + timedelta(days=1))],
            {"label": RULE},
            "labels match no clip",
        ),
        ([LOG, ready_clips()], {"label": "y=true"}, "labels match no clip"),
        ([LOG, SEEN], {"label": "cod=x"}, '--label: .*Did you mean "code"'),
        ([LOG, SEEN], {"label": RULE, "column": "duration=took"}, 'no such column as "took"'),
        ([LOG, SEEN], {"label": RULE, "audit": "sex"}, 'no such column as "sex"'),
        ([LOG, SEEN], {"label": RULE, "use": "coder"}, "is read as the coder"),
        ([LOG, SEEN], {"label": RULE, "ignore": "time"}, "is read as the time"),
        ([LOG.drop("time"), SEEN], {"label": RULE}, "a log with no time"),
        ([ready_clips().drop("signal", "noise")], {"label": "y=true"}, "no column to predict"),
        ([LOG], {}, "--label is needed.*--sample"),
        ([LOG], {"sample": 5, "clip_seconds": 0}, "--clip-seconds 0 is out of range"),
    ],
)
def test_bad_input_is_explained(inputs, options, message):
    with pytest.raises(InputError, match=message):
        earlybell.behaviour(*inputs, **options)


def test_a_detector_says_what_it_needs(learned):
    with pytest.raises(InputError, match='lacks "attempt"'):
        earlybell.behaviour(LOG.drop("attempt"), model=learned)
    with pytest.raises(InputError, match="learned from an action log"):
        earlybell.behaviour(ready_clips(), model=learned)
    with pytest.raises(InputError, match="--clip-seconds cannot change"):
        earlybell.behaviour(LOG, model=learned, clip_seconds=30)
