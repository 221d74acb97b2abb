"""Grouping and ungrouping rows of arrays, in time proportional to their size."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Unsigned
from orexis.core.compiling import kernel
from orexis.core.random_streams import draw

Indices = NDArray[np.int64]


def number_rows(*columns: NDArray[Any]) -> tuple[Indices, Indices]:
    """Gives equal rows one number, in order of appearance. Returns each row's number, and each number's first row.

    Each argument is one column or a block of them. Floats are equal when their bits are.
    """
    blocks = [each if each.itemsize == 8 else each.astype(np.int64) for each in columns]
    words = [each.view(np.uint64).reshape(len(each), -1) if len(each) else each[:0, None] for each in blocks]
    rows = np.ascontiguousarray(words[0] if len(words) == 1 else np.hstack(words), np.uint64)
    numbers, firsts = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    table = np.zeros(2 ** (3 * len(rows) // 2 + 1).bit_length(), np.uint32)
    return numbers, firsts[: _number(rows, table, numbers, firsts)]


def ragged(firsts: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """Lists the ranges `firsts[i] : firsts[i] + counts[i]`. Returns each entry's `i`, and the entries."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + np.repeat(firsts - counts.cumsum() + counts, counts)


@kernel
def _number(rows: Unsigned, table: NDArray[np.uint32], numbers: Indices, firsts: Indices) -> int:
    """`table` is a hash table of first rows, plus one."""
    count, mask = 0, np.uint64(len(table) - 1)
    for i in range(len(rows)):
        slot = np.uint64(0)
        for k in range(rows.shape[1]):
            slot += draw(rows[i, k], np.uint64(k + 1))
        while True:
            slot &= mask
            if table[slot] == 0:
                table[slot], numbers[i], firsts[count] = i + 1, count, i
                count += 1
                break
            other, same = np.int64(table[slot]) - 1, True
            for k in range(rows.shape[1]):
                same &= rows[i, k] == rows[other, k]
            if same:
                numbers[i] = numbers[other]
                break
            slot += np.uint64(1)
    return count
