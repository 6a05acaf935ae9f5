import numpy as np
import polars as pl
import pytest
from sklearn import metrics as peer

from earlybell.evaluation import metrics
from earlybell.evaluation.splits import forward_in_time, grouped
from helpers import frame, on

score, failed = pl.col("score"), pl.col("failed")


def scored(seed, size=80):
    chance = np.random.default_rng(seed)
    outcome = chance.random(size) < 0.3
    noisy = 1 / (1 + np.exp(1 - outcome - chance.normal(size=size)))
    return pl.DataFrame({"score": noisy, "failed": outcome})


@pytest.mark.parametrize("seed", range(3))
def test_metrics_equal_scikit_learns(seed):
    rows = scored(seed).with_columns(score.round(1))
    truth, predicted = rows["failed"], rows["score"] >= 0.5
    ours = rows.select(auc=metrics.auc(score, failed), **metrics.classification(score, failed))
    assert ours.row(0, named=True) == pytest.approx(
        {
            "auc": peer.roc_auc_score(truth, rows["score"]),
            "accuracy": peer.accuracy_score(truth, predicted),
            "precision": peer.precision_score(truth, predicted),
            "recall": peer.recall_score(truth, predicted),
            "f1": peer.f1_score(truth, predicted),
            "brier": peer.brier_score_loss(truth, rows["score"]),
        }
    )


def test_the_interval_covers_the_true_auc():
    true_auc = 0.7602  # Φ(1 / √2), for two unit normals one apart
    samples = pl.concat(scored(seed).with_columns(sample=seed) for seed in range(400))
    area = metrics.auc(score, failed)
    low, high = metrics.interval(area, metrics.auc_variance(area, failed.sum(), (~failed).sum()))
    covered = samples.group_by("sample").agg(hit=(low < true_auc) & (high > true_auc))["hit"]
    assert 0.92 <= covered.mean() <= 0.99


def test_ties_share_the_last_places():
    rows = pl.DataFrame({"score": [9, 5, 5, 5, 1], "failed": [True, True, False, False, False]})
    assert rows.select(metrics.wasted(score, failed, pl.lit(2))).item() == pytest.approx(1 / 3)


def test_calibration_error_by_hand():
    rows = pl.DataFrame({"score": [0.2, 0.2, 0.9, 0.9], "failed": [True, False, True, True]})
    assert rows.select(metrics.calibration_error(score, failed)).item() == pytest.approx(0.2)


def test_a_student_is_never_on_both_sides():
    rows = pl.DataFrame({"student": [*range(20)] * 3, "failed": ([True] * 5 + [False] * 15) * 3})
    splits = grouped(rows, "student", 5, seed=0)
    assert sum(split.test.cast(int) for split in splits).to_list() == [1] * 60
    for split in splits:
        assert not set(rows.filter(split.learn)["student"]) & set(
            rows.filter(split.test)["student"]
        )
        assert rows.filter(split.test)["failed"].sum() == 3


def runs(*starts, size=20):
    """Twelve-week runs that start in the given weeks."""
    rows = [
        (f"week {week}", str(n), n % 2 == 0, on(7 * week), on(7 * (week + 12)))
        for week in starts
        for n in range(size)
    ]
    return frame("course student failed start end", rows)


def test_only_runs_that_had_ended_are_learned_from():
    rows = runs(0, 2, 20, 30)
    sides = [
        [set(rows.filter(mask)["course"]) for mask in (s.learn, s.test)]
        for s in forward_in_time(rows)
    ]
    assert sides == [[{"week 0", "week 2"}, {"week 20"}], [{"week 0", "week 2"}, {"week 30"}]]
    assert forward_in_time(runs(0, 9)) == []


def test_a_tiny_later_run_is_no_test():
    assert forward_in_time(pl.concat([runs(0), runs(52, size=4)])) == []
