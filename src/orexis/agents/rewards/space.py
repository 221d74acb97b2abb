"""The rewards that a designer may choose from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.features import MOST_WEIGHTS, FixedFeature, Shaping, Steps, Values
from orexis.agents.rewards.fitness_alone import rows_of_fitness_alone
from orexis.agents.rewards.trackers import Tracker
from orexis.core.errors import InputError, unknown
from orexis.core.numbering import number_rows
from orexis.worlds.world import Family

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

    def __post_init__(self) -> None:
        for feature in self.features:
            if not isinstance(feature, FixedFeature | Tracker):
                raise InputError(f"{feature!r} isn't a reward feature, such as orexis.Novelty().")
        if not 0 < len(self.names) <= MOST_WEIGHTS:
            raise InputError(f"A reward needs from 1 to {MOST_WEIGHTS:,} weights, not {len(self.names):,}.")

    @classmethod
    def over(
        cls, family: Family, features: Sequence[FixedFeature | Tracker], known: Sequence[Sequence[float]] = ()
    ) -> Self:
        """Works out which rewards depend on fitness alone in these worlds, and which is fitness itself.

        Some may be `known` already, such as one that pays fitness a step late.
        """
        space = cls(tuple(features), [])
        steps = [Steps.of(world, phase, 1.0) for world in family.worlds for phase in world.phases]
        fitness = np.concatenate([each.fitness for each in steps])
        vectors, index = space.values(steps)
        _, firsts = number_rows(index, fitness)
        vectors, fitness = vectors[index[firsts]], fitness[firsts]
        itself = space._paying(vectors, fitness)
        if itself is None and not known:
            return space
        rows = rows_of_fitness_alone(vectors, fitness, space._steady_groups, known)
        return cls(space.features, rows, {} if itself is None else {"fitness": itself.tolist()})

    @property
    def names(self) -> list[str]:
        """A name that repeats is numbered."""
        names = [name for feature in self.features for name in feature.names]
        return [f"{name} ({names[:i].count(name) + 1})" if name in names[:i] else name for i, name in enumerate(names)]

    @property
    def trackers(self) -> list[Tracker]:
        return [feature for feature in self.features if isinstance(feature, Tracker)]

    @property
    def is_tracked(self) -> NDArray[np.bool_]:
        """Which weights belong to features with state."""
        return np.array([isinstance(feature, Tracker) for feature in self.features for _ in feature.names])

    def values(self, steps: Sequence[Steps]) -> Values:
        """Of all the transitions of `steps` in turn, with 0 for the features that keep state."""
        total, parts = sum(len(each.state) for each in steps), []
        for feature in self.features:
            if isinstance(feature, Tracker):
                parts.append(Values(np.zeros((1, 1)), np.zeros(total, np.int64)))
                continue
            found = [feature.values(each) for each in steps]
            firsts = np.cumsum([0] + [len(each.vectors) for each in found])
            vectors = np.vstack([each.vectors for each in found]) + 0.0
            number, distinct = number_rows(vectors)
            index = np.concatenate([first + each.index for first, each in zip(firsts, found, strict=False)])
            parts.append(Values(vectors[distinct], number[index]))
        index, firsts = number_rows(*(part.index for part in parts))
        return Values(np.hstack([part.vectors[part.index[firsts]] for part in parts]), index)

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

    def check_has_fitness(self) -> None:
        if not len(self.fitness_only):
            raise InputError(
                "No weights of this world's features make a reward that follows fitness alone, so there is no "
                f"baseline. Add the fitness feature. The weights are for: {'; '.join(self.names)}."
            )

    def _listed(self, text: str) -> Sequence[object]:
        name = text.strip().casefold()
        if name in self.named:
            return self.named[name]
        if name == "fitness":
            self.check_has_fitness()
        if name[:1].isalpha() and "," not in name:
            raise unknown("reward", text, self.named)
        return name.strip("[]()").replace("−", "-").split(",")

    @property
    def _steady_groups(self) -> NDArray[np.bool_]:
        """By fixed feature, which weights are its own. Shaping, which follows γ, is out."""
        owner = np.repeat(np.arange(len(self.features)), [len(feature.names) for feature in self.features])
        usable = [i for i, feature in enumerate(self.features) if not isinstance(feature, Shaping | Tracker)]
        return np.equal.outer(usable, owner)

    def _paying(self, vectors: NDArray[np.float64], wanted: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """Weights that pay exactly `wanted`, from one feature if that is enough."""
        for used in [*self._steady_groups, self._steady_groups.sum(axis=0) > 0]:
            weights = np.zeros(len(used))
            solved = np.linalg.lstsq(vectors[:, used], wanted)[0]
            largest = np.abs(solved).max(initial=0)
            weights[used] = [float(f"{each:.12g}") if abs(each) > 1e-11 * largest else 0 for each in solved]
            if np.allclose(vectors @ weights, wanted, 0, 1e-9 * np.abs(wanted).max()):
                return weights
        return None
