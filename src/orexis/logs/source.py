"""What a reader offers: named columns, read as symbols or as numbers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown
from orexis.logs.symbols import Symbols

_PART = re.compile(r"(.*)\[[0-9]+\]", re.DOTALL)


class ColumnSource(Protocol):
    """A reader loads those of the wanted columns that it has, or every column if none is wanted."""

    names: list[str]
    rows: int
    is_text: bool  # so a person may have typed it
    # The columns that the format itself gives a role: action, observation, subject, session, order or reset.
    implied: Mapping[str, str]

    def symbols(self, column: int) -> Symbols: ...

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        """With NaN for a gap, or None if the column isn't plainly numeric."""


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def find_column(names: Sequence[str], wanted: str) -> int:
    """An exact match, or else the one that differs only in case and padding."""
    matches = [i for i, name in enumerate(names) if name == wanted] or [
        i for i, name in enumerate(names) if folded(name) == folded(wanted)
    ]
    if not matches:
        raise unknown("column", wanted, filter(None, names))
    if len(matches) > 1:
        raise InputError(f"{len(matches)} columns are called {wanted!r}. Rename all but one.")
    return matches[0]


def find_columns(names: Sequence[str], wanted: str) -> list[int]:
    """The column called `wanted`, or else its parts: `wanted[0]`, `wanted[1]` and so on."""
    if folded(wanted) in map(folded, names):
        return [find_column(names, wanted)]
    wholes = list(dict.fromkeys(map(whole_name, names)))
    whole = wholes[find_column(wholes, wanted)]
    return [i for i, name in enumerate(names) if whole_name(name) == whole]


def whole_name(name: str) -> str:
    """`position` for `position[2]`. Any other name is its own."""
    return part[1] if (part := _PART.fullmatch(name)) else name


def keys(names: Iterable[str]) -> set[str]:
    """What names have in common when they mean one column, or parts of it."""
    return {whole_name(folded(name)) for name in names}


def to_load(names: Sequence[str], wanted: Iterable[str]) -> list[int]:
    asked = keys(wanted)
    return [i for i, name in enumerate(names) if not asked or keys([name]) <= asked]
