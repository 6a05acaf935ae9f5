"""From one activity's sequences to a number of archetypes that a teacher can read."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from earlybell.analyses.strategies.describing import backbone
from earlybell.analyses.strategies.model import Sorter
from earlybell.analyses.strategies.profiles import MOST_TERMS, Partition, profiles, unordered
from earlybell.analyses.strategies.readable import readable
from earlybell.features.sequences_counts import Counts
from earlybell.learn import AffinityPropagation, SequenceDistance, preference_for
from earlybell.learn.counting import Floats
from earlybell.learn.resampling import Rows

FIRST_CLUSTERS = 40
# The distances of a sample are found for no more sequences than this, nor more actions.
LARGEST_SAMPLE, MOST_STEPS = 3000, 600_000
# Profiles cost far less than distances, so archetypes are settled on many more.
MOST_PROFILES = 30_000
# One answer and six are different strategies, if few students give the numbers between.
LONGER = 1.45
SUBMITTING = re.compile(r"(?i)submit|hand.?in\b")


@dataclass(frozen=True)
class Settings:
    # None to take the actions that are named like "submit".
    delimiters: list[str] | None = None
    archetypes: int | None = None
    seed: int = 0
    sample: int = LARGEST_SAMPLE


@dataclass(frozen=True)
class Clustering:
    sorter: Sorter
    distinct: int
    clustered: int
    clusters: int
    overlap: float


def cluster(sequences: pl.Series, settings: Settings) -> Clustering:
    """Affinity propagation finds many small clusters. Those with the same patterns are merged, and
    then the nearest are joined."""
    distinct = sequences.to_frame("actions").group_by("actions").len()
    # In an order of their own, so that the order of the rows changes nothing.
    distinct = distinct.sort(pl.col("actions").list.join("\n"))
    random = np.random.default_rng(settings.seed)
    kept, weights = _sampled(distinct["len"].to_numpy(), MOST_PROFILES, random)
    ordered = distinct["actions"].gather(kept)
    delimiters = _delimiters(ordered, weights, settings.delimiters)
    loose = unordered(ordered, delimiters)
    counts = Counts.of(loose)
    terms = counts.commonest(MOST_TERMS, 1, weights)
    points = profiles(counts, terms, loose.list.len())

    affordable = max(int(MOST_STEPS / ordered.list.len().to_numpy().mean()), 2 * FIRST_CLUSTERS)
    size = affordable * settings.sample // LARGEST_SAMPLE
    drawn, own_weights = _sampled(weights, min(settings.sample, size), random)
    distance = SequenceDistance.fit(distinct["actions"], distinct["len"].to_numpy())
    labels = _propagated(distance, ordered.gather(drawn), own_weights, settings.seed)
    merged = _merged(loose.gather(drawn), own_weights, labels)
    first = Partition.of(points[drawn], own_weights, merged)
    best = readable(first, settings.archetypes).extended(points, weights).settled()
    centres = best.centres[np.argsort(-best.sizes, kind="stable")].round(5)
    sorter = Sorter(delimiters, terms, centres.tolist())
    clusters = len(np.unique(labels))
    return Clustering(sorter, distinct.height, len(drawn), clusters, best.overlap())


def _sampled(counts: Floats, size: int, random: np.random.Generator) -> tuple[Rows, Floats]:
    """Priority sampling (Duffield, Lund and Thorup, 2007): common sequences are all kept, with
    their own counts, and each rare one that is drawn stands for those that are not."""
    if len(counts) <= size:
        return np.arange(len(counts)), counts.astype(float)
    priorities = counts / (1 - random.random(len(counts)))
    order = np.argsort(-priorities)
    drawn = np.sort(order[:size])
    return drawn, np.maximum(counts[drawn], priorities[order[size]])


def _delimiters(sequences: pl.Series, weights: Floats, named: list[str] | None) -> list[str]:
    actions = sequences.explode(empty_as_null=False).unique().sort().to_list()
    if named is not None:
        return [action for action in actions if action.casefold() in map(str.casefold, named)]
    found = list(filter(SUBMITTING.search, actions))
    holders = sequences.list.eval(pl.element().is_in(found)).list.any().to_numpy()
    # Where few sequences are handed in, it is not what divides the work.
    return found if found and np.average(holders, weights=weights) >= 0.5 else []


def _propagated(
    distance: SequenceDistance, sequences: pl.Series, weights: Floats, seed: int
) -> Rows:
    if len(sequences) <= FIRST_CLUSTERS:
        return np.arange(len(sequences))
    alike = distance.pairwise(sequences)
    np.negative(alike, out=alike)
    preference = preference_for(alike, FIRST_CLUSTERS, weights)
    for damping in (0.8, 0.95):
        clusters = AffinityPropagation(
            affinity="precomputed",
            preference=preference,
            damping=damping,
            max_iter=300,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            clusters.fit(alike, sample_weight=weights)
        if len(clusters.cluster_centers_indices_):
            return np.asarray(clusters.labels_)
    # These clusters are only a start, so the commonest sequences can stand in as exemplars.
    return np.asarray(alike[:, np.argsort(-weights)[:FIRST_CLUSTERS]].argmax(axis=1))


def _merged(sequences: pl.Series, weights: Floats, labels: Rows) -> Rows:
    """Clusters with one backbone become one, except across a leap in their lengths."""
    lengths, found = sequences.list.len().to_numpy(), []
    for label in np.unique(labels):
        own = labels == label
        pattern = backbone(sequences.filter(own), weights[own])
        found.append((np.average(lengths[own], weights=weights[own]), label, pattern))
    merged, last = labels.copy(), dict[tuple[str, ...], tuple[float, int]]()
    for length, label, pattern in sorted(found):
        is_same = pattern and pattern in last and length <= LONGER * last[pattern][0]
        last[pattern] = length, last[pattern][1] if is_same else label
        merged[labels == label] = last[pattern][1]
    return merged
