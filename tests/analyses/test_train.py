import random
import re
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import earlybell
from earlybell import InputError
from earlybell.analyses.risk import blend, tree
from earlybell.modelfile import encode
from helpers import START, campus, courses, frame, on


def forum_course(size, seed):
    """Everyone is as active as everyone else; those who fail spend that time in the forum."""
    chance, events, students = random.Random(seed), [], []
    for number in range(size):
        student, fails = f"{seed}-{number}", number % 3 == 0
        students.append((student, fails, chance.choice("xy"), chance.gauss(2 * fails, 1)))
        for day in chance.sample(range(21), 12):
            kind = "forum" if chance.random() < 0.2 + 0.6 * fails else "notes"
            events.append((student, on(day), kind))
    return [
        frame("student time action", events),
        frame("student failed group debt", students),
        courses(),
    ]


def auc_on(tables, **options):
    rows = earlybell.check(tables, **options).students.join(tables[1], on="student")
    return roc_auc_score(rows["failed"], rows["risk"])


@pytest.fixture(scope="module")
def trained():
    return earlybell.train(forum_course(150, seed=1))


def test_it_learns_what_the_starter_cannot_know_and_says_so(trained):
    unseen = forum_course(90, seed=2)
    assert auc_on(unseen) < 0.65
    assert auc_on(unseen, model=trained) > 0.9
    assert trained.summary["useful_from_week"] == 1
    assert re.search("forum|notes", next(iter(trained.summary["importance"])))
    reason = earlybell.check(unseen, model=trained).students["reasons"][0]
    assert "forum actions" in reason or "notes action" in reason


def test_the_backtest_has_every_figure_for_every_method_and_week(trained):
    assert trained.summary["backtest"] == "grouped by student"
    assert trained.weeks.select("week", "method").n_unique() == trained.weeks.height == 3 * 4
    model = trained.weeks.filter(method="model")
    assert model.null_count().sum_horizontal().item() == 0
    assert model.select((pl.col("auc_low") < pl.col("auc")).all()).item()
    assert model["majority_rate"].to_list() == [0.6667] * 3
    assert trained.summary["evaluation"]["auc"] == pytest.approx(model["auc"].mean(), abs=1e-4)
    assert trained.html.count("data:image/svg+xml") == 5


def test_networks_learn_it_too_and_survive_saving(monkeypatch, tmp_path):
    monkeypatch.setattr(blend, "FEWEST_FOR_NETWORKS", 100)
    monkeypatch.setattr(blend, "BATCH", 16)
    result = earlybell.train(forum_course(150, seed=1), save=tmp_path / "m")
    unseen = forum_course(90, seed=2)
    assert len(result.model.local.networks) == 6
    assert auc_on(unseen, model=tmp_path / "m") == auc_on(unseen, model=result) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_outcomes_that_are_noise_teach_nothing(seed):
    events, students, start = forum_course(90, seed)
    tables = [events, students.with_columns(pl.col("failed").shuffle(seed)), start]
    result = earlybell.train(tables)
    assert result.summary["evaluation"]["auc"] < 0.64
    assert result.summary["useful_from_week"] is None
    assert result.summary["local_share"] < 0.3


def test_with_few_students_the_model_keeps_the_starters_order():
    result = earlybell.train(list(campus(16, seed=3).values()))
    unseen = list(campus(30, seed=4).values())
    lists = [earlybell.check(unseen, week=5, model=m).students["student"] for m in (result, None)]
    assert result.summary["local_share"] == 0
    assert lists[0].to_list() == lists[1].to_list()


def test_several_runs_are_tested_forward_in_time():
    runs = [campus(25, n, START + timedelta(weeks=52 * n), f"run{n}") for n in range(3)]
    summary = earlybell.train([table for run in runs for table in run.values()]).summary
    assert (summary["backtest"], summary["tested_on"]) == ("forward in time", ["run1", "run2"])


def test_further_columns_are_used_only_when_named(trained):
    assert b"debt" not in encode(trained.model)
    events, students, start = forum_course(150, seed=1)
    model = earlybell.train(events.drop("action"), students, start, use=["debt", "group"])
    unseen = forum_course(90, seed=2)
    assert auc_on(unseen, model=model) > 0.8
    assert earlybell.check(unseen, model=model).students["reasons"][0].startswith("debt is")
    with pytest.raises(InputError, match='--use "debt"'):
        earlybell.check(unseen[0], model=model)


def test_an_undated_score_never_enters_the_backtest():
    tables = forum_course(60, seed=1)
    final = tables[1].select("student", task=pl.lit("final"), score=100 - 90 * pl.col("failed"))
    assert earlybell.train(*tables, final).weeks.equals(earlybell.train(tables).weeks)


def test_the_same_data_give_the_same_model_and_no_student_is_in_it(trained):
    again = earlybell.train([t.reverse() for t in forum_course(150, seed=1)])
    assert encode(again.model) == encode(trained.model)
    assert b'"1-' not in encode(trained.model)


def test_a_tree_for_each_week_is_drawn():
    result = earlybell.train(forum_course(150, seed=1), method="tree")
    assert list(result.model.trees) == [1, 2, 3]
    assert result.model.trees[3].column in ("count:forum", "count:notes")
    assert (result.model.trees[3].students, result.model.trees[3].failed) == (150, 50)
    assert "actions ≤" in result.html
    assert auc_on(forum_course(90, seed=2), model=result) > 0.85


def test_pruning_equals_scikit_learns():
    chance = np.random.default_rng(0)
    inputs = chance.normal(size=(400, 3))
    failed = inputs[:, 0] + inputs[:, 1] ** 2 + chance.normal(size=400) > 1
    grown = tree._Grown(inputs, failed, seed=0)
    for rates, complexity in zip(grown.failure_rates(inputs).T, tree.COMPLEXITIES, strict=True):
        settings = grown.fitted.get_params() | {
            "ccp_alpha": complexity * grown.fitted.tree_.impurity[0]
        }
        peer = DecisionTreeClassifier(**settings).fit(inputs, failed)
        np.testing.assert_allclose(rates, peer.predict_proba(inputs)[:, 1])


@pytest.mark.parametrize("method", ["blend", "tree"])
def test_on_another_platforms_actions_the_starter_stands_in_and_says_so(method):
    model = earlybell.train(forum_course(150, seed=1), method=method)
    events = campus()["events"].with_columns(action=pl.lit("click"))
    ours, starters = (earlybell.check(events, week=3, model=m) for m in (model, None))
    assert ours.students["student"].to_list() == starters.students["student"].to_list()
    assert ours.summary["courses"][0]["trust"] == starters.summary["courses"][0]["trust"]
    assert "order is used" in ours.html


def test_a_record_earned_with_marks_is_not_claimed_without_them():
    tables = campus(60)
    model = earlybell.train(*tables.values())
    with_marks, without = (
        earlybell.check(inputs, week=8, model=model).summary["courses"][0]["trust"]
        for inputs in (list(tables.values()), tables["events"])
    )
    assert with_marks["auc"] == model.weeks.filter(method="model", week=8)["auc"].item()
    assert without == earlybell.check(tables["events"], week=8).summary["courses"][0]["trust"]
