import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from earlybell.learn import VotingEnsemble
from earlybell.learn.members import ROWS_FOR_COSTLY

X, Y = make_classification(150, 6, weights=[0.75], class_sep=1.5, random_state=0)


def always(label):
    return DummyClassifier(strategy="constant", constant=label)


def named_members():
    return [("a", LogisticRegression()), ("b", DecisionTreeClassifier()), ("c", GaussianNB())]


def test_two_votes_against_one():
    members = [always("pass"), always("fail"), always("pass")]
    ensemble = VotingEnsemble(members).fit(X, np.where(Y, "fail", "pass"))
    assert ensemble.votes(X[:1]).tolist() == [[1, -1, 1]]
    assert ensemble.decision_function(X[:1]) == pytest.approx([1 / 3])
    assert ensemble.predict_proba(X[:1])[0] == pytest.approx([1 / 3, 2 / 3])
    assert ensemble.predict(X[:1]).tolist() == ["pass"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"n_members": size}, "odd number") for size in (0, 1, 4, 17)),
        ({"estimators": [GaussianNB()] * 2}, "odd number"),
        ({"estimators": [GaussianNB()] * 3, "n_members": 5}, "only 3"),
        ({"selection": "best"}, "stability"),
    ],
)
def test_bad_choices_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        VotingEnsemble(**options).fit(X, Y)


def test_all_fifteen_built_in_members_learn():
    ensemble = VotingEnsemble(n_members=15, random_state=0).fit(X[:100], Y[:100])
    accuracy = (Y[100:] == (ensemble.votes(X[100:]) > 0).T).mean(axis=1)
    assert len(set(ensemble.names_)) == 15
    assert accuracy.min() > 0.75


def test_selection_drops_a_member_that_is_steadily_useless_and_one_that_is_erratic():
    members = [
        ("never", always(0)),
        ("coin", DummyClassifier(strategy="uniform")),
        ("bayes", GaussianNB()),
        ("logistic", LogisticRegression()),
        ("tree", DecisionTreeClassifier()),
    ]
    ensemble = VotingEnsemble(members, n_members=3, selection="stability", random_state=0).fit(X, Y)
    assert set(ensemble.names_) == {"bayes", "logistic", "tree"}
    assert ensemble.stability_["never"] == 0


def test_members_may_be_ensembles_and_pipelines_on_frames():
    frame = pd.DataFrame({"kind": np.where(Y, "a", "b")})
    encode = make_column_transformer((OneHotEncoder(), ["kind"]))
    inner = [VotingEnsemble(n_members=3), RandomForestClassifier(5), GaussianNB()]
    ensemble = VotingEnsemble([make_pipeline(encode, member) for member in inner]).fit(frame, Y)
    assert ensemble.score(frame, Y) == 1


def test_costly_members_learn_from_a_sample():
    many, labels = make_classification(3 * ROWS_FOR_COSTLY, 4, random_state=0)
    ensemble = VotingEnsemble(random_state=0).fit(many, labels)
    neighbours = ensemble.estimators_[ensemble.names_.index("nearest neighbours")]
    assert neighbours.pipeline_[-1].n_samples_fit_ == pytest.approx(ROWS_FOR_COSTLY, abs=2)


def test_named_members_can_be_tuned_and_replaced():
    ensemble = VotingEnsemble(named_members()).set_params(a__C=2, c=always(1)).fit(X, Y)
    assert ensemble.estimators_[0].C == ensemble.get_params()["a__C"] == 2
    assert (ensemble.votes(X)[:, 2] == 1).all()


def test_selection_keeps_the_labels_that_class_weights_name():
    weighted = LogisticRegression(class_weight={"fail": 3, "pass": 1})
    members = [always("pass"), ("weighted", weighted), GaussianNB()]
    ensemble = VotingEnsemble(members, selection="stability").fit(X, np.where(Y, "fail", "pass"))
    assert ensemble.stability_["weighted"] > 0.6
    assert ensemble.stability_["DummyClassifier"] == 0
