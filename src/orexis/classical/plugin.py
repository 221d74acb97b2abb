"""Transfer entropy from counts (Schreiber 2000, "Measuring information transfer")."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orexis.classical.counting import Window, tabulate
from orexis.classical.sequences import Codes
from orexis.classical.spans import LONGEST_HISTORY, scored_spans
from orexis.core.errors import whole_number
from orexis.core.numbering import Indices, number_rows, ragged
from orexis.core.threads import worker_count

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
    history = whole_number("history", history, 0, LONGEST_HISTORY)
    source_history = whole_number("source_history", source_history, 1, LONGEST_HISTORY)
    delay, workers = whole_number("delay", delay, 0, LONGEST_HISTORY), worker_count(workers)
    spans = scored_spans(target, source, max(history, delay + source_history - 1), runs)
    if not len(spans):
        return math.nan
    sizes = int(target.max()) + 1, int(source.max()) + 1
    bits = (history + 1) * math.log2(sizes[0]) + source_history * math.log2(sizes[1])
    if bits <= math.log2(min(_LARGEST_TABLE, max(len(target), 2**12))):
        table = tabulate(target, source, sizes, Window(history, source_history, delay), spans, workers)
        present, past, cause = used = np.nonzero(table)
        return _information(past, present, cause, table[used])

    # Most combinations can't occur in so few steps, so only those that do are numbered.
    _, steps = ragged(spans[:, 0], spans[:, 1] - spans[:, 0])
    past = _windows(target, history)[steps - history]
    cause = _windows(source, source_history)[steps - delay - source_history + 1]
    present = target[steps].astype(np.int64)
    cell, firsts = number_rows(past, present, cause)
    return _information(past[firsts], present[firsts], cause[firsts], np.bincount(cell))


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
