"""KModes and MixedNB beside their peers, on simulated tables."""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB

from benchmarks.measure import print_table
from earlybell import learn

# Name, rows, columns, categories, clusters, share of noise, starts.
SHAPES = [
    ("One start", 100_000, 40, 5, 8, 0.5, 1),
    ("Four starts", 100_000, 40, 5, 8, 0.5, 4),
    ("Pure noise", 100_000, 40, 5, 8, 1.0, 1),
    ("Many categories", 100_000, 40, 1000, 8, 0.5, 1),
    ("Many clusters", 20_000, 40, 5, 100, 0.5, 1),
    ("Wide", 2000, 1000, 2, 8, 0.7, 1),
    ("Narrow", 500_000, 6, 4, 5, 0.5, 1),
    ("Text frame", 10_000, 40, 5, 8, 0.5, 1),
    ("A small class", 30, 5, 3, 4, 0.5, 20),
    ("A class", 267, 10, 3, 4, 0.5, 20),
    ("A large class", 2500, 40, 3, 4, 0.7, 20),
]
COST_TABLES = 500
FIRST_FIT = """
import time
from earlybell.learn import KModes
began = time.process_time()
KModes(2).fit([[0, 1], [1, 0], [1, 1]])
print(time.process_time() - began)
"""


def simulated(rows, columns, categories, clusters, noise, seed=0):
    """Copies of random modes, with a share of their cells drawn afresh, and each row's cluster."""
    random = np.random.default_rng(seed)
    truth = random.integers(clusters, size=rows)
    cells = random.integers(categories, size=(clusters, columns))[truth]
    strays = random.integers(categories, size=cells.shape)
    return np.where(random.random(cells.shape) < noise, strays, cells), truth


def race(peer, own):
    """Milliseconds for each and their ratio: medians of alternate runs, after one to warm up."""
    times, stop = [], time.perf_counter() + 0.5
    while len(times) < 4 or time.perf_counter() < stop:
        times.append([_seconds(peer), _seconds(own)])
    theirs, ours = np.median(times[1:], axis=0) * 1000
    return f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.1f}×"


def _seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def speed(_, scratch):
    import kluster_fudge

    rows = []
    for name, *shape, starts in SHAPES:
        X, _ = simulated(*shape)
        if name == "Text frame":
            X = pd.DataFrame(X).map("answer {}".format)
        # The peer's further Cao starts repeat its first, and ours are all different.
        times = []
        for threads in (1, os.cpu_count()):
            options = {"n_clusters": shape[3], "n_init": starts, "n_jobs": threads}
            peer, own = kluster_fudge.KModes(**options), learn.KModes(**options, random_state=0)
            times += race(partial(peer.fit, X), partial(own.fit, X))
        rows.append([name, *shape[:4], starts, *times, f"{own.inertia_ / peer.cost_:.3f}"])
    header = ["Table", "Rows", "Columns", "Categories", "Clusters", "Starts"]
    header += ["kluster-fudge", "KModes", "Speed"] * 2
    print_table("Fit on one thread, then on all, ms", [*header, "Cost ratio"], rows)
    command, cache = [sys.executable, "-c", FIRST_FIT], {"NUMBA_CACHE_DIR": str(scratch)}
    cold, warm = (float(subprocess.check_output(command, env=os.environ | cache)) for _ in range(2))
    print(
        f"\nA process's first fit, CPU time: {cold:.1f} s compiling, {warm:.1f} s from the cache."
    )


def cost(*_):
    import kmodes.kmodes

    names = ["Cao's", "Random rows", "Random modes", "Each one's defaults"]
    signs = {name: [] for name in names}
    for seed in range(COST_TABLES):
        random = np.random.default_rng(seed)
        rows, columns, categories, clusters = random.integers([30, 5, 2, 2], [200, 25, 7, 9])
        X, _ = simulated(rows, columns, categories, clusters, random.uniform(0.3, 1), seed)
        # The peer reads a start as codes, so the values are made to be their own codes.
        X = np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])
        starts = [
            {"init": "cao", "n_init": 1},
            {"init": random.permutation(np.unique(X, axis=0))[:clusters]},
            {"init": random.integers(X.max(axis=0) + 1, size=(clusters, columns))},
            {},
        ]
        for found, start in zip(signs.values(), starts, strict=True):
            peer = kmodes.kmodes.KModes(clusters, random_state=seed, **start).fit(X)
            own = learn.KModes(clusters, random_state=seed, **start).fit(X)
            found.append(np.sign(own.inertia_ - peer.cost_))
    print_table(
        f"Cost beside the kmodes package's, on {COST_TABLES} tables",
        ["Start", "Lower", "Equal", "Higher"],
        [[name, *map(found.count, (-1, 0, 1))] for name, found in signs.items()],
    )


def naive_bayes(*_):
    rows = []
    for size in (267, 100_000):
        cells, y = simulated(size, 35, 5, 4, 0.8)
        numbers = np.random.default_rng(0).normal(cells)
        jobs = [
            ("Gaussian", GaussianNB(), None, numbers),
            ("Gaussian, Polars", GaussianNB(), None, pl.DataFrame(numbers)),
            ("Gaussian, pandas", GaussianNB(), None, pd.DataFrame(numbers)),
            ("Bernoulli", BernoulliNB(), None, cells % 2),
            ("Categorical", CategoricalNB(), "categorical", cells),
        ]
        for name, peer, kinds, X in jobs:
            models = peer, learn.MixedNB(kinds=kinds)
            fitting = race(*(partial(model.fit, X, y) for model in models))
            predicting = race(*(partial(model.predict_proba, X) for model in models))
            rows.append([name, size, *fitting, *predicting])
    sides = ["scikit-learn", "MixedNB", "Speed"]
    print_table("Fit, then predict_proba, on 35 columns, ms", ["Terms", "Rows", *sides * 2], rows)
