"""A built-in agent in a family of worlds. Its values are means over the worlds, as fitness is."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.tabular.agent import Agent
from orexis.core.errors import InputError
from orexis.measures.profiles.definitions import KINDS, POLICY, Entropy, Interval, dilemma_bound
from orexis.measures.profiles.dynamics import Dynamics, dynamics_of, outcome_count
from orexis.measures.profiles.exact import enumerate_mean
from orexis.measures.profiles.learners import RewardedAgent
from orexis.measures.profiles.source import Profiled
from orexis.measures.profiles.unrolling import Unrolling
from orexis.simulation.compiled.checking import has_users_rules
from orexis.simulation.compiled.engine import Engine
from orexis.tasks.task import Task

MOST_STEPS = 10**7
MOST_OUTCOMES = 50_000_000


class Simulation(Profiled):
    def __init__(self, task: Task, weights: NDArray[np.float64]) -> None:
        self.task, self.weights, self.name = task, weights, task.name
        if not task.agent.states_probabilities():
            raise InputError(
                f"To be profiled from its rules, {type(task.agent).__name__} needs a probabilities method. "
                "Or record its lives, and measure the log."
            )
        if has_users_rules(task):
            Engine(task)  # which checks them, and says why if they don't compile
        self.last_step, self.why_last = min(task.family.life.steps, MOST_STEPS), "the last that can be profiled"
        if self.last_step < MOST_STEPS:
            self.why_last = "the end of the life. Shorten them, or lengthen it with world.steps"

    @cached_property
    def dynamics(self) -> list[Dynamics]:
        if outcome_count(self.task.family) > MOST_OUTCOMES:
            raise InputError(
                f"With its restarts, {self.name} has more than {MOST_OUTCOMES:,} transitions. "
                "Start its episodes from fewer states, or record its lives and measure the log."
            )
        return [dynamics_of(self.task, world, self.weights) for world in self.task.family.worlds]

    @cached_property
    def agent(self) -> RewardedAgent:
        return RewardedAgent(self.task, self.weights)

    @cached_property
    def is_born_at_random(self) -> bool:
        first, second = (self.agent.newborn(self.dynamics[0].tables.birth, key).states.words for key in (0, 1))
        return not all(map(np.array_equal, first, second))

    def exactly(self, entropies: Sequence[Entropy], thorough: bool) -> list[NDArray[np.float64]]:
        if self.is_born_at_random:
            raise InputError(
                "This learner starts from random values, which can't be enumerated. "
                "Use particles, or set agent.initial_spread to 0."
            )
        chains = (Unrolling(each, self.agent) for each in self.dynamics)
        return enumerate_mean(chains, self.task.family.probabilities, entropies, thorough)

    def bound(self, observations: Interval, actions: Interval) -> float:
        symbols = max(max(each.symbols, len(each.world.percepts)) for each in self.dynamics)
        return dilemma_bound(observations, symbols, actions, len(self.task.family.actions))

    def check_kind(self, kind: str) -> None:
        if POLICY in KINDS[kind] and type(self.task.agent).policy is Agent.policy:
            raise InputError(f"For {kind} plasticity, give {type(self.task.agent).__name__} a policy method.")

    def to_dict(self) -> dict[str, Any]:
        agent = self.task.agent.model_dump(mode="json")
        return self.task.to_dict() | {"reward": self.weights.tolist(), "agent": agent}
