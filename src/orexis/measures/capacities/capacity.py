"""`capacity`: the potential empowerment of every state of a world."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from orexis.core.errors import InputError, unknown, whole_number
from orexis.core.progress import Meter, Progress
from orexis.core.settings import Settings, by_section
from orexis.core.threads import worker_count
from orexis.measures.capacities.result import Capacity, WorldCapacity
from orexis.tasks.building import make_task
from orexis.tasks.builtin import is_task_file, load_task
from orexis.tasks.catalogue import BUILT_IN
from orexis.tasks.task import TaskLike
from orexis.worlds.builtin.channels import ising, trapdoor
from orexis.worlds.builtin.mazes import MAZE, KlyubinBox, Maze
from orexis.worlds.channels.feedback import feedback_bounds
from orexis.worlds.channels.open_loop import open_loop_bounds
from orexis.worlds.channels.transitions import Transitions
from orexis.worlds.drawings import read_maze, read_maze_file
from orexis.worlds.environments.source import is_gym_id
from orexis.worlds.world import World

MOST_STEPS = 10_000
_MOST_STEPS_ON_THE_PLANE = 20

# Worlds without fitness, which only `capacity` takes.
WITHOUT_FITNESS: dict[str, Settings] = {
    "maze": Maze(),
    "klyubin-box": KlyubinBox(),
    "trapdoor": Settings(),
    "ising": Settings(),
}


class _Chosen(NamedTuple):
    name: str
    options: Mapping[str, object]
    worlds: tuple[World, ...]
    weights: NDArray[np.float64] = np.ones(1)
    last_step: int = 1
    only_starts: bool = False


def capacity(
    world: TaskLike | World,
    steps: int,
    *,
    feedback: bool = False,
    workers: int | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Capacity:
    """Klyubin's `steps`-step empowerment of each state or, with `feedback`, Capdepuy's.

    `world` is a built-in name, a task or its file, the path of an ASCII maze, or such a drawing itself. A world whose
    rules change is taken as it is at the end of a life.
    """
    steps, workers = whole_number("steps", steps, 1, MOST_STEPS), worker_count(workers)
    chosen = _choose(world, steps, settings)
    counts = [len(each.start.nonzero()[0] if chosen.only_starts else each.start) for each in chosen.worlds]
    meter = Meter(progress, "Solving", sum(counts))
    bounds_of = feedback_bounds if feedback else open_loop_bounds
    found = []
    with threadpool_limits(1, "blas"):
        for each, count in zip(chosen.worlds, counts, strict=True):
            moves = Transitions(each, each.phase_at(chosen.last_step))
            found.append(
                WorldCapacity(each, *bounds_of(moves, np.arange(count), steps, workers, meter.advance).clip(0).T)
            )
    return Capacity(chosen.name, chosen.options, steps, bool(feedback), tuple(found), chosen.weights)


def _choose(world: TaskLike | World, steps: int, settings: Mapping[str, object] | None) -> _Chosen:
    name = str(world).casefold()
    is_named = is_task_file(world) or is_gym_id(world) or (isinstance(world, str) and name in BUILT_IN)
    if is_named or not isinstance(world, str | os.PathLike):
        for key in settings or ():
            if str(key).startswith(("agent.", "reward.")):
                raise InputError(f"A capacity depends on the world alone, so it takes no setting {key!r}.")
        task = load_task(make_task(world) if isinstance(world, World) else world, settings)
        return _Chosen(
            task.name, task.options or {}, task.family.worlds, task.family.probabilities, task.family.life.steps
        )

    is_built_in = isinstance(world, str) and name in WITHOUT_FITNESS
    options = WITHOUT_FITNESS[name if is_built_in else "maze"].changed("world", by_section(settings, "world")["world"])
    described = options.model_dump(mode="json")
    if isinstance(options, KlyubinBox):
        steps = whole_number(f"In {name}, steps", steps, 1, _MOST_STEPS_ON_THE_PLANE)
        return _Chosen(name, described, (options.world(name, steps),), only_starts=True)
    if not isinstance(options, Maze):
        return _Chosen(name, described, (trapdoor() if name == "trapdoor" else ising(),))

    if is_built_in:
        floor = MAZE
    elif "\n" in name:
        name, floor = "a maze", read_maze(str(world))
    else:
        path = Path(os.path.expanduser(str(world)))
        if isinstance(world, str) and name.replace("-", "").isalnum() and not os.path.lexists(path):
            raise unknown("world or maze file", world, [*BUILT_IN, *WITHOUT_FITNESS])
        name, floor = path.name, read_maze_file(path)
    return _Chosen(name, described, (options.world(name, floor),))
