"""Reads the wanted columns of a delimited text file, as people really save one."""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.numbers import as_numbers
from orexis.logs.source import folded, keys, to_load
from orexis.logs.symbols import Symbols

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE = 200
_CELLS_AT_A_TIME = 10_000
_LONGEST_CELL = 2**26
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


class TextFile:
    """`of_steps` names the action and observation columns, and `of_places` the subject, session and order."""

    is_text = True

    def __init__(self, path: Path, of_steps: Sequence[str], of_places: Sequence[str]) -> None:
        self.implied: Mapping[str, str] = {}
        wanted = keys([*of_steps, *of_places])
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            top = list(islice(file, _MOST_LINES_ABOVE))
            self.names, separator, above = _find_header(top, wanted)
            self._separator = separator
            # Strict, or a quote that is never closed would silently take in the rows after it.
            reader = csv.reader(chain(top[above:], file), delimiter=separator, skipinitialspace=True, strict=True)
            # Where there is nothing but actions and observations, a row of empty cells may be a missed step.
            only_steps = set(map(folded, self.names)) - {""} == set(map(folded, of_steps))
            rows = filter((lambda row: len(row) > 1 or any(row)) if only_steps else any, reader)
            try:
                self._load(rows, to_load(self.names, wanted))
            except csv.Error:
                line = above + reader.line_num
                raise InputError(f"a quote (\") isn't closed at the end of its cell, by line {line:,}.") from None
        self._drop_repeated_headers()

    def symbols(self, column: int) -> Symbols:
        return self._columns[column]

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        return as_numbers(self._columns[column], self.names[column], self._separator == ";")

    def _load(self, rows: Iterator[list[str]], kept: list[int]) -> None:
        numbers: dict[int, dict[str, int]] = {i: defaultdict(count().__next__) for i in kept}
        codes: dict[int, list[NDArray[np.int64]]] = {i: [np.zeros(0, np.int64)] for i in kept}
        self.rows, last = 0, [[""]]
        while chunk := list(islice(rows, _CELLS_AT_A_TIME // len(self.names) + 1)):
            if set(map(len, chunk)) != {len(self.names)}:
                self._square(chunk)
            for i in kept:
                codes[i].append(np.fromiter(map(numbers[i].__getitem__, map(itemgetter(i), chunk)), np.int64))
            self.rows, last = self.rows + len(chunk), (last + chunk)[-100:]
        self._columns = {i: Symbols(np.concatenate(codes.pop(i)), tuple(numbers.pop(i))) for i in kept}
        *earlier, final = (folded(row[0]).rstrip(":") for row in last)
        if final in _TOTALS and final not in earlier:
            self._keep(np.arange(self.rows) < self.rows - 1)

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

    def _drop_repeated_headers(self) -> None:
        """Files that were joined end to end repeat their header. Names that also occur as values prove nothing."""
        names = set(map(folded, self.names)) - {""}
        holds_a_name = np.array([self._holds(i, names) for i in self._columns])
        if not holds_a_name.any():
            return
        is_header = np.asarray(holds_a_name.all(axis=0))
        if (holds_a_name.any(axis=0) != is_header).any() or 2 * is_header.sum() > self.rows:
            return
        for i in self._columns:
            if (moved := is_header & ~self._holds(i, {folded(self.names[i])})).any():
                raise InputError(f"data row {moved.argmax() + 1:,} is a second header, with columns in another order.")
        self._keep(~is_header)

    def _holds(self, column: int, words: set[str]) -> NDArray[np.bool_]:
        written = self._columns[column]
        return np.array([folded(label) in words for label in written.labels], np.bool_)[written.codes]

    def _keep(self, rows: NDArray[np.bool_]) -> None:
        self._columns, self.rows = {i: column[rows] for i, column in self._columns.items()}, int(rows.sum())


def _find_header(top: list[str], wanted: set[str]) -> tuple[list[str], str, int]:
    """The names, separator and last line of the first row that names the most `wanted` columns.

    If no row names two, it is the fullest, so that an error can list it.
    """
    if not any(map(str.strip, top)):
        raise InputError("it is empty.")
    possible: list[tuple[list[str], str, int]] = []
    for separator in _SEPARATORS:
        reader = csv.reader(top, delimiter=separator, skipinitialspace=True)
        for row in reader:
            possible.append(([cell.strip() for cell in row], separator, reader.line_num))
            if wanted and wanted <= keys(row):
                return possible[-1]

    def score(header: tuple[list[str], str, int]) -> tuple[int, int]:
        named = len(wanted & keys(header[0]))
        return named, sum(map(bool, header[0])) if named < 2 else 0

    return max(possible, key=score)
