"""A world is a set of tables, so one description serves simulation and exact methods alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, whole_number

MOST_STEPS = 10**10
TOLERANCE = 1e-9  # of a sum of probabilities

# What the agent sees in a state: any hashable value. Rewards and agents pick its parts by name, if it has names.
Percept = Any


def part_names(percept: Percept) -> tuple[str, ...]:
    """Those of a named tuple or a dataclass."""
    return tuple(each.name for each in fields(percept)) if is_dataclass(percept) else getattr(percept, "_fields", ())


class Definition(NamedTuple):
    """The functions that a world's tables came from. Those that `may_vary` might not give the same answers twice."""

    phases: Mapping[int, Callable[[Any, str], Any]]
    observe: Callable[[Any], Percept] | None
    is_terminal: Callable[[Any], bool] | None
    may_vary: bool = True


class Sizes(NamedTuple):
    """What an agent or a feature must make room for. `successors` is the most observations that one action at one
    observation can lead to."""

    observations: int
    actions: int
    successors: int


@dataclass(frozen=True, eq=False)
class Phase:
    """The transitions in force from `first_step` (counted from 1) until the next phase.

    Action `a` in state `s` is row `s * actions + a`, whose outcomes are `offsets[row]:offsets[row + 1]`.
    Two outcomes of a row may reach the same state with different fitness.
    """

    first_step: int
    offsets: NDArray[np.int64]
    probability: NDArray[np.float64]
    next_state: NDArray[np.int64]
    fitness: NDArray[np.float64]

    @property
    def row(self) -> NDArray[np.int64]:
        """The row that each outcome belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


@dataclass(frozen=True, eq=False, repr=False)
class World:
    """A finite, partly observed world. Arrays are indexed by state, and `percepts` by observation."""

    name: str
    actions: tuple[str, ...]
    percepts: tuple[Percept, ...]
    observation: NDArray[np.int64]
    start: NDArray[np.float64]
    terminal: NDArray[np.bool_]
    phases: tuple[Phase, ...]
    states: tuple[Any, ...]  # as the rules named them
    definition: Definition | None = None

    def __post_init__(self) -> None:
        if not _are_distributions(self.start, np.zeros(len(self.start), np.int64), 1)[0]:
            raise InputError(f"In world {self.name!r}, the start probabilities don't sum to 1.")
        if len(ended := np.flatnonzero(self.start * self.terminal)):
            raise InputError(f"World {self.name!r} can start in a terminal state, {self.states[ended[0]]}.")
        first_steps = [phase.first_step for phase in self.phases]
        if first_steps[:1] != [1] or first_steps != sorted(set(first_steps)):
            raise InputError(f"In world {self.name!r}, phases must begin at step 1 and follow in order.")
        for phase in self.phases:
            self._check(phase)

    def __repr__(self) -> str:
        return f"<World {self.name!r}: {len(self.start):,} states, {len(self.actions):,} actions>"

    def phase_at(self, step: int) -> Phase:
        return next(phase for phase in reversed(self.phases) if phase.first_step <= step)

    def _check(self, phase: Phase) -> None:
        sound = _are_distributions(phase.probability, phase.row, len(self.start) * len(self.actions))
        if not sound.all():
            state, action = divmod(int(sound.argmin()), len(self.actions))
            raise InputError(
                f"In world {self.name!r}, the outcomes of {self.actions[action]!r} on seeing "
                f"{self.percepts[self.observation[state]]} need probabilities that sum to 1."
            )
        if not np.isfinite(phase.fitness).all():
            raise InputError(f"World {self.name!r} has a fitness that isn't a finite number.")
        if phase.next_state.min() < 0 or phase.next_state.max() >= len(self.start):
            raise InputError(f"World {self.name!r} has a transition to a state that doesn't exist.")


@dataclass(frozen=True)
class Life:
    """How long an agent lives, and what counts.

    An episode ends in a terminal state or after `episode_steps`; the agent keeps what it has learned. With
    `test_episodes`, that many follow each finished episode, without learning and on top of `steps`, and only
    they earn fitness. With `scored_episodes`, only that many episodes earn it, from the first.
    """

    steps: int
    episode_steps: int | None = None
    test_episodes: int = 0
    scored_episodes: int | None = None

    def __post_init__(self) -> None:
        whole_number("The number of steps in a life", self.steps, 1, MOST_STEPS)
        whole_number("The number of test episodes", self.test_episodes, 0, MOST_STEPS)
        if self.scored_episodes is not None:
            whole_number("The number of scored episodes", self.scored_episodes, 1, MOST_STEPS)
            if self.test_episodes:
                raise InputError("A life can have scored episodes or test episodes, not both.")
        if self.episode_steps is not None:
            whole_number("The number of steps in an episode", self.episode_steps, 1, MOST_STEPS)
        elif self.test_episodes:
            raise InputError("Test episodes need episode_steps, or one might never end.")


@dataclass(frozen=True, eq=False)
class Family:
    """The worlds that an agent may be born into, with their relative weights (equal by default).

    `unseen` gives more worlds of the same sort, which no search may choose on. It is called only when they are needed.
    """

    worlds: tuple[World, ...]
    life: Life
    weights: tuple[float, ...] | None = None
    unseen: Callable[[], tuple[World, ...]] = tuple
    unseen_weights: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        if len({world.actions for world in self.worlds}) != 1:
            raise InputError("A family needs at least one world, and its worlds must share their actions.")
        if len({world.name for world in self.worlds}) != len(self.worlds):
            raise InputError("Each world of a family needs a name of its own. Give make_world a name for each.")
        if self.weights is not None and (
            len(self.weights) != len(self.worlds)
            or not all(isinstance(x, Real) and 0 < x < np.inf for x in self.weights)
        ):
            raise InputError(f"A family of {len(self.worlds)} worlds needs as many positive weights.")

    @property
    def actions(self) -> tuple[str, ...]:
        return self.worlds[0].actions

    @property
    def probabilities(self) -> NDArray[np.float64]:
        weights = np.array(self.weights or [1] * len(self.worlds), np.float64)
        return weights / float(weights.sum())


def _are_distributions(probability: NDArray[np.float64], row: NDArray[np.int64], rows: int) -> NDArray[np.bool_]:
    totals = np.bincount(row, np.where(probability < 0, np.nan, probability), rows)
    return np.abs(totals - 1) < TOLERANCE
