import numpy as np
import pytest
from sklearn.metrics import average_precision_score, cohen_kappa_score, roc_auc_score

from earlybell.evaluation.detection import Interval, agreement, curves, resampled


def cases(size=200, seed=0):
    random = np.random.default_rng(seed)
    positive = random.random(size) < 0.2
    return positive, positive + random.normal(size=(2, size))


@pytest.mark.parametrize("digits", [0, 9])
def test_the_figures_are_scikit_learns_averaged_over_the_repeats(digits):
    positive, scores = cases()
    scores = scores.round(digits)
    found = resampled(scores, scores > 0.7, positive, np.arange(200), 0)[:, 0]
    measures = [roc_auc_score, average_precision_score, lambda y, s: cohen_kappa_score(y, s > 0.7)]
    assert found == pytest.approx([np.mean([of(positive, s) for s in scores]) for of in measures])


def test_more_clips_of_the_same_students_do_not_narrow_the_interval():
    positive, scores = cases(60)

    def width(times, groups):
        own = np.tile(scores, times)
        auc = Interval.of(resampled(own, own > 0.7, np.tile(positive, times), groups, 0)[0])
        return auc.high - auc.low

    assert width(9, np.tile(np.arange(60), 9)) == pytest.approx(width(1, np.arange(60)))
    assert width(9, np.arange(540)) == pytest.approx(width(1, np.arange(60)) / 3, rel=0.25)


def test_curves_by_hand():
    roc, precision = curves(np.array([[4.0, 3, 2, 1]]), np.array([True, False, True, False]), 5)
    assert roc.tolist() == [0.5, 0.5, 1, 1, 1]
    assert precision == pytest.approx([1, 1, 1, 2 / 3, 2 / 3])


def test_kappa_is_missing_where_both_always_say_the_same():
    assert agreement(np.zeros(20, bool), np.zeros(20, bool), np.arange(20), 0) is None
