"""Rows of category codes packed into 64-bit words, so that many columns are compared at once.

Numba sees edits only to a kernel's own file: after one here, clear the cache of kmodes_search.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from earlybell.learn.forest.steps import Array, kernel, step

# Bits to a column, and a word with all but each column's top bit set.
Layout = tuple[int, int]


def packed(cells: Array, largest: int) -> tuple[Array, Layout]:
    """For each row and word, the codes and then the top bits of the columns that are not gaps."""
    bits = max(largest.bit_length(), 1)
    # The sign bit stays clear.
    per_word = 63 // bits
    ones = (2 ** (bits * per_word) - 1) // (2**bits - 1)
    words = np.empty((len(cells), -(-cells.shape[1] // per_word), 2), dtype=np.int64)
    pack_rows(cells, 0, len(cells), bits, words)
    return words, (bits, (ones << bits - 1) - ones)


@kernel
def pack_rows(cells: Array, first: int, stop: int, bits: int, words: Array) -> None:
    per_word, columns = 63 // bits, cells.shape[1]
    for row in range(first, stop):
        for word in range(words.shape[1]):
            codes = present = 0
            for place in range(min(per_word, columns - word * per_word)):
                code = cells[row, np.uint64(word * per_word + place)]
                codes |= max(code, 0) << bits * place
                present |= (code >= 0) << bits * place
            words[row, word, 0], words[row, word, 1] = codes, present << bits - 1


@intrinsic
def count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, given: builder.ctpop(given[0])


@step
def mismatches(words: Array, row: int, others: Array, other: int, layout: Layout) -> int:
    """The columns in which both rows have a value, and the values differ."""
    lows, count = layout[1], 0
    for word in range(words.shape[1]):
        differ = words[np.uint64(row), word, 0] ^ others[np.uint64(other), word, 0]
        # Adding carries any difference in a column's low bits into its top bit.
        differ |= (differ & lows) + lows
        count += count_bits(  # type: ignore[call-arg]
            differ & words[np.uint64(row), word, 1] & others[np.uint64(other), word, 1]
        )
    return count


@kernel
def all_mismatches(words: Array, centres: Array, layout: Layout, counts: Array) -> None:
    for row in range(len(words)):
        for cluster in range(len(centres)):
            counts[row, cluster] = mismatches(words, row, centres, cluster, layout)
