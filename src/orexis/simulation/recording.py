"""`record`: simulated lives as a `Log`."""

from collections.abc import Mapping

import numpy as np

from orexis.agents.rewards.space import Reward
from orexis.core.errors import InputError, whole_number
from orexis.core.workers import Workers
from orexis.logs.log import Log
from orexis.logs.stream import Stream
from orexis.logs.symbols import Symbols
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.outside.evaluation import check_compiled
from orexis.simulation.outside.recording import record_outside
from orexis.tasks.builtin import load_any_task
from orexis.tasks.outside_task import OutsideTask
from orexis.tasks.task import TaskLike
from orexis.worlds.world import Percept, part_names

MOST_RECORDED_STEPS = 10**8


def record(
    world: TaskLike,
    reward: Reward = "fitness",
    *,
    lifetimes: int = 1,
    seed: int = 0,
    workers: int | None = None,
    timeout: float | None = None,
    settings: Mapping[str, object] | None = None,
) -> Log:
    """The lives that `evaluate` would score, step by step. A lifetime is a subject, and an episode a session."""
    lifetimes = whole_number("lifetimes", lifetimes, 1, MOST_RECORDED_STEPS)
    task = load_any_task(world, settings)
    if isinstance(task, OutsideTask):
        return record_outside(task, reward, lifetimes, seed, Workers.of(workers), timeout)
    check_compiled(timeout=timeout)
    candidate, steps = Candidates.one(task.space.weights(reward), task.agent), task.family.life.steps
    if lifetimes * steps > MOST_RECORDED_STEPS:
        raise InputError(f"At most {MOST_RECORDED_STEPS:,} steps can be recorded, not {lifetimes * steps:,}.")
    engine = Engine(task, seed, workers)
    family, tables = task.family, engine.tables
    trace = engine.trace(candidate, range(lifetimes), steps).ravel()
    outcomes = tables.outcomes[trace["outcome"]]

    action_of = np.repeat(np.arange(len(tables.offsets) - 1) % len(family.actions), np.diff(tables.offsets))
    labels: dict[str, int] = {}
    observation_of = np.zeros(len(tables.seen), np.int64)
    for each, blocks in zip(family.worlds, tables.blocks, strict=True):
        numbers = np.array([labels.setdefault(label_of(percept), len(labels)) for percept in each.percepts])
        for block in blocks:
            observation_of[block + 1 : block + 1 + len(each.observation)] = numbers[each.observation]

    is_scored = trace["episode"] < (family.life.scored_episodes or np.inf)
    return Log.of(
        subject=Symbols(np.repeat(np.arange(lifetimes), steps), tuple(map(str, range(lifetimes)))),
        session=Symbols(trace["episode"].astype(np.int64), tuple(map(str, range(trace["episode"].max() + 1)))),
        action=Stream("action", Symbols(action_of[trace["outcome"]], family.actions)),
        observation=Stream("observation", Symbols(observation_of[outcomes["state"]], tuple(labels))),
        extras={"reward": trace["reward"].copy(), "fitness": tables.events["fitness"][outcomes["event"]] * is_scored},
    )


def label_of(percept: Percept) -> str:
    return ", ".join(f"{name}={getattr(percept, name)!r}" for name in part_names(percept)) or repr(percept)
