"""What fills one role of a step: categories, numbers, or both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Flags, Integers
from orexis.logs.symbols import GAP, Symbols, joined

# A column of numbers with more different values than this is kept as numbers. With fewer, they are only labels.
MOST_AS_LABELS = 8
_MOST_AS_ONE = 24  # combinations of several columns' labels


@dataclass(frozen=True, eq=False)
class Stream:
    """`symbols` joins the columns of categories, and is constant if there are none. A gap in `numbers` is NaN.

    If their combinations are too many to learn one by one, `parts` keeps those columns apart as well.
    """

    name: str
    symbols: Symbols
    numbers: Mapping[str, NDArray[np.floating[Any]]] = field(default_factory=dict)
    parts: tuple[Symbols, ...] = ()

    @classmethod
    def of(cls, name: str, read: Mapping[str, Symbols | NDArray[np.floating[Any]]]) -> "Stream":
        """From its columns, by name."""
        numbers = {part: each for part, each in read.items() if not isinstance(each, Symbols)}
        columns = [each for each in read.values() if isinstance(each, Symbols)]
        columns = columns or [Symbols.constant("", len(next(iter(numbers.values()))))]
        symbols = joined(columns)
        return cls(name, symbols, numbers, tuple(columns) if columns[1:] and len(symbols.labels) > _MOST_AS_ONE else ())

    def __len__(self) -> int:
        return len(self.symbols)

    def __getitem__(self, rows: Integers | Flags | slice) -> "Stream":
        numbers = {name: each[rows] for name, each in self.numbers.items()}
        return Stream(self.name, self.symbols[rows], numbers, tuple(each[rows] for each in self.parts))

    def blanked(self, rows: NDArray[np.bool_]) -> "Stream":
        numbers = {name: np.where(rows, np.nan, each) for name, each in self.numbers.items()}
        return Stream(self.name, self.symbols.blanked(rows), numbers, tuple(each.blanked(rows) for each in self.parts))

    @property
    def has_labels(self) -> bool:
        return len(self.symbols.labels) > 1 or not self.numbers

    @property
    def gaps(self) -> NDArray[np.bool_]:
        gaps: NDArray[np.bool_] = self.symbols.codes == GAP
        for each in self.numbers.values():
            gaps |= np.isnan(each)
        return gaps

    def to_columns(self, role: str) -> dict[str, NDArray[Any]]:
        """One column named `role` or, if that can't hold it all, one more for each column of numbers."""
        if not self.has_labels and len(self.numbers) == 1:
            return {role: next(iter(self.numbers.values()))}
        numbers = {f"{role}: {name}": each for name, each in self.numbers.items()}
        return ({role: self.symbols.values()} if self.has_labels else {}) | numbers
