"""Sequences as points, so that clusters can be joined and any sequence given to one.

A profile holds the roots of a sequence's shares of each action and each pair of neighbours. One
stray action hardly moves it, whereas it can decide the distance to a single exemplar.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist

from earlybell.analyses.strategies.model import Sorter
from earlybell.analyses.strategies.rarities import RARE, masked
from earlybell.features.sequences_counts import Counts
from earlybell.learn.counting import Floats
from earlybell.learn.resampling import Rows

MOST_TERMS = 2000
# In predicting, a pair counts for less than an action, since one stray action makes two pairs.
PAIR = 0.5
MOST_ROUNDS, RESTLESS = 20, 0.005
# Added to squared distances, so that a few identical sequences are no perfect cluster.
BLUR = 0.1
# The middle part of the line from one centre to another.
BORDER = 0.4


def unordered(sequences: pl.Series, delimiters: list[str]) -> pl.Series:
    """With the actions between one delimiter and the next in alphabetical order."""
    if not delimiters:
        return sequences
    ends = pl.col("action").is_in(delimiters)
    steps = sequences.to_frame("action").with_row_index().explode("action", empty_as_null=False)
    ordered = steps.sort("index", ends.cum_sum() - ends, ends, "action")
    return ordered.group_by("index", maintain_order=True).agg("action")["action"]


def profiles(counts: Counts, terms: list[str], lengths: pl.Series) -> Any:
    # Half for the actions, and half for the pairs.
    shares = counts.only(terms).multiply(0.5 / lengths.to_numpy()[:, None])
    return shares.tocsr().sqrt()


def sort(sorter: Sorter, sequences: pl.Series) -> Rows:
    """The number of each sequence's archetype."""
    return np.asarray(distances_to_centres(sorter, sequences).argmin(axis=1))


def distances_to_centres(sorter: Sorter, sequences: pl.Series) -> Floats:
    if RARE in sorter.terms:
        actions = set(sequences.explode(empty_as_null=False).unique())
        sequences = masked(sequences, actions - set(sorter.terms))
    counts = Counts.of(unordered(sequences, sorter.delimiters))
    points = profiles(counts, sorter.terms, sequences.list.len().clip(sorter.shortest))
    return squared_distances(points, np.array(sorter.centres))


def squared_distances(points: Any, centres: Floats) -> Floats:
    own = points.power(2).sum(axis=1)[:, None]
    return np.asarray((own - 2 * points @ centres.T + (centres**2).sum(axis=1)).clip(0))


def _nearest(points: Any, centres: Floats) -> Rows:
    return np.asarray((points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1))


@dataclass(frozen=True)
class Partition:
    """Weighted points in groups, which are numbered from 0 with none empty."""

    points: Any
    weights: Floats
    labels: Rows
    sizes: Floats
    centres: Floats

    @classmethod
    def of(cls, points: Any, weights: Floats, labels: Rows) -> "Partition":
        labels = np.unique_inverse(labels).inverse_indices
        sizes = np.bincount(labels, weights).astype(float)
        owner, width = np.repeat(np.arange(len(labels)), np.diff(points.indptr)), points.shape[1]
        cells = labels[owner] * width + points.indices
        sums = np.bincount(cells, points.data * weights[owner], len(sizes) * width)
        return cls(points, weights, labels, sizes, sums.reshape(-1, width) / sizes[:, None])

    def extended(self, points: Any, weights: Floats) -> "Partition":
        """Other points, each in the group with the nearest centre."""
        return Partition.of(points, weights, _nearest(points, self.centres))

    def settled(self) -> "Partition":
        """After moving each point to the nearest centre, until hardly any moves."""
        now = self
        for _ in range(MOST_ROUNDS):
            labels = _nearest(now.points, now.centres)
            if now.weights @ (labels != now.labels) <= RESTLESS * now.sizes.sum():
                break
            now = Partition.of(now.points, now.weights, labels)
        return now

    def joined(self) -> "Partition":
        """With one group fewer: the two whose joining adds the least spread (Ward, 1963)."""
        costs = self._apart() / np.add.outer(1 / self.sizes, 1 / self.sizes)
        np.fill_diagonal(costs, np.inf)
        one, other = np.unravel_index(costs.argmin(), costs.shape)
        labels = np.where(self.labels == other, one, self.labels)
        return Partition.of(self.points, self.weights, labels)

    def spread(self) -> float:
        """The mean squared distance from a point to its centre."""
        whole = self.weights @ self.points.power(2).sum(axis=1)
        return float(max(whole - self.sizes @ (self.centres**2).sum(axis=1), 0) / self.sizes.sum())

    def separation(self) -> float:
        """The mean silhouette (Rousseeuw, 1987), with root mean squares for mean distances."""
        squares, own = squared_distances(self.points, self.centres), np.arange(len(self.labels))
        squares += np.bincount(self.labels, self.weights * squares[own, self.labels]) / self.sizes
        size = self.sizes[self.labels]
        within = np.sqrt(squares[own, self.labels] * size / np.maximum(size - 1, 1) + BLUR)
        squares[own, self.labels] = np.inf
        beside = np.sqrt(squares.min(axis=1) + BLUR)
        widths = (beside - within) / np.maximum(beside, within)
        return float(np.average(widths * (size > 1), weights=self.weights))

    def overlap(self) -> float:
        """The share of the points that lie near the border between their two nearest centres."""
        if len(self.sizes) == 1:
            return 0.0
        squares = squared_distances(self.points, self.centres)
        nearest, second = np.argsort(squares, axis=1)[:, :2].T
        lead = np.diff(np.sort(squares, axis=1)[:, :2])[:, 0]
        return float(
            np.average(lead < BORDER * self._apart()[nearest, second], weights=self.weights)
        )

    def _apart(self) -> Floats:
        return np.asarray(cdist(self.centres, self.centres, "sqeuclidean"))
