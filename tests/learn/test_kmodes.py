import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from earlybell.learn import KModes

WORK = {
    "essay": ["on time", "on time", "on time", "late", "late", None],
    "quiz": ["on time", "on time", "late", "missing", "missing", "missing"],
    "tries": [1, 1, None, 3, 3, 2],
    "asked": [True, True, True, False, None, False],
}


def simulated(seed, rows=120, columns=9, values=3, groups=4, noise=0.6, gaps=0.0):
    random = np.random.default_rng(seed)
    truth = random.integers(groups, size=rows)
    cells = random.integers(values, size=(groups, columns))[truth]
    strays = random.integers(values, size=cells.shape)
    cells = np.where(random.random(cells.shape) < noise, strays, cells)
    return np.where(random.random(cells.shape) < gaps, np.nan, cells), truth


def mismatches(X, centres):
    return ((X[:, None] != centres) & ~np.isnan(X[:, None]) & ~np.isnan(centres)).sum(axis=2)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame])
@pytest.mark.parametrize("init", ["cao", "huang"])
def test_a_class_worked_by_hand(frame, init):
    model = KModes(2, init=init, random_state=0).fit(frame(WORK))
    punctual, late = model.labels_[[0, 3]]
    assert model.labels_.tolist() == [punctual] * 3 + [late] * 3
    assert model.cluster_centers_[punctual].tolist() == ["on time", "on time", 1, True]
    assert model.cluster_centers_[late].tolist() == ["late", "missing", 3, False]
    assert model.inertia_ == 2
    assert model.feature_names_in_.tolist() == list(WORK)
    new = frame({"essay": ["excused"], "quiz": ["missing"], "tries": [None], "asked": [False]})
    assert model.transform(new)[0, [punctual, late]].tolist() == [3, 1]
    assert model.predict(new).tolist() == [late]


@pytest.mark.parametrize("seed", range(40))
def test_every_row_is_with_its_nearest_mode_and_every_mode_is_commonest(seed):
    random = np.random.default_rng(seed)
    columns, values = random.choice([6, 21, 70]), random.choice([3, 4, 40, 300])
    X, _ = simulated(seed, 60, columns, values, gaps=random.choice([0, 0.3]))
    X = X * random.choice([1, 0.25]) - 1
    weights, clusters = random.integers(4, size=60) * random.choice([1, 0.1]), random.integers(1, 9)
    model = KModes(clusters, init=["cao", "huang"][seed % 2], n_init=3, random_state=seed)
    distances = mismatches(X, model.fit(X, sample_weight=weights).cluster_centers_)
    assert (model.transform(X) == distances).all()
    assert (model.labels_ == distances.argmin(axis=1)).all()
    assert model.inertia_ == model.start_costs_.min() == pytest.approx(distances.min(1) @ weights)
    assert not np.isnan(model.cluster_centers_).any()
    for cluster, centre in enumerate(model.cluster_centers_):
        own = weights * (model.labels_ == cluster)
        assert own.any()
        for column, mode in zip(X.T, centre, strict=True):
            assert own @ (column == mode) >= (own @ (column[:, None] == column)).max() - 1e-9


@pytest.mark.parametrize("init", ["cao", "huang"])
def test_planted_groups_are_found_alike_on_any_number_of_threads(init):
    X, truth = simulated(0, 8000, 40, noise=0.4, gaps=0.1)
    one, three = (KModes(4, init=init, n_jobs=jobs, random_state=1).fit(X) for jobs in (1, 3))
    assert adjusted_rand_score(truth, one.labels_) > 0.99
    assert (one.labels_ == three.labels_).all()
    X, _ = simulated(0, 8000, 40, noise=1)
    one, three = (KModes(4, init=init, n_jobs=jobs, random_state=1).fit(X) for jobs in (1, 3))
    assert one.start_costs_.tolist() == three.start_costs_.tolist()
    assert len(set(one.start_costs_)) > 5


@pytest.mark.parametrize("init", ["cao", "huang"])
def test_the_spelling_of_the_values_changes_nothing(init):
    X, _ = simulated(1, gaps=0.1)
    words = pl.DataFrame(X).fill_nan(None).cast(str)
    labels = [
        KModes(5, init=init, random_state=0).fit_predict(table).tolist()
        for table in (X, X * 7 - 3, X / 3, pd.DataFrame(X), words, words.to_numpy())
    ]
    assert labels == labels[:1] * 6


def test_the_first_of_caos_starts_needs_no_luck():
    X, _ = simulated(2)
    first = {KModes(4, random_state=seed).fit(X).start_costs_[0] for seed in range(3)}
    assert first == {KModes(4, n_init=1).fit(X).inertia_}


def test_gaps_are_neither_mismatches_nor_modes():
    gap = np.nan
    X = [[1, 1, gap, gap], [1, 1, gap, gap], [1, 1, 7, gap], [2, 2, gap, gap]]
    model = KModes(2, n_init=1).fit(np.array(X))
    # The second cluster has no third value, so it takes the table's commonest.
    np.testing.assert_array_equal(model.cluster_centers_, [[1, 1, 7, gap], [2, 2, 7, gap]])
    assert model.inertia_ == 0
    assert model.transform([[gap] * 4, [2, 1, 7, 5]]).tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize("init", ["cao", "huang", [[9, 9]] * 4])
@pytest.mark.parametrize(
    ("X", "distinct"),
    [
        ([[0, 0]], 1),
        ([[0, 0]] * 9, 1),
        ([[0, 0], [0, 1], [5, 1]] * 3, 3),
        ([[0, 0], [0, None], [None, None], [1, 1], [1, None]], 2),
        ([[None, None]] * 5, 1),
    ],
)
def test_fewer_distinct_rows_than_clusters(X, distinct, init):
    with pytest.warns(ConvergenceWarning, match=rf"distinct clusters \({distinct}\)"):
        model = KModes(4, init=init, random_state=0).fit(X)
    assert model.n_clusters_ == len(model.cluster_centers_) == distinct
    assert set(model.labels_) == set(range(distinct))
    assert model.inertia_ == 0
    assert (model.predict(X) == model.labels_).all()


@pytest.mark.parametrize("max_iter", [1, 100])
def test_a_poor_start_leaves_no_cluster_empty(max_iter):
    X, _ = simulated(3)
    model = KModes(6, init=np.full((6, 9), 8), max_iter=max_iter).fit(X)
    assert len(set(model.labels_)) == 6
    assert model.n_iter_ <= max_iter
    assert (model.predict(X) == model.labels_).all()


def test_a_start_in_the_users_values_keeps_its_order():
    start = [["late", "missing", None, False], ["on time", "excused", 1, True]]
    for init in (start, pl.DataFrame(start, orient="row")):
        model = KModes(2, init=init).fit(pl.DataFrame(WORK))
        assert (model.labels_.tolist(), model.start_costs_.tolist()) == ([1, 1, 1, 0, 0, 0], [2])


@pytest.mark.parametrize("seed", range(12))
def test_the_cost_is_no_higher_than_the_kmodes_packages(seed):
    peer = pytest.importorskip("kmodes.kmodes")
    X = simulated(seed, rows=60)[0].astype(int)
    for init in ("cao", X[:5], np.random.default_rng(seed).integers(3, size=(5, 9))):
        options = {"n_clusters": 5, "init": init, "n_init": 1, "random_state": 0}
        assert KModes(**options).fit(X).inertia_ <= peer.KModes(**options).fit(X).cost_


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"band": pd.cut([1, 1, 9], [0, 5, 10])}),
        np.array([[b"a"], [b"a"], [b"b"]]),
        np.array([[2**60], [2**60], [2**60 + 1]]),
        np.array([[0.1], [0.1], [0.7]], np.float32),
        np.array([[-128], [-128], [127]], np.int8),
        np.array([[True], [True], [False]]),
        pl.DataFrame({"task": [2, 2, 0]}, {"task": pl.Int8}),
    ],
)
def test_modes_of_rarer_types_are_recognised_again(X):
    assert KModes(2, n_init=1).fit(X).transform(X).tolist() == [[0, 1], [0, 1], [1, 0]]


def test_weights_decide_the_mode():
    model = KModes(1).fit([["a"], ["a"], ["b"], ["c"]], sample_weight=[1, 1, 2.5, 0])
    assert (model.cluster_centers_.tolist(), model.inertia_) == ([["b"]], 2)


@pytest.mark.parametrize(
    "wrong",
    [{"n_clusters": 0}, {"n_init": 0}, {"max_iter": 0}, {"init": "best"}, {"init": [[1, 2]]}],
)
def test_a_wrong_parameter_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        KModes(**wrong).fit([[1, 2], [3, 4]])
