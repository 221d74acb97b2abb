"""How a store names a task and a batch of its lives.

These names are part of the store's format. So they rest on the task alone, and on nothing in the engine's own tables.
"""

from dataclasses import asdict

from orexis.agents.tabular.agent import Agent
from orexis.core.fingerprint import fingerprint
from orexis.simulation.compiled.candidates import Candidates
from orexis.tasks.task import Task


def task_digest(task: Task) -> str:
    family = task.family
    parts: list[object] = []
    for world in family.worlds:
        parts.append((len(world.actions), world.start, world.terminal, task.seen[world], world.observation))
        for phase in world.phases:
            vectors, index = task.space.values([task.steps(world, phase)])
            arrays = phase.offsets, phase.probability, phase.next_state, phase.fitness, vectors, index
            parts.append((phase.first_step, *arrays))
    trackers = [(type(each), each.sees) for each in task.space.trackers]
    return fingerprint(parts, family.probabilities, _life(task), type(task.agent), trackers, task.space.is_tracked)


def described(task: Task, seed: int) -> dict[str, object]:
    """By the names that a message can use. Defaults are left out, so that a new setting changes nothing."""
    settings = task.agent.model_dump(mode="json", exclude_defaults=True) | {"kind": task.agent.kind}
    return {
        "world": task.name,
        "seed": seed,
        **{f"agent.{name}": value for name, value in settings.items()},
        "list of held settings": sorted(task.held),
        **{f"life's {name}": value for name, value in _life(task).items()},
        "rules, features or code": task_digest(task),
    }


def batch_digest(task: str, agent: type[Agent], candidates: Candidates, *rest: object) -> str:
    settings, fields = candidates.settings, agent.model_fields
    columns = {name: settings[name] for name in sorted(settings.dtype.names or ())}
    usual = {name: field.default for name, field in fields.items() if isinstance(field.default, int | float)}
    changed = {name: x for name, x in columns.items() if name not in usual or (x != usual[name]).any()}
    return fingerprint(task, candidates.weights, changed, *rest)


def _life(task: Task) -> dict[str, int]:
    return {name: int(value) for name, value in asdict(task.family.life).items() if value}
