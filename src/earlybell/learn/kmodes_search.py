"""The inner loops of k-modes: choosing a start, and descending from it.

`cells` has a category's code, or -1 for a gap, in each row and column. A tally has a slot for each
column's categories, from `offsets[column]` on, and one before them that takes the gaps.
"""

from typing import Any

import numpy as np

from earlybell.learn.forest.steps import Array, kernel, step
from earlybell.learn.kmodes_bits import Layout, mismatches, pack_rows

# Cells, their words, the words' layout, weights, offsets, and each column's commonest code.
Rows = tuple[Array, Array, Layout, Array, Array, Array]
# Modes; their words; tallies; at least the weight of each mode's runner-up, which saves most
# recounts; and the visit until which some rows have not met each cluster's present mode.
Clusters = tuple[Array, Array, Array, Array, Array]


@kernel
def tally(cells: Array, weights: Array, offsets: Array, labels: Array, tallies: Array) -> None:
    for row in range(len(cells)):
        cluster, weight = np.uint64(labels[row]), weights[row]
        for column in range(cells.shape[1]):
            tallies[cluster, np.uint64(offsets[column] + cells[row, column])] += weight


@kernel
def densities(cells: Array, offsets: Array, shares: Array, found: Array) -> None:
    """How common each row's values are, summed over its columns."""
    for row in range(len(cells)):
        density = 0.0
        for column in range(cells.shape[1]):
            density += shares[np.uint64(offsets[column] + cells[row, column])]
        found[row] = density


@kernel
def spread_rows(
    words: Array, layout: Layout, appeal: Array, draws: Array, nearest: Array, chosen: Array
) -> None:
    """Picks rows by appeal times distance from those picked: the best, or by lot if given draws."""
    for row in range(len(words)):
        nearest[row] = 1
    for cluster in range(len(chosen)):
        best, most, total = 0, 0.0, 0.0
        for row in range(len(words)):
            if cluster:
                distance = mismatches(words, row, words, chosen[cluster - 1], layout)
                nearest[row] = distance if cluster == 1 else min(distance, nearest[row])
            score = appeal[row] * nearest[row]
            total += score
            if score > most:
                best, most = row, score
        if len(draws):
            left = draws[cluster] * total
            for best in range(len(words)):
                left -= appeal[best] * nearest[best]
                if left < 0:
                    break
        chosen[cluster] = best


@kernel
def closest_rows(words: Array, layout: Layout, targets: Array, chosen: Array) -> None:
    """The row closest to each target, among those that differ from the rows already picked."""
    for cluster in range(len(chosen)):
        best, least = 0, 1 << 62
        for row in range(len(words)):
            distance = mismatches(words, row, targets, cluster, layout)
            if distance < least:
                for earlier in range(cluster):
                    if not mismatches(words, row, words, chosen[earlier], layout):
                        break
                else:
                    best, least = row, distance
        chosen[cluster] = best


@kernel
def assign(words: Array, centres: Array, layout: Layout, labels: Array, distances: Array) -> None:
    for row in range(len(words)):
        best, least = 0, 1 << 62
        for cluster in range(len(centres)):
            distance = mismatches(words, row, centres, cluster, layout)
            if distance < least:
                best, least = cluster, distance
        labels[row], distances[row] = best, least


@step
def _recount(slots: Array, cluster: int, first: int, stop: int, usual: int) -> tuple[int, float]:
    """The commonest code, the lowest of equals, and the runner-up's weight."""
    mode, most, second = usual, 0.0, 0.0
    for slot in range(first, stop):
        weight = slots[cluster, slot]
        if weight > most:
            mode, most, second = slot - first, weight, most
        elif weight > second:
            second = weight
    return mode, second


@step
def _join(table: Rows, clusters: Clusters, row: int, cluster: int) -> bool:
    """Counts a row into a cluster. Returns whether its mode changed."""
    cells, _, _, weights, offsets, _ = table
    modes, _, tallies, rivals, _ = clusters
    own, weight, is_changed = np.uint64(cluster), weights[row], False
    for column in range(cells.shape[1]):
        code, first, mode = cells[np.uint64(row), column], offsets[column], modes[own, column]
        tallies[own, np.uint64(first + code)] += weight
        # Multiplying saves branches that the processor could not foresee.
        joined = tallies[own, np.uint64(first + code)] * ((code >= 0) & (code != mode))
        leading = tallies[own, np.uint64(first + mode)]
        rivals[own, column] = max(rivals[own, column], min(joined, leading))
        if joined > leading and joined:
            modes[own, column], is_changed = code, True
    return is_changed


@step
def _leave(table: Rows, clusters: Clusters, row: int, cluster: int) -> bool:
    """Counts a row out of a cluster. Returns whether its mode changed."""
    cells, _, _, weights, offsets, usual = table
    modes, _, tallies, rivals, _ = clusters
    own, weight, is_changed = np.uint64(cluster), weights[row], False
    for column in range(cells.shape[1]):
        code, first, mode = cells[np.uint64(row), column], offsets[column], modes[own, column]
        tallies[own, np.uint64(first + code)] -= weight
        if tallies[own, np.uint64(first + mode)] <= rivals[own, column] and code == mode:
            modes[own, column], rivals[own, column] = _recount(
                tallies, cluster, first, offsets[column + 1] - 1, usual[column]
            )
            is_changed |= modes[own, column] != code
    return is_changed


@kernel
def sweep(
    table: Rows,
    clusters: Clusters,
    labels: Array,
    distances: Array,
    max_iter: int,
) -> tuple[int, bool]:
    """Huang's passes: each row moves to its nearest mode, and both modes change at once.

    Returns the number of passes, and whether the last moved nothing.
    """
    cells, words, layout, _, offsets, usual = table
    modes, centres, tallies, rivals, stale_until = clusters
    rows, columns = cells.shape
    for cluster in range(len(modes)):
        for column in range(columns):
            modes[cluster, column], rivals[cluster, column] = _recount(
                tallies, cluster, offsets[column], offsets[column + 1] - 1, usual[column]
            )
        pack_rows(modes, cluster, cluster + 1, layout[0], centres)
        stale_until[cluster] = rows
    visit, last_stale, last_move = 0, rows, 0
    for passes in range(1, max_iter + 1):
        for row in range(rows):
            visit += 1
            if visit > last_stale:
                break
            old: Any = np.int64(labels[row])
            new, least, is_own_stale = old, distances[row], stale_until[old] >= visit
            if is_own_stale:
                least = 1 << 30
            for cluster in range(len(modes)):
                if is_own_stale or stale_until[cluster] >= visit:
                    distance = mismatches(words, row, centres, cluster, layout)
                    is_nearer = (distance < least) | ((distance == least) & (cluster < new))
                    new = cluster if is_nearer else new
                    least = min(distance, least)
            labels[row], distances[row] = new, least
            if new == old:
                continue
            last_move = passes
            is_new_changed = _join(table, clusters, row, new)
            is_old_changed = _leave(table, clusters, row, old)
            for cluster, is_changed in ((new, is_new_changed), (old, is_old_changed)):
                if is_changed:
                    pack_rows(modes, cluster, cluster + 1, layout[0], centres)
                    stale_until[cluster] = last_stale = visit + rows
        if last_move < passes:
            return passes, True
    return max_iter, False
