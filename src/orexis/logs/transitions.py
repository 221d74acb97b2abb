"""Episodes as a long table, in which each action shares a row with the observation that followed it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.frames import Frame
from orexis.logs.symbols import Symbols

_IMPLIED = {"action": "actions", "observation": "observations", "session": "episode", "order": "step", "reset": "reset"}
_LARGEST_GRID = 256


@dataclass(frozen=True, eq=False)
class Part:
    """One array of a nested action or observation, at a `path` such as ".goal", with a row for each moment."""

    path: str
    values: NDArray[Any] | None  # None for an image
    is_category: bool


def is_image(shape: Sequence[int], dtype: np.dtype[Any]) -> bool:
    """By one step's shape. A long row of bytes is a compressed or flattened image."""
    return math.prod(shape) > _LARGEST_GRID and (len(shape) > 1 or dtype == np.uint8)


def image_refusal(name: str) -> str:
    return f"The {name} hold images, whose pixels are too many to predict one by one."


class Transitions(Frame):
    """Episode `i` has `steps[i]` actions and rewards, and one more observation, which has a reset row to itself.

    `unseen` marks the rows whose observation wasn't kept.
    """

    def __init__(
        self,
        episodes: Sequence[int] | NDArray[np.int64],
        steps: NDArray[np.int64],
        actions: Sequence[Part],
        observations: Sequence[Part],
        rewards: NDArray[Any],
        unseen: NDArray[np.bool_] | None = None,
    ) -> None:
        step = np.arange(steps.sum() + len(steps)) - np.repeat(np.cumsum(steps + 1) - (steps + 1), steps + 1)
        reset = step == 0
        table: dict[str, NDArray[Any]] = {"episode": np.repeat(episodes, steps + 1), "step": step}
        self._categories: set[str] = set()
        self._images: dict[str, str] = {}
        roles = {"actions": actions, "observations": observations, "rewards": [Part("", rewards, False)]}
        for role, parts in roles.items():
            has_own_row = role == "observations"
            blank = (np.zeros_like(reset) if unseen is None else unseen) if has_own_row else reset
            laid_out = [(part, _columns(part.values, None if has_own_row else ~reset)) for part in parts]
            wholes = {role: laid_out} | {role + part.path: [(part, columns)] for part, columns in laid_out}
            for whole, members in wholes.items():
                if any(part.values is None for part, _ in members):
                    table[whole], self._images[whole] = step, role
                    continue
                for name, column, is_category in _named(whole, members):
                    table[name] = np.ma.masked_array(column, blank)
                    self._categories |= {name} if is_category else set()
        super().__init__(table | {"reset": reset}, implied=_IMPLIED)

    def symbols(self, column: int) -> Symbols:
        self._refuse_image(column)
        return super().symbols(column)

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        """The members of a discrete space have no size, however many they are."""
        self._refuse_image(column)
        return None if self.names[column] in self._categories else super().numbers(column)

    def _refuse_image(self, column: int) -> None:
        if role := self._images.get(self.names[column]):
            parts = [name.partition("[")[0] for name in self.names if name.startswith(f"{role}.")]
            usable = ", ".join(name for name in dict.fromkeys([*parts, "rewards"]) if name not in self._images)
            raise InputError(f"{image_refusal(role)} Save features of them, or name other columns: {usable}.")


def _columns(values: NDArray[Any] | None, rows: NDArray[np.bool_] | None) -> list[NDArray[Any]]:
    """A column for each of a step's values, spread over `rows`."""
    if values is None:
        return []
    flat = values.reshape(len(values), math.prod(values.shape[1:]))
    if rows is None:
        return list(flat.T)
    spread = np.zeros((flat.shape[1], len(rows)), flat.dtype)
    spread[:, rows] = flat.T
    return list(spread)


def _named(whole: str, members: Sequence[tuple[Part, list[NDArray[Any]]]]) -> Iterator[tuple[str, NDArray[Any], bool]]:
    columns = [(column, part.is_category) for part, each in members for column in each]
    for i, (column, is_category) in enumerate(columns):
        yield whole if len(columns) == 1 else f"{whole}[{i}]", column, is_category


def leaves(nested: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """What dicts and tuples hold at any depth, by path. Keys go in a fixed order, whichever way they were stored."""
    if isinstance(nested, Mapping):
        keys = {str(key).removeprefix("_index_"): key for key in nested}  # how Minari stores a tuple
        for name in sorted(keys, key=lambda name: name.zfill(9) if name.isdigit() else name):
            yield from leaves(nested[keys[name]], f"{path}.{name}")
    elif isinstance(nested, tuple):
        yield from leaves(dict(enumerate(nested)), path)
    else:
        yield path, nested
