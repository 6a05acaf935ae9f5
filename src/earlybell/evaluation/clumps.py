"""Families of rows so large that a row's nearest neighbours are all its own copies.

Such a family is a clump: its rows hardly differ in any column, and nothing else is near. Honest
clusters, such as schools or kinds of student, are few, or leave their members room to differ.
"""

import numpy as np

from earlybell.evaluation.families import Numbers, linked
from earlybell.evaluation.neighbours import by_distance
from earlybell.learn.counting import Floats

# In squared distances. A row joins a neighbour if it is within REACH times that one's own furthest.
REACH, APART = 4, 4
# A clump's variance as a share of the table's: over all the columns, and in any one of them.
TIGHT, TIGHT_IN_EACH = 0.05, 0.3
# A table is made of so many different things at least, and a clump of over LARGE rows is no more
# than its share of them.
FEWEST_DIFFERENT, LARGE = 20, 30


def clumps(points: Floats, neighbours: Numbers, squares: Floats, step: float) -> Numbers:
    """A number for each row, which those of a clump share. Distances count as `step` at least."""
    alone = np.arange(len(points))
    row, place = np.nonzero(squares <= REACH * (squares[:, -1] + step)[neighbours])
    part = linked(len(points), row, neighbours[row, place])
    sizes = np.bincount(part)
    centres = _means(points, part)
    variances = _means((points - centres[part]) ** 2, part)
    is_tight = (
        (sizes >= neighbours.shape[1])
        & (sizes <= max(LARGE, len(points) / FEWEST_DIFFERENT))
        & (variances.sum(axis=1) <= TIGHT * points.var(axis=0).sum())
        & (variances.max(axis=1) <= TIGHT_IN_EACH)
    )
    different = np.vstack([centres[is_tight], points[~is_tight[part]]])
    if not is_tight.any() or len(different) < FEWEST_DIFFERENT:
        return alone
    to_next = by_distance(different, 2)[1][: is_tight.sum(), 1]
    is_clump = is_tight.copy()
    is_clump[is_tight] = to_next >= APART * (2 * variances[is_tight].sum(axis=1) + step)
    return np.where(is_clump[part], len(points) + part, alone)


def _means(points: Floats, part: Numbers) -> Floats:
    return np.column_stack([np.bincount(part, each) / np.bincount(part) for each in points.T])
