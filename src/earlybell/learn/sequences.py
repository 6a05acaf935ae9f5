"""Sequences of any hashable actions, as numbers, with each distinct sequence held once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from earlybell.learn.forest.steps import Array, kernel

Sequences = Iterable[Iterable[Hashable]] | pl.Series


@dataclass(frozen=True)
class Coded:
    """Actions and distinct sequences are both numbered in order of first appearance.

    Distinct sequence `n` is `codes[starts[n] : starts[n + 1]]`, and `copy_of` has the `n` of every
    sequence given.
    """

    actions: list[Any]
    codes: Array
    starts: Array
    copy_of: Array

    def __len__(self) -> int:
        return len(self.starts) - 1

    def weights(self, sample_weight: ArrayLike | None) -> Array:
        """How many sequences each distinct one stands for."""
        if sample_weight is None:
            return np.bincount(self.copy_of, minlength=len(self))
        given = np.asarray(sample_weight, dtype=float)
        if given.shape != self.copy_of.shape:
            raise ValueError(f"sample_weight needs {len(self.copy_of)} numbers, one to a sequence.")
        if not (np.isfinite(given) & (given >= 0) & (given == given.round())).all():
            raise ValueError("sample_weight counts repeats: give whole numbers, from 0 up.")
        return np.bincount(self.copy_of, given, len(self)).astype(np.int64)

    def frequencies(self, weights: Array) -> Array:
        """The weight of the sequences that hold each action."""
        totals, holders = np.zeros(len(self.actions), np.int64), np.full(len(self.actions), -1)
        _add_holders(self.codes, self.starts, weights, holders, totals)
        return totals


def coded(sequences: Sequences) -> Coded:
    if isinstance(sequences, pl.Series) and sequences.dtype != pl.Object:
        return _coded_column(sequences)
    numbers: dict[tuple[Hashable, ...], int] = defaultdict(count().__next__)
    copy_of = np.fromiter(map(numbers.__getitem__, map(_as_tuple, sequences)), np.int64)
    actions: dict[Hashable, int] = defaultdict(count().__next__)
    starts = starts_of(np.fromiter(map(len, numbers), np.int64))
    codes = np.fromiter(
        map(actions.__getitem__, chain.from_iterable(numbers)), np.int32, starts[-1]
    )
    return Coded(list(actions), codes, starts, copy_of)


def batches(sequences: Sequences, size: int) -> Iterator[Coded]:
    if isinstance(sequences, pl.Series):
        for start in range(0, len(sequences), size):
            yield coded(sequences.slice(start, size))
    else:
        rest = iter(sequences)
        while len(batch := coded(islice(rest, size))):
            yield batch


def starts_of(lengths: Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def _as_tuple(sequence: Iterable[Hashable]) -> tuple[Hashable, ...]:
    if sequence is None or isinstance(sequence, str):
        raise ValueError(f"Each sequence must be a list of actions, not {type(sequence).__name__}.")
    return tuple(sequence)


def _coded_column(column: pl.Series) -> Coded:
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if not isinstance(column.dtype, pl.List) or column.dtype.inner.is_nested():
        raise ValueError(f"The column must hold lists of plain values, not {column.dtype}.")
    if column.has_nulls():
        raise ValueError("The column has a null. Give an empty list for a sequence of no actions.")
    firsts, copy_of = _numbered(column)
    distinct = column.gather(firsts)
    flat = distinct.explode(empty_as_null=False)
    actions = flat.unique(maintain_order=True)
    codes = flat.replace_strict(actions, np.arange(len(actions), dtype=np.int32))
    starts = starts_of(distinct.list.len().to_numpy())
    return Coded(actions.to_list(), np.array(codes.to_numpy(), np.int32), starts, copy_of)


def _numbered(column: pl.Series) -> tuple[Array, Array]:
    """The first row with each value, and each row's place among those."""
    first = pl.col("row").first().over("value")
    rows = column.to_frame("value").with_row_index("row").select(first).to_series().to_numpy()
    return np.unique(rows, return_inverse=True)


@kernel
def _add_holders(
    codes: Array, starts: Array, weights: Array, holders: Array, totals: Array
) -> None:
    for sequence in range(len(weights)):
        for code in codes[starts[sequence] : starts[sequence + 1]]:
            totals[code] += weights[sequence] * (holders[code] != sequence)
            holders[code] = sequence
