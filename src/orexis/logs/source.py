"""What a reader offers: named columns, read as symbols or as positions in an order."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown
from orexis.logs.symbols import Symbols


class Source(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def symbols(self, column: int) -> Symbols: ...

    def positions(self, column: int) -> NDArray[np.float64]:
        """Numbers that sort the rows, with NaN for a gap."""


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


def not_an_order(column: str, value: object) -> InputError:
    return InputError(
        f"The order column {column!r} holds {value!r}. "
        "It needs numbers with no thousands separator, or times such as 2024-01-31 14:05:00."
    )
