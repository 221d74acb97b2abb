"""`reward_wrapper`: a reward that Orexis found or scored, as a Gymnasium wrapper."""

from collections.abc import Mapping

import numpy as np

from orexis.agents.rewards.space import Reward
from orexis.core.arrays import Doubles
from orexis.core.errors import InputError
from orexis.core.result import Result
from orexis.simulation.compiled.learner_states import StateLayout, birth_in
from orexis.simulation.outside.evaluation import with_weights
from orexis.tasks.builtin import load_any_task
from orexis.tasks.gym_tables import Listed, TableWorld
from orexis.tasks.outside_task import OutsideTask
from orexis.tasks.task import Task, TaskLike
from orexis.worlds.environments.terms import Transition
from orexis.worlds.environments.wrapper import RewardWrapper


def reward_wrapper(
    found: Result | TaskLike, reward: Reward | None = None, settings: Mapping[str, object] | None = None
) -> RewardWrapper:
    """A function that wraps an environment so that it pays a reward: a search's winner, an evaluation's reward, or
    `reward` in a world. It fits the task's own environment, or for Orexis's worlds that of `as_env`."""
    chosen = getattr(found, "best", found)
    chosen = getattr(chosen, "confirmed", chosen)
    if isinstance(chosen, Result):
        if not hasattr(chosen, "task") or not hasattr(chosen, "reward"):
            raise InputError(f"A reward comes from a search or an evaluation, not from a {type(found).__name__}.")
        found, reward = chosen.task, chosen.reward if reward is None else reward
    elif reward is None:
        raise InputError("Give the result of a search, or a world and a reward in it.")
    task = load_any_task(found, settings)  # type: ignore[arg-type]
    if isinstance(task, OutsideTask):
        task, weights = with_weights(task, reward)
        return task.wrapper(weights)
    paid = _Paid(task, task.space.weights(reward))
    return RewardWrapper({f"the reward for {task.name}": paid}, (1.0,), paid.fitness_of)


class _Paid:
    """What the compiled engine pays for each transition, with the state of the trackers over a life."""

    def __init__(self, task: Task, weights: Doubles) -> None:
        worlds, space = task.family.worlds, task.space
        steps = [task.steps(world, phase) for world in worlds for phase in world.phases]
        vectors, index = space.values(steps)
        self._name, self._fixed = task.name, (vectors @ weights)[index]
        self._action, self._fitness = (np.concatenate([getattr(x, y) for x in steps]) for y in ("action", "fitness"))
        self._number = None
        if isinstance(worlds[0], TableWorld):
            is_live = ~worlds[0].terminal[steps[0].state]
            self._number = {each: i for i, each in enumerate(worlds[0].listed) if is_live[i]}

        views = {world: birth_in(task, world).views[:, task.seen[world]].astype(np.int64) for world in worlds}
        self._before = np.hstack([views[each.world][:, each.state] for each in steps])
        self._after = np.hstack([views[each.world][:, each.next_state] for each in steps])
        self._trackers = list(zip(space.trackers, weights[space.is_tracked].tolist(), strict=True))
        self._states, self._t = [np.zeros(shape) for shape, _ in StateLayout.of(task).arrays[1:-1]], 0

    def __call__(self, transition: Transition) -> float:
        i = self._number_of(transition)
        if self._number is None and transition.info["step"] == 1:  # a new life
            self._states, self._t = [np.zeros_like(each) for each in self._states], 0
        self._t, paid = self._t + 1, float(self._fixed[i])
        for k, ((tracker, weight), state) in enumerate(zip(self._trackers, self._states, strict=True)):
            step = state, self._t, self._before[k, i], self._action[i], self._after[k, i]
            paid += weight * tracker.value(*step)
            tracker.update(*step)
        return paid

    def fitness_of(self, transition: Transition) -> float:
        return float(self._fitness[self._number_of(transition)])

    def _number_of(self, transition: Transition) -> int:
        try:
            i = int(transition.info["transition"]) if self._number is None else self._number[Listed.of(transition)]
            if self._action[i] == transition.action:
                return i
        except (LookupError, TypeError, ValueError):
            pass
        raise InputError(
            f"This reward is for {self._name}, where that step can't happen. Make the environment with the same "
            "settings, and put this wrapper inside any that change observations or rewards."
        )
