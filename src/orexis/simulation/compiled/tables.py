"""A task's worlds and features, packed into the flat arrays that the kernel reads.

Each phase of each world gets its own block of states, so a change of phase adds a constant to the state. A block
opens with one extra state, whose first action leads to the start distribution.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.features import Steps
from orexis.core.compiling import record
from orexis.core.errors import InputError
from orexis.core.numbering import number_rows
from orexis.simulation.compiled.alias import fill_aliases
from orexis.simulation.compiled.learner_states import Birth, birth_in
from orexis.tasks.task import Task
from orexis.worlds.world import Phase, World

OUTCOME = record(*((name, np.uint32) for name in ("threshold", "alias", "state", "event")))
# Transitions with the same fitness, features and ending are one event, so a candidate's rewards are a short table.
EVENT = record(("fitness", np.float64), ("discount", np.float64))


@dataclass(frozen=True, eq=False)
class Tables:
    offsets: NDArray[np.uint32]  # by row, into outcomes
    outcomes: NDArray[np.void]
    seen: NDArray[np.uint32]  # by state, as the agent numbers what it sees
    events: NDArray[np.void]
    features: NDArray[np.float64]  # by event and weight; zero for features with state
    births: Birth  # each part by world
    blocks: list[list[int]]  # by world and phase, the block's first state


def pack(task: Task) -> Tables:
    phases = [(world, phase) for world in task.family.worlds for phase in world.phases]
    seen = np.concatenate([np.append(0, task.seen[world]) for world, _ in phases]).astype(np.uint32)
    firsts = np.cumsum([0] + [len(world.start) + 1 for world, _ in phases]).tolist()
    widths, probability, state, is_step = (
        np.concatenate(parts)
        for parts in zip(*(_block(*each, first) for each, first in zip(phases, firsts, strict=False)), strict=True)
    )
    if len(state) >= 2**32:
        raise InputError("The engine takes at most 4 billion transitions, over all worlds and phases.")

    offsets = np.append(0, widths.cumsum()).astype(np.uint32)
    outcomes = np.zeros(len(state), OUTCOME)
    outcomes["state"] = state
    outcomes["event"][is_step], events, features = _events(task, [task.steps(*each) for each in phases])
    fill_aliases(offsets, outcomes, probability)

    remaining = iter(firsts)
    blocks = [[next(remaining) for _ in world.phases] for world in task.family.worlds]
    births = Birth(*map(np.array, zip(*(birth_in(task, world) for world in task.family.worlds), strict=True)))
    return Tables(offsets, outcomes, seen, events, features, births, blocks)


def _block(world: World, phase: Phase, first: int) -> tuple[NDArray[np.generic], ...]:
    starts = np.flatnonzero(world.start)
    widths = np.concatenate([[len(starts)], np.zeros(len(world.actions) - 1, int), np.diff(phase.offsets)])
    probability = np.append(world.start[starts], phase.probability)
    state = first + 1 + np.append(starts, phase.next_state)
    return widths, probability, state, np.arange(len(state)) >= len(starts)


def _events(task: Task, steps: list[Steps]) -> tuple[NDArray[np.int64], NDArray[np.void], NDArray[np.float64]]:
    """Each transition's event, and each event's fitness, discount and features."""
    fitness = np.concatenate([each.fitness for each in steps])
    ends = np.concatenate([each.world.terminal[each.next_state] for each in steps])
    vectors, index = task.space.values(steps)
    event, example = number_rows(index, fitness, ends)
    events = np.zeros(len(example), EVENT)
    events["fitness"], events["discount"] = fitness[example], ~ends[example]
    return event, events, vectors[index[example]]
