"""How often the audits find what was planted, and how often they cry wolf.

The UCI tables and `moodle-la-course/` lie beside the OULAD folder.
"""

import time
from collections import Counter

import numpy as np
import polars as pl

import earlybell
from benchmarks import audit_cases as cases
from benchmarks.measure import print_table
from earlybell.analyses.risk.auditing import kinship
from earlybell.analyses.risk.restating import without_restatements
from earlybell.evaluation import fairness
from earlybell.evaluation.copied_logs import log_families
from earlybell.evaluation.copied_rows import row_families
from earlybell.evaluation.families import members
from earlybell.report import audit_report

# The thresholds were chosen on lower seeds.
SEEDS, FAIRNESS_SEEDS = range(1000, 1020), range(1000, 1300)
COPIED = 20
UCI = {
    "uci-student-performance/student-mat.csv": "G3<10",
    "uci-student-performance/student-por.csv": "G3<10",
    "uci-dropout/data.csv": "Target=Dropout",
}
FAIRNESS_CASES = {
    "None: 100 students in 2 groups": {"size": 100},
    "None: 400 in 2 groups, 12 weeks each": {"size": 400, "weeks": 12},
    "None: 400 in 8 groups, 12 weeks each": {"size": 400, "groups": 8, "weeks": 12},
    "None: 4,000 in 8 groups": {"size": 4000, "groups": 8},
    "Equal errors, but one group fails at 55%: 1,000": {"size": 1000, "rate": 0.55},
    "One group's failures half as plain: 200": {"size": 200, "blindness": 0.5},
    "The same: 600": {"size": 600, "blindness": 0.5},
    "The same: 2,000 in 4 groups": {"size": 2000, "groups": 4, "blindness": 0.5},
}


def families_in(events):
    students = events.select("course", "student").unique().sort("student")
    return members(log_families(events, students), students["student"])


def planted_in_log(seed, options):
    """Of the copies, the share joined to their originals; and the students wrongly joined."""
    events = cases.log(100, seed)
    chosen = events["student"].unique().sort().tail(COPIED)
    originals = events.filter(pl.col("student").is_in(chosen.implode()))
    copies = cases.log_copies(originals, np.random.default_rng(seed), **options)
    found = [family for family in families_in(pl.concat([events, copies])) if len(family) > 1]
    right = sum(family == [family[0], family[0] + cases.COPY] for family in found)
    return right / COPIED, len(found) - right


def planted_in_table(rows, seed, options):
    half = rows.height // 2
    copies = cases.row_copies(rows.head(half), np.random.default_rng(seed), **options)
    family = row_families(pl.concat([rows, copies], how="vertical_relaxed"))
    joined = (family.head(half) == family.tail(half)).fill_null(False).mean()
    return joined, family.slice(half, rows.height - half).count()


def planted_many_times(rows, seed, noise, times=15):
    """The share of the copies joined to their originals, and the families lost by wrong joins."""
    random = np.random.default_rng(seed)
    copies = [cases.row_copies(rows, random, noise) for _ in range(times - 1)]
    family = row_families(pl.concat([rows, *copies], how="vertical_relaxed")).to_numpy()
    originals = pl.Series(family[: rows.height], nan_to_null=True).drop_nulls()
    joined = family[rows.height :].reshape(times - 1, -1) == family[: rows.height]
    return joined.mean(), len(originals) - originals.n_unique()


def _found(trials):
    found, wrong = np.mean(list(trials), axis=0)
    return [f"{found:.0%}", f"{wrong:.1f}"]


def simulated(oulad, scratch):
    print_table(
        f"{COPIED} copies planted in a simulated class of 100, {len(SEEDS)} times",
        ["Copies", "Found", "Wrong families"],
        [
            [name, *_found(planted_in_log(seed, options) for seed in SEEDS)]
            for name, options in cases.LOG_COPIES.items()
        ],
    )
    portuguese = pl.read_csv(oulad.parent / "uci-student-performance/student-por.csv").drop("G3")
    tables = (
        lambda seed: cases.table(300, seed),
        lambda seed: portuguese.sample(300, seed=seed),
    )
    print_table(
        f"Half of 300 rows copied, {len(SEEDS)} times",
        ["Copies", "Simulated: found", "Wrongly joined", "UCI Portuguese: found", "Wrongly joined"],
        [
            [
                name,
                *(
                    cell
                    for table in tables
                    for cell in _found(planted_in_table(table(s), s, options) for s in SEEDS)
                ),
            ]
            for name, options in cases.ROW_COPIES.items()
        ],
    )
    print_table(
        f"40 rows, 15 times each with noise, {len(SEEDS)} times",
        ["Noise", "Simulated: found", "Wrongly joined", "UCI Portuguese: found", "Wrongly joined"],
        [
            [
                noise,
                *(
                    cell
                    for table in tables
                    for cell in _found(
                        planted_many_times(table(s).head(40), s, noise) for s in SEEDS
                    )
                ),
            ]
            for noise in (0.05, 0.2)
        ],
    )
    alarms = [
        [name, sum(bool(families_in(made(seed))) for seed in SEEDS)]
        for name, made in cases.HONEST_LOGS.items()
    ] + [
        [name, sum(bool(row_families(made(seed)).count()) for seed in SEEDS)]
        for name, made in cases.HONEST_TABLES.items()
    ]
    print_table("Simulated data with no copies", ["", f"Alarms in {len(SEEDS)}"], alarms)
    _verdicts()


def _verdicts():
    kinds = [fairness.UNEQUAL_ERRORS, fairness.FOLLOWS_RATE]
    quiet = [fairness.ALIKE, fairness.TOO_FEW]
    rows = []
    for name, options in FAIRNESS_CASES.items():
        said = Counter(
            fairness.audit_fairness(*cases.predictions(seed=seed, **options))[0].verdict
            for seed in FAIRNESS_SEEDS
        )
        other = said.total() - sum(said[verdict] for verdict in kinds + quiet)
        counts = [*(said[v] for v in kinds), other, *(said[v] for v in quiet)]
        rows.append([name, *(f"{count / said.total():.0%}" for count in counts)])
    header = ["Disparity planted", *kinds, "another difference", *quiet]
    print_table(f"The fairness audit's verdicts, over {len(FAIRNESS_SEEDS)} seeds", header, rows)


def _timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def public(oulad, scratch):
    course = oulad.parent / "moodle-la-course"
    results = {
        course.name: earlybell.train(
            course / "Events.xlsx",
            course / "Results.xlsx",
            column={"student": "user", "time": "timecreated"},
            fail="Final_grade<=median",
        )
    }
    truth = pl.read_csv(course / "families.csv")
    is_same = results[course.name].summary["families"] == members(truth["family"], truth["user"])
    print(f"\nThe families of {course.name} are those of families.csv: {is_same}")
    for name, rule in UCI.items():
        results[name] = earlybell.forecast(oulad.parent / name, oulad.parent / name, fail=rule)
    tables = earlybell.read(oulad)
    results["OULAD"] = earlybell.train(tables, audit=["gender", "disability", "imd_band"])
    print_table(
        "The leak audit on public data",
        ["", "Findings", "Families", "AUC", "Naive", "Shuffled"],
        [
            [name, len(s["leaks"]), len(s["families"]), *s["leak_audit"].values()]
            for name, s in ((name, result.summary) for name, result in results.items())
        ],
    )
    for each in results["OULAD"].findings.fairness:
        headings, rows = audit_report.table(each)
        cells = [
            [f"{c.value} ({c.interval}){'*' * c.differs}".replace(" ()", "") for c in row]
            for row in rows
        ]
        print_table(f"{each.column}: {' '.join(audit_report.verdict(each))}", headings, cells)
    _speed(tables)


def _speed(oulad):
    rows = [["OULAD: restatements", f"{_timed(without_restatements, oulad, []):.1f} s"]]
    names = oulad.courses["course"].sort().to_list()
    for tables in (oulad.only(names[::4]), oulad):
        seconds = _timed(kinship, tables, [])
        rows.append([f"OULAD: copies in {tables.events.height:,} events", f"{seconds:.1f} s"])
    for size in (10_000, 100_000):
        seconds = _timed(row_families, cases.table(size, 0))
        rows.append([f"Copies in {size:,} simulated rows", f"{seconds:.1f} s"])
    print_table("The time of the searches", ["", "Time"], rows)
