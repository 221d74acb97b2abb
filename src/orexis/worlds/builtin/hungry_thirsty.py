"""The Hungry-Thirsty world of Singh, Lewis and Barto 2009: food that can't be eaten while thirsty, and water."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations
from typing import NamedTuple

from orexis.core.settings import Probability
from orexis.worlds.building import make_world
from orexis.worlds.builtin.boxes import CORNERS, FOUR_ROOMS, four_rooms_family, walk
from orexis.worlds.builtin.options import Steps, WorldOptions
from orexis.worlds.grid import MOVES, Cell
from orexis.worlds.world import Family, World


class State(NamedTuple):
    """The agent sees all of it."""

    cell: Cell
    hungry: bool = True
    thirsty: bool = False


class HungryThirsty(WorldOptions):
    steps: Steps = 80_000
    slip: Probability = 0.1
    thirst: Probability = 0.1

    def family(self) -> Family:
        return four_rooms_family(self._layout, "food {}, water {}", permutations(CORNERS, 2), self.steps)

    def _layout(self, name: str, food: Cell, water: Cell) -> World:
        start = [State(cell) for cell in FOUR_ROOMS]
        return make_world(partial(self._outcomes, food, water), [*MOVES, "eat", "drink"], start, name=name)

    def _outcomes(self, food: Cell, water: Cell, state: State, action: str) -> Iterator[tuple[float, State, float]]:
        eats = action == "eat" and state.cell == food and not state.thirsty
        drinks = action == "drink" and state.cell == water
        thirst = 0.0 if drinks else 1.0 if state.thirsty else self.thirst
        for cell, chance in walk(state.cell, action, self.slip):
            yield chance * thirst, State(cell, not eats, True), eats
            yield chance * (1 - thirst), State(cell, not eats, False), eats
