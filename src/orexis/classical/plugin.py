"""Transfer entropy from counts (Schreiber 2000, "Measuring information transfer")."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orexis.classical.sequences import Codes
from orexis.classical.spans import LONGEST_HISTORY, Spans, batches, scored_spans
from orexis.core.compiling import inlined, kernel
from orexis.core.errors import whole_number
from orexis.core.numbering import Indices, number_rows, ragged
from orexis.core.threads import spread, worker_count

# For each combination that occurs: the target's past, its present, the source's past, and how often.
Cells = tuple[Indices, Indices, Indices, Indices]

_LARGEST_TABLE = 2**22
_BATCH, _BLOCK = 2**22, 2048


def plugin_rate(
    target: Codes,
    source: Codes,
    *,
    history: int,
    source_history: int,
    delay: int,
    runs: ArrayLike | None = None,
    workers: int | None = 1,
) -> float:
    """I(target now; `source_history` source symbols | `history` earlier target symbols) in bits, or NaN with no data.

    Codes count from 0, and -1 is a gap. The latest source symbol is `delay` steps old. `runs` holds the indices at
    which an unbroken run starts. No history crosses such a start, or a gap.
    """
    history = whole_number("history", history, 0, LONGEST_HISTORY)
    source_history = whole_number("source_history", source_history, 1, LONGEST_HISTORY)
    delay, workers = whole_number("delay", delay, 0, LONGEST_HISTORY), worker_count(workers)
    spans = scored_spans(target, source, max(history, delay + source_history - 1), runs)
    if not len(spans):
        return math.nan
    sizes = int(target.max()) + 1, int(source.max()) + 1
    bits = (history + 1) * math.log2(sizes[0]) + source_history * math.log2(sizes[1])
    if bits <= math.log2(min(_LARGEST_TABLE, max(len(target), 2**12))):
        return _information(*_tabulated(target, source, sizes, history, source_history, delay, spans, workers))
    _, steps = ragged(spans[:, 0], spans[:, 1] - spans[:, 0])
    past = _windows(target, history)[steps - history]
    cause = _windows(source, source_history)[steps - delay - source_history + 1]
    present = target[steps].astype(np.int64)
    cell, firsts = number_rows(past, present, cause)
    return _information(past[firsts], present[firsts], cause[firsts], np.bincount(cell))


def _information(past: Indices, present: Indices, cause: Indices, counts: Indices) -> float:
    def total(*columns: Indices) -> NDArray[Any]:
        alike, _ = number_rows(*columns)
        return np.bincount(alike, counts)[alike]

    ratio = (counts / total(past, cause)) / (total(past, present) / total(past))
    return max(0.0, float(np.sum(counts * np.log2(ratio)) / counts.sum()))


def _windows(codes: Codes, length: int) -> Indices:
    """At `t`, a number that only equal stretches `codes[t : t + length]` share. Each pass doubles the stretch."""
    if length == 0:
        return np.zeros(len(codes), np.int64)
    numbers, covered = codes.astype(np.int64).clip(min=0), 1
    while covered < length:
        if numbers.max() >= 2**31:
            numbers, _ = number_rows(numbers)
        shift = min(covered, length - covered)
        numbers, covered = numbers[:-shift] * (numbers.max() + 1) + numbers[shift:], covered + shift
    return numbers


def _tabulated(
    target: Codes,
    source: Codes,
    sizes: tuple[int, int],
    history: int,
    source_history: int,
    delay: int,
    spans: Spans,
    workers: int,
) -> Cells:
    """Counts in a table with a place for every combination."""
    shape = sizes[0] ** history, sizes[0], sizes[1] ** source_history
    narrow = np.int8 if max(sizes) <= 2**7 else np.int32
    target, source = np.ascontiguousarray(target, narrow), np.ascontiguousarray(source, narrow)
    table = np.zeros(math.prod(shape), np.int64)

    def count(batch: Spans) -> NDArray[np.uint32]:
        counts = np.zeros(len(table), np.uint32)
        keys = np.empty(_BLOCK, np.uint16 if len(table) <= 2**16 else np.uint32)
        _count(target, source, sizes, history, source_history, delay, batch, keys, counts)
        return counts

    def add(counts: NDArray[np.uint32]) -> None:
        np.add(table, counts, out=table)

    spread(count, batches(spans, min(_BATCH, -(-len(target) // workers))), workers, add)
    used = np.flatnonzero(table)
    past, present, cause = np.unravel_index(used, shape)
    return past, present, cause, table[used]


@kernel
def _count(
    target: Any,
    source: Any,
    sizes: Any,
    history: int,
    source_history: int,
    delay: int,
    spans: Any,
    keys: Any,
    counts: Any,
) -> None:
    for span in range(len(spans)):
        for start in range(spans[span, 0], spans[span, 1], len(keys)):
            block = keys[: min(len(keys), spans[span, 1] - start)]
            block[:] = 0
            for lag in range(history, -1, -1):
                _append(block, target[start - lag :], sizes[0])
            for lag in range(delay, delay + source_history):
                _append(block, source[start - lag :], sizes[1])
            for t in range(len(block)):
                counts[block[t]] += 1


@inlined
def _append(keys: Any, digits: Any, base: int) -> None:
    """A whole block at a time, which the processor does many steps to an instruction."""
    for t in range(len(keys)):
        keys[t] = keys[t] * base + digits[t]
