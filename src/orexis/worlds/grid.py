"""Grids drawn in text. Cells are (row, column), from the top left."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError

Cell = tuple[int, int]
# Where each move leads from each cell.
Grid = dict[Cell, dict[str, Cell]]

MOST_CELLS = 1_000_000
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


class Floor(NamedTuple):
    """A grid as arrays, which a maze of a million cells needs. The edge of a drawing is a wall."""

    places: NDArray[np.int64]  # by cell, its row and column
    reached: NDArray[np.int64]  # by cell and move, the cell that it leads to

    @classmethod
    def with_walls_in_cells(cls, rows: list[str]) -> Self:
        return cls._of(~_walls(rows), [False] * len(MOVES))

    @classmethod
    def with_walls_between_cells(cls, rows: list[str]) -> Self:
        """Cells sit at the odd lines and columns."""
        walls = _walls(rows)
        shape = (len(walls) - 1) // 2, (walls.shape[1] - 1) // 2
        sides = [walls[1 + down :: 2, 1 + right :: 2][: shape[0], : shape[1]].ravel() for down, right in MOVES.values()]
        return cls._of(np.ones(shape, np.bool_), sides)

    @classmethod
    def _of(cls, is_floor: NDArray[np.bool_], is_barred: Sequence[bool | NDArray[np.bool_]]) -> Self:
        if not 0 < (count := np.count_nonzero(is_floor)) <= MOST_CELLS:
            raise InputError(f"A maze needs from 1 to {MOST_CELLS:,} cells of floor, not {count:,}.")
        row, column = np.nonzero(is_floor)
        numbers, own = np.full(np.add(is_floor.shape, 1), -1), np.arange(len(row))  # -1 wraps round to the margin
        numbers[row, column] = own
        beside = [numbers[row + down, column + right] for down, right in MOVES.values()]
        reached = [np.where((each < 0) | barred, own, each) for each, barred in zip(beside, is_barred, strict=True)]
        return cls(np.column_stack([row, column]), np.column_stack(reached))

    def cells(self) -> list[Cell]:
        return list(zip(*self.places.T.tolist(), strict=True))

    def grid(self) -> Grid:
        cells = self.cells()
        ways = ({move: cells[i] for move, i in zip(MOVES, row, strict=True)} for row in self.reached.tolist())
        return dict(zip(cells, ways, strict=True))


def read_floor(drawing: str) -> Floor:
    """Of a built-in world, which has its walls (#) between cells."""
    return Floor.with_walls_between_cells([line.strip() for line in drawing.strip().splitlines()])


def _walls(rows: list[str]) -> NDArray[np.bool_]:
    return np.asarray(np.array(rows).view("U1").reshape(len(rows), -1) == "#")
