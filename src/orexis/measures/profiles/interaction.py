"""`Interaction`: an agent in a world, each built in or given as a plain function."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from orexis.agents.history import History
from orexis.agents.rewards.space import Reward
from orexis.core.errors import InputError, whole_number
from orexis.core.progress import Meter, Progress
from orexis.logs.log import Log
from orexis.measures.profiles.definitions import KINDS, POLICY, REWARD, Entropy, Interval, ceiling_of, dilemma_bound
from orexis.measures.profiles.exact import TooLargeError, enumerate_mean
from orexis.measures.profiles.histories import Chances, FunctionWorld, Histories, Surroundings, TableWorld
from orexis.measures.profiles.joint import Joint
from orexis.measures.profiles.logged import Logged
from orexis.measures.profiles.playing import play
from orexis.measures.profiles.simulation import MOST_STEPS, Simulation
from orexis.measures.profiles.source import Profiled
from orexis.tasks.builtin import load_task
from orexis.tasks.task import Task, TaskLike
from orexis.worlds.world import World

_READOUTS = {POLICY: "policy", REWARD: "reward"}
# Each step copies its history, so a life's time grows with the square of its length.
_LONGEST_PLAYED, _MOST_PLAYED_LIVES, _MOST_PLAYED_STEPS = 10**5, 10**5, 10**7


@dataclass(frozen=True, eq=False)
class Interaction:
    """An agent in a world.

    `agent` is a built-in kind, None for the world's own learner, or a function `agent(history)`. `world` is a built-in
    name, a task or its file, or a function `world(history, action)`. A history is a tuple of (action, observation)
    pairs, and each function returns probabilities: a list, or a dict by label. An agent that has a method
    `batch(histories)` is asked for all of a step's histories at once, and returns a list.

    An agent that is a function has cognitive plasticity if `policy(history)` gives its policy or internal state, and
    reward plasticity if `reward(history)` gives the last step's reward.
    """

    agent: str | Callable[[History], Chances] | None
    world: TaskLike | Callable[[History, Any], Chances]
    _: KW_ONLY
    reward: Reward | Callable[[History], Hashable] | None = None
    policy: Callable[[History], Hashable] | None = None
    settings: Mapping[str, object] | None = None

    def histories(self, steps: int) -> dict[History, float]:
        """Every history of so many steps, with its probability. The agent must be a function."""
        return self._functions().histories(steps)

    def record(self, steps: int, *, lifetimes: int = 1, seed: int = 0, progress: Progress | None = None) -> Log:
        """Sampled lives of an agent that is a function. Each is a subject with one session."""
        return self._functions().record(steps, lifetimes, seed, progress)

    def _functions(self) -> "Functions":
        if not callable(self.agent):
            raise InputError("This needs an agent that is a function. For a built-in agent's lives, use orexis.record.")
        return Functions(self.agent, self)


def source_of(given: object, reward: Reward | None = None, settings: Mapping[str, object] | None = None) -> Profiled:
    """`given` is a world, an `Interaction`, a `Log` or a joint array."""
    if isinstance(given, str | os.PathLike | Task | World):  # a bare world gets load_task's advice
        given = Interaction(None, cast(TaskLike, given), reward=reward, settings=settings)
    elif reward is not None or settings:
        raise InputError("A reward and settings go with a world's name. An orexis.Interaction takes its own.")
    if isinstance(given, Log):
        return Logged(given)
    if not isinstance(given, Interaction):
        return Joint(given)
    if callable(given.agent):
        return Functions(given.agent, given)
    if callable(given.world) or callable(given.reward) or given.policy is not None:
        raise InputError("A world, reward or policy that is a function needs an agent that is a function too.")
    task = load_task(given.world, {**(given.settings or {}), **({"agent.kind": given.agent} if given.agent else {})})
    return Simulation(task, task.space.weights("fitness" if given.reward is None else given.reward))


class Functions(Profiled):
    """An agent that is a plain function."""

    def __init__(self, agent: Callable[[History], Chances], pair: Interaction) -> None:
        readouts = {stream: getattr(pair, name) for stream, name in _READOUTS.items()}
        self._readouts = {stream: each for stream, each in readouts.items() if each is not None}
        if not all(map(callable, self._readouts.values())):
            raise InputError("An agent that is a function takes its reward and its policy as functions of the history.")
        if any(callable(pair.world) or not key.startswith("world.") for key in pair.settings or {}):
            raise InputError("A function takes no settings. They are for built-in agents and worlds.")

        worlds: list[Surroundings]
        if callable(pair.world):
            worlds, self._weights, self._actions = [FunctionWorld(pair.world)], np.ones(1), 1
            self.name, self.last_step, self.why_last = "a custom world", MOST_STEPS, "the last that can be profiled"
        else:
            task = load_task(pair.world, pair.settings)
            built_in, family = Simulation(task, np.zeros(len(task.space.names))), task.family
            worlds = [TableWorld(each) for each in built_in.dynamics]
            self._weights, self._actions = family.probabilities, len(family.actions)
            self.name, self.last_step, self.why_last = task.name, built_in.last_step, built_in.why_last
        self._agent, self._chains = agent, [Histories(agent, world, self._readouts) for world in worlds]

    def histories(self, steps: int) -> dict[History, float]:
        steps = whole_number("steps", steps, 1, self.last_step)
        try:  # a measure's enumeration knows when to give up
            self.exactly(list(ceiling_of(Interval(1, steps), Interval(1, steps)).signs), thorough=True)
        except TooLargeError:
            raise InputError(f"There are too many histories of {steps:,} steps to list. Sample with record.") from None
        found = defaultdict[History, float](float)
        for weight, chain in zip(self._weights.tolist(), self._chains, strict=True):
            for history, chance in chain.lives(steps):
                found[history] += weight * chance
        return dict(found)

    def record(self, steps: int, lifetimes: int, seed: int, progress: Progress | None) -> Log:
        steps = whole_number("steps", steps, 1, min(self.last_step, _LONGEST_PLAYED))
        lifetimes = whole_number("lifetimes", lifetimes, 1, min(_MOST_PLAYED_LIVES, _MOST_PLAYED_STEPS // steps))
        seed, worlds = whole_number("seed", seed, 0, 2**64 - 1), [each.world for each in self._chains]
        return play(self._agent, worlds, self._weights, steps, lifetimes, seed, Meter(progress, "Recording", steps))

    def exactly(self, entropies: Sequence[Entropy], thorough: bool) -> list[NDArray[np.float64]]:
        return enumerate_mean(self._chains, self._weights, entropies, thorough)

    def bound(self, observations: Interval, actions: Interval) -> float:
        chains = self._chains
        for each in chains:  # a value that is 0 by its intervals alone has called no function yet
            each.step(1, set())
        seen, taken = max(len(each.world.observations) for each in chains), max(len(each.actions) for each in chains)
        return dilemma_bound(observations, seen, actions, max(taken, self._actions))

    def check_kind(self, kind: str) -> None:
        for stream in set(KINDS[kind]).intersection(_READOUTS).difference(self._readouts):
            raise InputError(f"For {kind} plasticity, give the Interaction a {_READOUTS[stream]}(history) function.")
