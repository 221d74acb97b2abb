"""An agent given as a plain function of the history, as a chain to enumerate. A state is a history."""

import math
import reprlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from orexis.agents.history import History
from orexis.core.errors import InputError, unknown
from orexis.core.estimate import SUM_TOLERANCE
from orexis.core.numbering import Indices
from orexis.measures.profiles.definitions import ACTION, OBSERVATION, POLICY, REWARD
from orexis.measures.profiles.dynamics import Dynamics
from orexis.measures.profiles.exact import Step

# By label, or in a list whose labels are 0, 1, ...
Chances = Mapping[Any, float] | Sequence[float] | NDArray[np.float64]

_CALL_WORK = 15  # a transition through Python functions, in rows


class Surroundings(Protocol):
    """A world, with whatever it must `know` besides the history."""

    observations: set[Hashable]

    def births(self) -> list[tuple[float, Any]]: ...

    def identify(self, action: Hashable) -> Hashable: ...

    def named(self, action: Hashable) -> Hashable: ...

    def outcomes(self, history: History, known: Any, action: Hashable) -> Iterator[tuple[Hashable, float, Any]]: ...


class FunctionWorld:
    def __init__(self, world: Callable[[History, Any], Chances]) -> None:
        self._world = world
        self.observations: set[Hashable] = set()

    def births(self) -> list[tuple[float, Any]]:
        return [(1.0, None)]

    def identify(self, action: Hashable) -> Hashable:
        return action

    named = identify

    def outcomes(self, history: History, known: Any, action: Hashable) -> Iterator[tuple[Hashable, float, Any]]:
        chances = _checked(self._world(history, action), "world", history)
        self.observations.update(chances)
        return ((observation, chance, None) for observation, chance in chances.items() if chance)


class TableWorld:
    """What it knows is the probability of each state and episode's age, given the history."""

    def __init__(self, dynamics: Dynamics) -> None:
        self._dynamics, percepts = dynamics, dynamics.world.percepts
        shown = dynamics.percepts_of_symbol
        self._labels = [percepts[o] if restart < 0 else (percepts[o], percepts[restart]) for o, restart in shown]
        self._numbers = {key: i for i, name in enumerate(dynamics.world.actions) for key in (name, i)}
        self.observations: set[Hashable] = set(self._labels)

    def births(self) -> list[tuple[float, Any]]:
        world, weights = self._dynamics.world, defaultdict[int, dict[tuple[int, int], float]](dict)
        for state in np.flatnonzero(world.start).tolist():
            weights[world.observation[state]][state, 0] = world.start[state]
        return [_normalised(each) for each in weights.values()]

    def identify(self, action: Hashable) -> int:
        if action not in self._numbers:
            raise unknown("action", str(action), self._dynamics.world.actions)
        return self._numbers[action]

    def named(self, action: Hashable) -> str:
        return self._dynamics.world.actions[self.identify(action)]

    def outcomes(self, history: History, known: Any, action: Hashable) -> Iterator[tuple[Hashable, float, Any]]:
        tables = self._dynamics.tables
        weights: dict[Hashable, dict[tuple[int, int], float]] = defaultdict(lambda: defaultdict(float))
        for (state, age), weight in known.items():
            row = self._dynamics.rows(len(history) + 1, state, age, self.identify(action))
            outcomes = tables.outcomes[tables.offsets[row] : tables.offsets[row + 1]]
            for chance, reached, symbol, ages in outcomes[["probability", "state", "symbol", "ages"]].tolist():
                weights[self._labels[symbol]][reached, (age + 1) * ages] += weight * chance
        return ((observation, *_normalised(each)) for observation, each in weights.items())


class Histories:
    """Keeps its steps, so that no function is called twice on one history. `readouts` gives the policy or reward.

    A slow agent gives its cost as `rows_per_transition`, so that a hopeless request is refused sooner.
    """

    def __init__(
        self,
        agent: Callable[[History], Chances],
        world: Surroundings,
        readouts: Mapping[int, Callable[[History], Hashable]],
    ) -> None:
        self.world, self._agent, self._readouts = world, agent, readouts
        self.actions: set[Hashable] = set()
        self._births = world.births()
        self._latest: list[tuple[History, Any]] = [((), known) for _, known in self._births]
        self._steps: list[Step] = []

    def start(self) -> tuple[Indices, NDArray[np.float64]]:
        return np.arange(len(self._births)), np.array([chance for chance, _ in self._births])

    def work(self, t: int) -> int:
        if t == 1:
            return len(self._births)
        before = self._steps[t - 2]
        effort: int = getattr(self._agent, "rows_per_transition", _CALL_WORK)
        return len(before.probability) ** 2 // (len(before.offsets) - 1) * (effort + t // 50)

    def lives(self, steps: int) -> Iterator[tuple[History, float]]:
        """Each history of this length with its probability, for a chain that has gone no further."""
        chances = self.start()[1]
        for t in range(1, steps + 1):
            step = self.step(t, set())
            chances = chances.repeat(np.diff(step.offsets)) * step.probability
        return zip((history for history, _ in self._latest), chances.tolist(), strict=True)

    def step(self, t: int, streams: set[int]) -> Step:
        if t > len(self._steps):
            self._steps.append(self._extend())
        return self._steps[t - 1]

    def _extend(self) -> Step:
        offsets, probability, reached = [0], [], []
        labels: dict[int, list[Hashable]] = {stream: [] for stream in (ACTION, OBSERVATION, *self._readouts)}
        chosen = choices(self._agent, [history for history, _ in self._latest])
        for (history, known), chances in zip(self._latest, chosen, strict=True):
            self.actions.update(map(self.world.identify, chances))
            for action, chance in chances.items():
                for observation, likelihood, learned in self.world.outcomes(history, known, action) if chance else ():
                    reached.append(((*history, (action, observation)), learned))
                    probability.append(chance * likelihood)
                    labels[ACTION].append(self.world.identify(action))
                    labels[OBSERVATION].append(observation)
            if POLICY in labels:
                labels[POLICY] += [self._readouts[POLICY](history)] * (len(reached) - offsets[-1])
            offsets.append(len(reached))
        if REWARD in labels:
            labels[REWARD] = [self._readouts[REWARD](history) for history, _ in reached]
        self._latest = reached
        streams: dict[int, NDArray[np.generic]] = {stream: _numbered(each) for stream, each in labels.items()}
        return Step(np.array(offsets), np.array(probability), np.arange(len(reached)), streams)


def choices(agent: Callable[[History], Chances], histories: Sequence[History]) -> Iterator[dict[Hashable, float]]:
    """The agent's chances after each history: from one call of its `batch`, if it has one."""
    returned: Any = map(agent, histories)
    if callable(batch := getattr(agent, "batch", None)):
        returned = batch(list(histories))
        if not hasattr(returned, "__len__") or len(returned) != len(histories):
            raise InputError(
                f"An agent's batch must return a list with probabilities for each of its {len(histories):,} "
                f"histories, not {reprlib.repr(returned)}."
            )
    return (_checked(each, "agent", history) for each, history in zip(returned, histories, strict=True))


def _numbered(labels: list[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    try:
        return np.array([numbers.setdefault(label, len(numbers)) for label in labels])
    except TypeError as error:
        raise InputError(f"A policy or a reward must be hashable, such as a number or a tuple: {error}.") from None


def _normalised(weights: Mapping[tuple[int, int], float]) -> tuple[float, dict[tuple[int, int], float]]:
    total = sum(weights.values())
    return total, {key: weight / total for key, weight in weights.items() if weight}


def _checked(returned: Any, who: str, history: History) -> dict[Hashable, float]:
    try:
        pairs = returned.items() if hasattr(returned, "items") else enumerate(returned)
        chances = {label: float(chance) for label, chance in pairs}
        total = math.fsum(chances.values())
        if min(chances.values()) >= 0 and abs(total - 1) <= SUM_TOLERANCE and not isinstance(returned, str | set):
            return {label: chance / total for label, chance in chances.items()}
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"After the history {reprlib.repr(history)}, the {who} returned {reprlib.repr(returned)}. It must return "
        "probabilities that sum to 1, as a list such as [0.2, 0.8] or a dict such as {'left': 1}."
    )
