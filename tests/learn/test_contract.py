"""What every estimator promises, as scikit-learn checks it."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from earlybell import learn

MEMBERS = [("line", LogisticRegression()), ("bayes", GaussianNB()), DecisionTreeClassifier()]
ESTIMATORS = [
    learn.AffinityPropagation(),
    learn.Boruta(20, max_runs=12),
    learn.KModes(2),
    learn.MixedNB(),
    learn.VotingEnsemble(),
    learn.VotingEnsemble(MEMBERS),
]
# By the estimator's class name: each check that cannot hold for it, and why.
EXPECTED_FAILURES = {
    "KModes": {
        "check_clustering": "it clusters real numbers, of which no two are equal",
        "check_sample_weight_equivalence_on_dense_data": (
            "it shuffles the rows, on whose order random starts and Huang's updates depend"
        ),
    },
}


@estimator_checks.parametrize_with_checks(
    ESTIMATORS,
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES.get(type(estimator).__name__, {}),
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_column_names_are_kept_and_checked(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
