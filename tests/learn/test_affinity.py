import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from earlybell.learn import AffinityPropagation, preference_for


def blobs(rows, centres=5, seed=0):
    return make_blobs(rows, n_features=5, centers=centres, random_state=seed)


def alike(X):
    return -cdist(X, X, "sqeuclidean")


def fitted(X, weights=None, **options):
    return AffinityPropagation(random_state=0, **options).fit(X, sample_weight=weights)


@pytest.mark.parametrize("seed", range(24))
def test_it_finds_scikit_learns_exemplars_in_as_many_rounds(seed):
    random = np.random.default_rng(seed)
    S = alike(random.normal(size=(random.integers(10, 300), 4)))
    # In a symmetric matrix the two members of a pair would tie.
    S *= random.uniform(1, 1.01, S.shape)
    preference = [None, S.min(), np.median(S) * random.uniform(1, 2, len(S))][seed % 3]
    options = {"affinity": "precomputed", "preference": preference, "max_iter": 500}
    options["damping"] = [0.6, 0.75][seed % 2]
    theirs = cluster.AffinityPropagation(random_state=0, **options).fit(S)
    S.flags.writeable = False
    ours = fitted(S, **options)
    assert ours.cluster_centers_indices_.tolist() == theirs.cluster_centers_indices_.tolist()
    assert ours.labels_.tolist() == theirs.labels_.tolist()
    assert ours.converged_ and ours.n_iter_ == theirs.n_iter_


def test_a_large_fit_in_single_precision_agrees_too_on_any_number_of_threads():
    X, _ = blobs(1100, 12)
    theirs = cluster.AffinityPropagation(damping=0.7, random_state=0).fit(X)
    for jobs in (1, 3):
        ours = fitted(X, damping=0.7, n_jobs=jobs)
        assert ours.affinity_matrix_.dtype == np.float32 and ours.n_iter_ == theirs.n_iter_
        assert (ours.cluster_centers_ == theirs.cluster_centers_).all()
        assert (ours.predict(X) == theirs.labels_).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e-25, 0), (1e25, 0), (1, 1e9)])
def test_units_and_origin_change_nothing(scale, shift):
    X, _ = blobs(1010)
    truth = fitted(X, damping=0.8).labels_
    moved = X * scale + shift
    by_features = fitted(moved, damping=0.8)
    by_matrix = fitted(alike(X) * scale + shift, damping=0.8, affinity="precomputed")
    for labels in by_features.labels_, by_features.predict(moved), by_matrix.labels_:
        assert adjusted_rand_score(truth, labels) == 1


def test_a_huge_cost_forbids_a_link_and_upsets_nothing_else():
    S = alike(blobs(1010)[0])
    options = {"affinity": "precomputed", "preference": -3000, "damping": 0.9}
    labels = fitted(S, **options).labels_
    S[0, labels != labels[0]] = S[1, labels != labels[1]] = -1e200
    assert (fitted(S, **options).labels_ == labels).all()


def test_a_sparse_table_is_read_like_a_dense_one():
    X = np.maximum(blobs(60)[0], 0)
    assert (fitted(csr_array(X)).labels_ == fitted(X).labels_).all()


@pytest.mark.parametrize("rows", [20, 400])
@pytest.mark.parametrize("affinity", ["euclidean", "precomputed"])
def test_weights_act_as_repeated_rows(affinity, rows):
    X, weights = blobs(rows)[0], np.random.default_rng(0).integers(4, size=rows)
    repeated = X.repeat(weights, axis=0)
    given = alike if affinity == "precomputed" else np.asarray
    one = fitted(given(X), weights, affinity=affinity, damping=0.7)
    other = fitted(given(repeated), affinity=affinity, damping=0.7)
    assert one.preference_ == pytest.approx(np.median(alike(repeated)))
    assert (X[one.cluster_centers_indices_] == repeated[other.cluster_centers_indices_]).all()
    assert (one.labels_.repeat(weights) == other.labels_).all()
    assert (one.labels_ == alike(X)[:, one.cluster_centers_indices_].argmax(axis=1)).all()


def test_a_weight_moves_an_exemplar_and_can_pay_for_one():
    def centres(weights):
        return sorted(fitted([[0], [1], [2]], weights, preference=-10).cluster_centers_.ravel())

    assert centres([1, 1, 1]) == [1]
    assert centres([6, 1, 1]) == [0]
    assert centres([30, 1, 30]) == [0, 2]


@pytest.mark.parametrize("levels", [2, 3, 50])
def test_the_default_preference_is_the_median_among_many_ties(levels):
    S = -np.random.default_rng(0).integers(levels, size=(400, 400)).astype(float)
    with pytest.warns(ConvergenceWarning):
        assert fitted(S, affinity="precomputed", max_iter=1).preference_ == np.median(S)


def test_rows_that_are_all_equal_or_equally_alike():
    assert fitted([[1.0]]).labels_.tolist() == [0]
    assert fitted(np.ones((5, 2))).labels_.tolist() == [0] * 5
    assert fitted(np.eye(4), preference=-3).labels_.tolist() == [0] * 4
    assert fitted(np.eye(4), preference=-1).labels_.tolist() == [0, 1, 2, 3]


def test_symmetric_pairs_do_not_tie():
    model = fitted([[0], [1], [10], [11], [20], [21]], preference=-5)
    assert model.labels_.tolist() == [0, 0, 1, 1, 2, 2]


def test_a_fit_that_is_stopped_early_says_so_each_time_it_is_used():
    X, truth = blobs(100)
    with pytest.warns(ConvergenceWarning, match="those of the last round"):
        model = fitted(X, convergence_iter=200)
    with pytest.warns(ConvergenceWarning):
        assert not model.converged_ and adjusted_rand_score(truth, model.predict(X)) == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_junk_is_never_given_as_labels():
    X, _ = blobs(300, 2)
    options = {"preference": -20_000, "max_iter": 100}
    assert len(cluster.AffinityPropagation(random_state=0, **options).fit(X).cluster_centers_) > 20
    with pytest.warns(ConvergenceWarning, match="every label is -1"):
        model = fitted(X, **options)
    assert not model.converged_ and {*model.labels_, *model.predict(X)} == {-1}


def test_a_pause_with_too_few_exemplars_is_not_convergence():
    X, truth = blobs(200)
    X, truth = np.vstack([X, np.full(5, 100)]), [*truth, 5]
    assert len(cluster.AffinityPropagation(damping=0.9).fit(X).cluster_centers_) == 1
    assert adjusted_rand_score(truth, fitted(X, damping=0.9).labels_) == 1


@pytest.mark.parametrize("wanted", [1, 2, 6, 15, 40])
def test_a_preference_is_found_for_about_so_many_clusters(wanted):
    random = np.random.default_rng(0)
    S, weights = alike(random.normal(size=(200, 4))), random.integers(1, 5, size=200)
    options = {"affinity": "precomputed", "damping": 0.9, "max_iter": 1000}
    model = fitted(S, weights, preference=preference_for(S, wanted, weights), **options)
    assert abs(len(model.cluster_centers_indices_) - wanted) <= math.ceil(wanted / 4)


def test_more_clusters_than_rows_gives_each_row_its_own():
    S = alike([[0], [1], [5], [5]])
    model = fitted(S, affinity="precomputed", preference=preference_for(S, 9))
    assert model.labels_.tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damping": 1}, "damping"),
        ({"damping": np.nan}, "damping"),
        ({"max_iter": 0}, "max_iter"),
        ({"affinity": "cosine"}, "affinity"),
        ({"affinity": "precomputed"}, "square"),
        ({"preference": [1, 2]}, "preference"),
        ({"preference": np.nan}, "preference"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fitted(np.eye(3, 2), **options)
