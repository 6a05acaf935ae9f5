import json
import random
from pathlib import Path

import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from typer.testing import CliRunner

import earlybell
from earlybell import InputError
from earlybell.analyses.strategies.clustering import Settings, cluster
from earlybell.analyses.strategies.profiles import sort
from earlybell.cli.main import app
from earlybell.simulate.strategies import simulate_strategies
from helpers import SHARED, needs_shared

STORED = Path(__file__).parents[1] / "stored" / "strategies"
CLASS = simulate_strategies(students=60, problems=4, seed=1)


def log_of(sequences):
    """A student for each sequence, with no times."""
    rows = [(f"s{n:04}", action) for n, own in enumerate(sequences) for action in own.split()]
    return pl.DataFrame(rows, ["student", "action"], orient="row")


def outcomes(failed):
    return pl.DataFrame({"student": [f"s{n:04}" for n in range(len(failed))], "bad": failed})


def labels(result):
    return result.sequences["archetype"].to_list()


@pytest.fixture(scope="module")
def learned():
    groups = CLASS.students.select("student", group=pl.row_index() % 2)
    return earlybell.strategies(CLASS.log, groups, audit="group")


@pytest.mark.parametrize(("planted", "noise"), [(3, 0), (3, 0.1), (4, 0.15), (6, 0.1)])
def test_planted_strategies_are_recovered(planted, noise):
    simulated = simulate_strategies(60, 4, planted, noise, seed=planted)
    result = earlybell.strategies(simulated.log.drop("phase"))
    assert result.archetypes.height == planted
    assert adjusted_rand_score(simulated.truth["strategy"], labels(result)) >= 0.9
    assert result.students["risk"].null_count() == 60
    assert "no outcome is known" in result.summary["no_risk"]


def test_a_sample_is_clustered_and_the_rest_assigned():
    sequences = CLASS.log.group_by("student", "item", maintain_order=True).agg("action")["action"]
    found = cluster(sequences, Settings(sample=80))
    assert found.clustered == 80 < found.distinct
    assert adjusted_rand_score(CLASS.truth["strategy"], sort(found.sorter, sequences)) >= 0.9


def test_order_counts_except_between_delimiters():
    log = log_of(["a b c d send", "d c b a send", "x y send y x send"] * 10)
    assert earlybell.strategies(log).archetypes.height == 3
    assert earlybell.strategies(log, delimiter="SEND").archetypes["sequences"].to_list() == [20, 10]
    submitted = log.with_columns(pl.col("action").replace("send", "submit"))
    assert earlybell.strategies(submitted).archetypes.height == 3


def test_an_archetype_has_a_name_a_share_and_a_real_example():
    log = log_of(["open hint hint hint answer end"] * 15 + ["open read draw answer end"] * 5)
    assert earlybell.strategies(log).archetypes.select("archetype", "share", "example").rows() == [
        ("hint ×3, then answer", 0.75, "open > hint > hint > hint > answer > end"),
        ("read, draw, then answer", 0.25, "open > read > draw > answer > end"),
    ]


def test_each_kind_of_activity_has_its_own_archetypes():
    quiz, video = log_of(["a b", "c d"] * 6), log_of(["a b", "e f", "g h"] * 6)
    log = pl.concat(
        [quiz.with_columns(activity=pl.lit("quiz")), video.with_columns(activity=pl.lit("video"))]
    )
    names = earlybell.strategies(log).archetypes["archetype"].to_list()
    assert [name.split(":")[0] for name in names] == ["quiz"] * 2 + ["video"] * 3


@pytest.mark.parametrize(
    ("sequences", "count"),
    [
        (["a b c"] * 12, 1),
        (["a", "b", "c"] * 4, 3),
        (["a b"] * 6 + ["c d"] * 6 + ["e f " * 5000], 3),
    ],
)
def test_identical_single_and_very_long_sequences(sequences, count):
    result = earlybell.strategies(log_of(sequences), archetypes=3)
    assert len(set(labels(result))) == count
    assert len(result.html) < 100_000


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        (["a a"] * 12, {}, "only one kind of action"),
        (["a b"] * 9, {}, "only 9 sequences"),
        (["a b"] * 12, {"delimiter": "c"}, "no kind of action"),
        (["a b"] * 12, {"fail": "bad=7"}, "only one class"),
        (["a b"] * 12, {"fail": "bda=1"}, "no such column"),
        (["a b"] * 12, {"column": "result=bad"}, "strategies has no such column"),
        (["a b"] * 12, {"week": 2}, "needs a log with dates"),
        (["a b"] * 12, {"names": {"x": "y"}}, 'no archetype "x"'),
    ],
)
def test_bad_input_is_named(sequences, options, message):
    with pytest.raises(InputError, match=message):
        earlybell.strategies(log_of(sequences), outcomes([0, 1] * 6), **options)


def test_stopping_is_predicted_from_the_early_phase(learned):
    students = learned.students.join(CLASS.students, "student")
    evaluation = learned.summary["evaluation"]
    assert students["outcome"].equals(students["stopped"])
    area = roc_auc_score(students["stopped"], students["risk"])
    assert evaluation["auc"] == pytest.approx(area, abs=0.005)
    assert evaluation["auc_low"] > 0.5
    assert evaluation["accuracy"] == round((students["flagged"] == students["stopped"]).mean(), 4)
    assert evaluation["archetypes_auc"] > evaluation["scores_auc"]
    assert learned.summary["leaks"] == []
    assert learned.summary["fairness"][0]["column"] == "group"
    assert "These are associations" in learned.html
    gone = sum(move["students"] for move in learned.summary["moves"] if move["to"] is None)
    assert gone == CLASS.students["stopped"].sum()


def test_the_later_phase_changes_no_risk(learned):
    is_early = pl.col("phase") == "early"
    changed = CLASS.log.with_columns(
        pl.when(is_early).then("action").otherwise(pl.lit("stayed")),
        pl.when(is_early).then("score").otherwise(1),
    )
    again = earlybell.strategies(changed)
    assert again.students.select("student", "risk").equals(learned.students["student", "risk"])


def test_a_final_mark_among_the_actions_is_not_predicted_from():
    chance = random.Random(0)
    failed = [n % 2 for n in range(60)]
    work = [" ".join(chance.choices("abcd", k=4)) for _ in failed]
    log = log_of(
        f"{own} {['right', 'wrong'][bad]} end" for own, bad in zip(work, failed, strict=True)
    )
    summary = earlybell.strategies(log, outcomes(failed), fail="bad=1").summary
    assert [leak["column"] for leak in summary["leaks"]] == ["last action: right and wrong"]
    assert summary["leak_audit"]["naive_auc"] == 1
    assert summary["evaluation"]["auc"] < 0.7


def test_a_final_mark_on_every_row_is_no_score():
    log = log_of(["a b c d"] * 20).with_columns(sequence=pl.row_index() // 2)
    log = log.with_columns(score=10 * (pl.row_index() // 4))
    summary = earlybell.strategies(log, fail="score<100").summary
    assert [leak["column"] for leak in summary["leaks"]] == ["score"]
    assert summary["evaluation"]["scores_auc"] is None
    assert summary["evaluation"]["auc"] == 0.5


def test_copied_logs_are_found_and_shared_short_sequences_are_not():
    chance = random.Random(0)
    log = log_of(["a b c " * 5, "c d e " * 5] * 14)
    log = log.with_columns(duration=pl.Series([chance.uniform(1, 30) for _ in range(log.height)]))
    copy = log.filter(student="s0000").with_columns(student=pl.lit("s0028"))
    result = earlybell.strategies([log, copy], outcomes([0, 0, 1, 1] * 7 + [0]), fail="bad=1")
    assert [each for each in result.summary["families"] if len(each) > 1] == [["s0000", "s0028"]]


def test_a_script_is_told_from_a_varied_approach():
    work = {
        "script": ["a b c"] * 4,
        "steady": ["a b c", "a b b c", "a a b c", "a b c c"],
        "varied": ["a b c", "x y z"] * 2,
        "new": ["x y z"],
    }
    rows = [(s, n, a) for s, own in work.items() for n, one in enumerate(own) for a in one.split()]
    log = pl.DataFrame(rows, ["student", "sequence", "action"], orient="row")
    result = earlybell.strategies(log)
    assert dict(result.students["student", "style"].rows()) == {
        "script": "fixed script",
        "steady": "one approach",
        "varied": "varies",
        "new": None,
    }
    assert result.mixes.filter(student="varied")["share"].to_list() == [0.5, 0.5]


def test_a_saved_model_gives_the_same_answers_and_holds_no_id(learned, tmp_path):
    learned.save(model=tmp_path / "model.json")
    assert "P00" not in (tmp_path / "model.json").read_text()
    new = simulate_strategies(students=5, problems=3, seed=2).log.filter(phase="early")
    reopened = earlybell.strategies(new, model=tmp_path / "model.json")
    assert reopened.students.equals(earlybell.strategies(new, model=learned).students)
    assert reopened.students["risk"].count() == 5
    assert labels(earlybell.strategies(CLASS.log, model=tmp_path / "model.json")) == labels(learned)
    with pytest.raises(InputError, match="does not know 100% of the actions"):
        earlybell.strategies(log_of(["p q"]), model=learned)


def test_a_model_of_an_earlier_release_still_opens():
    result = earlybell.strategies(STORED / "sequences.csv", model=STORED / "v1-strategies.json")
    expected = pl.read_csv(STORED / "v1-strategies.csv")
    assert result.students["main_archetype"].to_list() == expected["main_archetype"].to_list()
    assert result.students["risk"].to_list() == pytest.approx(expected["risk"].to_list(), abs=1e-3)


def test_edited_names_are_kept_and_never_overwritten(tmp_path):
    log, out, model = tmp_path / "log.csv", tmp_path / "out", tmp_path / "model.json"
    log_of(["=a b", "<i>c d"] * 6).write_csv(log)

    def run(*options):
        return CliRunner().invoke(app, ["strategies", *map(str, [log, "--out", out, *options])])

    assert run("--save", model).exit_code == 0
    assert "<i>c" not in (out / "report.html").read_text()
    names = pl.read_csv(out / "names.csv").with_columns(name=pl.Series(["Plans", "Guesses"]))
    names.write_csv(out / "names.csv")
    assert run().exit_code == 2
    assert run("--model", model, "--names", out / "names.csv", "--save", model).exit_code == 0
    assert run("--model", model).exit_code == 0
    names.with_columns(name=pl.Series(["Plans ahead", "Guesses"])).write_csv(out / "names.csv")
    assert run("--model", model).exit_code == 2
    assert set(pl.read_csv(out / "sequences.csv")["archetype"]) == {"Plans", "Guesses"}
    assert json.loads((out / "summary.json").read_text())["leaks"] == []


@pytest.mark.parametrize("unread", [["phase"], ["phase", "time"]])
def test_results_in_the_folder_of_inputs_are_passed_over(tmp_path, unread):
    CLASS.log.drop(unread).write_csv(tmp_path / "log.csv")
    first = earlybell.strategies(tmp_path, out=tmp_path / "out", save=tmp_path / "model.json")
    again = earlybell.strategies(tmp_path, out=tmp_path / "out")
    assert again.students.equals(first.students)


@needs_shared
def test_datashop_has_readable_archetypes():
    result = earlybell.strategies(SHARED / "formats/samples/datashop/ds96_tx.txt")
    names = result.archetypes["archetype"].to_list()
    assert 5 <= len(names) <= 15
    assert names[0] == "just CORRECT"
    assert "INCORRECT, then CORRECT" in names
    assert any("HINT" in name for name in names)


def test_an_action_that_names_a_classmate_is_not_saved(tmp_path):
    """Each pair of students messages one of the two, and the pairs share their outcome."""
    rows = [
        (f"kid{n:02}", place, action, n // 2 % 2 == 0)
        for n in range(40)
        for place in range(3)
        for action in ("open", f"message kid{n // 2 * 2:02}", "read" if n % 3 else "skip", "close")
    ]
    log = pl.DataFrame(rows, ["student", "sequence", "action", "bad"], orient="row")
    earlybell.strategies(log, fail="bad=true", save=tmp_path / "model.json")
    assert "kid" not in (tmp_path / "model.json").read_text()
