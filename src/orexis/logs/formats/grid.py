"""Finds the table among rows of cells that a person may have typed, in a text file or a sheet."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.numbers import as_numbers, with_points
from orexis.logs.source import folded, keys, to_load
from orexis.logs.symbols import Symbols

MOST_ROWS_ABOVE = 200

_CELLS_AT_A_TIME = 10_000
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


class Grid:
    """`of_steps` names the action and observation columns, and `of_places` the other wanted ones."""

    is_text = True
    commas_expected = False  # as the decimal mark

    def __init__(self, header: Sequence[str], of_steps: Sequence[str], of_places: Sequence[str]) -> None:
        self.implied: Mapping[str, str] = {}
        self.names = [cell.strip() for cell in header]
        self.rows = 0
        self._loaded = to_load(self.names, [*of_steps, *of_places])
        # Where there is nothing but actions and observations, a row of empty cells may be a missed step.
        self._only_steps = keys(self.names) - {""} == keys(of_steps)
        self._columns: dict[int, Symbols] = {}
        self._kept: NDArray[np.bool_] | slice = slice(None)

    def symbols(self, column: int) -> Symbols:
        written = self._columns[column]
        return Symbols(written.codes, with_points(written.labels, self.commas_expected))

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        return as_numbers(self._columns[column], self.names[column], self.commas_expected)

    def load(self, rows: Iterator[list[str]]) -> None:
        """Reads the rows below the header."""
        rows = self._filled(rows)
        numbers: dict[int, dict[str, int]] = {i: defaultdict(count().__next__) for i in self._loaded}
        codes = {i: [np.zeros(0, np.int32)] for i in self._loaded}
        last: list[list[str]] = []
        while chunk := list(islice(rows, _CELLS_AT_A_TIME // len(self.names) + 1)):
            if set(map(len, chunk)) != {len(self.names)}:
                self._square(chunk)
            for i in self._loaded:
                codes[i].append(np.fromiter(map(numbers[i].__getitem__, map(itemgetter(i), chunk)), np.int32))
            self.rows, last = self.rows + len(chunk), (last + chunk)[-100:]
        self._columns = {i: Symbols(np.concatenate(codes.pop(i)), tuple(numbers.pop(i))) for i in self._loaded}
        self._tidy([row[0] for row in last])

    def _filled(self, rows: Iterator[list[str]]) -> Iterator[list[str]]:
        return filter((lambda row: len(row) > 1 or any(row)) if self._only_steps else any, rows)

    def _square(self, chunk: list[list[str]]) -> None:
        """Pads short rows, such as a footer. A long one may have had its cells shifted."""
        width = len(self.names)
        for number, row in enumerate(chunk, self.rows + 1):
            if surplus := "".join(row[width:]).strip():
                raise InputError(
                    f"data row {number:,} has more cells than the header has names (it ends in {surplus[:40]!r}), so "
                    "its columns may be shifted. Name every column, and quote text that holds the separator."
                )
            row += [""] * (width - len(row))

    def _tidy(self, last_of_first_column: Sequence[str]) -> None:
        """Drops repeated headers, and a last row of totals."""
        is_data = ~self._repeated_headers()
        if ends_in_totals(last_of_first_column):
            is_data[-1] = False
        if not is_data.all():
            self._kept, self.rows = is_data, int(is_data.sum())
            for i, column in self._columns.items():
                self._columns[i] = column[is_data]

    def _repeated_headers(self) -> NDArray[np.bool_]:
        """Files that were joined end to end repeat their header. Names that also occur as values prove nothing."""
        names, none = set(map(folded, self.names)) - {""}, np.zeros(self.rows, np.bool_)
        named = [i for i in self._loaded if self.names[i]]
        holds_a_name = np.array([self._holds(i, names) for i in named])
        if not holds_a_name.any():
            return none
        is_header = np.asarray(holds_a_name.all(axis=0))
        if (holds_a_name.any(axis=0) != is_header).any() or 2 * is_header.sum() > self.rows:
            return none
        for i in named:
            if (moved := is_header & ~self._holds(i, {folded(self.names[i])})).any():
                raise InputError(f"data row {moved.argmax() + 1:,} is a second header, with columns in another order.")
        return is_header

    def _holds(self, column: int, words: set[str]) -> NDArray[np.bool_]:
        written = self._columns[column]
        is_word = np.array([folded(label) in words for label in written.labels], np.bool_)
        return is_word[written.codes] if is_word.any() else np.zeros(self.rows, np.bool_)


def ends_in_totals(first_column: Sequence[str]) -> bool:
    *earlier, final = (folded(cell).rstrip(":") for cell in ["", *first_column])
    return final in _TOTALS and final not in earlier


def find_header(top: Sequence[Sequence[str]], wanted: set[str]) -> tuple[int, int]:
    """The header's place among the top rows, and how many `wanted` columns it names.

    It is the first row that names the most. Failing that, it is the first that spans the table, as a title doesn't.
    """
    best = (0, 0)
    for i, row in enumerate(top if wanted else ()):
        if (named := len(wanted & keys(row))) > best[1]:
            best = (i, named)
        if named == len(wanted):
            break
    if best[1] > 1:
        return best
    spans = [max((j + 1 for j, cell in enumerate(row) if cell.strip()), default=0) for row in top]
    rows_of = Counter(spans)
    usual = max(rows_of, key=lambda span: span * rows_of[span])
    wide = (i for i, row in enumerate(top) if spans[i] >= usual and 2 * sum(map(bool, row)) > usual)
    first = next(wide, spans.index(usual))
    return (first, best[1]) if len(wanted & keys(top[first])) == best[1] else best
