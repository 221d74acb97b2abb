"""The wrapper that pays a candidate reward in place of an environment's own, and keeps fitness apart."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import cloudpickle
import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from orexis.worlds.environments.copies import fresh, pickled
from orexis.worlds.environments.source import Env, check_is_plain
from orexis.worlds.environments.terms import Term, Transition, native, value_of


@dataclass(frozen=True, eq=False)
class RewardWrapper:
    """Call it on an environment to wrap that. It pickles even if its terms are lambdas."""

    terms: Mapping[str, Term]
    weights: tuple[float, ...]
    fitness: Term = native

    def __call__(self, env: Env) -> "Rewarded":
        return Rewarded(env, fresh(self))

    def __reduce__(self) -> tuple[Callable[..., Any], tuple[bytes]]:
        return _unpacked, (pickled((self.terms, self.weights, self.fitness), "The reward"),)

    def __deepcopy__(self, memo: dict[int, Any]) -> "RewardWrapper":
        return RewardWrapper(*deepcopy((self.terms, self.weights, self.fitness), memo))

    def __repr__(self) -> str:
        return f"RewardWrapper({dict(zip(self.terms, self.weights, strict=True))})"


class Rewarded(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Only the reward changes. Fitness is in nothing that `step` gives: it adds up in `episode_fitness`."""

    def __init__(self, env: Env, reward: RewardWrapper) -> None:
        check_is_plain(env)
        RecordConstructorArgs.__init__(self, reward=reward)
        super().__init__(env)
        self._reward = deepcopy(reward)  # terms may keep state, which environments mustn't share
        self._fitness_of = fresh(reward.fitness)  # nor may fitness share it with a term, if one function is both
        self._before: Any = None
        self.episode_fitness = 0.0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._before, self.episode_fitness = _copied(observation), 0.0
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        did = _copied(action)
        observation, given, terminated, truncated, info = self.env.step(action)
        after, reward = _copied(observation), self._reward
        transition = Transition(self._before, did, float(given), after, bool(terminated), bool(truncated), info)
        self._before, paid = after, 0.0
        for (name, term), weight in zip(reward.terms.items(), reward.weights, strict=True):
            if weight:
                paid += weight * value_of(name, term, transition)
        self._count(transition, paid, value_of("fitness", self._fitness_of, transition))
        return observation, paid, terminated, truncated, info

    def _count(self, transition: Transition, paid: float, fitness: float) -> None:
        self.episode_fitness += fitness


def _copied(value: Any) -> Any:
    """An environment may write its next observation into the same array."""
    if isinstance(value, np.ndarray):
        return value.copy()
    return deepcopy(value) if isinstance(value, dict | list | tuple) else value


def _unpacked(packed: bytes) -> RewardWrapper:
    return RewardWrapper(*cloudpickle.loads(packed))
