"""The UCI protocol beside QuaPy, and the speed of a forecast.

The data lie beside the OULAD folder: `uci-splits.parquet`, `uci-student-performance/` and
`uci-dropout/`. QuaPy comes with the `benchmarks` extra.
"""

import warnings
from functools import partial

import numpy as np
import polars as pl
import polars.selectors as cs
from joblib import parallel_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import earlybell
from benchmarks.measure import earlybell_command, median_seconds, print_table
from earlybell.learn import Quantifier, VotingEnsemble, shares
from earlybell.progress import track

SETTINGS = {"same": "Same population", "shifted": "Rate ×0.5 to ×2", "elsewhere": "Another school"}
SIZES = [100, 400]
SAME_METHODS = {"CC": "cc", "PCC": "pcc", "ACC": "acc", "PACC": "pacc", "EMQ": "em"}
DRAWS = 1000


def versions(data):
    """For each table, its two versions, with the outcome as `failed`."""
    portuguese = pl.read_csv(data / "uci-student-performance" / "student-por.csv")
    portuguese = portuguese.with_columns(failed=pl.col("G3") < 10).drop("G2", "G3", "school")
    dropout = (
        pl.read_csv(data / "uci-dropout" / "data.csv", separator=";", infer_schema_length=None)
        .with_columns(failed=pl.col("Target") == "Dropout")
        .drop("Target", "Course", "Nacionality", cs.contains("Mother", "Father", "2nd sem"))
    )
    at_enrolment = dropout.drop("Debtor", "Tuition fees up to date", cs.contains("1st sem"))
    return {"portuguese": [portuguese, portuguese.drop("G1")], "dropout": [dropout, at_enrolment]}


def as_matrix(table):
    return table.drop("failed").to_dummies(cs.string()).to_numpy().astype(float)


def logistic(strength=1.0):
    return make_pipeline(StandardScaler(), LogisticRegression(C=strength, max_iter=1000))


def quapy_methods():
    from quapy.method import aggregative

    names = {**{name: name for name in SAME_METHODS}, "KDEy": "KDEyML"}
    return {name: getattr(aggregative, own) for name, own in names.items()}


def protocol(oulad, _, parity=1):
    """Design choices are made with `parity=0`, on the even repeats."""
    tables = versions(oulad.parent)
    splits = pl.read_parquet(oulad.parent / "uci-splits.parquet")
    splits = splits.filter(pl.col("repeat") % 2 == parity)
    pasts = splits.partition_by("table", "past_rows")
    rows = [
        row
        for sharing in track(pasts, "UCI protocol")
        for table in tables[sharing["table"][0]]
        for row in _trials(table, sharing)
    ]
    results = pl.DataFrame(rows)
    _print_errors(results)
    by_setting = [results.filter(setting=setting) for setting in SETTINGS]
    print_table(
        "The default's 90% interval",
        ["", *SETTINGS.values()],
        [
            ["Covers", *(f"{part['covered'].mean():.1%}" for part in by_setting)],
            ["Mean width, points", *(f"{part['width'].mean():.1f}" for part in by_setting)],
            ["Called unlike the past", *(f"{part['unlike'].mean():.0%}" for part in by_setting)],
        ],
    )
    print_table(
        "F1 for those who fail",
        ["", *(f"From {size}" for size in SIZES)],
        [
            [name, *(f"{results.filter(past_size=size)[name].mean():.3f}" for size in SIZES)]
            for name in ("F1 of the default", "F1 of the plain vote")
        ],
    )
    print_table(
        "Largest difference from QuaPy's share on the same scores",
        list(SAME_METHODS),
        [[f"{results[f'gap {name}'].max():.1e}" for name in SAME_METHODS]],
    )
    print(f"\nACC is undefined in {results['gap ACC'].null_count()} of {results.height} cohorts.")


def _trials(table, splits):
    """A row for each cohort of one past. Earlybell is used as a user would use it."""
    past, cells = splits["past_rows"][0].to_numpy(), as_matrix(table)
    failed, unlabelled = table["failed"].to_numpy(), table.drop("failed")
    model = earlybell.forecast(table[past], unlabelled[past], fail="failed=true")
    vote = VotingEnsemble(random_state=0).fit(cells[past], failed[past])
    own = Quantifier(logistic()).fit(cells[past], failed[past])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        peers = {
            f"QuaPy {name}{suffix}": method(logistic(strength)).fit(cells[past], 1 * failed[past])
            for suffix, strength in (("", 1.0), (", C = 0.1", 0.1))
            for name, method in quapy_methods().items()
        }
        for split in splits.to_dicts():
            cohort = split["cohort_rows"]
            truth, result = failed[cohort], earlybell.forecast(unlabelled[cohort], model=model)
            count = result.summary["forecast"]
            flagged = result.students.sort(pl.col("student").cast(int))["predicted"]
            estimates = {
                "Past rate": failed[past].mean(),
                **{name: peer.predict(cells[cohort])[1] for name, peer in peers.items()},
                "Vote share": shares.vote_share(vote.votes(cells[cohort])),
                "Anchored EM on QuaPy's classifier": own.predict(cells[cohort]),
                "Default": count["expected"] / len(cohort),
            }
            scores = own.estimator_.predict_proba(cells[cohort])[:, 1]
            yield {
                **{name: split[name] for name in ("setting", "past_size", "repeat")},
                **{f"error {name}": 100 * abs(s - truth.mean()) for name, s in estimates.items()},
                **_gaps(scores, own.held_out_, failed[past]),
                "covered": bool(count["low"] <= truth.sum() <= count["high"]),
                "width": 100 * (count["high"] - count["low"]) / len(cohort),
                "unlike": result.summary["unlike_past"],
                "F1 of the default": f1_score(truth, flagged),
                "F1 of the plain vote": f1_score(truth, vote.predict(cells[cohort])),
            }


class GivenScores(ClassifierMixin, BaseEstimator):
    """Its one column is the probability, so that QuaPy can be handed the same scores."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def predict(self, X):
        return 1 * (X[:, 0] > 0.5)


def _gaps(scores, held_out, failed):
    gaps = {}
    for name, ours in SAME_METHODS.items():
        peer = quapy_methods()[name](GivenScores()).fit(held_out[:, None], 1 * failed)
        share = shares.CLASSIC[ours](scores, held_out, failed)
        gaps[f"gap {name}"] = abs(share - peer.predict(scores[:, None])[1])
    flagged = held_out > 0.5
    if flagged[failed].mean() == flagged[~failed].mean():
        gaps["gap ACC"] = None  # every share solves its equation
    return gaps


def _print_errors(results):
    errors = {
        name.removeprefix("error "): name
        for name in results.select(cs.starts_with("error")).columns
    }
    rows = []
    for method, name in errors.items():
        cells = [
            " / ".join(f"{results.filter(setting=s, past_size=n)[name].mean():.1f}" for n in SIZES)
            for s in SETTINGS
        ]
        rows.append([method, *cells, f"{results[name].mean():.2f}"])
    title = "Mean error of the failing share in points, from 100 / 400 past students"
    print_table(title, ["", *SETTINGS.values(), "Mean"], rows)
    best = min(
        (m for m in errors if m.startswith("QuaPy")), key=lambda m: results[errors[m]].mean()
    )
    repeats = results.group_by("repeat").agg(cs.float().mean()).sort("repeat")
    ours, theirs = repeats["error Default"].to_numpy(), repeats[errors[best]].to_numpy()
    redrawn = np.random.default_rng(0).integers(len(ours), size=(2000, len(ours)))
    low, high = np.quantile(1 - ours[redrawn].sum(1) / theirs[redrawn].sum(1), [0.025, 0.975])
    print(
        f"\nThe default is {1 - ours.sum() / theirs.sum():.1%} below {best} "
        f"(95% interval over repeats: {low:.1%} to {high:.1%})."
    )


def speed(oulad, scratch):
    from quapy.method.confidence import AggregativeBootstrap

    table = versions(oulad.parent)["dropout"][0].sample(fraction=1, shuffle=True, seed=0)
    cells, failed = as_matrix(table), 1 * table["failed"].to_numpy()
    ours = Quantifier(logistic()).fit(cells[:400], failed[:400])
    peers = {
        name: AggregativeBootstrap(
            quapy_methods()[name](logistic()), n_test_samples=DRAWS, confidence_level=0.9
        ).fit(cells[:400], failed[:400])
        for name in ("PCC", "PACC", "EMQ")
    }
    rows = []
    for size in (100, 4000):
        cohort = cells[400 : 400 + size]
        seconds = [median_seconds(partial(ours.count, cohort, draws=DRAWS))]
        for peer in peers.values():
            # QuaPy spreads its draws over processes; it gets the faster of that and one process.
            timed = (
                partial(_interval, peer, cohort, backend) for backend in ("loky", "sequential")
            )
            seconds.append(min(median_seconds(work, 3) for work in timed))
        times = (f"{1000 * each:.0f} ms" for each in seconds)
        rows.append([f"{size:,}", *times, f"{seconds[0] / min(seconds[1:]):.2f}"])
    print_table(
        f"A count with its interval, from {DRAWS:,} draws on one logistic regression",
        ["Cohort", "Earlybell", *(f"QuaPy {name}" for name in peers), "Ratio to the fastest"],
        rows,
    )

    rows = []
    for past, cohort in ((400, 100), (100_000, 10_000)):
        files = scratch / "past.csv", scratch / "cohort.csv"
        for file, size in zip(files, (past, cohort), strict=True):
            table.sample(size, with_replacement=size > table.height, seed=size).write_csv(file)
        for method in ("blend", "vote"):
            options = "--fail", "failed=true", "--method", method, "--out", scratch / "out"
            seconds, memory = earlybell_command("forecast", *files, *options)
            rows.append(
                [f"{past:,}", f"{cohort:,}", method, f"{seconds:.1f} s", f"{memory:.2f} GB"]
            )
    print_table("The whole command", ["Past", "Cohort", "Method", "Time", "Peak memory"], rows)


def _interval(peer, cohort, backend):
    with parallel_config(backend):
        return peer.predict_conf(cohort)
