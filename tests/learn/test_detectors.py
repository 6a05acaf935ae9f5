import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import cohen_kappa_score

from earlybell.learn.bending import fit_bent
from earlybell.learn.blending import plain_tree
from earlybell.learn.calibration import kappa_threshold
from earlybell.learn.resampling import folds
from earlybell.learn.soft_voting import ELIMINATED, fit_soft_vote
from earlybell.learn.walking import forest_shares

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.normal(size=(200, 12))
POSITIVE = TABLE[:, 0] + RANDOM.normal(size=200) > 1.2


def test_the_regression_ignores_units_and_takes_gaps_and_constants():
    table = np.column_stack([TABLE, np.ones(200), np.full(200, np.nan)])
    table[::7, 0] = np.nan
    model, held = fit_bent(table, POSITIVE, folds(POSITIVE))
    in_thousands, same = fit_bent(table * 1000, POSITIVE, folds(POSITIVE))
    assert held == pytest.approx(same)
    assert model.scores(table) == pytest.approx(in_thousands.scores(table * 1000))
    assert np.corrcoef(held, TABLE[:, 0])[0, 1] > 0.7


def test_a_saved_forest_agrees_with_scikit_learn():
    forest = RandomForestClassifier(5, max_depth=16, random_state=0).fit(TABLE, POSITIVE)
    trees = [plain_tree(tree.tree_) for tree in forest.estimators_]
    assert forest_shares(trees, -TABLE) == pytest.approx(forest.predict_proba(-TABLE)[:, 1])


def test_a_saved_vote_scores_as_its_members_did():
    model, stages = fit_soft_vote(TABLE, POSITIVE, folds(POSITIVE, count=2), 0, -TABLE)
    assert 0 in model.columns
    assert model.scores(-TABLE) == pytest.approx(stages[ELIMINATED].new, abs=1e-2)


def test_the_threshold_has_the_best_kappa_on_calibrated_probabilities():
    random = np.random.default_rng(1)
    chance = random.beta(0.5, 4, 20_000)
    truth = random.random(20_000) < chance
    best = max(cohen_kappa_score(truth, chance >= cut) for cut in np.arange(0.1, 0.6, 0.05))
    cut = kappa_threshold(chance, np.ones(20_000))
    assert cohen_kappa_score(truth, chance >= cut) > best - 0.01
    assert kappa_threshold(np.full(9, 0.3), np.ones(9)) > 1
