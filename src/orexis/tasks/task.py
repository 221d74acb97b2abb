"""What the engine needs to live out a life, short of the reward's weights."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.features import Steps
from orexis.agents.rewards.space import RewardSpace
from orexis.agents.tabular.agent import Agent
from orexis.core.errors import some
from orexis.core.numbering import number_rows
from orexis.core.ranges import Range
from orexis.core.result import counted
from orexis.tasks.outside_task import OutsideTask
from orexis.worlds.world import Family, Phase, Sizes, World


class Origin(NamedTuple):
    """What a command's WORLD and `settings`, other than the agent's, were loaded as."""

    world: str
    settings: Mapping[str, object]
    family: Family
    space: RewardSpace
    agent: Agent


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """`options` are those that the worlds were built with. A search leaves the agent's `held` settings alone.

    `doubts` are what its builder noticed, for `check` to report.
    """

    name: str
    family: Family
    agent: Agent
    space: RewardSpace
    options: Mapping[str, object] | None = None
    held: frozenset[str] = frozenset()
    origin: Origin | None = None
    doubts: tuple[str, ...] = ()

    def __repr__(self) -> str:
        worlds = counted(len(self.family.worlds), "world")
        return f"<Task {self.name!r}: {worlds}, {self.agent.kind}, weights for {some(self.space.names)}>"

    @property
    def tunable(self) -> dict[str, Range]:
        return {name: values for name, values in self.agent.tunable.items() if name not in self.held}

    @cached_property
    def seen(self) -> dict[World, NDArray[np.int64]]:
        """By world and state, the number that the agent gives to what it sees."""
        return {world: self.agent.view(world.percepts)[world.observation] for world in self.family.worlds}

    @cached_property
    def sizes(self) -> Sizes:
        observations, actions = max(int(seen.max()) + 1 for seen in self.seen.values()), len(self.family.actions)
        successors = 1
        for world, seen in self.seen.items():
            each = (self.steps(world, phase) for phase in world.phases)
            triples = [(seen[x.state] * actions + x.action) * observations + seen[x.next_state] for x in each]
            every = np.concatenate(triples)  # np.unique takes ten times as long on millions of distinct numbers
            successors = max(successors, int(np.bincount(every[number_rows(every)[1]] // observations).max()))
        return Sizes(observations, actions, successors)

    def steps(self, world: World, phase: Phase) -> Steps:
        return Steps.of(world, phase, getattr(self.agent, "gamma", 1.0))

    def to_dict(self) -> dict[str, object]:
        return {"world": self.name, "world_options": dict(self.options or {}), "reward_names": self.space.names}


# A built-in name, `gym:ID`, the path of a .toml or .py file, or a task.
TaskLike = str | os.PathLike[str] | Task | OutsideTask
