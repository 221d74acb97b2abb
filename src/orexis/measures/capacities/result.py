"""Potential empowerment by state, and by cell in a grid world."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.result import Result, Summary, counted
from orexis.worlds.grid import Cell
from orexis.worlds.world import World, part_names

_WHOLE, _PLAIN = (int, np.integer), (int, float, str, type(None))
_WIDEST_PRINTED = 24  # cells
_MOST_MAPPED = 20_000_000  # cells and walls
_MOST_INDENTED = 10_000  # states; json indents in plain Python, at ten times the time and memory


@dataclass(frozen=True, eq=False)
class WorldCapacity:
    """The first states of `world`, each with a value that is reached and an upper bound, in bits."""

    world: World
    values: NDArray[np.float64]
    highs: NDArray[np.float64]

    @property
    def name(self) -> str:
        return self.world.name

    @property
    def states(self) -> dict[Any, float]:
        return dict(zip(self.world.states, self.values.tolist(), strict=False))

    @property
    def at_start(self) -> float:
        return float(self.world.start[: len(self.values)] @ self.values)

    @cached_property
    def cells(self) -> dict[Cell, float]:
        """Each cell's mean over the states that a life can start in there. Empty unless they make a grid."""
        sums: dict[Cell, tuple[float, float]] = {}
        for state, chance, value in zip(
            self.world.states, self.world.start.tolist(), self.values.tolist(), strict=False
        ):
            if chance and _is_cell(getattr(state, "cell", None)):
                mean, weight = sums.get(state.cell, (value, 0.0))
                sums[state.cell] = mean + (value - mean) * chance / (weight + chance), weight + chance
        if not sums or (np.ptp(np.fromiter(sums, (np.float64, 2)), axis=0) + 1).prod() > _MOST_MAPPED:
            return {}
        return {cell: mean for cell, (mean, _) in sums.items()}

    @property
    def map(self) -> NDArray[np.float64]:
        """`cells` as a matrix from the top left one, with NaN for walls."""
        if not self.cells:
            return np.zeros((0, 0))
        places = np.fromiter(self.cells, (np.int64, 2))
        places -= places.min(axis=0)
        matrix = np.full(places.max(axis=0) + 1, np.nan)
        matrix[tuple(places.T)] = list(self.cells.values())
        return matrix

    def to_dict(self) -> dict[str, Any]:
        rows = zip(self.world.states, self.values.tolist(), self.highs.tolist(), strict=False)
        return {
            "name": self.name,
            "map": [[None if math.isnan(value) else value for value in row] for row in self.map.tolist()],
            "states": [{"state": _plain(state), "value": value, "high": high} for state, value, high in rows],
        }


@dataclass(frozen=True, eq=False, repr=False)
class Capacity(Result):
    """`value` is the mean over the starts of a life, and `lowest` and `highest` are over all states."""

    name: str
    options: Mapping[str, object]
    steps: int
    feedback: bool
    worlds: tuple[WorldCapacity, ...]
    weights: NDArray[np.float64]

    @property
    def value(self) -> float:
        return float(self.weights @ [each.at_start for each in self.worlds])

    @property
    def lowest(self) -> float:
        return min(float(each.values.min()) for each in self.worlds)

    @property
    def highest(self) -> float:
        return max(float(each.values.max()) for each in self.worlds)

    @property
    def error(self) -> float:
        """The most by which a state's capacity can exceed its value."""
        return max(float((each.highs - each.values).max()) for each in self.worlds)

    @property
    def map(self) -> NDArray[np.float64]:
        """The mean of the worlds' maps. Empty unless they are grids of one shape."""
        maps = [each.map for each in self.worlds]
        return np.tensordot(self.weights, maps, 1) if len({each.shape for each in maps}) == 1 else np.zeros((0, 0))

    def to_dict(self) -> dict[str, Any]:
        asked = {
            "world": self.name,
            "world_options": dict(self.options),
            "steps": self.steps,
            "feedback": self.feedback,
        }
        found = {"value": self.value, "lowest": self.lowest, "highest": self.highest, "error": self.error}
        return asked | found | {"worlds": [each.to_dict() for each in self.worlds]}

    def to_json(self) -> str:
        is_short = sum(len(each.values) for each in self.worlds) <= _MOST_INDENTED
        return super().to_json() if is_short else json.dumps(self.to_dict(), allow_nan=False)

    def summary(self, with_map: bool = True) -> Summary:
        states = counted(sum(len(each.values) for each in self.worlds), "state")
        notes = [
            f"It runs from {self.lowest:.4f} to {self.highest:.4f} bits over {states}, and is {self.value:.4f} on "
            "average where a life starts." + (f" Each is right to {self.error:.0e}." if self.error else "")
        ]
        matrix = self.map
        if with_map and matrix.size and max(matrix.shape) <= _WIDEST_PRINTED:
            top, left = np.min(list(self.worlds[0].cells), axis=0)
            rows = [["", *(str(left + i) for i in range(matrix.shape[1]))]]
            rows += [[str(top + i), *("#" if np.isnan(x) else f"{x:.2f}" for x in row)] for i, row in enumerate(matrix)]
            over = f", and the mean over the {len(self.worlds)} worlds" if len(self.worlds) > 1 else ""
            notes.append(f"The map has the value of starting in each cell, by row and column{over}.")
        else:
            rows = [["World", "Lowest", "Mean at the start", "Highest"]]
            for each in self.worlds:
                rows.append([each.name, *(f"{x:.4f}" for x in (each.values.min(), each.at_start, each.values.max()))])
        kind = "feedback empowerment" if self.feedback else "empowerment"
        return Summary(f"Potential {self.steps}-step {kind} in {self.name}, in bits", rows, notes)


def _is_cell(part: object) -> bool:
    return isinstance(part, tuple) and len(part) == 2 and isinstance(part[0], _WHOLE) and isinstance(part[1], _WHOLE)


def _plain(state: Any) -> Any:
    if isinstance(state, _PLAIN):
        return state
    if type(state) is not tuple and (names := part_names(state)):
        return {name: _plain(getattr(state, name)) for name in names}
    return [_plain(part) for part in state] if isinstance(state, tuple) else repr(state)
