"""What a reader offers: named columns, read as symbols or as numbers."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown
from orexis.logs.symbols import Symbols


class Source(Protocol):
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
