"""The detector of off-task behaviour: its accuracy, its cost, and its speed on a long log."""

import time

import numpy as np
import polars as pl

import earlybell
from benchmarks.measure import earlybell_command, print_table
from earlybell.analyses.behaviour.auditing import short_test
from earlybell.analyses.behaviour.coders import settle
from earlybell.analyses.behaviour.encoding import matrix, names_in
from earlybell.analyses.behaviour.learning import learn
from earlybell.analyses.behaviour.model import METHODS
from earlybell.analyses.behaviour.request import Request
from earlybell.analyses.behaviour.testing import Coded
from earlybell.evaluation.detection import MEASURES
from earlybell.readers.clips.study import read_study
from earlybell.readers.options import Options
from earlybell.simulate.tutor import simulate_tutor

COLUMNS = {"student": "namea", "clip": "Unique-id", "duration": "time", "action": "prod"}
LABEL = "OffTask=Y"
# The design was chosen on seeds from 100 up.
SEEDS, SHUFFLES = range(20), 10
MILLION = 1_000_000
HEADER = ["AUC", "Average precision", "Kappa"]


def _files(oulad):
    return [oulad.parent / "offtask" / f"ca{number}-dataset.csv" for number in (1, 2)]


def _cells(figures):
    return [
        f"{figures[m]:.3f} ({figures[m + '_low']:.2f} to {figures[m + '_high']:.2f})"
        for m in MEASURES
    ]


def _timed(*inputs, **options):
    began = time.process_time()
    return earlybell.behaviour(*inputs, **options), time.process_time() - began


def accuracy(oulad, scratch):
    files = _files(oulad)
    runs = [earlybell.behaviour(files, label=LABEL, column=COLUMNS, seed=seed) for seed in SEEDS]
    figures = np.array([[run.summary["evaluation"][m] for m in MEASURES] for run in runs])
    print_table(
        f"The default on {len(SEEDS)} seeds that the design never saw",
        ["", *HEADER],
        [
            [name, *(f"{value:.3f}" for value in summarise(figures, axis=0))]
            for name, summarise in (("Mean", np.mean), ("Lowest", np.min), ("Highest", np.max))
        ],
    )

    seconds = {}
    for method in METHODS:
        result, seconds[method] = _timed(files, label=LABEL, column=COLUMNS, method=method)
        summary = result.summary
        rows = [["The best single feature", *_cells(summary["baseline"])]]
        rows += [[step["step"], *_cells(step)] for step in summary["steps"]]
        print_table(f"--method {method}, with the default seed", ["Step", *HEADER], rows)
        print(
            "\nLeaks:", ", ".join(f"{leak['column']} ({leak['kind']})" for leak in summary["leaks"])
        )
    default, ensemble = seconds.values()
    print(f"\nCPU seconds: {default:.1f} and {ensemble:.1f}, a ratio of {ensemble / default:.0f}")
    _shuffled(files)


def _shuffled(files):
    request = Request(Options.of({"column": COLUMNS}), LABEL)
    study = read_study(files, request.options, LABEL, request.seconds_of_a_clip)
    labels = settle(study, 0)[0]
    groups = learn(study, labels, request).groups
    table = matrix(groups, names_in(groups, groups))[labels["row"]]
    students, rows = labels["student"].rank("dense").to_numpy(), []
    for method in METHODS:
        shuffles = [labels["positive"].shuffle(seed).to_numpy() for seed in range(SHUFFLES)]
        areas = [short_test(table, Coded(own, students, method, 0), method) for own in shuffles]
        rows.append([method, f"{np.mean(areas):.3f}", f"{np.std(areas, ddof=1):.3f}"])
    print_table(f"AUC with labels shuffled, {SHUFFLES} times", ["Method", "Mean", "Spread"], rows)


def speed(oulad, scratch):
    coded, log = simulate_tutor(), _files(oulad)[1]
    earlybell.behaviour(coded.log, coded.observations, label="code=off task", save=scratch / "a")
    simulate_tutor(2000, MILLION // 2000, 1, seed=1).log.write_csv(scratch / "a.csv")

    earlybell.behaviour(log, label="Behaviour=OFF TASK", column=COLUMNS, save=scratch / "b")
    actions, ids = pl.read_csv(log, infer_schema=False), pl.col("namea", "Unique-id")
    copies = range(MILLION // actions.height + 1)
    pl.concat(actions.with_columns(ids + f"-{n}") for n in copies).write_csv(scratch / "b.csv")

    rows = []
    for name, log in (
        ("a", "Simulated, 5 columns"),
        ("b", "The off-task log repeated, 34 columns"),
    ):
        command = ["behaviour", scratch / f"{name}.csv", "--model", scratch / name]
        runs = sorted(earlybell_command(*command, "--out", scratch / "out") for _ in range(3))
        size = (scratch / "out" / "report.html").stat().st_size / 1e6
        rows.append([log, f"{runs[1][0]:.1f}", f"{runs[1][1]:.1f}", f"{size:.1f}"])
    header = ["Log", "Seconds", "Memory (GB)", "Report (MB)"]
    print_table("A saved detector on a million actions, as a whole process", header, rows)
