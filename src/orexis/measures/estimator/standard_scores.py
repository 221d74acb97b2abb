"""Features with a mean of 0 and a spread of 1. A constant becomes zero, and so is never taken."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.compiling import summing_kernel
from orexis.measures.estimator.series import Floats

# A row for each feature, and a column for each step asked for. Single precision halves the time to scan them.
Rows = NDArray[np.floating[Any]]

_LEAST_SPREAD = 1e-4
_PIECE = 1_024  # steps
_FEATURES_A_PASS = 16  # whose products, if found together, take as long as one pass for a single feature's


def standardise(rows: Rows) -> Rows:
    """In place."""
    _fill_moments(rows, 0, rows.shape[1], np.empty((len(rows), 2)), True)
    return rows


class StandardScores:
    """Those of `rows[:, steps]` in double precision, worked out only as they are asked for."""

    def __init__(self, rows: Rows, steps: slice) -> None:
        self._rows, self._steps, self._moments = rows, steps, np.empty((len(rows), 2))
        _fill_moments(rows, steps.start, steps.stop, self._moments, False)
        self.squares: Floats = (self._moments[:, 1] > 0) * float(steps.stop - steps.start)
        self._gram: dict[int, Floats] = {}

    def pieces(self, features: list[int] | slice) -> Iterator[Floats]:
        """Their scores, a few steps at a time, so that each piece stays in the processor's cache."""
        mean, factor = self._moments[features].T[..., np.newaxis]
        for start in range(self._steps.start, self._steps.stop, _PIECE):
            scores = self._rows[features, start : min(start + _PIECE, self._steps.stop)] - mean
            scores *= factor
            yield scores

    def __matmul__(self, vector: Floats) -> Floats:
        out = np.empty(len(self._rows))
        _fill_products(self._rows, self._steps.start, self._moments, vector, out)
        return out

    def gram(self, feature: int) -> Floats:
        """Its product with each feature. Once single ones have cost about as much as all would, all are found."""
        if feature not in self._gram and len(self._gram) * _FEATURES_A_PASS < len(self._rows):
            mean, factor = self._moments[feature]
            self._gram[feature] = self @ ((self._rows[feature, self._steps] - mean) * factor)
        elif feature not in self._gram:
            whole: Any = sum(each @ each.T for each in self.pieces(slice(None)))
            self._gram = dict(enumerate(whole))
        return self._gram[feature]


@summing_kernel
def _fill_moments(rows: Rows, first: int, end: int, out: Floats, also_scales: bool) -> None:
    """Each row's mean and inverse spread. Scaling it at once, while it is in the cache, saves a pass."""
    for j in range(len(rows)):
        total = squares = 0.0
        for t in range(np.uint64(first), np.uint64(end)):
            total += rows[j, t]
        mean = total / (end - first)
        for t in range(np.uint64(first), np.uint64(end)):
            squares += (rows[j, t] - mean) * (rows[j, t] - mean)
        spread = math.sqrt(squares / (end - first))
        factor = 1 / spread if spread > _LEAST_SPREAD else 0.0
        out[j, 0], out[j, 1] = mean, factor
        for t in range(rows.shape[1] if also_scales else 0):
            rows[j, t] = (rows[j, t] - mean) * factor


@summing_kernel
def _fill_products(rows: Rows, first: int, moments: Floats, vector: Floats, out: Floats) -> None:
    for j in range(len(rows)):
        total = 0.0
        for t in range(len(vector)):
            total += (rows[j, np.uint64(first + t)] - moments[j, 0]) * vector[t]
        out[j] = total * moments[j, 1]
