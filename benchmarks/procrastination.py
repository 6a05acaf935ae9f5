"""Predicting levels of procrastination on OULAD, and the whole command's time."""

import os
import shutil
from dataclasses import replace
from datetime import datetime

import polars as pl

import earlybell
from benchmarks.measure import earlybell_command, print_table
from earlybell.simulate.hand_ins import simulate_hand_ins
from earlybell.simulate.survey import simulate_survey

MODELS = {
    "Default": "default",
    "Same as so far": "same as so far",
    "Boruta and naive Bayes (D)": "D",
    "Regression": "regression",
}
ENROLMENT = ["region", "highest_education", "age_band", "num_of_prev_attempts", "studied_credits"]


def tutor_marked(oulad):
    """OULAD with no other work: the dates of computer-marked tasks are not the students' doing."""
    (path,) = oulad.glob("assessments.*")
    tasks = pl.read_parquet(path) if path.suffix == ".parquet" else pl.read_csv(path)
    ids = tasks.filter(assessment_type="TMA")["id_assessment"].cast(pl.Int64).cast(pl.String)
    tables = earlybell.read(oulad)
    return replace(
        tables, submissions=tables.submissions.filter(pl.col("task").is_in(ids.to_list()))
    )


def with_interval(model):
    if model is None:
        return "no task due"
    return f"{model['kappa']:.2f} ({model['kappa_low']:.2f} to {model['kappa_high']:.2f})"


def accuracy(oulad, scratch):
    tables = tutor_marked(oulad)
    runs = sorted(name for name in tables.courses["course"] if name.endswith("2014J"))
    rows = []
    for run in runs:
        own = tables.only([run])
        profile = own.students.select("student", *ENROLMENT)
        for week in (0, 4, 8):
            result = earlybell.procrastination(own, profile=None if week else profile, cutoff=week)
            (trial,) = result.summary["trials"]
            scores = [trial["models"].get(name) for name in MODELS.values()]
            known = f"Week {week}" if week else "Enrolment"
            rows.append([known, run, f"{trial['students']:,}", *map(with_interval, scores)])
    header = ["From", "Run", "Students", *MODELS]
    print_table("Kappa for the level on the tasks due afterwards", header, sorted(rows))


def speed(oulad, scratch):
    """Numba's cache is in the scratch folder, so that the first run has to compile."""
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "compiled")
    rows = []
    for name, students in (
        ("First run", 267),
        ("Compiled", 267),
        ("Compiled", 30),
        ("Compiled", 2670),
    ):
        survey, levels = simulate_survey(1, students)
        ids = pl.Series("student", [f"s{number}" for number in range(students)])
        survey.insert_column(0, ids).write_csv(scratch / "profile.csv")
        simulate_hand_ins(ids, levels, datetime(2026, 9, 28), 14, 1).write_csv(scratch / "work.csv")
        arguments = scratch / "work.csv", "--profile", scratch / "profile.csv"
        seconds, memory = earlybell_command("procrastination", *arguments, "--out", scratch / "out")
        rows.append([name, f"{students:,}", f"{seconds:.1f}", f"{memory:.2f}"])
        shutil.rmtree(scratch / "out")
    del os.environ["NUMBA_CACHE_DIR"]
    print_table(
        "procrastination, 35 answers and 14 tasks", ["Run", "Students", "Seconds", "GB"], rows
    )
