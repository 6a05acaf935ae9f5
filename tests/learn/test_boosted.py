import numpy as np
from sklearn.metrics import roc_auc_score

from earlybell.learn.boosted import fit_boosted
from earlybell.learn.resampling import folds


def test_trees_find_what_no_line_can_and_nothing_in_noise():
    random = np.random.default_rng(0)
    table = random.normal(size=(1200, 10))
    in_a_ring = np.abs(np.hypot(table[:, 0], table[:, 1]) - 1.2) < 0.4
    model, held_out = fit_boosted(table[:900], in_a_ring[:900], folds(in_a_ring[:900]), seed=0)
    assert roc_auc_score(in_a_ring[:900], held_out) > 0.85
    assert roc_auc_score(in_a_ring[900:], model.scores(table[900:])) > 0.85
    noise = random.random(1200) < 0.5
    assert roc_auc_score(noise, fit_boosted(table, noise, folds(noise), seed=0)[1]) < 0.56
