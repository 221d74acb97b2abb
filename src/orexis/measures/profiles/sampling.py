"""Chooses the numbers of particles and lifetimes.

Lives differ far more than filters do. So many lives get a small filter, and each larger filter corrects the one
before it on a few. The largest gives a lower and an upper bound, and the interval spans both.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.estimate import margin
from orexis.core.threads import spread
from orexis.measures.profiles.definitions import Quantity
from orexis.measures.profiles.filters import GROWTH, Filters
from orexis.measures.profiles.levels import GAP, HIGH, LOW, Batch, Level
from orexis.measures.profiles.results import Effort

_FIRST_PARTICLES = 16
_SMALL_VALUE = 0.05  # bits; anything less is wanted only as precisely as this
_RARE_LIFE = 3.0  # bits
_FEWEST_LIFETIMES = 32
# Work is counted, not timed, so that a seed gives one result. A core does over 100 million units a second.
_BATCH_WORK = 2_000_000
_BUDGET = 5_000_000  # over the square of the precision
# Rare lives hold much of the variance, so a level starts with this many lifetimes, if this much work allows.
_FIRST_PILOT, _LATER_PILOT = (2_000, 60_000_000), (500, 20_000_000)


class Solved(NamedTuple):
    """For each quantity, `terms` has a row (value, low, high) for each step, and a last row for their sum."""

    terms: list[NDArray[np.float64]]
    effort: Effort


class Sampler:
    """Estimates `quantities` on the same lifetimes. The first `judged` must reach the precision, on average."""

    def __init__(
        self, filters: Filters, quantities: Sequence[Quantity], judged: int, workers: int, tell: Callable[[float], None]
    ) -> None:
        self._filters, self._quantities, self._workers, self._tell = filters, quantities, workers, tell
        self._ends = np.cumsum([len(each.steps) + 1 for each in quantities])
        self._judged = self._ends[:judged] - 1
        self._levels: list[Level] = []
        self._lived = self._work = 0
        self._planned = math.inf

    def run(self, precision: float) -> Solved:
        """Samples until the interval's half-width is `precision` times the value, or the budget for that is spent."""
        budget, fixed = _BUDGET / precision**2, self._filters.fixed
        most = fixed or self._filters.most
        self._tell(0)
        self._add_level(min(_FIRST_PARTICLES, most), *_FIRST_PILOT)
        while True:
            top, mean = self._levels[-1], self._mean()[:, self._judged]
            tolerance = precision * max(_typical((mean[LOW] + mean[HIGH]) / 2), _SMALL_VALUE)
            gap = max(float(mean[GAP].mean()), 0.0)
            doubt = math.sqrt(top.variance[GAP, self._judged].mean() / top.lifetimes / len(self._judged))
            can_grow = top.particles < most and 2 * GROWTH * top.cost * _FEWEST_LIFETIMES < budget - self._work
            if top.particles < (fixed or 0) or (can_grow and gap - doubt > 0.6 * tolerance):
                self._add_level(min(GROWTH * top.particles, most), *_LATER_PILOT)
                continue
            more = self._lifetimes_to_add(max(tolerance - gap / 2, gap / 8), budget - self._work)
            if not more.any():
                return self._result(tolerance)
            # Early variances are rough, so no round does more than twice the work so far.
            work = float(more @ [level.cost for level in self._levels])
            self._planned, share = self._work + work, min(2 * self._work / work, 1)
            for level, count in zip(self._levels, more, strict=True):
                self._sample(level, math.ceil(share * count))

    def _mean(self) -> NDArray[np.float64]:
        return np.asarray(np.sum([level.mean for level in self._levels], axis=0))

    def _variance(self, level: Level) -> NDArray[np.float64]:
        """Of the two bounds. The sums allow for one rare life that wasn't sampled, so that none looks exact."""
        variance = level.variance[[LOW, HIGH]]
        variance[:, self._ends - 1] += _RARE_LIFE**2 / level.lifetimes
        return variance

    def _add_level(self, particles: int, lifetimes: int, work: int) -> None:
        coarser = 0
        if self._levels:
            self._levels[-1].demote()
            coarser = self._levels[-1].particles
        self._levels.append(level := Level(self._filters, self._quantities, particles, coarser))
        self._sample(level, _FEWEST_LIFETIMES)
        self._sample(level, min(lifetimes, int(work / level.cost)) - _FEWEST_LIFETIMES)

    def _lifetimes_to_add(self, wanted_margin: float, spare_work: float) -> NDArray[np.float64]:
        """For each level, on the cheapest way to that margin."""
        variance = np.array([self._variance(each)[:, self._judged].mean() for each in self._levels])
        cost = np.array([level.cost for level in self._levels])
        have = np.array([level.lifetimes for level in self._levels])
        allowed = (wanted_margin / margin(1.0, have.min() - 1)) ** 2
        if (variance / have).sum() <= allowed or spare_work < _BATCH_WORK:
            return np.zeros(len(have))
        more = np.maximum(1.03 * np.sqrt(variance / cost) * np.sqrt(variance * cost).sum() / allowed - have, 0)
        return np.asarray(more * min(spare_work / (more @ cost), 1))

    def _sample(self, level: Level, count: int) -> None:
        lifetimes = range(self._lived, self._lived + count)
        self._lived += len(lifetimes)
        size = max(int(_BATCH_WORK / level.cost), 1)

        def collect(batch: Batch) -> None:
            level.add(batch)
            self._work += batch.work
            self._tell(min(max(self._work / self._planned, 0.001), 1))

        batches = (lifetimes[first : first + size] for first in range(0, count, size))
        spread(level.sample, batches, self._workers, collect, lambda: self._filters.stop.fill(True))

    def _result(self, tolerance: float) -> Solved:
        levels = self._levels
        low, high = self._mean()[[LOW, HIGH]]
        errors = np.sqrt(np.sum([self._variance(level) / level.lifetimes for level in levels], axis=0))
        below, above = margin(1.0, min(level.lifetimes for level in levels) - 1) * errors
        # A lower bound that is far below 0 says no more than 0 does.
        low = np.where((high - low > below + above) & (high > 0), low.clip(0), low)
        # The bounds cross only by chance, and then neither says more than their middle.
        middle = (low + high) / 2
        rows = np.column_stack([middle, np.minimum(low, middle) - below, np.maximum(high, middle) + above])
        is_precise = (rows[self._judged, 2] - rows[self._judged, 1]).mean() / 2 <= 1.1 * tolerance
        effort = Effort(levels[-1].particles, sum(level.lifetimes for level in levels), bool(is_precise))
        return Solved(np.vsplit(rows, self._ends[:-1]), effort)


def _typical(values: NDArray[np.float64]) -> float:
    """Their root mean square."""
    return math.sqrt(np.mean(values**2))
