"""From each subject's rates to the estimates that are reported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.estimate import Estimate
from orexis.information.rate import Rate, mean_rate
from orexis.information.subject_rates import FEWEST_TO_SHARE, MEASURES

_WIDE = 0.25  # of one bit, or of a larger value


@dataclass(frozen=True, kw_only=True)
class Rates:
    """In bits a step, by the name of a measure or of a part. Each p-value is against a true rate of 0."""

    estimates: Mapping[str, Estimate]
    p_values: Mapping[str, float]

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
        return estimates | {"p_values": dict(self.p_values), "too_little_data": self.too_little_data}


def is_wide(estimate: Estimate) -> bool:
    return max(estimate.high - estimate.value, estimate.value - estimate.low) > _WIDE * max(estimate.value, 1)


class RateTable:
    """Rates by name and subject. Means leave out the subjects who have too few steps to be `usable`."""

    def __init__(self, rates: Mapping[str, Sequence[Rate]], bound: float) -> None:
        self._bound = bound
        self.usable = np.all([[rate.freedom > 0 for rate in rates[name]] for name in MEASURES], axis=0)
        self._rates = {name: _not_negative(each, self.usable) for name, each in rates.items()}

    def of(self, subject: int) -> dict[str, Any]:
        """The fields of a `Rates`."""
        return self._fields({name: each[subject] for name, each in self._rates.items()})

    def mean(self, among: Any = True) -> dict[str, Any]:
        chosen = np.flatnonzero(
            self.usable & among if (self.usable & among).any() else np.ones_like(self.usable) & among
        )
        return self._fields({name: mean_rate([each[i] for i in chosen]) for name, each in self._rates.items()})

    def shortfalls(self, name: str) -> NDArray[np.float64]:
        """By subject, how far a rate may read low for want of data."""
        return np.minimum([rate.common_shortfall for rate in self._rates[name]], self._bound)

    def _fields(self, rates: Mapping[str, Rate]) -> dict[str, Any]:
        return {
            "estimates": {name: rate.estimate(self._bound) for name, rate in rates.items()},
            "p_values": {name: rate.p_value for name, rate in rates.items()},
        }


def _not_negative(rates: Sequence[Rate], usable: Any) -> list[Rate]:
    """Chance puts some subjects below 0. Raising them would inflate the mean, so the others shrink to match."""
    values = np.array([rate.value for rate in rates])
    raised, counted = values.clip(0), values[usable]
    if len(counted) >= FEWEST_TO_SHARE and raised[usable].any():
        raised *= max(math.fsum(counted), 0) / math.fsum(raised[usable])
    return [rate._replace(value=value) for rate, value in zip(rates, raised.tolist(), strict=True)]
