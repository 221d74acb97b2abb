"""`load_task`: a task by its built-in name or its file, with a user's settings."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium

from orexis.agents.rewards.space import RewardSpace
from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.kinds import as_kind
from orexis.core.errors import InputError, unknown
from orexis.core.settings import by_section
from orexis.tasks.catalogue import BUILT_IN
from orexis.tasks.gym_tasks import changed_outside, load_gym
from orexis.tasks.outside_task import OutsideTask
from orexis.tasks.python_files import run_python
from orexis.tasks.spaces import Features, with_features, with_names
from orexis.tasks.spec_files import read_spec
from orexis.tasks.specs.keys import under
from orexis.tasks.task import Origin, Task, TaskLike
from orexis.worlds.environments.source import is_gym_id
from orexis.worlds.world import World

# The settings of rewards that need no spec.
_OF_ANY_TASK = re.compile(r"reward\.(features|named(\..+)?)")


def load_task(
    world: TaskLike,
    settings: Mapping[str, object] | None = None,
    *,
    agent: Agent | str | None = None,
    features: Features | None = None,
) -> Task:
    """The task of that name or file, or the given one, with dotted `settings` such as `agent.alpha` applied and held.

    `agent` and `features` replace the task's own. A search still tunes that agent's settings.
    """
    task = load_any_task(world, settings, agent=agent, features=features)
    if isinstance(task, OutsideTask):
        raise InputError(
            f"This needs a world's rules and a compiled agent, but {task.name} is stepped by an outside learner. "
            f"{task.note} Search, evaluate and record take it, and measure takes what is recorded.".replace("  ", " ")
        )
    return task


def load_any_task(
    world: TaskLike,
    settings: Mapping[str, object] | None = None,
    *,
    agent: Agent | str | None = None,
    features: Features | None = None,
) -> Task | OutsideTask:
    """`load_task`, for a caller that can run an outside learner too."""
    given = {str(key): value for key, value in (settings or {}).items()}
    given |= {} if features is None else {"reward.features": features}
    changes = {key.removeprefix("agent."): given.pop(key) for key in list(given) if key.startswith("agent.")}
    if isinstance(world, Task) and not given:
        task = world
    else:
        of_rewards = {key: value for key, value in given.items() if _OF_ANY_TASK.fullmatch(key)}
        rest = {key: value for key, value in given.items() if key not in of_rewards}
        loaded = _loaded(world, rest, changes.get("kind", agent))
        if isinstance(loaded, OutsideTask):
            named = None if isinstance(world, OutsideTask) else (_name(world, loaded), dict(settings or {}))
            return replace(changed_outside(loaded, changes, of_rewards), origin=named)
        task = loaded
        space, origin = _changed(task, of_rewards), _origin(world, task, given)
        task = replace(task, space=space, origin=origin and origin._replace(space=space))
    kind = changes.pop("kind", agent or task.agent.kind)
    return replace(task, agent=as_kind(task.agent, kind).changed("agent", changes), held=task.held.union(changes))


def is_task_file(world: object) -> bool:
    return isinstance(world, str | os.PathLike) and Path(world).suffix.casefold() in (".toml", ".py")


def _loaded(world: TaskLike, settings: Mapping[str, object], agent: object) -> Task | OutsideTask:
    if is_gym_id(world):
        return load_gym(str(world), settings, agent)
    if not isinstance(world, Task) and is_task_file(world) and _path(world).suffix.casefold() == ".toml":
        return read_spec(_path(world), settings)
    changes = by_section(settings, "agent", "world", "reward")
    for name in changes["reward"]:
        raise unknown("setting", f"reward.{name}", ["reward.features", "reward.named.NAME"])
    if isinstance(world, Task | OutsideTask):
        if changes["world"]:
            raise InputError(f"The worlds of {world.name!r} are already built, so they take no settings.")
        return world
    if is_task_file(world):
        return run_python(_path(world), changes["world"])
    if isinstance(world, gymnasium.Env):
        raise InputError("An environment needs a life, a learner and a reward too. Give orexis.gym_task(env).")
    if isinstance(world, World):
        raise InputError("A world needs a life, an agent and a reward too. Give orexis.make_task(world).")
    if hasattr(world, "players"):
        raise InputError("This takes one player's world, not a game. Give make_task(game.world(player, others)).")
    name = str(world).casefold()
    if name not in BUILT_IN:
        meant = [f"gym:{each}" for each in gymnasium.registry if each.casefold() == name]
        if meant := meant + [f"{world}{end}" for end in (".toml", ".py") if os.access(f"{world}{end}", os.F_OK)]:
            raise InputError(f"Unknown world {str(world)!r}. Did you mean {meant[0]!r}?")
        raise InputError(f"{unknown('world', str(world), BUILT_IN)} Or give gym:ID, or a .toml or .py file.")
    defaults, learner, space = BUILT_IN[name]
    options = defaults.changed("world", changes["world"])
    return Task(name, options.family(), learner, space, options.model_dump(mode="json"))


def _changed(task: Task, settings: Mapping[str, object]) -> RewardSpace:
    with under("reward", "features"):
        space = with_features(task.space, task.family, settings.get("reward.features"))
    with under("reward", "named"):
        for key, value in settings.items():
            if key.startswith("reward.named"):
                space = with_names(space, value if key == "reward.named" else {key.split(".", 2)[2]: value})
    return space


def _origin(world: TaskLike, task: Task, settings: Mapping[str, object]) -> Origin | None:
    if not isinstance(world, Task):
        return Origin(_name(world, task), settings, task.family, task.space, task.agent)
    origin = task.origin
    if origin is None or origin.space is not task.space or any(map(_OF_ANY_TASK.fullmatch, origin.settings)):
        return None  # one command can't change the features twice
    return origin._replace(settings={**origin.settings, **settings})


def _name(world: TaskLike, task: Task | OutsideTask) -> str:
    return str(_path(world).resolve()) if is_task_file(world) else task.name


def _path(world: Any) -> Path:
    return Path(os.path.expanduser(world))
