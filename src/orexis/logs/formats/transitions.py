"""Episodes as a long table, in which each action shares a row with the observation that followed it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.formats.frames import Column, Frame, as_symbols
from orexis.logs.source import whole_name
from orexis.logs.symbols import Symbols

# Starts the label of a discrete space's member, so that it never reads as an amount, however many there are.
MEMBER = "#"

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


def long_table(
    episodes: Sequence[int],
    steps: NDArray[np.int64],
    actions: Sequence[Part],
    observations: Sequence[Part],
    rewards: NDArray[Any],
    unseen: NDArray[np.bool_] | None = None,
) -> dict[str, Column | None]:
    """Episode `i` has `steps[i]` actions and rewards, and one more observation, which has a reset row to itself.

    `unseen` marks the rows whose observation wasn't kept. A column of images is None.
    """
    step = np.arange(steps.sum() + len(steps)) - np.repeat(np.cumsum(steps + 1) - (steps + 1), steps + 1)
    reset = step == 0
    return {
        "episode": np.repeat(episodes, steps + 1),
        "step": step,
        **_named("actions", actions, reset),
        **_named("observations", observations, np.zeros_like(reset) if unseen is None else unseen),
        **_named("rewards", [Part("", rewards, False)], reset),
        "reset": reset,
    }


class Transitions(Frame):
    """A `long_table` with its roles. Images are refused only when asked for, so the other columns stay of use."""

    def __init__(self, table: Mapping[str, Column | None]) -> None:
        self._images = {name for name, column in table.items() if column is None}
        roles = {"action": "actions", "observation": "observations", "session": "episode", "order": "step"}
        filled = {name: table["step"] if column is None else column for name, column in table.items()}
        super().__init__(filled, implied=roles | {"reset": "reset"})

    def symbols(self, column: int) -> Symbols:
        self._refuse_image(self.names[column])
        return super().symbols(column)

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        self._refuse_image(self.names[column])
        return super().numbers(column)

    def _refuse_image(self, name: str) -> None:
        if name in self._images:
            parts = [whole_name(each) for each in self.names if each.startswith(name.partition(".")[0] + ".")]
            usable = ", ".join(each for each in dict.fromkeys([*parts, "rewards"]) if each not in self._images)
            raise InputError(f"{image_refusal(name)} Save features of them, or name other columns: {usable}.")


def _named(role: str, parts: Sequence[Part], blank: NDArray[np.bool_]) -> dict[str, Column | None]:
    """Every value as `role[i]`, so that one name covers them all, and a nested part's also under its own path."""
    by_path = {role + part.path: list(_columns(part, blank)) for part in parts}
    named: dict[str, Column | None] = {}
    for whole, columns in ({role: [column for each in by_path.values() for column in each]} | by_path).items():
        if any(column is None for column in columns):
            named[whole] = None
        else:
            named |= {whole if len(columns) == 1 else f"{whole}[{i}]": column for i, column in enumerate(columns)}
    return named


def _columns(part: Part, blank: NDArray[np.bool_]) -> Iterator[Column | None]:
    """One for each of a step's values. The part has an entry for every row, or for those that aren't `blank`."""
    if part.values is None:
        yield None
        return
    for values in part.values.reshape(len(part.values), math.prod(part.values.shape[1:])).T:
        if len(values) < len(blank):
            values, given = np.zeros(len(blank), values.dtype), values
            values[~blank] = given
        column = np.ma.masked_array(values, blank)
        if part.is_category and values.dtype.kind in "iub":
            members = as_symbols(column)
            yield Symbols(members.codes, tuple(MEMBER + label for label in members.labels))
        else:
            yield column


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
