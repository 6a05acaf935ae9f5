"""Time and memory. Run these with nothing else running."""

from datetime import datetime, timedelta
from functools import partial

import numpy as np
import polars as pl

import earlybell
from benchmarks import pandas_features
from benchmarks.measure import earlybell_command, median_seconds, print_table, run
from earlybell.simulate.course import WEEKS, simulate_course
from earlybell.simulate.moodle import log_csv, participants_csv

READ_WITH_PANDAS = (
    "import sys, pandas; "
    "pandas.to_datetime(pandas.read_csv(sys.argv[1]).Time, format='%d/%m/%y, %H:%M:%S')"
)


def features(folder, scratch):
    oulad = earlybell.read(folder)
    rows = []
    for name, tables in {"AAA-2014J": oulad.only(["AAA-2014J"]), "All of OULAD": oulad}.items():
        frames = [as_pandas(table) for table in tables.named().values()]
        for week in (2, 8):
            ours = partial(earlybell.weekly_features, tables, week=week)
            cells = [f"{name}, week {week}", f"{(seconds := median_seconds(ours)):.2f} s"]
            for activity, repeats in (pandas_features.by_student, 1), (pandas_features.activity, 5):
                theirs = partial(pandas_features.features, *frames, week, activity)
                assert_same(ours(), theirs())
                peer = median_seconds(theirs, repeats)
                cells.append(f"{peer:.2f} s ({peer / seconds:.1f}×)")
            rows.append(cells)
    header = ["", "Earlybell", "pandas, with `apply` per student", "pandas, all vectorised"]
    print_table("Features, from tables in memory", header, rows)


def as_pandas(table):
    return table.with_columns(pl.col(pl.Categorical).cast(pl.String)).to_pandas()


def assert_same(ours, theirs):
    ours = as_pandas(ours).set_index(pandas_features.KEY)
    assert len(ours) == len(theirs)
    ours = ours.loc[theirs.index, theirs.columns]
    np.testing.assert_allclose(ours.astype(float), theirs.astype(float), atol=1e-6)


def check(folder, scratch):
    start, rows = datetime(2026, 9, 28), []
    log, participants = scratch / "log.csv", scratch / "participants.csv"
    for size in (20, 660, 6_600):
        students = simulate_course(start, size, seed=1)
        text = log_csv("Speed (simulated)", 2, students, start + timedelta(weeks=WEEKS))
        log.write_text(text, encoding="utf-8")
        participants.write_text(participants_csv(students), encoding="utf-8")
        command = partial(earlybell_command, "check", log, participants, "--out", scratch / "out")
        in_python = partial(earlybell.check, log, participants, out=scratch / "out")
        reading = partial(run, "-c", READ_WITH_PANDAS, log)
        times = (f"{median_seconds(work):.2f} s" for work in (command, in_python, reading))
        rows.append([f"{len(text.splitlines()) - 1:,}", f"{size:,}", *times])
    header = [
        "Rows",
        "Students",
        "Whole process",
        "In Python",
        "pandas: a process that only reads it",
    ]
    print_table("`check` on a simulated Moodle log, report included", header, rows)


def train(folder, scratch):
    rows = []
    for method in ("blend", "tree"):
        seconds, memory = earlybell_command("train", folder, "--method", method, "--out", scratch)
        rows.append([f"`--method {method}`", f"{seconds:.0f} s", f"{memory:.1f} GB"])
    print_table(
        "`train` on all of OULAD, backtest and report included", ["", "Time", "Peak memory"], rows
    )
