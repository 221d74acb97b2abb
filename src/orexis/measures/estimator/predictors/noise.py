"""How an amount scatters about its forecast: as a normal distribution, or a mixture if its tails are heavy."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from orexis.measures.estimator.series import Floats

_FIRST_SPREADS = np.array([0.5, 1.5, 6.0])  # as multiples of the median error
_ROUNDS = 10
_MOST_STEPS = 4_000  # that the mixture is fitted to
_LEAST_SPREAD = 1e-9


class Noise(NamedTuple):
    """Normal distributions centred on 0."""

    shares: Floats
    spreads: Floats

    @classmethod
    def of(cls, errors: Floats) -> "Noise":
        """By expectation–maximisation."""
        if not has_heavy_tails(errors):
            return cls(np.ones(1), np.array([math.sqrt(np.mean(errors**2)) + _LEAST_SPREAD]))
        errors = errors[:: -(-len(errors) // _MOST_STEPS)]
        spreads = _FIRST_SPREADS * np.median(abs(errors)) + _LEAST_SPREAD
        spreads[-1] = max(spreads[-1], errors.std())
        noise = cls(np.full(len(spreads), 1 / len(spreads)), spreads)
        for _ in range(_ROUNDS):
            members = noise._members(errors)
            counts = members.sum(axis=1) + 1e-9
            noise = cls(counts / len(errors), np.sqrt(members @ errors**2 / counts) + _LEAST_SPREAD)
        return noise

    @property
    def extra_parameters(self) -> int:
        return 2 * (len(self.shares) - 1)

    def chance_between(self, low: Floats, high: Floats) -> Floats:
        each = (share * (ndtr(high / spread) - ndtr(low / spread)) for share, spread in zip(*self, strict=True))
        return np.asarray(sum(each))

    def _members(self, errors: Floats) -> Floats:
        """By distribution and step, the chance that the error came from it."""
        spreads = self.spreads[:, np.newaxis]
        densities = np.log(self.shares[:, np.newaxis] / spreads) - (errors / spreads) ** 2 / 2
        densities = np.exp(densities - densities.max(axis=0))
        return np.asarray(densities / densities.sum(axis=0))


def has_heavy_tails(errors: Floats) -> bool:
    """Geary's test, at four standard errors: the mean size of normal errors is 0.798 of their root mean square."""
    return bool(np.mean(abs(errors)) < (0.798 - 4 * 0.212 / math.sqrt(len(errors))) * math.sqrt(np.mean(errors**2)))


def robust_errors(features: Floats, amounts: Floats, errors: Floats) -> Floats:
    """Held-out errors of a regression with Cauchy's weights, which wild steps can't bend. It starts from `errors`."""
    features = np.vstack([np.ones(len(amounts)), features])
    for _ in range(_ROUNDS // 2):
        weights = 1 / (1 + (errors / (3.5 * np.median(abs(errors)) + _LEAST_SPREAD)) ** 2)
        weighted = features * weights
        inverse = np.linalg.pinv(weighted @ features.T, rtol=1e-12, hermitian=True)
        errors = amounts - (inverse @ (weighted @ amounts)) @ features
    leverage = ((inverse @ weighted) * features).sum(axis=0)
    return np.asarray(errors / np.maximum(1 - leverage, 1e-6))
