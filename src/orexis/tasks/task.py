"""What the engine needs to live out a life, short of the reward's weights."""

from collections.abc import Mapping
from dataclasses import dataclass

from orexis.agents.agent import Agent
from orexis.core.ranges import Range
from orexis.rewards.space import RewardSpace
from orexis.worlds.world import Family


@dataclass(frozen=True, eq=False)
class Task:
    """`options` are those that the worlds were built with. A search leaves the agent's `held` settings alone."""

    name: str
    family: Family
    agent: Agent
    space: RewardSpace
    options: Mapping[str, object] | None = None
    held: frozenset[str] = frozenset()

    @property
    def tunable(self) -> dict[str, Range]:
        return {name: values for name, values in self.agent.tunable.items() if name not in self.held}

    def to_dict(self) -> dict[str, object]:
        return {"world": self.name, "world_options": dict(self.options or {}), "reward_names": self.space.names}
