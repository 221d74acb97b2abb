"""A sampled number with its 95% interval, and the intervals that Orexis uses for means."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

SUM_TOLERANCE = 1e-6  # for a user's probabilities, which may be in single precision
_FEWEST_EXPECTED = 4


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, sample: ArrayLike) -> "Estimate":
        """The mean of independent values, with Student's interval."""
        return mean_of(np.asarray(sample, np.float64).ravel())

    def exceeds(self, other: "Estimate | float", by: float = 0) -> bool | None:
        """Whether it is more than `by` above `other`, or None where the intervals leave that open."""
        low, high = (other.low, other.high) if isinstance(other, Estimate) else (other, other)
        return True if self.low > high + by else False if self.high <= low + by else None

    def clipped(self, least: float, most: float) -> "Estimate":
        """The same estimate, without the values that are impossible."""
        return Estimate(*(float(min(max(least, x), most)) for x in (self.value, self.low, self.high)))

    def reaching(self, below: float, above: float) -> "Estimate":
        """The same estimate, with an interval that goes at least so far from its value."""
        return Estimate(self.value, min(self.low, self.value - below), max(self.high, self.value + above))

    def to_dict(self) -> dict[str, float]:
        return {"value": self.value, "low": self.low, "high": self.high}

    def __str__(self) -> str:
        """Shows the interval's width to two figures, and the numbers to match."""
        width = self.high - self.low
        if not 0 < width < math.inf:
            return f"{self.value:,.6g} [{self.low:,.6g}, {self.high:,.6g}]"
        places = min(max(1 - math.floor(math.log10(width)), 0), 6)
        return f"{self.value:z,.{places}f} [{self.low:z,.{places}f}, {self.high:z,.{places}f}]"


def margin(variance: float, freedom: float) -> float:
    """Half the width of Student's 95% interval, for an estimate with this variance."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975)) * math.sqrt(variance) if freedom > 0 else math.inf


def unseen_share(count: int) -> float:
    """The 95% limit on the chance of something that never came up in `count` tries: about 3 / `count`."""
    return -math.expm1(math.log(0.05) / count)


def mean_of(sample: NDArray[np.float64]) -> Estimate:
    """The mean of independent values. One value alone gives an unbounded interval."""
    mean = float(sample.mean())
    if len(sample) == 1:
        return Estimate(mean, -math.inf, math.inf)
    half = margin(float(sample.var(ddof=1)) / len(sample), len(sample) - 1)
    return Estimate(mean, mean - half, mean + half)


def stratified_mean(sample: NDArray[np.float64], stratum: NDArray[np.int64], weights: NDArray[np.float64]) -> Estimate:
    """The weighted mean over strata, with Satterthwaite's degrees of freedom.

    A sample too small to expect a few values in every stratum is treated as a simple random one. That is decided by
    its size, since deciding by the counts that happened to come up would bias the mean.
    """
    counts = np.bincount(stratum, minlength=len(weights))
    if len(sample) * weights.min() < _FEWEST_EXPECTED or counts.min() < 2:
        return mean_of(sample)
    means = np.bincount(stratum, sample) / counts
    shares = weights**2 * np.bincount(stratum, (sample - means[stratum]) ** 2) / (counts - 1) / counts
    mean, variance = float(weights @ means), float(shares.sum())
    half = margin(variance, 1 / float(((shares / variance) ** 2 / (counts - 1)).sum())) if variance else 0.0
    return Estimate(mean, mean - half, mean + half)
