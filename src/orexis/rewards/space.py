"""The rewards that a designer may choose from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown
from orexis.rewards.features import FixedFeature, Tracker

# Far above any useful reward, and far below overflow in a learner's values.
LARGEST_WEIGHT = 1e12

# A name, weights, or weights as text: "w1,w2,...".
Reward = str | Sequence[float] | NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class RewardSpace:
    """A reward has one weight for each name of each feature, in order. A search draws them from [−1, 1].

    The rewards that depend on fitness alone are the weighted sums of the rows of `fitness_only`.
    """

    features: tuple[FixedFeature | Tracker, ...]
    fitness_only: Sequence[Sequence[float]]
    named: Mapping[str, Sequence[float]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [name for feature in self.features for name in feature.names]

    @property
    def trackers(self) -> list[Tracker]:
        return [feature for feature in self.features if isinstance(feature, Tracker)]

    @property
    def is_tracked(self) -> NDArray[np.bool_]:
        """Which weights belong to features with state."""
        return np.array([isinstance(feature, Tracker) for feature in self.features for _ in feature.names])

    def weights(self, reward: Reward) -> NDArray[np.float64]:
        try:
            weights = np.array(self._listed(reward) if isinstance(reward, str) else reward, np.float64)
        except (TypeError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"A reward is a name or numbers separated by commas, not {reward!r}.") from None
        if weights.shape != (len(self.names),):
            raise InputError(
                f"This world's reward needs {len(self.names)} weights, but got {weights.size}. "
                f"In order, they are for: {'; '.join(self.names)}."
            )
        if not (np.abs(weights) <= LARGEST_WEIGHT).all():
            raise InputError(f"Reward weights must be finite numbers within ±{LARGEST_WEIGHT:g}.")
        return weights

    def _listed(self, text: str) -> Sequence[object]:
        name = text.strip().casefold()
        if name in self.named:
            return self.named[name]
        if name[:1].isalpha() and "," not in name:
            raise unknown("reward", text, self.named)
        return name.strip("[]()").replace("−", "-").split(",")
