"""What fills one role of a step: categories, numbers, or both."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.logs.symbols import GAP, Symbols

# A column of numbers with more different values than this is kept as numbers. With fewer, they are only labels.
MOST_AS_LABELS = 8


@dataclass(frozen=True, eq=False)
class Stream:
    """`symbols` joins the columns of categories, and is constant if there are none. A gap in `numbers` is NaN."""

    name: str
    symbols: Symbols
    numbers: Mapping[str, NDArray[np.floating[Any]]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.symbols)

    def __getitem__(self, rows: Any) -> "Stream":
        return Stream(self.name, self.symbols[rows], {name: each[rows] for name, each in self.numbers.items()})

    def blanked(self, rows: NDArray[np.bool_]) -> "Stream":
        numbers = {name: np.where(rows, np.nan, each) for name, each in self.numbers.items()}
        return Stream(self.name, self.symbols.blanked(rows), numbers)

    @property
    def gaps(self) -> NDArray[np.bool_]:
        gaps: NDArray[np.bool_] = self.symbols.codes == GAP
        for each in self.numbers.values():
            gaps |= np.isnan(each)
        return gaps

    def to_columns(self, role: str) -> dict[str, NDArray[Any]]:
        """One column named `role` or, if that can't hold it all, one more for each column of numbers."""
        has_symbols = len(self.symbols.labels) > 1 or not self.numbers
        if not has_symbols and len(self.numbers) == 1:
            return {role: next(iter(self.numbers.values()))}
        numbers = {f"{role}: {name}": each for name, each in self.numbers.items()}
        return ({role: self.symbols.values()} if has_symbols else {}) | numbers
