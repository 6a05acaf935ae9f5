"""The sequence distance, affinity propagation and pattern mining beside their peers."""

import multiprocessing
import os
import resource
import subprocess
import sys
import time
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module

import numpy as np
import polars as pl
from sklearn import cluster
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_limits

from benchmarks import plain_sequences
from benchmarks.kmodes import race
from benchmarks.measure import median_seconds, print_table
from earlybell import learn

# Sequences, kinds of action, mean length, and how unevenly the kinds occur.
SHAPES = [
    (10_000, 20, 20, 0),
    (10_000, 30, 20, 1),
    (10_000, 1000, 10, 1),
    (2000, 300, 80, 0.5),
    (100_000, 12, 8, 1),
    (200, 10, 10, 1),
]
SETTINGS = {"damping": 0.9, "max_iter": 1000, "convergence_iter": 30, "random_state": 0}
AGREEMENT_INPUTS = 200
FIRST_USE = """
import time
from earlybell.learn import {name}
X = [[0, 1], [1, 0], [5, 5]]
began = time.process_time()
{name}{call}
print(time.process_time() - began)
"""
FIRST_CALLS = {
    "SequenceDistance": ".fit(X).pairwise(X)",
    "AffinityPropagation": "(random_state=0).fit(X)",
    "mine_patterns": "(X)",
}


def simulated(count, kinds, length, skew):
    """Actions are negative numbers, which is how effspm is told that each is a step of its own."""
    random = np.random.default_rng(0)
    lengths = random.integers(length // 2, length * 3 // 2 + 1, count)
    shares = 1 / np.arange(1, kinds + 1) ** skew
    actions = -1 - random.choice(kinds, lengths.sum(), p=shares / shares.sum())
    return [each.tolist() for each in np.split(actions, lengths.cumsum()[:-1])]


def pisa(oulad):
    actions = pl.read_parquet(oulad.parent / "pisa2012-climate" / "actions.parquet")
    actions = actions.sort("id", "step").with_columns(-pl.col("action").rank("dense").cast(int))
    return actions.group_by("id", maintain_order=True).agg("action")["action"].to_list()


def named(shape):
    return "{:,} simulated, {:,} kinds, length {}".format(*shape)


def _cpu_seconds(work):
    began = time.process_time()
    result = work()
    return time.process_time() - began, result


def first_use(_, scratch):
    environment, rows = os.environ | {"NUMBA_CACHE_DIR": str(scratch)}, []
    for name, call in FIRST_CALLS.items():
        command = [sys.executable, "-c", FIRST_USE.format(name=name, call=call)]
        times = [float(subprocess.check_output(command, env=environment)) for _ in range(2)]
        rows.append([name, *(f"{each:.1f}" for each in times)])
    print_table("A process's first call, CPU seconds", ["", "Compiling", "From the cache"], rows)


def distance(oulad, _):
    everyone = pisa(oulad)
    distinct = list(dict.fromkeys(map(tuple, everyone)))
    shapes = [(500, 8, 10, 1), (500, 1000, 30, 1), (200, 30, 150, 1), (50, 30, 1000, 1)]
    jobs = {"500 from PISA": distinct[::27][:500]} | {named(s): simulated(*s) for s in shapes}
    rows = []
    for name, sequences in jobs.items():

        def own(sequences=sequences):
            return learn.SequenceDistance.fit(sequences).pairwise(sequences, n_jobs=1)

        theirs, expected = _cpu_seconds(partial(plain_sequences.matrix, sequences))
        np.testing.assert_allclose(own(), expected, atol=1e-6)
        ours = np.median([_cpu_seconds(own)[0] for _ in range(5)])
        rows.append([name, f"{theirs * 1000:.0f}", f"{ours * 1000:.1f}", f"{theirs / ours:.0f}×"])
    print_table(
        "Distances on one thread, CPU ms", ["Sequences", "Plain Python", "Ours", "Speed"], rows
    )
    measure, million = learn.SequenceDistance.fit(everyone), pl.Series(simulated(10**6, 30, 15, 1))
    square = median_seconds(partial(measure.pairwise, distinct), 1)
    nearest = median_seconds(partial(measure.nearest, million, distinct[:15]), 1)
    print(f"\nOn all cores, PISA's {len(distinct):,} distinct sequences take {square:.1f} s.")
    print(f"The nearest of 15 exemplars for a million simulated sequences takes {nearest:.1f} s.")


def patterns(oulad, _):
    import effspm
    from prefixspan import PrefixSpan

    few = simulated(500, 20, 12, 1)
    expected = {tuple(pattern): count for count, pattern in PrefixSpan(few).frequent(25)}
    assert learn.mine_patterns(few, 25).counts == expected
    print(f"\nThe {len(expected):,} patterns of 500 simulated sequences equal PrefixSpan's.")
    rows = []
    for name, sequences in (
        {"PISA": pisa(oulad)} | {named(s): simulated(*s) for s in SHAPES}
    ).items():
        own = partial(learn.mine_patterns, sequences, 0.05, n_jobs=1)
        peer = partial(effspm.PrefixProjection, sequences, minsup=0.05)
        found = own().counts
        # The peer lists neither single actions nor supports.
        assert {each for each in found if len(each) > 1} == set(map(tuple, peer()["patterns"]))
        together = median_seconds(partial(own, n_jobs=-1), 3) * 1000
        rows.append([name, len(found), *race(peer, own), f"{together:.2f}"])
    header = ["Sequences", "Patterns", "effspm", "Ours", "Speed", "Ours on all cores"]
    print_table("Patterns at 5% support on one thread, ms", header, rows)


def _peak_megabytes():
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def _fit(module, path, options):
    """Seconds, megabytes added to the process's peak, exemplars and rounds."""
    X = np.load(path)
    model = import_module(module).AffinityPropagation(**SETTINGS, **options)
    with threadpool_limits(1):
        # A small fit first loads the libraries and the compiled code.
        is_square = options.get("affinity") == "precomputed"
        with warnings.catch_warnings(action="ignore"):
            model.fit(X[:50, :50] if is_square else X[:50])
        clock = time.perf_counter if options.get("n_jobs") == -1 else time.process_time
        before, began = _peak_megabytes(), clock()
        model.fit(X)
        seconds = clock() - began
    return seconds, _peak_megabytes() - before, set(model.cluster_centers_indices_), model.n_iter_


def _fit_apart(module, path, **options):
    # A fork of this process would start from this one's peak of memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_fit, module, path, options).result()


def affinity(oulad, scratch):
    def points(size, kind):
        return make_blobs(size, n_features=8, centers=12, random_state=1)[0].astype(kind)

    distinct = list(dict.fromkeys(map(tuple, pisa(oulad))))[::4][:3000]
    similarities = -learn.SequenceDistance.fit(distinct).pairwise(distinct)
    given = {"affinity": "precomputed", "preference": learn.preference_for(similarities, 10)}
    jobs = [
        ("500 points", points(500, float), {"preference": -500}),
        ("3,000 points", points(3000, float), {"preference": -500}),
        ("5,000 points", points(5000, float), {"preference": -500}),
        ("3,000 points, float32", points(3000, "float32"), {"preference": -500}),
        ("3,000 from PISA, float32 matrix", similarities, given),
    ]
    # Compiles both precisions.
    for size in (50, 1100):
        learn.AffinityPropagation(**SETTINGS).fit(points(size, float))
    rows, path = [], scratch / "input.npy"
    for name, X, options in jobs:
        np.save(path, X)
        peer = _fit_apart("naffprop", path, **options)
        own, together = (_fit_apart("earlybell.learn", path, n_jobs=n, **options) for n in (1, -1))
        times = f"{peer[0]:.2f}", f"{own[0]:.2f}", f"{peer[0] / own[0]:.1f}×", f"{together[0]:.2f}"
        exemplars = f"{len(peer[2])}, {len(own[2])}, {len(peer[2] & own[2])}"
        rows.append(
            [name, *times, f"{peer[1]:.0f}, {own[1]:.0f}", exemplars, f"{peer[3]}, {own[3]}"]
        )
    header = [
        "Input",
        "naffprop, CPU s",
        "Ours, CPU s",
        "Speed",
        f"Ours on {os.cpu_count()} cores, s",
    ]
    header += ["MB added: theirs, ours", "Exemplars: theirs, ours, shared", "Rounds"]
    print_table("Affinity propagation on one thread", header, rows)


def agreement(*_):
    """How our exemplars compare with scikit-learn's, on small inputs without ties."""
    rows = []
    for damping in (0.5, 0.7, 0.9):
        outcomes = Counter(_outcome(seed, damping) for seed in range(AGREEMENT_INPUTS))
        rows.append([damping, *(outcomes[each] for each in range(4))])
    header = ["Damping", "The same", "Ours score higher", "Ours score lower", "Ours unconverged"]
    print_table(f"Exemplars beside scikit-learn's, on {AGREEMENT_INPUTS} inputs", header, rows)


def _outcome(seed, damping):
    random = np.random.default_rng([1, seed])
    size, columns, centres = random.integers([10, 2, 1], [150, 10, 8])
    X, _ = make_blobs(int(size), n_features=int(columns), centers=int(centres), random_state=seed)
    S = -((X[:, None] - X) ** 2).sum(axis=2) * random.uniform(1, 1.01, (size, size))
    np.fill_diagonal(S, preference := np.quantile(S, random.uniform(0, 0.6)))
    options = {"affinity": "precomputed", "preference": preference, "damping": damping}
    with warnings.catch_warnings(action="ignore"):
        peer, own = (
            each.AffinityPropagation(**options, random_state=0).fit(S) for each in (cluster, learn)
        )
    if not own.converged_:
        return 3
    if np.array_equal(peer.cluster_centers_indices_, own.cluster_centers_indices_):
        return 0
    theirs, ours = (
        S[range(size), m.cluster_centers_indices_[m.labels_]].sum() for m in (peer, own)
    )
    return 1 if ours > theirs else 2
