import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from earlybell.learn import Quantifier, shares
from earlybell.learn.blending import plain_tree
from earlybell.learn.calibration import Platt, f1_threshold
from earlybell.learn.counting import expit
from earlybell.learn.novelty import Profile
from earlybell.learn.resampling import folds

GROUP = np.array([0.9, 0.6, 0.4, 0.3, 0.2])
HELD_OUT = np.array([0.9, 0.8, 0.7, 0.4, 0.6, 0.2, 0.1, 0.1, 0.0])
POSITIVE = np.arange(9) < 4


def people(size, rate, seed, gap=1.5):
    """Three telling columns and three idle ones."""
    positive = np.arange(size) < round(size * rate)
    noise = np.random.default_rng(seed).normal(size=(size, 6))
    return noise + gap * positive[:, None] * [1, 1, 1, 0, 0, 0], positive


@pytest.mark.parametrize(
    ("method", "share"),
    [
        ("cc", 2 / 5),
        ("pcc", 2.4 / 5),
        ("acc", (0.4 - 0.2) / (0.75 - 0.2)),
        ("pacc", (0.48 - 0.2) / (0.7 - 0.2)),
    ],
)
def test_classic_shares_by_hand(method, share):
    assert shares.CLASSIC[method](GROUP, HELD_OUT, POSITIVE) == pytest.approx(share)


def test_em_finds_the_mixture():
    # A test that is right four times in five fires for 65% of a group that is 75% positive.
    group = np.repeat([0.8, 0.2], [65, 35])
    assert shares.expectation_maximisation(group, 0.5) == pytest.approx(0.75, abs=1e-3)


def test_an_adjusted_share_stays_in_range_and_survives_a_blind_classifier():
    assert shares.adjusted_sum(np.array([0.05]), HELD_OUT, POSITIVE) == 0
    assert shares.adjusted_count(GROUP, np.zeros(9), POSITIVE) == pytest.approx(0.4)


def test_vote_share_by_hand():
    assert shares.vote_share([[1, 1, -1], [-1, -1, -1]]) == pytest.approx(1 / 3)


def test_threshold_by_hand():
    # Flagging the first two expects 1.4 hits of 1.6, so F1 is 2.8 / 3.6.
    chances = np.array([0.8, 0.6, 0.1, 0.1])
    assert f1_threshold(chances) == pytest.approx(1.4 / 3.6)
    assert f1_threshold(1 - chances) == pytest.approx(1 - 1.4 / 3.6)


def test_calibration_recovers_a_curve_and_never_reverses_the_scores():
    random = np.random.default_rng(0)
    scores = random.normal(0, 4, 20_000)
    positive = random.random(20_000) < expit(-3 + 0.5 * scores)
    fitted = Platt.fit(scores, positive)
    assert (fitted.intercept, fitted.slope) == pytest.approx((-3, 0.5), rel=0.05)
    assert Platt.fit(-scores, positive).probabilities(scores) == pytest.approx(positive.mean())


def test_a_plain_tree_predicts_as_scikit_learns():
    table, positive = people(300, 0.3, 0, gap=0.5)
    forest = RandomForestClassifier(1, min_samples_leaf=3, max_depth=16, random_state=0)
    tree, fresh = forest.fit(table, positive).estimators_[0], people(300, 0.3, 1)[0]
    assert plain_tree(tree.tree_).shares(fresh) == pytest.approx(
        tree.predict_proba(fresh)[:, 1], abs=1e-4
    )


def test_folds_keep_a_group_together():
    groups = np.arange(60) // 3
    splits = folds(groups < 5, groups)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    for learn, test in splits:
        assert not set(groups[learn]) & set(groups[test])
        assert (groups[test] < 5).sum() == 3


def test_another_rate_is_no_novelty_but_another_population_is():
    profile = Profile.fit(*people(400, 0.2, 0))
    weaker = [people(200, 0.7, seed)[0] for seed in range(1, 11)]
    assert np.mean([profile.novelty(group) for group in weaker]) < 0.05
    assert profile.novelty(weaker[0] + np.array([0, 0, 0, 1, -1, 0])) > 0.4


@pytest.mark.parametrize("estimator", [None, LogisticRegression(), LinearSVC()], ids=str)
def test_the_default_follows_a_weaker_group_with_any_classifier(estimator):
    fitted = [Quantifier(estimator).fit(*people(400, 0.2, seed)) for seed in range(5)]
    found = [each.predict(people(200, 0.6, 9 + seed)[0]) for seed, each in enumerate(fitted)]
    assert np.mean(found) == pytest.approx(0.6, abs=0.04)


def test_the_interval_holds_over_fresh_pasts_and_groups():
    covered = []
    for seed in range(40):
        quantifier = Quantifier(LogisticRegression()).fit(*people(300, 0.2, 2 * seed))
        count = quantifier.count(people(100, 0.35, 2 * seed + 1)[0], draws=400)
        covered.append(count.low <= 35 <= count.high <= count.low + 20)
    assert np.mean(covered) >= 0.8


def test_methods_use_the_classifiers_own_output():
    past, group = people(200, 0.2, 0), people(100, 0.5, 1)[0]
    own = LogisticRegression().fit(*past).predict_proba(group)[:, 1]
    summed = Quantifier(LogisticRegression(), method="pcc").fit(*past)
    assert summed.predict(group) == pytest.approx(own.mean())
    vote = Quantifier(method="vote").fit(*past)
    assert vote.predict(group) == pytest.approx(vote.estimator_.predict_proba(group)[:, 1].mean())


@pytest.mark.parametrize(("method", "message"), [("vote", "VotingEnsemble"), ("best", "one of")])
def test_bad_methods_are_refused(method, message):
    with pytest.raises(ValueError, match=message):
        Quantifier(LogisticRegression(), method=method).fit(*people(50, 0.3, 0))


def test_the_seed_reaches_the_estimator():
    table, positive = people(100, 0.3, 0)
    forest = RandomForestClassifier(5)
    first, second = (Quantifier(forest).fit(table, positive).predict(table) for _ in range(2))
    assert first == second
    assert forest.random_state is None


def test_class_weights_may_name_the_labels():
    table, positive = people(100, 0.3, 0)
    weighted = LogisticRegression(class_weight={"fail": 3, "pass": 1})
    quantifier = Quantifier(weighted).fit(table, np.where(positive, "fail", "pass"))
    assert quantifier.predict(table) == pytest.approx(0.7, abs=0.05)
