from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import binomtest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from earlybell import progress
from earlybell.learn import Boruta
from earlybell.simulate.survey import INFORMATIVE, simulate_survey

ANSWERS, LEVELS = simulate_survey(0)


def quick(**options):
    return Boruta(**{"n_estimators": 100, "max_runs": 30, "random_state": 0} | options)


def confirmed(table, labels, **options):
    return set(quick(**options).fit(table, labels).get_feature_names_out())


def test_the_simulated_class_has_the_papers_shape():
    assert ANSWERS.shape == (267, 35)
    assert len(INFORMATIVE) == 14
    assert dict(LEVELS.value_counts().rows()) == {
        "none": 110,
        "low": 46,
        "moderate": 45,
        "high": 66,
    }


def test_planted_features_are_confirmed_and_shuffled_labels_confirm_few():
    true = false = shuffled = 0
    for seed in range(3):
        answers, levels = simulate_survey(seed)
        found = set(Boruta(random_state=seed).fit(answers, levels).get_feature_names_out())
        true, false = true + len(found & {*INFORMATIVE}), false + len(found - {*INFORMATIVE})
        shuffled += Boruta(random_state=seed).fit(answers, levels.shuffle(seed)).support_.sum()
    assert true >= 3 * 13
    assert false <= 3
    assert shuffled < 3 * 35 / 10  # chance associations in a sample do pass, as they do in peers


def slow_importance(table, labels, trees, rng):
    """The definition, on scikit-learn's trees, for the first six columns."""
    drops = np.zeros((trees, 6))
    for tree in range(trees):
        weights = np.bincount(rng.integers(len(table), size=len(table)), minlength=len(table))
        model = DecisionTreeClassifier(max_features="sqrt", random_state=tree)
        model.fit(table, labels, sample_weight=weights)
        rows = np.repeat(table[None, weights == 0], 7, axis=0)
        for column in range(6):
            rng.shuffle(rows[column, :, column])
        answers = model.predict(np.vstack(rows)).reshape(len(rows), -1)
        accuracy = (answers == labels[weights == 0]).mean(axis=1)
        drops[tree] = accuracy[-1] - accuracy[:-1]
    return drops.mean(axis=0) / drops.std(axis=0) * trees**0.5


@pytest.mark.parametrize("columns", [6, 170], ids=["narrow", "more tries than lanes"])
def test_importance_is_the_scaled_loss_of_out_of_bag_accuracy(columns):
    rng = np.random.default_rng(0)
    table = rng.integers(40, size=(200, columns))
    labels = np.digitize(table[:, :3] @ [3, 2, 1], [90, 140])
    ours = quick(n_estimators=200, max_runs=9).fit(table, labels).importance_history_
    with_shadows = [np.hstack([table, rng.permuted(table, axis=0)]) for _ in range(3)]
    slow = [slow_importance(each, labels, 200, rng) for each in with_shadows]
    # One forest's figure has a standard error of 1, so this allows three of the difference's.
    assert ours.mean(axis=0)[:6] == pytest.approx(np.mean(slow, axis=0), abs=2)


def test_decisions_follow_from_the_history_by_the_two_binomial_tests():
    boruta = quick().fit(ANSWERS, LEVELS)
    hits = np.cumsum(boruta.importance_history_ > boruta.shadow_history_[:, [2]], axis=0)
    assert set(boruta.decisions_) == {"confirmed", "tentative", "rejected"}
    assert boruta.norm_hits_ == pytest.approx(hits[-1] / 30)
    for feature, decision in enumerate(boruta.decisions_):
        verdicts = (
            (verdict, run)
            for run in range(1, 31)
            for verdict, side in [("confirmed", "greater"), ("rejected", "less")]
            if binomtest(hits[run - 1, feature], run, alternative=side).pvalue * 35 < 0.01
        )
        verdict, run = next(verdicts, ("tentative", 30))
        assert decision == verdict
        runs_present = np.isfinite(boruta.importance_history_[:, feature]).sum()
        assert runs_present == (run if verdict == "rejected" else 30)


def test_a_lone_feature_meets_several_shadows_and_stops_at_the_seventh_hit():
    boruta = quick().fit(ANSWERS["maths_anxiety",], LEVELS)
    assert boruta.norm_hits_.tolist() == [1]
    assert boruta.shadow_history_.shape == (7, 3)  # 2 ** -7 < 0.01 < 2 ** -6
    assert (np.diff(boruta.shadow_history_) > 0).all()


def test_the_rough_fix_settles_only_tentative_features_by_their_medians():
    plain = quick(max_runs=13).fit(ANSWERS, LEVELS)
    fixed = quick(max_runs=13, rough_fix=True).fit(ANSWERS, LEVELS)
    is_open = plain.decisions_ == "tentative"
    is_above = plain.report()["median_importance"] > np.median(plain.shadow_history_[:, 2])
    assert set(fixed.decisions_[is_open]) == {"confirmed", "rejected"}
    assert (fixed.support_ == is_above.to_numpy())[is_open].all()
    assert (fixed.decisions_ == plain.decisions_)[~is_open].all()


def test_the_report_sums_up_each_features_runs():
    boruta = quick().fit(ANSWERS, LEVELS)
    runs = boruta.importance_history_[:, -1]
    runs = runs[np.isfinite(runs)]
    name, *figures, decision = boruta.report().row(-1)
    assert (name, decision) == (ANSWERS.columns[-1], "rejected")
    assert figures == pytest.approx(
        [runs.mean(), np.median(runs), runs.min(), runs.max(), boruta.norm_hits_[-1]]
    )


def untidy_table(seed=0, rows=400):
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=rows)
    hints = np.where(rng.random((4, rows)) < 0.8, labels, 1 - labels)
    table = {
        "town": [f"town {2 * rng.integers(6) + hint}" for hint in hints[0]],
        "score": np.where(rng.random(rows) < 0.3, np.nan, rng.normal(2 * labels)),
        "agrees": [None if rng.random() < 0.2 else bool(hint) for hint in hints[1]],
        "often_blank": np.where(hints[2], np.nan, rng.random(rows)),
        "id": [f"student {number}" for number in rng.permutation(rows)],
        "street": [f"street {number}" for number in rng.integers(40, size=rows)],
        "fine_noise": rng.random(rows),
        "constant": ["same"] * rows,
        "blank": [None] * rows,
    }
    return table, labels


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_text_and_gaps_count_and_many_valued_noise_does_not(frame):
    table, labels = untidy_table()
    assert confirmed(frame(table), labels) == {"town", "score", "agrees", "often_blank"}


def test_transform_keeps_columns_as_they_are():
    table, labels = untidy_table()
    kept = ["town", "score", "agrees", "often_blank"]
    polars, pandas = pl.DataFrame(table), pd.DataFrame(table, index=range(7, 407))
    assert_frame_equal(quick().fit_transform(polars, labels), polars[kept])
    pd.testing.assert_frame_equal(quick().fit_transform(pandas, labels), pandas[kept])
    as_polars = quick().set_output(transform="polars")
    assert_frame_equal(as_polars.fit_transform(polars, labels), polars[kept])


@pytest.mark.parametrize("table", [pl.DataFrame, pd.DataFrame, np.array])
def test_with_nothing_confirmed_the_rows_remain(table):
    assert quick().fit_transform(table(np.ones((6, 2))), [0, 1] * 3).shape == (6, 0)


def test_a_signal_in_a_few_extreme_rows_survives_binning():
    table = np.random.default_rng(0).normal(size=(3000, 4))
    labels = table[:, 0] > np.quantile(table[:, 0], 0.995)
    assert confirmed(table, labels) == {"x0"}


def test_features_that_matter_only_together_are_found():
    table = np.random.default_rng(0).random((400, 8)) < 0.5
    assert confirmed(table, table[:, 0] ^ table[:, 1]) == {"x0", "x1"}


def test_threads_change_nothing_even_when_fits_run_side_by_side():
    def history(n_jobs):
        return quick(n_jobs=n_jobs).fit(ANSWERS, LEVELS).importance_history_

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(history, [1, 2, 7, -1])
    for other in others:
        np.testing.assert_array_equal(other, first)


def test_a_search_in_two_processes_scores_as_one_does():
    def scores(n_jobs):
        pipeline = make_pipeline(quick(n_estimators=30), GaussianNB())
        search = GridSearchCV(pipeline, {"boruta__rough_fix": [False, True]}, cv=2, n_jobs=n_jobs)
        return search.fit(ANSWERS, LEVELS).cv_results_["mean_test_score"].tolist()

    assert scores(2) == scores(1)


def test_progress_is_shown_on_request(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", -1)
    quick(max_runs=2).fit(ANSWERS, LEVELS)
    assert not capsys.readouterr().err
    quick(max_runs=2, verbose=True).fit(ANSWERS, LEVELS)
    assert "Selecting features: 1 of 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "labels", "message"),
    [
        ({}, ["a"] * 4, "only one class"),
        ({}, [0.5, 1.5, 2.5, 0.1], "continuous"),
        ({}, ["a", "b", None, "a"], "gap"),
        ({}, [0, 1, 0], "inconsistent numbers"),
        ({"n_estimators": 1}, [0, 1, 0, 1], "n_estimators"),
        ({"max_runs": 0}, [0, 1, 0, 1], "max_runs"),
        ({"p_value": 0}, [0, 1, 0, 1], "p_value"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, labels, message):
    with pytest.raises(ValueError, match=message):
        Boruta(**options).fit(np.eye(4), labels)
