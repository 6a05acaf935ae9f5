"""Each column's out-of-bag permutation importance, over its standard error."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from earlybell.learn.counting import Floats
from earlybell.learn.forest.growing import Tree, bootstrap, grow
from earlybell.learn.forest.permuting import Shuffle, count_losses
from earlybell.learn.forest.splitting import Sample, Search
from earlybell.learn.forest.steps import Array, kernel


def importances(bins: Array, labels: Array, seeds: Array, threads: int) -> Floats:
    """Grows a tree from each seed. `labels` count from 0.

    A tree depends on its seed alone, so the number of threads changes nothing.
    """
    rows, columns = bins.shape
    bins, labels = np.ascontiguousarray(bins, np.uint8), labels.astype(np.uint32)
    losses = np.zeros((len(seeds), columns), np.int32)
    left_out = np.zeros(len(seeds), np.int64)

    def measure(part: slice) -> None:
        weights, order = np.zeros((2, rows), np.uint32)
        _measure_trees(
            Tree.empty(rows),
            Sample(bins, labels, weights, order, np.zeros(1, np.uint64)),
            Search.empty(columns, int(labels.max()) + 1),
            Shuffle.empty(rows, columns),
            math.isqrt(columns),
            seeds[part],
            losses[part],
            left_out[part],
        )

    size = math.ceil(len(seeds) / threads)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(measure, [slice(at, at + size) for at in range(0, len(seeds), size)]))
    drops = losses / np.maximum(left_out, 1)[:, None]
    mean, error = drops.mean(axis=0), drops.std(axis=0) / math.sqrt(len(seeds))
    return np.asarray(np.divide(mean, error, out=mean, where=error > 0))


@kernel
def _measure_trees(
    tree: Tree,
    sample: Sample,
    search: Search,
    shuffle: Shuffle,
    tries: int,
    seeds: Array,
    losses: Array,
    left_out: Array,
) -> None:
    for at in range(len(seeds)):
        sample.random[0] = seeds[at]
        drawn = bootstrap(sample)
        nodes = grow(tree, sample, search, drawn, tries)
        count_losses(tree, nodes, sample, drawn, shuffle, losses[at])
        left_out[at] = len(sample.rows) - drawn
