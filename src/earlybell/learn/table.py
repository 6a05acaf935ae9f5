"""Several columns at once as one matrix, without taking a table of numbers apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earlybell.learn.columns import NUMBER, columns_of, matrix_of, names_of, whole_codes
from earlybell.learn.counting import Floats

# Columns share one list of values if it is no longer than this.
SHARED_CODES = 30
CELLS_AT_ONCE = 30_000


class Table:
    def __init__(self, source: Any) -> None:
        """`source` is a frame or a 2-D array."""
        self.rows, self.names, self._matrix = len(source), names_of(source), matrix_of(source)
        self._columns = columns_of(source) if self._matrix is None else []
        self.kinds: list[str] = [column.kind for column in self._columns]
        if self._matrix is not None:
            self.kinds = ["boolean" if self._matrix.dtype == bool else "number"] * len(self.names)

    def numbers(self, positions: list[int], rows: int | None = None) -> Floats:
        """These columns, or their first rows, with NaN for gaps. It may be the source itself."""
        if self._matrix is not None:
            return np.asarray(_selected(self._matrix[:rows], positions), dtype=float)
        return np.array([self._numbers(position)[:rows] for position in positions], float).T

    def codes(self, positions: list[int]) -> tuple[NDArray[Any], list[Sequence[Any]]]:
        """These columns as codes or GAP, and for each the values of its codes, used or not."""
        if self._matrix is None:
            columns = [self._columns[position] for position in positions]
        else:
            matrix = _selected(self._matrix, positions)
            if matrix.dtype.kind == "b":
                return matrix.astype(np.int8), [(False, True)] * len(positions)
            if shared := whole_codes(matrix, SHARED_CODES):
                return shared[0], [shared[1]] * len(positions)
            columns = columns_of(np.asfortranarray(matrix))
        codes, values = zip(*(column.coded() for column in columns), strict=True)
        return np.array(codes, np.int32).T, list(values)

    def _numbers(self, position: int) -> NDArray[Any]:
        name, kind, values, categories = self._columns[position]
        if kind != "category":
            return values
        if not all(isinstance(category, NUMBER) for category in categories):
            raise ValueError(f"Column {name!r} has text, where numbers are needed.")
        return np.asarray(np.array([*categories, np.nan], float)[values])


def batches(matrix: NDArray[Any]) -> list[slice]:
    """Runs of rows short enough to stay in the processor's cache."""
    size = max(CELLS_AT_ONCE // matrix.shape[1], 64)
    return [slice(first, first + size) for first in range(0, len(matrix), size)]


def _selected(matrix: NDArray[Any], positions: list[int]) -> NDArray[Any]:
    if positions == list(range(matrix.shape[1])):
        return matrix
    return matrix.take(positions, axis=1) if matrix.flags.c_contiguous else matrix[:, positions]
