"""Columns as small whole numbers, which is all that a tree needs of them."""

import numpy as np
from numpy.typing import NDArray

from earlybell.learn.columns import Column

BINS = 64


def binned(column: Column, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Each cell's bin. Gaps have one of their own, and categories fall in a random order."""
    codes, distinct = column.coded()
    if len(distinct) < BINS:
        bins = np.arange(len(distinct))
    else:
        # Bins narrow towards both ends, where a few extreme rows may carry all of the signal.
        shares = np.arange(len(distinct)) / len(distinct)
        spaced = shares if column.kind == "category" else np.arccos(1 - 2 * shares) / np.pi
        bins = (spaced * (BINS - 1)).astype(int)
    if column.kind == "category":
        rng.shuffle(bins)
    lookup = np.append(bins + 1, 0).astype(np.uint8)  # a gap is coded -1: the last cell
    return np.asarray(lookup[codes])
