"""Features that keep state over a life. Each has one weight."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from orexis.core.arrays import Doubles
from orexis.core.compiling import inlined
from orexis.worlds.world import Sizes


class Tracker(ABC):
    """`value` and `update` are compiled, as an agent's rules are. A planner also asks `value` about steps not taken.

    With `sees`, observations that agree in those parts are one to it. By default it sees what the agent does.
    """

    name: str
    sees: tuple[str, ...] | None = None

    def __init__(self, sees: str | Sequence[str] | None = None) -> None:
        if sees is not None:
            self.sees = (sees,) if isinstance(sees, str) else tuple(sees)

    @property
    def names(self) -> tuple[str]:
        name = getattr(self, "name", type(self).__name__)
        return (f"{name}, by {' and '.join(self.sees)}" if self.sees else name,)

    def shape(self, sizes: Sizes) -> tuple[int, ...]:
        """The shape of its state, an array of floats that is zero at birth."""
        return sizes.observations, sizes.actions

    def effort(self, sizes: Sizes, is_foreseen: bool) -> float:
        """Roughly what it adds to a step, against one of Q-learning. It `is_foreseen` if the agent is a planner."""
        return 0.5

    @staticmethod
    @abstractmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        """The feature at step `t`, counted from 1, before `update` has seen that step."""

    @staticmethod
    @abstractmethod
    def update(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> None: ...


class Recency(Tracker):
    """1 − 1/c, where c counts the steps since the action was last taken at this observation (Singh et al. 2010)."""

    name = "an action not taken lately"

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        return 1 - 1 / float(t - state[o_tm1, a_tm1])

    @staticmethod
    def update(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> None:
        state[o_tm1, a_tm1] = t


class Novelty(Tracker):
    """1/√n, on the nth time that the action is taken at this observation (Strehl and Littman 2008)."""

    name = "an action seldom taken"

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        return 1 / math.sqrt(state[o_tm1, a_tm1] + 1)

    @staticmethod
    def update(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> None:
        state[o_tm1, a_tm1] += 1


class VisitRecency(Tracker):
    """1 − 1/c, where c counts the steps since this observation was last arrived at."""

    name = "a sight not seen lately"

    def shape(self, sizes: Sizes) -> tuple[int, ...]:
        return (sizes.observations,)

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        return 1 - 1 / float(t - state[o_t])

    @staticmethod
    def update(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> None:
        state[o_t] = t


class VisitNovelty(Tracker):
    """1/√n, on the nth arrival at this observation."""

    name = "a sight seldom seen"

    def shape(self, sizes: Sizes) -> tuple[int, ...]:
        return (sizes.observations,)

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        return 1 / math.sqrt(state[o_t] + 1)

    @staticmethod
    def update(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> None:
        state[o_t] += 1


class Predictor(Tracker):
    """Predicts the next observation from counts, with one more count spread evenly over all observations.

    For each observation and action it keeps the total, and then pairs of a successor and its count.
    """

    def shape(self, sizes: Sizes) -> tuple[int, ...]:
        return sizes.observations, sizes.actions, 3 + 2 * sizes.successors

    @staticmethod
    def update(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> None:
        place = _place(state, o_tm1, a_tm1, o_t)
        state[o_tm1, a_tm1, place] = o_t
        state[o_tm1, a_tm1, place + 1] += 1
        state[o_tm1, a_tm1, 0] += 1


class Surprise(Predictor):
    """−log₂ of the chance that was given to what happened."""

    name = "surprise"

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        return -math.log2(_predicted(state, o_tm1, a_tm1, o_t, 0))


class LearningProgress(Predictor):
    """How many bits less surprising the step is once it has been learned from (Schmidhuber 1991)."""

    name = "learning progress"

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        return math.log2(_predicted(state, o_tm1, a_tm1, o_t, 1) / _predicted(state, o_tm1, a_tm1, o_t, 0))


@inlined
def _place(state: Doubles, o_tm1: int, a_tm1: int, o_t: int) -> int:
    """Where `o_t`'s pair is, or else the first free one. There is always one free."""
    place = 1
    while state[o_tm1, a_tm1, place + 1] and state[o_tm1, a_tm1, place] != o_t:
        place += 2
    return place


@inlined
def _predicted(state: Doubles, o_tm1: int, a_tm1: int, o_t: int, more: int) -> float:
    """The chance of `o_t`, had it happened `more` times more."""
    times, total = state[o_tm1, a_tm1, _place(state, o_tm1, a_tm1, o_t) + 1], state[o_tm1, a_tm1, 0]
    chance: float = (times + more + 1 / len(state)) / (total + more + 1)
    return chance
