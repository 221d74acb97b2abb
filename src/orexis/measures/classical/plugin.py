"""Transfer entropy from counts (Schreiber 2000, "Measuring information transfer")."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orexis.core.numbering import Indices, number_rows, ragged
from orexis.core.threads import worker_count
from orexis.measures.classical.counting import Counts, tabulate, tabulate_bits
from orexis.measures.classical.sequences import Codes, as_integers
from orexis.measures.classical.spans import Window, scored_spans

_LARGEST_TABLE = 2**22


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
    history, source_history, delay = window = Window.checked(history, source_history, delay)
    spans, workers = scored_spans(target, source, window.reach, runs), worker_count(workers)
    if not len(spans):
        return math.nan
    sizes = int(target.max()) + 1, int(source.max()) + 1
    if max(sizes) <= 2:  # a gap is never scored, so it may be either bit
        table = tabulate_bits(target > 0, source > 0, window, spans, workers)
        if table is not None:
            return _of_table(table)
    bits = (history + 1) * math.log2(sizes[0]) + source_history * math.log2(sizes[1])
    if bits <= math.log2(min(_LARGEST_TABLE, max(len(target), 2**12))):
        return _of_table(tabulate(target, source, sizes, window, spans, workers))

    # Most combinations can't occur in so few steps, so only those that do are numbered.
    _, steps = ragged(spans[:, 0], spans[:, 1] - spans[:, 0])
    past = _windows(target, history)[steps - history]
    cause = _windows(source, source_history)[steps - delay - source_history + 1]
    present = target[steps].astype(np.int64)
    cell, firsts = number_rows(past, present, cause)
    return _information(past[firsts], present[firsts], cause[firsts], np.bincount(cell))


def rate_of_bits(target: object, source: object, window: Window, workers: int) -> float | None:
    """`plugin_rate` straight from a user's arrays of equal length, if they hold only 0 and 1. It saves coding them."""
    y, x = as_integers(target), as_integers(source)
    if y is None or x is None or len(y) <= window.reach:
        return None
    table = tabulate_bits(y, x, window, np.array([[window.reach, len(y)]]), workers)
    return None if table is None else _of_table(table)


def _of_table(table: Counts) -> float:
    present, past, cause = used = np.nonzero(table)
    return _information(past, present, cause, table[used])


def _information(past: Indices, present: Indices, cause: Indices, counts: Indices) -> float:
    """From each combination that occurs of the target's past, its present and the source's past."""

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
