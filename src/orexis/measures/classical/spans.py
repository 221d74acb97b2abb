"""Which steps of two sequences have a whole history behind them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orexis.core.errors import InputError, whole_number
from orexis.measures.classical.sequences import Codes

# A row for each stretch of steps: its first, and the one after its last.
Spans = NDArray[np.int64]

LONGEST_HISTORY = 10**6


class Window(NamedTuple):
    """At step `t`: the target from `t - history` to `t`, and `source_history` source symbols up to `t - delay`."""

    history: int
    source_history: int
    delay: int

    @classmethod
    def checked(cls, history: object, source_history: object, delay: object) -> "Window":
        return cls(
            whole_number("history", history, 0, LONGEST_HISTORY),
            whole_number("source_history", source_history, 1, LONGEST_HISTORY),
            whole_number("delay", delay, 0, LONGEST_HISTORY),
        )

    @property
    def reach(self) -> int:
        return max(self.history, self.delay + self.source_history - 1)


def scored_spans(target: Codes, source: Codes, reach: int, runs: ArrayLike | None) -> Spans:
    """The steps that follow `reach` others in their run, with no gap in either sequence among them all."""
    if len(target) != len(source):
        raise InputError(
            f"The sequences differ in length: the source has {len(source):,} and the target {len(target):,}."
        )
    borders = np.asarray([] if runs is None else runs, np.int64)
    has_gaps = min(target.min(initial=0), source.min(initial=0)) < 0
    gaps = np.flatnonzero((target < 0) | (source < 0)) if has_gaps else borders[:0]
    starts = np.sort(np.concatenate([[0], borders, gaps + 1])) + reach
    stops = np.sort(np.concatenate([borders, gaps, [len(target)]])).clip(max=len(target))
    return np.column_stack([starts, stops]).compress(starts < stops, axis=0)


def batches(spans: Spans, steps: int) -> Iterator[Spans]:
    """The same steps in order, `steps` at a time."""
    ends = np.cumsum(spans[:, 1] - spans[:, 0])
    for done in range(0, int(ends[-1]), steps):
        until = min(done + steps, ends[-1])
        first, last = np.searchsorted(ends, [done + 1, until])
        batch = spans[first : last + 1].copy()
        batch[0, 0] = spans[first, 1] - (ends[first] - done)
        batch[-1, 1] -= ends[last] - until
        yield batch
