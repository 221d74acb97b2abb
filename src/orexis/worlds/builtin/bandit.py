"""A Bernoulli bandit. The payoff is both the observation and the fitness. The arms may swap, unseen."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import Field

from orexis.core.settings import Probability
from orexis.worlds.building import make_world
from orexis.worlds.builtin.options import Steps, WorldOptions
from orexis.worlds.world import Family, Life


class Seen(NamedTuple):
    payoff: int


class State(NamedTuple):
    payoff: int
    swapped: bool = False


class Bandit(WorldOptions):
    steps: Steps = 1_000
    arms: Annotated[tuple[Probability, ...], Field(min_length=1, max_length=1_000)] = (0.4, 0.7)
    swap: Probability = 0.0

    def family(self) -> Family:
        places = {f"arm {place + 1}": place for place in range(len(self.arms))}

        def pull(state: State, arm: str) -> Iterator[tuple[float, State, float]]:
            pays = self.arms[-1 - places[arm] if state.swapped else places[arm]]
            for swapped, chance in ((state.swapped, 1 - self.swap), (not state.swapped, self.swap)):
                yield chance * (1 - pays), State(0, swapped), 0
                yield chance * pays, State(1, swapped), 1

        world = make_world(pull, places, State(0), name="bandit", observe=lambda state: Seen(state.payoff))
        return Family((world,), Life(self.steps))
