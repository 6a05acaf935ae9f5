import subprocess
import sys
from statistics import NormalDist

import msgspec
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import softmax
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB

from earlybell.learn import MixedNB
from earlybell.learn.terms import Bernoulli, Categorical, Gaussian, Term, contributions, posteriors

PAST = {
    "hours": [1.0, 2.0, 3.0, 4.0, 8.0],
    "works": [True, True, False, False, False],
    "device": ["phone", "phone", "tablet", "laptop", "phone"],
}
LEVELS = ["high", "high", "high", "low", "low"]
NEW = {"hours": [3.5, None], "works": [True, False], "device": ["laptop", "watch"]}
RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(3, size=9000)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
def test_posteriors_worked_by_hand(frame):
    model = MixedNB().fit(frame(PAST), LEVELS)
    assert model.terms_ == [
        Gaussian("hours", [2, 6], [1, 8]),
        Bernoulli("works", False, True, [3 / 5, 1 / 4]),
        Categorical(
            "device",
            ["laptop", "phone", "tablet"],
            [[1 / 6, 2 / 5], [3 / 6, 2 / 5], [2 / 6, 1 / 5]],
        ),
    ]
    hours = [NormalDist(2, 1).pdf(3.5), NormalDist(6, 8**0.5).pdf(3.5)]
    # The second student's gap and unseen device are skipped.
    likelihoods = np.array(
        [[hours, [3 / 5, 1 / 4], [1 / 6, 2 / 5]], [[1, 1], [2 / 5, 3 / 4], [1, 1]]]
    )
    joint = likelihoods.prod(axis=1) * [3 / 5, 2 / 5]
    assert model.predict_proba(frame(NEW)) == pytest.approx(joint / joint.sum(1, keepdims=True))
    assert model.predict(frame(NEW)).tolist() == ["high", "low"]
    logs = np.log(likelihoods)
    assert model.contributions(frame(NEW)) == pytest.approx(logs - logs.mean(2, keepdims=True))


def test_gaussian_terms_are_scikit_learns_but_for_the_divisor():
    X = RANDOM.normal(Y[:, None] / 2, 1 + Y[:, None], (len(Y), 8)) * np.logspace(-4, 3, 8) + 1000
    peer = GaussianNB(var_smoothing=0).fit(X, Y)
    peer.var_ *= (peer.class_count_ / (peer.class_count_ - 1))[:, None]
    np.testing.assert_allclose(MixedNB().fit(X, Y).predict_proba(X), peer.predict_proba(X), 1e-4)


@pytest.mark.parametrize("alpha", [0.0, 0.5, 1.0])
@pytest.mark.parametrize(("peer", "values"), [(BernoulliNB, 2), (CategoricalNB, 5)])
def test_discrete_terms_are_scikit_learns(peer, values, alpha):
    X = (RANDOM.random((len(Y), 8)) ** (1 + Y[:, None]) * values).astype(int)
    model = MixedNB(alpha, kinds="categorical" if values > 2 else None).fit(X, Y)
    np.testing.assert_allclose(model.predict_proba(X), peer(alpha=alpha).fit(X, Y).predict_proba(X))


def test_contributions_add_up_and_gaps_in_training_are_left_out():
    X = np.column_stack([RANDOM.normal(Y, size=(4, len(Y))).T, RANDOM.random(len(Y)) < Y / 3])
    X[RANDOM.random(X.shape) < 0.3] = np.nan
    model = MixedNB(0).fit(X, Y)
    assert model.terms_[0].means[1] == pytest.approx(np.nanmean(X[Y == 1, 0]))
    assert model.terms_[0].variances[1] == pytest.approx(np.nanvar(X[Y == 1, 0], ddof=1))
    assert model.terms_[4].shares[1] == pytest.approx(np.nanmean(X[Y == 1, 4]))
    shares = model.contributions(X)
    assert not shares[np.isnan(X)].any()
    summed = softmax(model.class_log_prior_ + shares.sum(axis=1), axis=1)
    np.testing.assert_allclose(summed, model.predict_proba(X), atol=1e-12)


def test_kinds_follow_the_types_unless_overridden():
    X = pd.DataFrame(
        {
            "year": [1, 2, 3] * 20,
            "sex": [1, 2] * 30,
            "late third value": [0, 1] * 29 + [0, 2],
            "town": ["York", "Bath"] * 30,
            "room": pd.Categorical([1, 2, 3] * 20),
        }
    )

    def kinds(**options):
        return [type(term) for term in MixedNB(**options).fit(X, Y[:60]).terms_]

    assert kinds() == [Gaussian, Bernoulli, Gaussian, Categorical, Categorical]
    given = {"year": "categorical", 1: "gaussian", "town": "bernoulli", -1: "gaussian"}
    assert kinds(kinds=given) == [Categorical, Gaussian, Gaussian, Bernoulli, Gaussian]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": np.nan}, "alpha must be"),
        ({"kinds": {"age": "gaussian"}}, "'age', which is not a column"),
        ({"kinds": {3: "gaussian"}}, "3, which is not a column"),
        ({"kinds": "poisson"}, "not 'poisson'"),
        ({"kinds": {"device": "gaussian"}}, "'device' has text"),
        ({"kinds": {"device": "bernoulli"}}, "'device' has 3 values"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        MixedNB(**options).fit(pl.DataFrame(PAST), LEVELS)


def test_without_smoothing_a_row_that_no_class_has_seen_gets_the_rest_of_the_evidence():
    model = MixedNB(0).fit([["a", "x"], ["a", "x"], ["b", "y"]], [0, 0, 1])
    assert model.predict_proba([["a", "y"], ["a", "x"]]) == pytest.approx(
        np.array([[2 / 3, 1 / 3], [1, 0]])
    )


@pytest.mark.parametrize(
    ("first", "mean", "variance"),
    [
        # The other class is 2, 4, 6, 8, whose squared deviations add up to 20.
        pytest.param([5.1] * 3, 5.1, 20 / 5 / 3, id="constant"),
        pytest.param([5.1], 5.1, 20 / 3, id="one student"),
        pytest.param([None] * 3, 5, 20 / 3, id="no value"),
        pytest.param([5.0, 5.0001], 5, 20 / 4 / 16, id="nearly constant"),
        pytest.param([4] * 99 + [6], 4.02, 2**2 / 12, id="finer than the scale"),
    ],
)
def test_a_class_with_no_spread_is_not_overconfident(first, mean, variance):
    X = pl.DataFrame({"mark": [*first, 2, 4, 6, 8]}, {"mark": float})
    (term,) = MixedNB().fit(X, [0] * len(first) + [1] * 4).terms_
    assert term.means == pytest.approx([mean, 5], rel=1e-3)
    assert term.variances == pytest.approx([variance, 20 / 3], rel=1e-3)


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("cells", [[0.1] * 5, [None] * 5, ["a"] * 5, ["a", "a", "b", None, None]])
def test_a_column_that_cannot_tell_the_classes_apart_says_nothing(cells, alpha):
    model = MixedNB(alpha).fit(pl.DataFrame({"x": cells}), LEVELS)
    new = pl.DataFrame({"x": [cells[0], None] if cells[0] == "a" else [0.1, 1e300]})
    assert model.predict_proba(new) == pytest.approx(np.array([[0.6, 0.4]] * 2))


def test_extreme_numbers_give_an_answer_or_a_message():
    model = MixedNB().fit(np.array([[1e-9, 2e-9, 3e-9, 4e-9, 8e-9]]).T, LEVELS)
    assert model.predict_proba([[1e308], [-1e308]]).tolist() == [[0, 1], [0, 1]]
    with pytest.raises(ValueError, match="'x0' has numbers too large"):
        MixedNB().fit(np.array([[1, 2, 3, 4, 1e300]]).T, LEVELS)


def test_a_category_is_the_same_as_number_or_text():
    model = MixedNB().fit(pl.DataFrame({"year": ["1", "1", "2", "2", "other"]}), LEVELS)
    as_text, as_numbers = (pl.DataFrame({"year": cells}) for cells in (["1", "2"], [1.0, 2.0]))
    assert model.contributions(as_text).all()
    assert (model.contributions(as_numbers) == model.contributions(as_text)).all()


def test_saved_terms_find_their_columns_by_name():
    model = MixedNB(0).fit(pd.DataFrame(PAST), LEVELS)
    terms = msgspec.json.decode(msgspec.json.encode(model.terms_), type=list[Term])
    prior, new = model.class_log_prior_.tolist(), pl.DataFrame(NEW)
    shuffled = new.select("device", "hours", "works", born=pl.date(2005, 1, 1))
    assert (posteriors(terms, prior, shuffled) == model.predict_proba(new)).all()
    assert (contributions(terms, prior, shuffled) == model.contributions(new)).all()
    assert posteriors([], prior, new) == pytest.approx(np.array([[0.6, 0.4]] * 2))
    assert posteriors(terms, prior, new.clear()).shape == (0, 2)
    with pytest.raises(ValueError, match=r"lacks the columns \['hours'"):
        posteriors(terms, prior, new.drop("hours"))


def test_bands_are_saved_as_text_and_still_recognised():
    X = pd.DataFrame({"band": pd.cut([1, 1, 1, 9, 9], [0, 5, 10])})
    model = MixedNB().fit(X, LEVELS)
    assert model.terms_[0].categories == ["(0, 5]", "(5, 10]"]
    assert model.predict(X).tolist() == LEVELS


@pytest.mark.parametrize(
    ("y", "message"), [(["a", None, "b", "a", "b"], "y has gaps"), (["a", "b"], "y has 2")]
)
def test_every_row_needs_a_class(y, message):
    with pytest.raises(ValueError, match=message):
        MixedNB().fit(pl.DataFrame(PAST), pl.Series(y))


def test_terms_load_without_the_heavy_libraries():
    script = (
        "import sys; sys.modules.update(sklearn=None, scipy=None, pandas=None, numba=None);"
        "import earlybell.learn.terms"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
