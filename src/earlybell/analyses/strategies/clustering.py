"""From one activity's sequences to a number of archetypes that a teacher can read."""

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components
from sklearn.exceptions import ConvergenceWarning

from earlybell.analyses.strategies.describing import backbone
from earlybell.analyses.strategies.model import Sorter
from earlybell.analyses.strategies.profiles import MOST_TERMS, Partition, profiles, unordered
from earlybell.analyses.strategies.rarities import masked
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
# One answer and six are different strategies, if few students give the numbers between. Clusters
# are neighbours if one does no action much more often than the other, nor is much larger.
MORE, OFTENER, LARGER = 1.3, 1.45, 2
# In a shorter sequence, one stray action would be too large a share.
SHORT = 12
SUBMITTING = re.compile(r"(?i)submit|hand.?in\b")


@dataclass(frozen=True)
class Settings:
    # None to take the actions that are named like "submit".
    delimiters: list[str] | None = None
    archetypes: int | None = None
    seed: int = 0
    sample: int = LARGEST_SAMPLE
    # Actions that are all taken for one, and never named.
    rare: frozenset[str] = frozenset()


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
    distinct = masked(sequences, settings.rare).to_frame("actions").group_by("actions").len()
    # In an order of their own, so that the order of the rows changes nothing.
    distinct = distinct.sort(pl.col("actions").list.join("\n"))
    random = np.random.default_rng(settings.seed)
    kept, weights = _sampled(distinct["len"].to_numpy(), MOST_PROFILES, random)
    ordered = distinct["actions"].gather(kept)
    delimiters = _delimiters(ordered, weights, settings.delimiters)
    loose = unordered(ordered, delimiters)
    counts = Counts.of(loose)
    terms = counts.commonest(MOST_TERMS, 1, weights)
    lengths = loose.list.len()
    longer = np.quantile(lengths, 0.9, weights=weights, method="inverted_cdf")
    shortest = min(int(longer), SHORT)
    points = profiles(counts, terms, lengths.clip(shortest))

    affordable = max(int(MOST_STEPS / ordered.list.len().to_numpy().mean()), 2 * FIRST_CLUSTERS)
    size = affordable * settings.sample // LARGEST_SAMPLE
    drawn, own_weights = _sampled(weights, min(settings.sample, size), random)
    distance = SequenceDistance.fit(distinct["actions"], distinct["len"].to_numpy())
    labels = _propagated(distance, ordered.gather(drawn), own_weights, settings.seed)
    merged = _merged(loose.gather(drawn), own_weights, labels)
    if len(np.unique(merged)) < (settings.archetypes or 1):
        merged = labels
    first = Partition.of(points[drawn], own_weights, merged)
    best = readable(first, settings.archetypes).extended(points, weights).settled()
    centres = best.centres[np.argsort(-best.sizes, kind="stable")].round(5)
    sorter = Sorter(delimiters, terms, centres.tolist(), shortest)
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
    is_found = pl.element().is_in(found)
    turns = sequences.list.eval(is_found.rle_id().filter(is_found)).list.n_unique().to_numpy()
    # An action that only ends the work, or that few sequences have, does not divide it.
    return found if np.average(turns > 1, weights=weights) >= 0.5 else []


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
    """Clusters with one backbone become one, except across a leap in how often an action is done.
    A few strays between two large clusters are no bridge."""
    labels = np.unique_inverse(labels).inverse_indices
    sizes, alike = np.bincount(labels, weights), defaultdict(list)
    for label in range(len(sizes)):
        if pattern := backbone(sequences.filter(labels == label), weights[labels == label]):
            alike[pattern].append(label)
    counts, links = Counts.of(sequences), np.zeros((len(sizes), len(sizes)), bool)
    for pattern, own in alike.items():
        done = counts.only(list(set(pattern))).toarray()
        usual = {n: np.average(done[labels == n], 0, weights[labels == n]) for n in own}
        for one, other in combinations(own, 2):
            few, many = np.sort([usual[one], usual[other]], axis=0)
            is_near = (many <= np.maximum(few + MORE, few * OFTENER)).all()
            links[one, other] = is_near and 1 / LARGER <= sizes[one] / sizes[other] <= LARGER
    return np.asarray(connected_components(links, directed=False)[1][labels])
