"""A rate in bits a step, with its interval and its test."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from orexis.core.estimate import Estimate, margin
from orexis.measures.estimator.gains import Gain
from orexis.measures.estimator.tape import Timeline

BITS = 1 / math.log(2)
_MOST_BATCHES = 30


class Reading(NamedTuple):
    """One way to estimate a rate. Beyond chance, `value` may be low by `shortfall`, or high by `excess`.

    The `common_shortfall` is the part that is left in a mean over many subjects.
    """

    value: float
    variance: float
    freedom: float
    shortfall: float
    common_shortfall: float
    excess: float

    @property
    def low(self) -> float:
        return self.value - self.excess - margin(self.variance, self.freedom)

    @property
    def high(self) -> float:
        return max(self.value, 0.0) + self.shortfall + margin(self.variance, self.freedom)

    @property
    def p_value(self) -> float:
        """Against a true rate of 0. It is under 0.05 just when `low` is above 0."""
        if self.value <= self.excess or not self.freedom:
            return 1.0
        return float(2 * stdtr(self.freedom, (self.excess - self.value) / math.sqrt(self.variance + 1e-300)))


class Rate(NamedTuple):
    """The `best` reading, and the `least` and `most` of those that could be right if it is wrong.

    The interval spans all three, so a rate is significant only if each is: an intersection–union test (Berger 1982).
    """

    best: Reading
    least: Reading
    most: Reading

    @classmethod
    def of(cls, only: Reading) -> "Rate":
        return cls(only, only, only)

    def estimate(self, bound: float) -> Estimate:
        """A `bound` of 0 comes from a single label, and a longer log might hold a second."""
        low, high = min(self.best.low, self.least.low), max(self.best.high, self.most.high)
        return Estimate(self.best.value, low, high).clipped(0, bound or 1)

    @property
    def p_value(self) -> float:
        return max(self.best.p_value, self.least.p_value)


UNKNOWN = Rate.of(Reading(0.0, 0.0, 0, math.inf, math.inf, 0.0))


def readings_of(gain: Gain, timeline: Timeline) -> list[Reading]:
    """By unit, over its scored steps. Sums of long batches are nearly independent even where steps are not."""
    sizes, unit = np.maximum(timeline.sizes, 1), timeline.unit
    batches = np.minimum(np.clip(np.sqrt(sizes).astype(np.int64), 2, _MOST_BATCHES), sizes)
    is_scored, first_batch = timeline.by_row(np.ones(len(timeline.scored))), batches.cumsum() - batches
    scored_before = np.minimum(
        (is_scored.cumsum() - is_scored).astype(np.int64) - timeline.borders[unit], sizes[unit] - 1
    )
    batch = first_batch[unit] + scored_before * batches[unit] // sizes[unit]
    value = np.bincount(unit, gain.by_row) / sizes
    deviations = np.bincount(batch, gain.by_row - value[unit] * is_scored)
    spread = np.add.reduceat(deviations**2, first_batch) * batches / np.maximum(batches - 1, 1)
    biases = np.array([gain.shortfall, gain.common_shortfall, gain.excess]) / sizes * BITS
    columns = value * BITS, (spread + gain.doubt) * (BITS / sizes) ** 2, batches - 1, *biases
    return [Reading(*row) for row in np.array(columns).T.tolist()]


def joined_rate(parts: Sequence[tuple[Rate, int]]) -> Rate:
    """Of one subject, whose log was measured in parts with so many scored steps."""
    rates, steps = [rate for rate, steps in parts if steps], np.array([steps for _, steps in parts if steps])
    if len(rates) <= 1:
        return rates[0] if rates else UNKNOWN
    weights = steps / steps.sum()

    def joined(readings: Sequence[Reading]) -> Reading:
        table = np.array(readings)
        value, _, _, *biases = (weights @ table).tolist()
        return Reading(value, float(weights**2 @ table[:, 1]), float(table[:, 2].sum()), *biases)

    return Rate(*map(joined, zip(*rates, strict=True)))


def mean_rate(rates: Sequence[Rate]) -> Rate:
    """The mean over subjects, with the subject as the unit. Averaging shrinks chance, but not bias."""
    if len(rates) == 1:
        return rates[0]

    def mean(readings: Sequence[Reading]) -> Reading:
        values, variances, _, _, shortfalls, excesses = np.array(readings).T
        variance, shortfall = max(values.var(ddof=1), variances.mean()) / len(rates), shortfalls.mean()
        return Reading(*map(float, (values.mean(), variance, len(rates) - 1, shortfall, shortfall, excesses.mean())))

    return Rate(*map(mean, zip(*rates, strict=True)))


def with_shared_variance(rate: Rate, variance: float, freedom: float) -> Rate:
    """Adds a variance that all the subjects share, with Satterthwaite's degrees of freedom."""

    def widened(reading: Reading) -> Reading:
        total = reading.variance + variance
        shares = (reading.variance / total) ** 2 / reading.freedom + (variance / total) ** 2 / freedom
        return reading._replace(variance=total, freedom=1 / shares)

    return Rate(*map(widened, rate)) if variance > 0 and rate.best.freedom else rate
