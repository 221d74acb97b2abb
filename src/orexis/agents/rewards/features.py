"""A reward is a weighted sum of features. These are fixed for each transition; `trackers` has those with state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown, whole_number
from orexis.core.numbering import Indices, number_rows
from orexis.core.threads import worker_count
from orexis.worlds.channels.open_loop import open_loop_bounds
from orexis.worlds.channels.transitions import Transitions
from orexis.worlds.mistakes import raised
from orexis.worlds.world import Family, Percept, Phase, World, part_names

MOST_WEIGHTS = 1_000
_LARGEST_VALUE = 1e12


class Steps(NamedTuple):
    """Some transitions in one phase of a world, with the discount of the agent that takes them."""

    world: World
    phase: Phase
    gamma: float
    state: Indices
    action: Indices
    next_state: Indices
    fitness: NDArray[np.float64]

    @classmethod
    def of(cls, world: World, phase: Phase, gamma: float) -> Self:
        return cls(world, phase, gamma, *np.divmod(phase.row, len(world.actions)), phase.next_state, phase.fitness)

    def staying(self, state: Indices, action: Indices) -> Self:
        """Transitions that lead nowhere, and earn nothing."""
        return self._replace(state=state, action=action, next_state=state, fitness=np.zeros(len(state)))


class Values(NamedTuple):
    """Transition `i` has the values `vectors[index[i]]`, one a weight."""

    vectors: NDArray[np.float64]
    index: Indices  # type: ignore[assignment]

    @classmethod
    def of_numbers(cls, numbers: NDArray[np.float64]) -> Self:
        distinct = np.unique(numbers)  # asked for the index too, it would take several times as long
        return cls(distinct[:, np.newaxis], np.searchsorted(distinct, numbers))


class FixedFeature(ABC):
    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """One for each weight, worded to follow "a reward for"."""

    @abstractmethod
    def values(self, steps: Steps) -> Values: ...


class Fitness(FixedFeature):
    """The step's own fitness."""

    names = ("fitness",)

    def values(self, steps: Steps) -> Values:
        return Values.of_numbers(steps.fitness)


class EachStep(FixedFeature):
    """Always 1."""

    names = ("each step",)

    def values(self, steps: Steps) -> Values:
        return Values(np.ones((1, 1)), np.zeros(len(steps.state), np.int64))


@dataclass(frozen=True)
class Feature(FixedFeature):
    """One weight, on `value(before, action, after)`: a plain function of what is seen, and of the action's name."""

    name: str
    value: Callable[[Percept, str, Percept], float]

    @property
    def names(self) -> Sequence[str]:
        return (self.name,)

    def values(self, steps: Steps) -> Values:
        world = steps.world
        before, after = world.observation[steps.state], world.observation[steps.next_state]
        index, firsts = number_rows(before, steps.action, after)
        cases = zip(before[firsts].tolist(), steps.action[firsts].tolist(), after[firsts].tolist(), strict=True)
        found = [self._checked(world.percepts[o], world.actions[a], world.percepts[o_t]) for o, a, o_t in cases]
        distinct = Values.of_numbers(np.array(found, np.float64))
        return Values(distinct.vectors, distinct.index[index])

    def _checked(self, before: Percept, action: str, after: Percept) -> float:
        try:
            value = self.value(before, action, after)
        except Exception as error:
            raise InputError(f"For {action!r} on seeing {before}, {raised(f'feature {self.name!r}', error)}") from error
        if not (isinstance(value, Real | np.bool_) and abs(float(value)) <= _LARGEST_VALUE):
            raise InputError(
                f"Feature {self.name!r} gave {value!r} for {action!r} on seeing {before}. "
                f"It must give a number within ±{_LARGEST_VALUE:g}."
            )
        return value


@dataclass(frozen=True)
class Table(FixedFeature):
    """One weight for each named class of observation, paid on what is seen after the action, or before it."""

    classes: Sequence[str]
    name_of: Callable[[Percept], str]
    timing: Literal["after", "before"] = "after"

    def __post_init__(self) -> None:
        if self.timing not in ("after", "before"):
            raise unknown("timing", str(self.timing), ("after", "before"))

    @classmethod
    def over(cls, family: Family, parts: Sequence[str], timing: Literal["after", "before"] = "after") -> Self:
        """A class for each combination of these parts of the observation that occurs. True sorts before false."""
        parts = [parts] if isinstance(parts, str) else parts
        known = part_names(family.worlds[0].percepts[0])
        for part in parts:
            if part not in known:
                raise unknown("part of the observation", part, known)

        def name_of(seen: Percept) -> str:
            return " and ".join(_in_words(part, getattr(seen, part, None)) for part in parts)

        examples = {name_of(seen): seen for world in family.worlds for seen in world.percepts}
        if not parts or len(examples) > MOST_WEIGHTS:
            raise InputError(f"A table needs some parts, with at most {MOST_WEIGHTS:,} classes, not {len(examples):,}.")
        names = sorted(examples, key=lambda name: [_rank(getattr(examples[name], part, None)) for part in parts])
        return cls(tuple(names), name_of, timing)

    @property
    def names(self) -> Sequence[str]:
        return self.classes

    def values(self, steps: Steps) -> Values:
        """A class that isn't listed is paid nothing."""
        world, number = steps.world, {name: i for i, name in enumerate(self.classes)}
        classes = np.array([number.get(self.name_of(seen), len(number)) for seen in world.percepts], np.int64)
        state = steps.next_state if self.timing == "after" else steps.state
        return Values(np.eye(len(number) + 1, len(number)), classes[world.observation[state]])


@dataclass(frozen=True)
class ByAction(FixedFeature):
    """Splits each weight of `feature` into one for each of `actions`."""

    feature: FixedFeature
    actions: Sequence[str]

    @property
    def names(self) -> Sequence[str]:
        return [f"{action} with {name}" for name in self.feature.names for action in self.actions]

    def values(self, steps: Steps) -> Values:
        for action in self.actions:
            if action not in steps.world.actions:
                raise unknown("action", action, steps.world.actions)
        vectors, kind = self.feature.values(steps)
        index, firsts = number_rows(kind, steps.action)
        taken = np.array(steps.world.actions)[steps.action[firsts], np.newaxis] == np.array(self.actions)
        return Values((vectors[kind[firsts], :, np.newaxis] * taken[:, np.newaxis]).reshape(len(firsts), -1), index)


@dataclass(frozen=True)
class Empowerment(FixedFeature):
    """The potential empowerment of the state arrived in, over `steps` steps, in bits a step. It comes from the world's
    true rules."""

    steps: int = 3
    _solved: WeakKeyDictionary[Phase, Values] = field(default_factory=WeakKeyDictionary, repr=False, compare=False)

    names = ("empowerment",)

    def __post_init__(self) -> None:
        whole_number("The steps of empowerment", self.steps, 1, 10_000)

    def values(self, steps: Steps) -> Values:
        if steps.phase not in self._solved:
            moves, every = Transitions(steps.world, steps.phase), np.arange(len(steps.world.start))
            bits = open_loop_bounds(moves, every, self.steps, worker_count(None), lambda count: None)[:, 0]
            self._solved[steps.phase] = Values.of_numbers(bits.clip(0).round(6) / self.steps)
        by_state = self._solved[steps.phase]
        return Values(by_state.vectors, by_state.index[steps.next_state])


@dataclass(frozen=True)
class Shaping(FixedFeature):
    """γ Φ(after) − Φ(before), which leaves the optimal policy as it was (Ng, Harada and Russell 1999).

    Φ is what `potential` gives for staying in a state, or 0 in a terminal one. γ is the learner's.
    """

    potential: FixedFeature

    def __post_init__(self) -> None:
        if not isinstance(self.potential, FixedFeature):
            raise InputError("Shaping needs a potential that is fixed for each state, such as a table.")

    @property
    def names(self) -> Sequence[str]:
        return [f"the potential of {name}" for name in self.potential.names]

    def values(self, steps: Steps) -> Values:
        every = np.arange(len(steps.world.start))
        vectors, by_state = self.potential.values(steps.staying(every, np.zeros_like(every)))
        vectors = np.vstack([vectors, np.zeros(vectors.shape[1])])
        by_state = np.where(steps.world.terminal, len(vectors) - 1, by_state)
        before, after = by_state[steps.state], by_state[steps.next_state]
        index, firsts = number_rows(before, after)
        return Values(steps.gamma * vectors[after[firsts]] - vectors[before[firsts]], index)


def _in_words(part: str, value: object) -> str:
    words = part.replace("_", " ")
    if isinstance(value, bool | np.bool_):
        return words if value else f"not {words}"
    return f"{words} {value}"


def _rank(value: object) -> tuple[int, object]:
    """Sorts values of mixed types."""
    if isinstance(value, bool | np.bool_):
        return 0, not value
    if isinstance(value, tuple):
        return 2, [_rank(each) for each in value]
    return (1, value) if isinstance(value, Real) else (3, str(value))
