"""One life of an outside learner: its training, and then its score."""

import math
import random
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from orexis.core.errors import InputError
from orexis.tasks.outside_task import OutsideTask, Weights
from orexis.worlds.environments.copies import fresh
from orexis.worlds.environments.source import Env, time_limit
from orexis.worlds.environments.terms import Transition
from orexis.worlds.environments.wrapper import Rewarded, RewardWrapper
from orexis.worlds.mistakes import raised, shown

_SEEDS = 2**31  # lives are seeded below this, and their tests above
_LEAST_TEST_STEPS = 1_000
_LARGEST_FITNESS = 1e100  # far from overflow in a variance


class Job(NamedTuple):
    """`share` is how much of a whole life is lived."""

    weights: Weights
    share: float
    seed: int

    @property
    def is_fresh(self) -> bool:
        return self.seed % 2 == 0


class Outcome(NamedTuple):
    """A life that failed has an `error` and no fitness. `episodes` are kept only for a recording."""

    fitness: float | None
    error: str | None = None
    steps: int = 0
    seconds: float = 0.0
    episodes: list[list[tuple[Any, ...]]] | None = None


def seed_of(seed: int, number: int, is_fresh: bool) -> int:
    """Fresh lives, whose fitness is reported, have even seeds. Those that a search chooses on have odd ones."""
    return (int(np.random.SeedSequence([seed, number]).generate_state(1)[0]) % _SEEDS) & ~1 | (not is_fresh)


class _Living(Rewarded):
    """Counts a whole life. It seeds itself, if the learner doesn't."""

    def __init__(self, env: Env, reward: RewardWrapper, seed: int = 0, is_recorded: bool = False) -> None:
        super().__init__(env, reward)
        self.action_space.seed(seed)
        self._seed: int | None = seed
        self._steps, self._fitness = 0, 0.0
        self._episodes: list[list[tuple[Any, ...]]] | None = [] if is_recorded else None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        seed, self._seed = self._seed if seed is None else seed, None
        given = super().reset(seed=seed, options=options)
        if self._episodes is not None:
            self._episodes.append([])
        return given

    def _count(self, transition: Transition, paid: float, fitness: float) -> None:
        super()._count(transition, paid, fitness)
        self._steps, self._fitness = self._steps + 1, self._fitness + fitness
        if self._episodes is not None:
            self._episodes[-1].append(
                (transition.observation, transition.action, transition.next_observation, paid, fitness)
            )


def live(task: OutsideTask, job: Job, is_recorded: bool) -> Outcome:
    started = time.perf_counter()
    random.seed(job.seed)
    np.random.seed(job.seed)  # noqa: NPY002  for a learner that draws from these
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(job.seed)
    try:
        untouched = replace(task, fitness=fresh(task.fitness))  # so that a test carries no state from training
        with closing(_Living(task.source.make(), task.wrapper(job.weights), job.seed, is_recorded)) as env:
            length = {} if task.steps is None else {"steps": math.ceil(task.steps * job.share)}
            given = task.learner(env, job.seed, **length)
            steps, episodes = env._steps, env._episodes
            fitness = 0.0 if is_recorded else _score(untouched, given, env, job.seed)
        if not abs(fitness) < _LARGEST_FITNESS:
            raise InputError(f"The fitness was {fitness}.")
    except BaseException as error:  # sys.exit too
        # A function that was sent by value has lost its file's name.
        message = raised("The learner", error).replace(" of <dynamic-code>", "")
        return Outcome(None, message, seconds=time.perf_counter() - started)
    return Outcome(fitness, None, steps, time.perf_counter() - started, episodes)


def _score(task: OutsideTask, given: Any, env: _Living, seed: int) -> float:
    if isinstance(given, Real) or (getattr(given, "shape", None) == () and not callable(given)):
        return float(given)
    if not task.test_episodes:
        if not env._steps:
            raise InputError("With test_episodes=0 fitness is earned in training, but the learner took no step in env.")
        return env._fitness
    if hasattr(given, "predict"):
        return _tested(task, lambda observation: given.predict(observation, deterministic=True)[0], env._steps, seed)
    if callable(given):
        return _tested(task, given, env._steps, seed)
    raise InputError(
        f"The learner gave {shown(given)}, which is neither a policy nor a fitness. Return a function from an "
        "observation to an action, a model with predict, or a number. To score the training, set test_episodes=0."
    )


def _tested(task: OutsideTask, policy: Callable[[Any], Any], trained: int, seed: int) -> float:
    """The mean over new episodes. With no time limit, one is cut at the length of a whole life."""
    total = 0.0
    with closing(Rewarded(task.source.make(), RewardWrapper({}, (), task.fitness))) as env:
        limit = time_limit(env) or max(task.steps or trained, _LEAST_TEST_STEPS)
        for episode in range(task.test_episodes):
            observation, _ = env.reset(seed=None if episode else _SEEDS + seed)
            for _step in range(limit):
                observation, _, terminated, truncated, _ = env.step(_checked(policy(observation), env.action_space))
                if terminated or truncated:
                    break
            total += env.episode_fitness
    return total / task.test_episodes


def _checked(action: Any, space: spaces.Space[Any]) -> Any:
    """Many environments would take nonsense for an action, and give it a score."""
    if isinstance(space, spaces.Discrete):
        number = action.item() if getattr(action, "shape", None) in ((), (1,)) else action
        if isinstance(number, int) and space.start <= number < space.start + space.n:
            return number
    elif not isinstance(space, spaces.Box) or np.isfinite(np.asarray(action, np.float64)).all():
        return action
    raise InputError(f"The policy gave {shown(action)}, which isn't an action in {space}.")
