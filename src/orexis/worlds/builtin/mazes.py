"""The grids of Klyubin, Polani and Nehaniv 2005: a maze, and an endless plane with one box. They have no fitness."""

from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from pydantic import StrictBool

from orexis.core.settings import Probability, Settings
from orexis.worlds.grid import MOVES, Cell, Floor, read_floor
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Phase, World

# Our own layout, with rooms, corridors and dead ends.
MAZE = read_floor("""
    #####################
    #. . . . . . .#. . .#
    #   #######   #   ###
    #. .#. . .#. .#. . .#
    #   #     #   ##### #
    #. .#. . . . . . .#.#
    #   #     #       # #
    #. .#. . .#. . . .#.#
    # #########       # #
    #. . . . . . . . . .#
    #####               #
    #. .#. . . . . . . .#
    #   #       ##### ###
    #. . . . . .#. . . .#
    ####### ### # ##### #
    #. . . .#. .#.#. .#.#
    # #######   # #   # #
    #. . . .#. .#.#. . .#
    ####### #   # #######
    #. . . . . .#. . . .#
    #####################
""")


class Place(NamedTuple):
    cell: Cell


class Scene(NamedTuple):
    cell: Cell
    box: Cell


class Walking(Settings):
    """With chance `noise`, the action is replaced by one drawn from them all."""

    noise: Probability = 0.0
    stay: StrictBool = True

    @property
    def actions(self) -> list[str]:
        return [*MOVES, "stay"] if self.stay else [*MOVES]

    def _done(self, action: str) -> dict[str, float]:
        astray = dict.fromkeys(self.actions, self.noise / len(self.actions)) if self.noise else {}
        return astray | {action: 1 - self.noise + astray.get(action, 0)}


class Maze(Walking):
    def world(self, name: str, floor: Floor) -> World:
        """Every cell has the same moves with the same chances, so the tables are built whole."""
        states, done = tuple(map(Place, floor.cells())), [self._done(action) for action in self.actions]
        size, moves = len(states), [self.actions.index(move) for each in done for move in each]
        reached = np.column_stack([floor.reached, np.arange(size)]).take(moves, axis=1).ravel()
        probability = np.tile([float(chance) for each in done for chance in each.values()], size)
        phase = Phase(1, np.arange(0, len(reached) + 1, len(done[0])), probability, reached, np.zeros(len(reached)))
        start, terminal = np.full(size, 1 / size), np.zeros(size, np.bool_)
        return World(name, tuple(self.actions), states, np.arange(size), start, terminal, (phase,), states)


class KlyubinBox(Walking):
    """The box starts at (0, 0). The agent may start on its cell, and then just walks off it."""

    box: Literal["fixed", "pushable"] = "pushable"
    box_seen: StrictBool = True

    def world(self, name: str, steps: int) -> World:
        """As far as `steps` can lead from the cells within reach of the box, and a margin beyond."""
        cells = list(product(range(-steps - 1, steps + 2), repeat=2))
        done = {action: self._done(action).items() for action in self.actions}
        return tabulate(
            name,
            self.actions,
            {Scene((row, column), (0, 0)): 1 / len(cells) for row, column in cells},
            {1: lambda state, action: [(chance, self._moved(state, move), 0) for move, chance in done[action]]},
            observe=lambda state: state if self.box_seen else Place(state.cell),
            horizon=steps,
        )

    def _moved(self, state: Scene, move: str) -> Scene:
        down, right = MOVES.get(move, (0, 0))
        cell = state.cell[0] + down, state.cell[1] + right
        if cell != state.box or move not in MOVES:
            return Scene(cell, state.box)
        return state if self.box == "fixed" else Scene(cell, (cell[0] + down, cell[1] + right))
