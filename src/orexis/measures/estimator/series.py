"""One column of a role, in the forms that predictors read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from orexis.core.arrays import Flags
from orexis.logs.stream import MOST_AS_LABELS
from orexis.logs.symbols import GAP, rank

Codes = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]

BINS = 8
MOST_LEVELS = 256
_MOST_NAMES = 4_096  # with more different numbers, they are amounts and not names
_SMOOTH_ALPHABET = 4  # numbers are taken to act smoothly, so they are as hard to learn as this many symbols
_ROUNDING = 1e-7  # in standard scores


@dataclass(frozen=True, eq=False)
class Series:
    """`symbols` are numbered from the commonest, so that no label matters.

    Numbers also have `bins` of equal frequency, standardised `values`, and normal `scores` of their ranks, which are
    0 in a gap. Their symbols are the bins, unless the numbers recur so often that they may really be names.
    If the numbers are changes from step to step, `positions` holds what changed, in the unit of the `values`.
    """

    symbols: Codes
    bins: Codes | None = None
    values: Floats | None = None
    scores: Floats | None = None
    positions: Floats | None = None

    @cached_property
    def alphabet(self) -> int:
        return int(self.symbols.max()) + 1

    @property
    def amounts(self) -> Floats:
        """Its normal scores or, for labels, whether it is the commonest."""
        return 1.0 * (self.symbols == 0) if self.scores is None else self.scores

    @property
    def difficulty(self) -> int:
        """How many symbols it is as hard to learn as."""
        return self.alphabet if self.bins is None else _SMOOTH_ALPHABET

    @property
    def may_be_names(self) -> bool:
        return self.bins is None or self.alphabet > BINS

    def __getitem__(self, rows: Codes | Flags | slice) -> "Series":
        return Series(*(None if each is None else each[rows] for each in self._arrays))  # type: ignore[arg-type]

    def spread(self, rows: Codes, length: int) -> "Series":
        """Puts its steps at `rows` of a longer series, with gaps between."""
        arrays: list[Any] = []
        for each, gap in zip(self._arrays, (GAP, GAP, 0, 0, 0), strict=True):
            arrays.append(None if each is None else np.full(length, gap, each.dtype))
            if each is not None:
                arrays[-1][rows] = each
        return Series(*arrays)

    @property
    def _arrays(self) -> tuple[Any, ...]:
        return self.symbols, self.bins, self.values, self.scores, self.positions


def labelled(codes: Codes) -> Series:
    return Series(_by_frequency(codes))


def numeric(numbers: Floats) -> Series:
    """The same series for any unit, origin and sign of the numbers."""
    known = np.flatnonzero(~np.isnan(numbers))
    distinct, place, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    if len(distinct) <= MOST_AS_LABELS:
        return labelled(place).spread(known, len(numbers))
    values = (distinct.astype(np.float64) / np.abs(distinct).max())[place]
    values = (values - values.mean()) / values.std()
    if _leans_down(values):
        values, place, counts = -values, len(distinct) - 1 - place, counts[::-1]
    bins, scores = _classes(counts, BINS)[place], ndtri(mid_ranks(counts))[place]
    symbols = _by_frequency(place) if recur(len(distinct), len(known)) else bins
    return Series(symbols, bins, values, scores).spread(known, len(numbers))


def _leans_down(values: Floats) -> bool:
    """Just one of x and −x does: the one that is skewed downward or, if neither is, that starts below its mean."""
    if abs(skew := np.mean(values * values * values)) > _ROUNDING:
        return bool(skew < 0)
    return bool(values[(abs(values) > _ROUNDING).argmax()] < 0)


def quantiles(counts: Codes, most: int) -> Codes:
    """Puts rising values, which have these `counts`, in at `most` so many classes. They are numbered from 0."""
    return np.arange(len(counts)) if len(counts) <= most else rank(_classes(counts, most).astype(np.int64), most)[1]


def joined_codes(first: Codes, second: Codes) -> Codes:
    """A number for each pair that occurs. The second may be a gap."""
    width = int(second.max()) + 2
    return rank(first.astype(np.int64) * width + second + 1, (int(first.max()) + 1) * width)[1]


def recur(distinct: int, steps: int) -> bool:
    """Whether so few different numbers come up often enough to be learned one by one, as labels are."""
    return distinct <= min(_MOST_NAMES, steps / 2)


def mid_ranks(counts: Codes | Floats) -> Floats:
    return np.asarray((counts.cumsum() - counts / 2) / counts.sum())


def _classes(counts: Codes, count: int) -> Codes:
    """Of equal frequency, but a very common value, such as no payoff, takes the room of two and leaves the rest."""
    weights = counts.astype(np.float64)
    while weights.max() > 1.01 * (most := max(2 * weights.sum() / count, 1)):
        weights = np.minimum(weights, most)
    return (mid_ranks(weights) * count).astype(np.int32)


def _by_frequency(codes: Codes) -> Codes:
    """Ties go to the symbol that is seen first."""
    known = codes[codes != GAP]
    counts = np.bincount(known)
    first_seen = np.full(len(counts), len(codes))
    np.minimum.at(first_seen, known, np.arange(len(known)))
    return np.asarray(np.append(np.lexsort((first_seen, -counts)).argsort(), GAP).astype(np.int32)[codes])
