import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    accuracy,
    audits,
    behaviour,
    boruta,
    forecast,
    kmodes,
    procrastination,
    readers,
    sequences,
    speed,
    strategies,
)

PARTS = {
    "protocol": accuracy.protocol,
    "small-classes": accuracy.small_classes,
    "features": speed.features,
    "check": speed.check,
    "readers": readers.readers,
    "large-log": readers.large_log,
    "train": speed.train,
    "forecast": forecast.protocol,
    "forecast-speed": forecast.speed,
    "behaviour": behaviour.accuracy,
    "behaviour-speed": behaviour.speed,
    "kmodes": kmodes.speed,
    "kmodes-cost": kmodes.cost,
    "naive-bayes": kmodes.naive_bayes,
    "procrastination": procrastination.accuracy,
    "procrastination-speed": procrastination.speed,
    "audits": audits.simulated,
    "audits-public": audits.public,
    "distance": sequences.distance,
    "affinity": sequences.affinity,
    "affinity-agreement": sequences.agreement,
    "patterns": sequences.patterns,
    "strategies-planted": strategies.planted,
    "strategies-pisa": strategies.pisa,
    "strategies-sample": strategies.sampling,
    "boruta": boruta.decisions,
    "boruta-speed": boruta.speed,
    "sequences-first-use": sequences.first_use,
}

parser = argparse.ArgumentParser("python -m benchmarks", description="Print the docs' figures.")
parser.add_argument(
    "oulad", type=Path, help="a folder with OULAD, as CSV or Parquet; the UCI data lie beside it"
)
parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
arguments = parser.parse_args()

libraries = ", ".join(f"{name} {version(name)}" for name in ("polars", "pandas", "scikit-learn"))
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {libraries}"
)
for name in arguments.only or PARTS:
    with tempfile.TemporaryDirectory() as scratch:
        PARTS[name](arguments.oulad, Path(scratch))
