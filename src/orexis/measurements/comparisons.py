"""Tests between subjects, with the subject as the unit: of groups, and along a covariate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc, stdtr

from orexis.core.estimate import Estimate, margin

Values = NDArray[np.float64]

_MOST_GROUPS_PAIRED = 12


@dataclass(frozen=True)
class Comparison:
    """One test of one measure. `estimate` is in bits a step, for a slope by unit of the covariate."""

    measure: str
    kind: str  # groups, difference or slope
    of: tuple[str, ...]  # the groups, the first less the second; or the covariate
    subjects: int
    estimate: Estimate | None
    p_value: float

    @property
    def label(self) -> str:
        if self.kind == "groups":
            return f"any difference among {len(self.of)} groups"
        return " − ".join(self.of) if self.kind == "difference" else f"slope along {self.of[0]}"

    def blurred(self, below: float, above: float) -> "Comparison":
        """Rates too weak to find all read 0. Their agreement is no sign that they are closer than that."""
        if self.estimate is None or not self.estimate.low <= 0 <= self.estimate.high:
            return self
        return replace(self, estimate=self.estimate.reaching(below, above))

    def to_dict(self) -> dict[str, Any]:
        tested = {"measure": self.measure, "kind": self.kind, "of": list(self.of), "subjects": self.subjects}
        return tested | {"estimate": self.estimate and self.estimate.to_dict(), "p_value": self.p_value}


def between_groups(measure: str, groups: Mapping[str, Values], shortfalls: Mapping[str, float]) -> list[Comparison]:
    """Welch's tests, which let variances differ. The pairs' p-values have Holm's correction.

    `shortfalls` says how low each group may read. A pair's interval is widened by the difference between them.
    """
    groups = {name: values for name, values in groups.items() if len(values) > 1}
    found = []
    if len(groups) > 2:
        # Each group may move up by its shortfall, and does so if that brings it nearer to the highest.
        top = max(each.mean() for each in groups.values())
        least = min(shortfalls[name] for name in groups)
        raised = [each + min(shortfalls[name] - least, top - each.mean()) for name, each in groups.items()]
        p_value = max(_any_difference(raised), _any_difference([*groups.values()]))
        found.append(Comparison(measure, "groups", tuple(groups), sum(map(len, raised)), None, p_value))
    pairs = list(combinations(groups, 2)) if len(groups) <= _MOST_GROUPS_PAIRED else []
    tests = [
        _difference(groups[first], groups[second], shortfalls[first] - shortfalls[second]) for first, second in pairs
    ]
    for pair, (estimate, _), p_value in zip(pairs, tests, _holm([p_value for _, p_value in tests]), strict=True):
        found.append(Comparison(measure, "difference", pair, sum(len(groups[x]) for x in pair), estimate, p_value))
    return found


def along(measure: str, name: str, covariate: Values, values: Values, shortfalls: Values) -> list[Comparison]:
    """A least-squares slope, with a standard error that lets the variance change along it (HC3)."""
    x, y, shortfalls = (each[~np.isnan(covariate)] for each in (covariate, values, shortfalls))
    if len(x) < 4 or np.ptp(x) == 0:
        return []
    unit = float(np.abs(x).max())
    x = x / unit - (x / unit).mean()
    slope, leverage = float(x @ y / (x @ x)), 1 / len(x) + x**2 / (x @ x)
    errors = (y - y.mean() - slope * x) / np.maximum(1 - leverage, 1e-9)
    if leverage.max() > 1 - 1e-9:  # one subject alone sets the slope, so its error says nothing
        errors[leverage.argmax()] = errors.std(ddof=1)
    variance, bias = float(((x * errors) ** 2).sum() / (x @ x) ** 2), float(x @ shortfalls / (x @ x))
    found, p_value = _t_test(slope, variance, len(x) - 2, bias)
    estimate = Estimate(found.value / unit, found.low / unit, found.high / unit)
    return [Comparison(measure, "slope", (name,), len(x), estimate, p_value)]


def _difference(first: Values, second: Values, bias: float) -> tuple[Estimate, float]:
    shares, sizes = np.array([_variance_of_mean(first), _variance_of_mean(second)]), np.array([len(first), len(second)])
    freedom = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
    return _t_test(float(first.mean() - second.mean()), float(shares.sum()), float(freedom), bias)


def _any_difference(groups: Sequence[Values]) -> float:
    count, means = len(groups), np.array([each.mean() for each in groups])
    weights, sizes = np.array([1 / _variance_of_mean(each) for each in groups]), np.array(list(map(len, groups)))
    between = weights @ (means - np.average(means, weights=weights)) ** 2 / (count - 1)
    unevenness = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (count**2 - 1)
    return float(fdtrc(count - 1, 1 / (3 * unevenness), between / (1 + 2 * (count - 2) * unevenness)))


def _variance_of_mean(values: Values) -> float:
    return max(float(values.var(ddof=1)), 1e-12) / len(values)  # a group of zeros is never known quite exactly


def _t_test(value: float, variance: float, freedom: float, bias: float) -> tuple[Estimate, float]:
    half, ratio = margin(variance, freedom) + abs(bias), max(abs(value) - abs(bias), 0) / math.sqrt(variance + 1e-300)
    return Estimate(value, value - half, value + half), float(2 * stdtr(freedom, -ratio))


def _holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return list(np.minimum(raised, 1)[order.argsort()].tolist())
