"""The Boxes world of Singh, Lewis, Barto and Sorg 2010: four rooms, and two boxes that may hold food."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple

from orexis.core.settings import Probability
from orexis.worlds.building import make_world
from orexis.worlds.builtin.options import Steps, WorldOptions
from orexis.worlds.grid import MOVES, Cell, read_floor
from orexis.worlds.world import Family, Life, World

FOUR_ROOMS = read_floor("""
    #############
    #. . . . . .#
    #     #     #
    #. . .#. . .#
    #     #     #
    #. . .#. . .#
    ########### #
    #. . .#. . .#
    #     #     #
    #. . . . . .#
    #     #     #
    #. . .#. . .#
    #############
""").grid()
CORNERS = {"top left": (0, 0), "top right": (0, 5), "bottom left": (5, 0), "bottom right": (5, 5)}
# Pairs of cells away from the corners, for layouts that no search sees.
UNSEEN_SPOTS = ((1, 1), (1, 4)), ((4, 4), (4, 1)), ((2, 4), (4, 3)), ((4, 2), (0, 2)), ((3, 5), (2, 1))
LIDS = CLOSED, HALF_OPEN, OPEN = "closed", "half-open", "open"


class State(NamedTuple):
    """The agent sees all of it."""

    cell: Cell
    lids: tuple[str, str] = (CLOSED, CLOSED)
    satiated: bool = False
    food_here: bool = False


def walk(cell: Cell, action: str, slip: float) -> list[tuple[Cell, float]]:
    reached = FOUR_ROOMS[cell].get(action, cell)
    return [(cell, 1.0)] if reached == cell else [(reached, 1 - slip), (cell, slip)]


def four_rooms_family(
    layout: Callable[[str, Cell, Cell], World], naming: str, corners: Iterable[tuple[str, str]], steps: int
) -> Family:
    """A layout for each pair of `corners`, and the unseen ones. `naming` has a place for each of the pair."""
    worlds = tuple(layout(naming.format(a, b), CORNERS[a], CORNERS[b]) for a, b in corners)
    unseen = cache(lambda: tuple(layout(naming.format(a, b), a, b) for a, b in UNSEEN_SPOTS))
    return Family(worlds, Life(steps), unseen=unseen)


class Boxes(WorldOptions):
    steps: Steps = 20_000
    food_from: Steps = 10_000
    slip: Probability = 0.1
    closing: Probability = 0.1

    def family(self) -> Family:
        return four_rooms_family(self._layout, "{} and {}", combinations(CORNERS, 2), self.steps)

    def _layout(self, name: str, first: Cell, second: Cell) -> World:
        rules = partial(self._outcomes, (first, second))
        phases = {1: partial(rules, False)} | {self.food_from: partial(rules, True)}
        return make_world(phases, [*MOVES, "open", "eat"], [State(cell) for cell in FOUR_ROOMS], name=name)

    def _outcomes(
        self, boxes: tuple[Cell, Cell], has_food: bool, state: State, action: str
    ) -> Iterator[tuple[float, State, float]]:
        eats = action == "eat" and state.food_here
        opened = state.cell if action == "open" else None
        firsts = self._lid(state.lids[0], opened == boxes[0])
        seconds = self._lid(state.lids[1], opened == boxes[1])
        for cell, p_cell in walk(state.cell, action, self.slip):
            for first, p_first in firsts:
                for second, p_second in seconds:
                    # A box is half-open only just after it was opened, so the agent is on its cell.
                    food_here = has_food and HALF_OPEN in (first, second)
                    yield p_cell * p_first * p_second, State(cell, (first, second), eats, food_here), eats

    def _lid(self, lid: str, opened: bool) -> list[tuple[str, float]]:
        if lid == CLOSED:
            return [(HALF_OPEN if opened else CLOSED, 1.0)]
        if lid == HALF_OPEN:
            return [(OPEN, 1.0)]
        return [(OPEN, 1 - self.closing), (CLOSED, self.closing)]
