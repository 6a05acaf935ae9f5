"""Archetypes on simulated classes, and the whole command on PISA.

`pisa2012-climate/` lies beside the OULAD folder.
"""

import json
import statistics

import polars as pl
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from benchmarks.measure import earlybell_command, print_table
from earlybell.analyses.strategies.clustering import Settings, cluster
from earlybell.analyses.strategies.profiles import sort
from earlybell.simulate.strategies import LOOKALIKES, simulate_scripts, simulate_strategies

SEEDS = range(100, 110)
EIGHT = [
    "read plan solve check submit",
    "choose submit choose submit choose submit",
    "hint hint copy submit",
    "play note play note solve submit",
    "read solve solve check solve submit",
    "ask wait copy submit",
    "draw erase draw solve submit",
    "read scroll hint leave",
]


def archetypes_of(sequences, **settings):
    return sort(cluster(sequences, Settings(**settings)).sorter, sequences)


def recovered(simulated, **settings):
    sequences = simulated.log.group_by("student", "item", maintain_order=True).agg("action")
    found = archetypes_of(sequences["action"], **settings)
    return adjusted_rand_score(simulated.truth["strategy"], found)


def planted(oulad, scratch):
    def distinct(count, noise, seed):
        return recovered(simulate_strategies(60, 6, count, noise, seed))

    def scripted(scripts, noise, seed):
        simulated = simulate_scripts(scripts, noise=noise, seed=seed)
        return adjusted_rand_score(simulated["script"], archetypes_of(simulated["action"]))

    kinds = [(f"{count}, by their actions", distinct, count) for count in (3, 4, 6)]
    kinds.append(("8, by their actions", scripted, EIGHT))
    kinds += [(f"3, by {kind}", scripted, scripts) for kind, scripts in LOOKALIKES.items()]
    rows = []
    for name, agreement, kind in kinds:
        rows.append([name])
        for noise in (0.05, 0.1, 0.2, 0.3):
            found = [agreement(kind, noise, seed) for seed in SEEDS]
            rows[-1].append(f"{statistics.mean(found):.2f} ({min(found):.2f})")
    header = ["Strategies", "5% noise", "10%", "20%", "30%"]
    print_table("Adjusted Rand index: the mean of ten classes, and the worst", header, rows)


def pisa(oulad, scratch):
    folder = oulad.parent / "pisa2012-climate"
    files = folder / "actions.parquet", folder / "responses.parquet"
    options = "--column", "student=id", "--fail", "response=0", "--out", scratch
    seconds, memory = earlybell_command("strategies", *files, *options)
    summary = json.loads((scratch / "summary.json").read_text())
    evaluation = summary["evaluation"]

    def shown(own, name):
        return f"{own[name]:.3f} ({own[name + '_low']:.3f} to {own[name + '_high']:.3f})"

    methods = evaluation["methods"] | {"risk": evaluation}
    measures = ["auc", "kappa", "accuracy"]
    rows = [[name, *(shown(own, each) for each in measures)] for name, own in methods.items()]
    print_table(f"PISA, in {seconds:.0f} s and {memory:.1f} GB", ["Method", *measures], rows)
    # The methods were designed on the other half.
    unseen = pl.read_csv(scratch / "students.csv").sort("student")[1::2]
    print(f"\nAUC on every second student: {roc_auc_score(unseen['outcome'], unseen['risk']):.3f}")
    early = {own["actions"]: f"{own['auc']:.2f}" for own in evaluation["early"]}
    print_table("How early", ["First actions", *early], [["AUC", *early.values()]])
    rows = [
        [own["archetype"], f"{own['share']:.0%}", f"{own['outcome_rate']:.0%}"]
        for own in summary["archetypes"]
    ]
    print_table("Archetypes", ["Archetype", "Share", "Wrong answers"], rows)


def sampling(oulad, scratch):
    """What clustering a sample costs, beside what another seed does to it."""
    log = pl.read_parquet(oulad.parent / "pisa2012-climate" / "actions.parquet")
    sequences = log.group_by("id", maintain_order=True).agg("action")["action"]
    whole = archetypes_of(sequences, sample=len(sequences))
    sampled = [archetypes_of(sequences, seed=seed) for seed in range(5)]
    with_whole = [adjusted_rand_score(whole, own) for own in sampled]
    with_first = [adjusted_rand_score(sampled[0], own) for own in sampled[1:]]
    simulated = simulate_strategies(2500, 6, 6, 0.2, SEEDS[0])
    rows = [
        ["PISA, five samples against all", f"{min(with_whole):.2f} to {max(with_whole):.2f}"],
        ["PISA, four samples against a fifth", f"{min(with_first):.2f} to {max(with_first):.2f}"],
        ["Simulated, a sample against the truth", f"{recovered(simulated):.3f}"],
        ["Simulated, all against the truth", f"{recovered(simulated, sample=10**5):.3f}"],
    ]
    print_table("Clustering a sample", ["Compared", "Adjusted Rand index"], rows)
