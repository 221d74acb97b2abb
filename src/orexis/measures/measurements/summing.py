"""From each subject's rates to the estimates that are reported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Flags
from orexis.core.estimate import Estimate
from orexis.measures.estimator.pool_rates import MEASURES
from orexis.measures.estimator.rate import Rate, joined_rate, mean_rate, with_shared_variance
from orexis.measures.estimator.schedule import variance_between_blocks
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.subject_rates import SubjectRates

_WIDE = 0.25  # of one bit, or of a larger value


@dataclass(frozen=True, kw_only=True)
class Rates:
    """In bits a step, by the name of a measure or of a part. Each p-value is against a true rate of 0.

    Chance can put a `raw` value below 0 or above the bound, so those are the ones to average or to model.
    """

    estimates: Mapping[str, Estimate]
    p_values: Mapping[str, float]
    raw: Mapping[str, float]

    @property
    def plasticity(self) -> Estimate:
        return self.estimates["plasticity"]

    @property
    def empowerment(self) -> Estimate:
        return self.estimates["empowerment"]

    @property
    def too_little_data(self) -> bool:
        return any(is_wide(self.estimates[name]) for name in MEASURES)

    def cells(self) -> list[str]:
        return [str(self.estimates[name]) for name in MEASURES]

    def to_dict(self) -> dict[str, Any]:
        estimates = {name: each.to_dict() for name, each in self.estimates.items()}
        tests = {"p_values": dict(self.p_values), "too_little_data": self.too_little_data}
        return estimates | {"raw": dict(self.raw)} | tests


def is_wide(estimate: Estimate) -> bool:
    return max(estimate.high - estimate.value, estimate.value - estimate.low) > _WIDE * max(estimate.value, 1)


class RateTable:
    """Rates by name and subject. Means leave out the subjects who have too few steps to be `usable`.

    `subject` gives each row's. No estimate passes `limit` and, if `is_bounded`, no sum of the two passes `bound`.
    """

    def __init__(self, found: SubjectRates, subject: Codes, limit: float, is_bounded: bool) -> None:
        self._found, self._subject, self._limit, self._is_bounded = found, subject, limit, is_bounded
        self.names = list(found.rates)
        self.usable = np.all([[rate.best.freedom > 0 for rate in found.rates[name]] for name in MEASURES], axis=0)
        self.bound = limit
        means = [self._mean(name, self._chosen(True)).estimate(limit) for name in MEASURES]
        if is_bounded and sum(each.low for each in means) > limit:
            # Steps that aren't scored can carry information to those that are.
            scored = np.minimum(*(found.steps[name] for name in MEASURES))
            self.bound = limit * float(np.mean((np.bincount(subject) / np.maximum(scored, 1))[self._chosen(True)]))

    @classmethod
    def joined(cls, tables: Sequence["RateTable"]) -> "RateTable":
        """Each subject's rates over several tables of one log, each of which scored other rows."""
        first, found = tables[0], [each._found for each in tables]
        rates, steps, by_row = {}, {}, {}
        for name in first.names:
            parts = [zip(each.rates[name], each.steps[name].tolist(), strict=True) for each in found]
            rates[name] = [joined_rate(each) for each in zip(*parts, strict=True)]
            steps[name] = np.sum([each.steps[name] for each in found], axis=0)
            if name in first._found.by_row:
                by_row[name] = np.fmax.reduce([each.by_row[name] for each in found])
        whole = SubjectRates(
            rates, steps, by_row, first._found.blocks, frozenset().union(*(each.checks for each in found))
        )
        return cls(whole, first._subject, first._limit, first._is_bounded)

    @property
    def shares_a_schedule(self) -> bool:
        return self._found.blocks is not None

    @property
    def checks(self) -> frozenset[str]:
        return self._found.checks

    def of(self, subject: int) -> dict[str, Any]:
        """The fields of a `Rates`."""
        return self._fields({name: each[subject] for name, each in self._found.rates.items()})

    def mean(self, among: Flags | bool = True) -> dict[str, Any]:
        return self._fields({name: self._mean(name, self._chosen(among)) for name in self.names})

    def values(self, name: str) -> NDArray[np.float64]:
        """By subject, and raw."""
        return np.array([rate.best.value for rate in self._found.rates[name]])

    def variances(self, name: str) -> NDArray[np.float64]:
        return np.array([rate.best.variance for rate in self._found.rates[name]])

    def shortfalls(self, name: str) -> NDArray[np.float64]:
        """By subject, how far a rate may read low for want of data. A limit of 0 comes from a single label."""
        return np.minimum([rate.best.common_shortfall for rate in self._found.rates[name]], self._limit or 1)

    def by_row(self, name: str) -> Floats | None:
        """The bits gained on each row of the log, with NaN where it isn't scored. A classical estimator has none."""
        return self._found.by_row.get(name)

    def _chosen(self, among: Flags | bool) -> NDArray[np.bool_]:
        return np.asarray(self.usable & among if (self.usable & among).any() else np.ones_like(self.usable) & among)

    def _mean(self, name: str, chosen: NDArray[np.bool_]) -> Rate:
        rate = mean_rate([self._found.rates[name][i] for i in np.flatnonzero(chosen)])
        if (blocks := self._found.blocks) is None:
            return rate
        gains = self._found.by_row[name]
        rows = chosen[self._subject] & ~np.isnan(gains)
        return with_shared_variance(rate, *variance_between_blocks(gains[rows], self._subject[rows], blocks[rows]))

    def _fields(self, rates: Mapping[str, Rate]) -> dict[str, Any]:
        estimates = {name: rate.estimate(self._limit) for name, rate in rates.items()}
        if self._is_bounded and (total := sum(estimates[name].value for name in MEASURES)) > self.bound:
            estimates = {name: _scaled(each, self.bound / total) for name, each in estimates.items()}
        return {
            "estimates": estimates,
            "p_values": {name: rate.p_value for name, rate in rates.items()},
            "raw": {name: rate.best.value for name, rate in rates.items()},
        }


def _scaled(estimate: Estimate, factor: float) -> Estimate:
    value = estimate.value * factor
    return replace(estimate, value=value, low=min(estimate.low, value))
