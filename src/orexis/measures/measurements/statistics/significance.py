"""Tests of means, on one value a subject.

Rates are skewed to the right, so a small group that reads low by chance also has a small variance, and Student's and
Welch's tests reject too often. The first term of the Cornish–Fisher expansion (Johnson 1978) moves the critical values
to allow for that. It rests on a noisy estimate of the skewness, so here it lengthens one side of an interval, and never
shortens the other.

A sample's variance may also be low by chance. So it is never taken as less than the `noise`: the mean of its values'
own sampling variances, as in Knapp and Hartung's (2003) test for a meta-analysis.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, fdtrc, ndtri, stdtr

from orexis.core.estimate import Estimate, margin

Values = NDArray[np.float64]

LEVEL = 0.05
LEAST_VARIANCE = 1e-12  # a group of zeros is never known quite exactly


def t_test(value: float, variance: float, freedom: float, bias: float = 0, skew: float = 0) -> tuple[Estimate, float]:
    """The 95% interval and the p-value of an estimate whose skewness is `skew`, and which may be off by `bias`."""
    error, critical = math.sqrt(variance), margin(1, freedom)
    below = error * _critical_value(critical, -skew) + abs(bias)
    above = error * _critical_value(critical, skew) + abs(bias)
    t = math.copysign(max(abs(value) - abs(bias), 0), value) / error
    return Estimate(value, value - below, value + above), float(2 * stdtr(freedom, -_corrected(t, skew)))


def paired_test(differences: Values, bias: float = 0, noise: float = 0) -> tuple[Estimate, float]:
    """Student's test that the mean of each subject's difference is 0."""
    variance = _variance_of_mean(differences, noise)
    skew = _third_cumulant_of_mean(differences) / variance**1.5
    return t_test(float(differences.mean()), variance, len(differences) - 1, bias, skew)


def welch_test(
    first: Values, second: Values, bias: float = 0, noise: Sequence[float] = (0, 0)
) -> tuple[Estimate, float]:
    """The difference between two groups' means, whose variances may differ."""
    shares = _variance_of_mean(first, noise[0]), _variance_of_mean(second, noise[1])
    variance = sum(shares)
    freedom = variance**2 / (shares[0] ** 2 / (len(first) - 1) + shares[1] ** 2 / (len(second) - 1))
    skew = (_third_cumulant_of_mean(first) - _third_cumulant_of_mean(second)) / variance**1.5
    return t_test(float(first.mean() - second.mean()), variance, freedom, bias, skew)


def any_group_differs(groups: Sequence[Values], noise: Sequence[float] | None = None) -> float:
    """The larger p-value of Welch's analysis of variance, and of Alexander and Govern's corrected for skewness."""
    count, sizes = len(groups), np.array([len(each) for each in groups])
    means = np.array([each.mean() for each in groups])
    weights = 1 / np.array([*map(_variance_of_mean, groups, noise or [0] * count)])
    ts = (means - np.average(means, weights=weights)) * np.sqrt(weights)

    unevenness = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (count**2 - 1)
    welch = fdtrc(count - 1, 1 / (3 * unevenness), ts @ ts / (count - 1) / (1 + 2 * (count - 2) * unevenness))

    skews = np.array([*map(_third_cumulant_of_mean, groups)]) * weights**1.5
    corrected = np.array([_corrected(t, skew) for t, skew in zip(ts, skews, strict=True)])
    normal_scores = ndtri(stdtr(sizes - 1, -corrected))
    return float(max(welch, chdtrc(count - 1, normal_scores @ normal_scores)))


def any_condition_differs(values: Values) -> float:
    """Repeated-measures analysis of variance with Greenhouse and Geisser's correction. A row is a subject."""
    subjects, conditions = values.shape
    within = values - values.mean(axis=1, keepdims=True)
    covariance = np.cov(within.T) + LEAST_VARIANCE * (np.eye(conditions) - 1 / conditions)
    freedom = covariance.trace() ** 2 / (covariance**2).sum()  # the conditions less one, times their epsilon
    ratio = subjects * (within.mean(axis=0) ** 2).sum() / covariance.trace()
    return float(fdtrc(freedom, freedom * (subjects - 1), ratio))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrects p-values for their number."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return list(np.minimum(raised, 1)[order.argsort()].tolist())


def _variance_of_mean(values: Values, noise: float) -> float:
    return max(float(values.var(ddof=1)), noise, LEAST_VARIANCE) / len(values)


def _third_cumulant_of_mean(values: Values) -> float:
    """From the unbiased k-statistic, which needs three values."""
    count = len(values)
    return float(((values - values.mean()) ** 3).sum()) / (count * (count - 1) * (count - 2)) if count > 2 else 0.0


def _critical_value(critical: float, skew: float) -> float:
    """How many standard errors the interval reaches to the side that `skew` is positive for."""
    return critical + max(skew, 0) * (2 * critical**2 + 1) / 6


def _corrected(t: float, skew: float) -> float:
    """The size of statistic that would be as surprising as `t` if there were no skewness: `_critical_value` undone."""
    skew = max(-skew if t > 0 else skew, 0)  # an estimate below the truth needs the interval's upper side
    excess = max(abs(t) - skew / 6, 0)
    return 2 * excess / (1 + math.sqrt(1 + 4 * skew * excess / 3))
