"""Counts windows of two sequences, in a table with a place for every combination of their symbols."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Integers
from orexis.core.compiling import inlined, kernel
from orexis.core.threads import share
from orexis.measures.classical import bits
from orexis.measures.classical.sequences import Codes
from orexis.measures.classical.spans import Spans, Window, batches

# By the target's present, its past, and the source's past.
Counts = NDArray[np.int64]

_BATCH, _BLOCK = 2**24, 2048
_FEWEST_TO_SHARE = 2**20  # steps; fewer are read in less time than threads take to start


def threads_for(steps: int, workers: int) -> int:
    return workers if steps >= _FEWEST_TO_SHARE else 1


def tabulate(
    target: Codes, source: Codes, sizes: tuple[int, int], window: Window, spans: Spans, workers: int
) -> Counts:
    """`sizes` are the two alphabets'."""
    y, x = (np.ascontiguousarray(each, np.int8 if max(sizes) <= 2**7 else np.int32) for each in (target, source))

    def count(batch: Spans, counts: NDArray[np.uint32]) -> None:
        _count(y, x, sizes, window, batch, np.empty(_BLOCK, np.min_scalar_type(max(len(counts), 2**8))), counts)

    return _summed(count, sizes, window, spans, workers)


def tabulate_bits(target: Codes, source: Codes, window: Window, spans: Spans, workers: int) -> Counts | None:
    """None unless both hold only 0 and 1, and the window is short."""
    if not bits.fits(window):
        return None
    both: list[bits.Words | None] = []
    share(bits.packed, (target, source), threads_for(len(target), workers), both.append)
    y, x = both
    return (
        None
        if y is None or x is None
        else _summed(partial(bits.count_bits, y, x, window), (2, 2), window, spans, workers)
    )


def _summed(
    count: Callable[[Spans, NDArray[np.uint32]], None],
    sizes: tuple[int, int],
    window: Window,
    spans: Spans,
    workers: int,
) -> Counts:
    table = np.zeros((sizes[0], sizes[0] ** window.history, sizes[1] ** window.source_history), np.int64)

    def counted(batch: Spans) -> NDArray[np.uint32]:
        counts = np.zeros(table.size, np.uint32)
        count(batch, counts)
        return counts

    def add(counts: NDArray[np.uint32]) -> None:
        np.add(table, counts.reshape(table.shape), out=table)

    threads = threads_for(steps := int(spans[-1, 1]), workers)
    share(counted, batches(spans, min(_BATCH, -(-steps // threads))), threads, add)
    return table


@kernel
def _count(
    target: NDArray[Any],
    source: NDArray[Any],
    sizes: tuple[int, int],
    window: Window,
    spans: Spans,
    keys: Integers,
    counts: NDArray[np.uint32],
) -> None:
    for span in range(len(spans)):
        for start in range(spans[span, 0], spans[span, 1], len(keys)):
            block = keys[: min(len(keys), spans[span, 1] - start)]
            block[:] = 0
            for lag in range(window.history + 1):
                _append(block, target[start - lag :], sizes[0])
            for lag in range(window.delay, window.delay + window.source_history):
                _append(block, source[start - lag :], sizes[1])
            for t in range(len(block)):
                counts[block[t]] += 1


@inlined
def _append(keys: Integers, digits: Codes, base: int) -> None:
    """A whole block at a time, which the processor does many steps to an instruction."""
    for t in range(len(keys)):
        keys[t] = keys[t] * base + digits[t]
