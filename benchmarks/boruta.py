"""Boruta beside boruta-fru, on simulated tables.

boruta-fru comes with the `benchmarks` extra on Python 3.12 and later.
"""

import os
import time
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
import polars as pl
from scipy import stats
from sklearn.datasets import make_classification

from benchmarks.measure import print_table, run
from earlybell.learn import Boruta
from earlybell.progress import track
from earlybell.simulate.survey import INFORMATIVE, simulate_survey

SEEDS = range(20)
TINY_FIT = "from earlybell.learn import Boruta; Boruta(2).fit([[0], [1]], [0, 1])"


def ours(table, labels, seed, runs=99, threads=1):
    return Boruta(max_runs=runs, n_jobs=threads, random_state=seed).fit(table, labels).decisions_


def peer(table, labels, seed, runs=99, threads=1):
    import boruta_fru

    model = boruta_fru.Boruta(max_runs=runs, trees=500, threads=threads, seed=seed)
    model.fit(table, labels.cast(pl.String).cast(pl.Categorical))
    return np.char.lower(model.final_decision().astype(str))


def has_peer():
    if not find_spec("boruta_fru"):
        print("\nboruta-fru is not installed (it needs Python 3.12): nothing is compared with it.")
    return bool(find_spec("boruta_fru"))


def with_interval(values):
    low, high = stats.t.interval(0.95, len(values) - 1)
    mean, error = np.mean(values), stats.sem(values)
    return f"{mean:.2f} ({max(mean + low * error, 0):.2f} to {mean + high * error:.2f})"


def decisions(_oulad, _scratch):
    methods = {"Earlybell": ours} | ({"boruta-fru": peer} if has_peer() else {})
    first, second, shuffled = ({name: [] for name in methods} for _ in range(3))
    for seed in track(SEEDS, "Simulated classes"):
        answers, levels = simulate_survey(seed)
        for name, method in methods.items():
            first[name].append(method(answers, levels, seed))
            second[name].append(method(answers, levels, seed + 1000))
            shuffled[name].append(method(answers, levels.shuffle(seed), seed))
    is_planted = np.isin(answers.columns, INFORMATIVE)

    def confirmed(found, among=slice(None)):
        return with_interval((np.array(found) == "confirmed")[:, among].sum(axis=1))

    print_table(
        f"Features confirmed in {len(SEEDS)} simulated classes of 267 × 35",
        ["", "Of 14 informative", "Of 21 noise", "Of 35, labels shuffled"],
        [
            [
                name,
                confirmed(first[name], is_planted),
                confirmed(first[name], ~is_planted),
                confirmed(shuffled[name]),
            ]
            for name in methods
        ],
    )
    pairs = {f"{name}, two runs": (first[name], second[name]) for name in methods}
    if "boruta-fru" in methods:
        pairs["Earlybell and boruta-fru"] = first["Earlybell"], second["boruta-fru"]
    print_table(
        "Features with the same decision",
        ["", "Of 35"],
        [[name, with_interval(np.equal(*pair).sum(axis=1))] for name, pair in pairs.items()],
    )


def generated(rows, columns, classes, binary=False):
    table, labels = make_classification(
        rows, columns, n_informative=10, n_classes=classes, random_state=1
    )
    return pl.DataFrame(table > 0 if binary else table, orient="row"), pl.Series(labels)


def speed(_oulad, scratch):
    # Nothing can be decided, and so dropped, before run 12: until then the work is equal.
    jobs = {
        "267 × 35, survey": (simulate_survey(20), 11),
        "267 × 35, survey, to the end": (simulate_survey(20), 99),
        "2,000 × 35, survey": (simulate_survey(20, 2000), 2),
        "5,000 × 100, continuous": (generated(5000, 100, 4), 1),
        "1,000 × 50, binary": (generated(1000, 50, 2, binary=True), 3),
        "100 × 2,000, continuous": (generated(100, 2000, 2), 3),
        "1,000 × 30, 20 classes": (generated(1000, 30, 20), 1),
    }
    methods = [ours, peer] if has_peer() else [ours]
    threads = os.cpu_count()
    rows = []
    for name, ((table, labels), runs) in jobs.items():
        seconds = []
        for method in methods:
            method(*simulate_survey(0, 20), 0, runs=1)
            began = time.perf_counter()
            method(table, labels, 0, runs, threads)
            seconds.append(time.perf_counter() - began)
        ratios = [f"{theirs / seconds[0]:.1f}×" for theirs in seconds[1:]]
        rows.append([name, runs, *(f"{each:.2f}" for each in seconds), *ratios])
    print_table(
        f"Seconds for runs of 500 trees on {threads} threads",
        ["Table", "Runs at most", "Earlybell", "boruta-fru", "Ratio"][: len(rows[0])],
        rows,
    )
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(scratch)):
        (cold, _), (warm, _) = run("-c", TINY_FIT), run("-c", TINY_FIT)
    print(f"\nCompiling adds {cold - warm:.1f} s to the first fit after installing.")
