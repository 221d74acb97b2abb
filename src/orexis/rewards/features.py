"""A reward is a weighted sum of features. A feature is fixed for each transition, or keeps state over a life."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from orexis.worlds.world import Percept, Phase, World


class FixedFeature(ABC):
    """Gives each transition of a world a vector with one entry a weight."""

    names: tuple[str, ...]

    @abstractmethod
    def vectors(self) -> NDArray[np.float64]:
        """Every vector that the feature can give, one a row."""

    @abstractmethod
    def classify(self, world: World, phase: Phase) -> NDArray[np.int64]:
        """The row of `vectors` for each transition."""


@dataclass(frozen=True)
class Table(FixedFeature):
    """One weight for each named class of observation, paid on what is seen after the action, or before it."""

    names: tuple[str, ...]
    name_of: Callable[[Percept], str]
    timing: Literal["after", "before"] = "after"

    def vectors(self) -> NDArray[np.float64]:
        return np.eye(len(self.names))

    def classify(self, world: World, phase: Phase) -> NDArray[np.int64]:
        number = {name: i for i, name in enumerate(self.names)}
        classes = np.array([number[self.name_of(percept)] for percept in world.percepts], np.int64)
        state = phase.next_state if self.timing == "after" else phase.row // len(world.actions)
        return classes[world.observation[state]]


class Tracker(ABC):
    """A feature with state, and one weight. `value` and `update` are compiled, as an agent's rules are."""

    names: tuple[str]

    @abstractmethod
    def shape(self, observations: int, actions: int) -> tuple[int, ...]:
        """The shape of its state, which is zero at birth."""

    @staticmethod
    @abstractmethod
    def value(state: NDArray[np.float64], t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        """The feature at step `t`, counted from 1."""

    @staticmethod
    @abstractmethod
    def update(state: NDArray[np.float64], t: int, o_tm1: int, a_tm1: int, o_t: int) -> None: ...


class Recency(Tracker):
    """1 − 1/c, where c counts the steps since the action was last taken at this observation (Singh et al. 2010)."""

    names = ("an action not taken lately",)

    def shape(self, observations: int, actions: int) -> tuple[int, ...]:
        return observations, actions

    @staticmethod
    def value(state: NDArray[np.float64], t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        return 1 - 1 / float(t - state[o_tm1, a_tm1])

    @staticmethod
    def update(state: NDArray[np.float64], t: int, o_tm1: int, a_tm1: int, o_t: int) -> None:
        state[o_tm1, a_tm1] = t
