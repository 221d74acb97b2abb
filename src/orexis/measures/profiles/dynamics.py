"""One world as an agent lives it: each outcome with its reward, and with the restart that follows an episode."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Doubles, Integers, Records
from orexis.core.numbering import number_rows
from orexis.simulation.compiled.learner_states import Birth, birth_in
from orexis.tasks.task import Task
from orexis.worlds.world import Family, World

# `state` is where the next step begins, `arrived` what the agent learns from, and `symbol` the observation.
OUTCOME = np.dtype(
    [(name, np.float64) for name in ("probability", "reward")]
    + [(name, np.uint32) for name in ("action", "state", "arrived", "symbol")]
    + [(name, np.bool_) for name in ("continues", "ages")],
    align=True,
)


class Tables(NamedTuple):
    """Action `a` in state `s` is row `first_rows[phase] + s * actions + a`, or `last_rows` further on when the
    episode is `last_age` steps old."""

    offsets: NDArray[np.uint32]  # by row, into outcomes
    outcomes: Records
    start: Doubles  # by state
    percept: Integers  # by state
    seen: NDArray[np.uint32]  # by state, as the agent numbers what it sees
    birth: Birth  # with its features weighed
    first_steps: Integers  # by phase, and then one that no life reaches
    first_rows: Integers
    actions: int
    last_age: int
    last_rows: int


@dataclass(frozen=True, eq=False)
class Dynamics:
    world: World
    tables: Tables
    percepts_of_symbol: NDArray[np.int64]  # the one arrived at, and the next episode's first or else -1

    @property
    def symbols(self) -> int:
        return len(self.percepts_of_symbol)

    @cached_property
    def most_alike(self) -> int:
        """The most states that look the same."""
        return int(np.bincount(self.world.observation).max())

    @cached_property
    def fan(self) -> int:
        """The most outcomes that one state has, over all its actions."""
        return int(np.diff(self.tables.offsets[:: self.tables.actions]).max())

    @property
    def mean_fan(self) -> float:
        return len(self.tables.outcomes) * self.tables.actions / (len(self.tables.offsets) - 1)

    def phase(self, t: int) -> int:
        return int(np.searchsorted(self.tables.first_steps, t, side="right")) - 1

    def rows(self, t: int, state: int | Integers, age: int | Integers, action: int | Integers) -> Any:
        tables = self.tables
        first = tables.first_rows[self.phase(t)] + (age == tables.last_age) * tables.last_rows
        return first + state * tables.actions + action


def outcome_count(family: Family) -> int:
    """How many the dynamics of all its worlds have."""
    count = 0
    for world in family.worlds:
        starts = int(np.count_nonzero(world.start))
        for phase in world.phases:
            count += len(phase.next_state) * (1 + starts * bool(family.life.episode_steps))
            count += int(world.terminal[phase.next_state].sum()) * (starts - 1)
    return count


def dynamics_of(task: Task, world: World, weights: NDArray[np.float64]) -> Dynamics:
    limit, actions = task.family.life.episode_steps, len(world.actions)
    rows = len(world.start) * actions
    blocks = [(phase, is_last) for phase in world.phases for is_last in (False, True)[: 2 if limit else 1]]
    row = np.concatenate([phase.row + i * rows for i, (phase, _) in enumerate(blocks)])
    probability = np.concatenate([phase.probability for phase, _ in blocks])
    arrived = np.concatenate([phase.next_state for phase, _ in blocks])
    vectors, index = task.space.values([task.steps(world, phase) for phase, _ in blocks])
    reward = (vectors * weights).sum(axis=1)[index]  # short of the features that keep state
    restarts = world.terminal[arrived] | np.concatenate([np.full(len(phase.row), last) for phase, last in blocks])

    # The agent is told its reward, so one that it couldn't work out for itself is part of the observation.
    percept = world.observation
    evident = [percept[row % rows // actions], row % actions, percept[arrived], world.terminal[arrived]]
    told = reward if len(number_rows(*evident, reward)[1]) > len(number_rows(*evident)[1]) else np.zeros(len(row))

    plain, seen = np.zeros(len(row), OUTCOME), task.seen[world].astype(np.uint32)
    plain["probability"], plain["reward"], plain["action"] = probability, reward, row % actions
    plain["state"], plain["arrived"] = arrived, seen[arrived]
    plain["continues"], plain["ages"] = ~world.terminal[arrived], ~restarts & bool(limit)
    plain["symbol"], examples = number_rows(percept[arrived], world.terminal[arrived], told)

    # An outcome that ends an episode has a copy for each start, which is seen as part of its symbol.
    starts = np.flatnonzero(world.start)
    copies, start = np.where(restarts, len(starts), 1), np.tile(starts, restarts.sum())
    outcomes, is_copy, room = plain.repeat(copies), restarts.repeat(copies), len(world.percepts) + 1
    outcomes["state"][is_copy] = start
    outcomes["probability"][is_copy] *= world.start[start]
    pairs = outcomes["symbol"].astype(np.int64) * room
    pairs[is_copy] += percept[start] + 1
    outcomes["symbol"], firsts = number_rows(pairs)
    symbol, after = np.divmod(pairs[firsts], room)

    birth = birth_in(task, world)
    tables = Tables(
        offsets=np.append(0, copies.cumsum())[np.searchsorted(row, np.arange(len(blocks) * rows + 1))].astype(
            np.uint32
        ),
        outcomes=outcomes,
        start=world.start,
        percept=percept,
        seen=seen,
        birth=birth._replace(untried=(birth.untried * weights).sum(axis=1)),
        first_steps=np.array([*(phase.first_step for phase in world.phases), np.iinfo(np.int64).max]),
        first_rows=np.arange(len(world.phases)) * rows * (2 if limit else 1),
        actions=actions,
        last_age=(limit or 0) - 1,
        last_rows=rows,
    )
    return Dynamics(world, tables, np.column_stack([percept[arrived[examples[symbol]]], after - 1]))
