"""The Foraging world of Singh, Lewis, Barto and Sorg 2010: three corridors, and a worm that moves when it is eaten."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from orexis.core.settings import Probability
from orexis.worlds.building import make_world
from orexis.worlds.builtin.options import Steps, WorldOptions
from orexis.worlds.grid import MOVES, Cell, read_floor
from orexis.worlds.world import Family, Life

CORRIDORS = read_floor("""
    #######
    #. . .#
    # #####
    #. . .#
    # #####
    #. . .#
    #######
""").grid()
ENDS = (0, 2), (1, 2), (2, 2)


class State(NamedTuple):
    cell: Cell
    worm: Cell
    satiated: bool = False


class Seen(NamedTuple):
    cell: Cell
    satiated: bool
    worm_here: bool


class Foraging(WorldOptions):
    steps: Steps = 10_000
    worm: Literal["hidden", "visible"] = "hidden"
    slip: Probability = 0.0

    def family(self) -> Family:
        start = [State((1, 0), worm) for worm in ENDS]
        world = make_world(self._outcomes, [*MOVES, "eat"], start, name="foraging", observe=self._seen)
        return Family((world,), Life(self.steps))

    def _seen(self, state: State) -> State | Seen:
        return state if self.worm == "visible" else Seen(state.cell, state.satiated, state.cell == state.worm)

    def _outcomes(self, state: State, action: str) -> Iterator[tuple[float, State, float]]:
        if action in MOVES:
            for move, reached in CORRIDORS[state.cell].items():
                yield self.slip / len(MOVES) + (1 - self.slip) * (move == action), State(reached, state.worm), 0
        elif state.cell == state.worm:
            yield from ((1 / 2, State(state.cell, worm, True), 1) for worm in ENDS if worm != state.worm)
        else:
            yield 1, State(state.cell, state.worm), 0
