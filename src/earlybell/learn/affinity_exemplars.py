"""Choosing and judging exemplars, by the net similarity that affinity propagation maximises."""

from dataclasses import dataclass

import numpy as np

from earlybell.learn.affinity_inputs import blocks
from earlybell.learn.forest.steps import Array

# A choice is plainly poor if simple changes would win back this share of what it loses.
POOR = 0.1


@dataclass(frozen=True)
class Problem:
    """A row scores its weight times its similarity to its exemplar, or `own` if it is one."""

    similarities: Array
    weights: Array
    own: Array

    def labels(self, exemplars: Array) -> Array:
        parts = blocks(len(self.own), len(exemplars))
        labels = np.concatenate([self.similarities[p, exemplars].argmax(axis=1) for p in parts])
        labels[exemplars] = np.arange(len(exemplars))
        return labels

    def obvious(self) -> Array | None:
        """The exemplars, where all rows are equally alike and messages could only tie."""
        size = len(self.own)
        if size == 1:
            return np.arange(1)
        usual = self.similarities[0, 1]
        for row, values in enumerate(self.similarities):
            if (values[:row] != usual).any() or (values[row + 1 :] != usual).any():
                return None
        gains = self.own - self.weights * usual
        return np.union1d(np.flatnonzero(gains > 0), [gains.argmax()])

    def accepted(self, is_chosen: Array) -> Array:
        """The chosen exemplars, refined, or none if they are plainly a poor choice."""
        exemplars = np.flatnonzero(is_chosen)
        if not len(exemplars):
            return exemplars
        exemplars = self.refined(exemplars)
        return exemplars[:0] if self.is_poor(exemplars) else exemplars

    def refined(self, exemplars: Array) -> Array:
        """The member of each exemplar's cluster that serves it best."""
        labels, best = self.labels(exemplars), []
        for cluster in range(len(exemplars)):
            members = np.flatnonzero(labels == cluster)
            totals = self.own[members].copy()
            for part in blocks(len(members), len(members)):
                block = self.similarities[np.ix_(members[part], members)]
                np.fill_diagonal(block[:, part], 0)
                totals += self.weights[members[part]] @ block
            best.append(members[totals.argmax()])
        return np.sort(best)

    def scores(self, rows: slice) -> Array:
        """What these rows would score with each other row as their exemplar."""
        block = self.similarities[rows] * self.weights[rows, None]
        np.fill_diagonal(block[:, rows], -np.inf)
        return np.asarray(block)

    def is_poor(self, exemplars: Array) -> bool:
        """Whether adding one exemplar, or dropping those that do not pay, would gain much.

        Messages can stand still for many rounds with far too few exemplars, or with every row one.
        """
        size, labels = len(self.own), self.labels(exemplars)
        now = self.weights * self.similarities[np.arange(size), exemplars[labels]]
        now[exemplars] = self.own[exemplars]
        joining, ideal, fallback = now.copy(), np.empty(size), np.empty(size)
        joining[exemplars] = np.inf
        added = self.own - now
        for part in blocks(size, size):
            block = self.scores(part)
            ideal[part] = np.maximum(block.max(axis=1), self.own[part])
            others = block[:, exemplars]
            others[np.arange(len(block)), labels[part]] = -np.inf
            fallback[part] = others.max(axis=1)
            block -= joining[part, None]
            added += np.maximum(block, 0, out=block).sum(axis=0)
        dropped = np.maximum(np.bincount(labels, fallback - now), 0).sum()
        return bool(max(added.max(), dropped) > POOR * (ideal - now).sum())


def greedy_gains(similarities: Array, weights: Array, count: int) -> Array:
    """What the second exemplar adds, and the third and so on, if each is the best next one."""
    size = len(weights)
    parts, gains = blocks(size, size), []
    totals = sum(weights[part] @ similarities[part] for part in parts)
    served = similarities[:, np.argmax(totals)]
    worth = sum(
        weights[part] @ np.maximum(similarities[part] - served[part, None], 0) for part in parts
    )
    for _ in range(count):
        gains.append(max(np.max(worth), 0))
        better = np.maximum(served, similarities[:, np.argmax(worth)])
        moved = np.flatnonzero(better > served)
        for part in blocks(len(moved), size):
            rows = moved[part]
            lost = similarities[rows] - served[rows, None]
            worth -= weights[rows] @ np.clip(lost, 0, (better - served)[rows, None], out=lost)
        served = better
    return np.array(gains)
