"""A Bernoulli bandit. The payoff is both the observation and the fitness."""

from typing import Annotated, NamedTuple

from pydantic import Field

from orexis.core.settings import Probability
from orexis.worlds.options import Steps, WorldOptions
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Family, Life


class State(NamedTuple):
    payoff: int


class Bandit(WorldOptions):
    steps: Steps = 1_000
    arms: Annotated[tuple[Probability, ...], Field(min_length=1, max_length=1_000)] = (0.4, 0.7)

    def family(self) -> Family:
        chances = {f"arm {number}": chance for number, chance in enumerate(self.arms, 1)}

        def pull(state: State, arm: str) -> list[tuple[float, State, float]]:
            return [(1 - chances[arm], State(0), 0), (chances[arm], State(1), 1)]

        return Family((tabulate("bandit", list(chances), {State(0): 1.0}, {1: pull}),), Life(self.steps))
