"""The words that name a task and its agent on the command line."""

import json
from collections.abc import Mapping

import numpy as np

from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.kinds import KINDS, as_kind
from orexis.tasks.task import Task


class _NotTomlError(Exception):
    pass


def settings_for(task: Task, agent: Agent) -> tuple[str, Mapping[str, object]] | None:
    """WORLD and its settings, or None if something was built or changed in Python."""
    origin = task.origin
    if origin is None or origin.family is not task.family or origin.space is not task.space:
        return None
    usual, settings = origin.agent, dict(origin.settings)
    if agent.kind != usual.kind and agent.kind in KINDS:
        usual, settings["agent.kind"] = as_kind(usual, agent.kind), agent.kind
    if type(agent) is not type(usual) or agent.kind != usual.kind:
        return None
    settings |= {f"agent.{name}": value for name, value in agent if not np.array_equal(value, getattr(usual, name))}
    return origin.world, settings


def assignments(settings: Mapping[str, object]) -> list[str] | None:
    """Each KEY=VALUE for `--set`, or None if TOML can't hold one."""
    try:
        return [f"{key}={x if key == 'agent.kind' else _as_toml(x)}" for key, x in settings.items()]
    except _NotTomlError:
        return None


def _as_toml(value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return _as_toml(value.tolist())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_toml(str(key))}={_as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_as_toml, value))}]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int | float):
        return repr(value)
    raise _NotTomlError
