"""`as_env`: a task's worlds as a Gymnasium environment."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from orexis.core.arrays import Doubles
from orexis.core.errors import InputError
from orexis.tasks.builtin import load_task
from orexis.tasks.task import TaskLike
from orexis.worlds.world import Family


class WorldEnv(gymnasium.Env[Any, Any]):
    """Its reward is fitness. An observation is a place in `percepts`, and an action one in `actions`.

    A life is spent in one world of the family, and its last step is truncated. `reset` begins a new life if it is
    given a seed, if the life is over, or if the worlds have no episodes. Otherwise it begins the life's next episode.
    """

    def __init__(self, family: Family) -> None:
        self._worlds, self._chances, self._life = family.worlds, family.probabilities.cumsum(), family.life
        self.percepts = tuple(dict.fromkeys(seen for world in family.worlds for seen in world.percepts))
        self.actions = family.actions
        self.observation_space = spaces.Discrete(len(self.percepts))
        self.action_space = spaces.Discrete(len(self.actions))
        number = {seen: i for i, seen in enumerate(self.percepts)}
        self._seen = {x: np.array([number[seen] for seen in x.percepts])[x.observation] for x in family.worlds}
        self._starts = {world: world.start.cumsum() for world in family.worlds}
        phases = [phase for world in family.worlds for phase in world.phases]
        self._firsts = dict(zip(phases, accumulate((len(x.fitness) for x in phases), initial=0), strict=False))
        self._has_episodes = bool(family.life.episode_steps) or any(x.terminal.any() for x in family.worlds)
        self._world, self._step, self._began = family.worlds[0], family.life.steps, 0
        self._state: int | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._step >= self._life.steps or not self._has_episodes:
            self._world, self._step = self._worlds[self._draw(self._chances)], 0
        self._state, self._began = self._draw(self._starts[self._world]), self._step
        return int(self._seen[self._world][self._state]), {"world": self._world.name}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """`info` has the step of the life, and the number of the transition among all those of the family."""
        if self._state is None:
            raise gymnasium.error.ResetNeeded("Call reset() before the first step.")
        if not 0 <= (action := int(action)) < len(self.actions):
            raise InputError(f"An action is a number from 0 to {len(self.actions) - 1}, not {action}.")
        self._step += 1
        world, phase = self._world, self._world.phase_at(self._step)
        first, end = phase.offsets[self._state * len(self.actions) + action :][:2].tolist()
        outcome = first + self._draw(phase.probability[first:end].cumsum())
        state = self._state = int(phase.next_state[outcome])
        truncated = self._step >= self._life.steps or self._step - self._began == self._life.episode_steps
        info = {"step": self._step, "transition": self._firsts[phase] + outcome}
        seen, terminated = int(self._seen[world][state]), bool(world.terminal[state])
        return seen, float(phase.fitness[outcome]), terminated, truncated, info

    def _draw(self, totals: Doubles) -> int:
        """`totals` are the running sums of the chances."""
        return int(totals[:-1].searchsorted(self.np_random.random() * totals[-1], "right"))


def as_env(world: TaskLike, settings: Mapping[str, object] | None = None) -> WorldEnv:
    """The worlds of a built-in name, a file or a task, with dotted `settings` such as `world.steps`."""
    return WorldEnv(load_task(world, settings).family)


def built_in(world: str, render_mode: None = None, **options: object) -> WorldEnv:
    """What `gymnasium.make("orexis/Boxes-v0", steps=500)` calls."""
    return as_env(world, {f"world.{name}": value for name, value in options.items()})
