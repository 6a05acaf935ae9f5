import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from earlybell.evaluation.agreement import agreement, kappa


def of(table, copies=1):
    cells = np.repeat(np.arange(np.size(table)), np.ravel(table))
    true, predicted = np.divmod(np.tile(cells, copies), len(table))
    return agreement(true, predicted, len(table), np.tile(np.arange(len(cells)), copies), 0)


def test_by_hand():
    # Observed agreement .7 and expected .5; the large-sample standard error is .127.
    found = of([[20, 5], [10, 15]])
    assert (found.accuracy, found.kappa) == pytest.approx((0.7, 0.4))
    assert (found.kappa_low, found.kappa_high) == pytest.approx((0.15, 0.65), abs=0.03)
    assert (found.sensitivity, found.specificity) == ([0.8, 0.6], [0.6, 0.8])


def test_a_class_that_nobody_has_and_a_constant_guess():
    assert of([[5, 1, 0], [2, 4, 0], [0, 0, 0]]).sensitivity[2] is None
    assert of([[9, 0], [0, 0]]).kappa == of([[6, 0], [3, 0]]).kappa == 0


def test_more_rows_of_the_same_people_do_not_narrow_the_interval():
    once, often = of([[20, 5], [10, 15]]), of([[20, 5], [10, 15]], copies=9)
    assert often.kappa_low == pytest.approx(once.kappa_low, abs=1e-3)


def test_kappa_is_scikit_learns():
    true, predicted = np.random.default_rng(0).integers(4, size=(2, 200))
    found = agreement(true, predicted, 4, np.arange(200), 0)
    assert found.kappa == pytest.approx(cohen_kappa_score(true, predicted), abs=1e-6)


def test_within_strata_only_agreement_inside_each_counts():
    # The second stratum adds 50 hits that chance alone would give.
    true, predicted = np.divmod(np.repeat(np.arange(4), [20, 5, 10, 15]), 2)
    sure, strata = np.full(50, 2), np.repeat([0, 1], 50)
    assert kappa(np.r_[true, sure], np.r_[predicted, sure], strata) == pytest.approx(0.4)
