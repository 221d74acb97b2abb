"""Reads a delimited text file, as people really save one."""

import csv
import gzip
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.formats.grid import MOST_ROWS_ABOVE, Grid, find_header
from orexis.logs.formats.long_text import LongText, has_examples, holds_every_number
from orexis.logs.numbers import as_numbers
from orexis.logs.source import keys
from orexis.logs.symbols import Symbols

_SEPARATORS = ",;\t| "
_LONGEST_CELL = 2**26
# Starting DuckDB takes as long as reading this many bytes row by row, and it is slow to plan for many columns.
_LONG_FILE = 4_000_000
_MOST_COLUMNS = 200
_GZIP_RATIO = 8
_FEWEST_SWALLOWED = 3  # lines

_reader = partial(csv.reader, skipinitialspace=True)


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    line: int


class TextFile(Grid):
    def __init__(self, path: Path, of_steps: Sequence[str], of_places: Sequence[str]) -> None:
        self._long: LongText | None = None
        self._numbers: dict[int, NDArray[np.float64]] = {}
        with _lines(path) as (top, rest):
            header = _find_header(top, keys([*of_steps, *of_places]))
            super().__init__(header.cells, of_steps, of_places)
            self.commas_expected = header.separator == ";"
            size = path.stat().st_size * (_GZIP_RATIO if path.suffix == ".gz" else 1)
            is_bulk = size >= _LONG_FILE and len(self.names) <= _MOST_COLUMNS and header.separator != " "
            if not is_bulk or not self._load_long(path, header, top):
                self.load(_rows(chain(top[header.line :], rest), header.separator, header.line))

    def symbols(self, column: int) -> Symbols:
        self._spell_out(column)
        return super().symbols(column)

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        if column in self._numbers:
            kinds = Symbols(np.zeros(0, np.int32), self._columns[column].labels)
            is_plain = holds_every_number(kinds.labels)
            if is_plain and as_numbers(kinds, self.names[column], self.commas_expected) is not None:
                return self._numbers[column][self._kept]
        self._spell_out(column)
        return super().numbers(column)

    def _spell_out(self, column: int) -> None:
        if self._long and column in self._numbers:  # which hold neither 007's zeros nor 1.10's
            kinds = self._columns[column]
            if has_examples(kinds.labels):
                self._columns[column] = self._long.symbols(column)[self._kept]
            del self._numbers[column]

    def _load_long(self, path: Path, header: _Header, top: list[str]) -> bool:
        """False if the file is too irregular for DuckDB. Reading it row by row then succeeds, or finds the cause."""
        first_rows = list(self._filled(_reader(top[header.line :], delimiter=header.separator)))[:-1]
        self._long = LongText(path, header.separator, header.line, len(self.names), self._only_steps)
        if not (read := self._long.read(sorted({0, *self._loaded}), first_rows)):
            return False
        self._columns, self._numbers = read
        first = self._columns[0]
        self.rows = len(first)
        self._tidy([first.labels[code] for code in first.codes[-100:]])
        return True


def text_rows(path: Path) -> Iterator[list[str]]:
    """Every row, for a table that may have no header."""
    with _lines(path) as (top, rest):
        yield from _rows(chain(top, rest), _find_header(top, set()).separator, 0)


@contextmanager
def _lines(path: Path) -> Iterator[tuple[list[str], Iterator[str]]]:
    """The top lines, among which the header is, and the rest."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        top = list(islice(file, MOST_ROWS_ABOVE))
        if not any(map(str.strip, top)):
            raise InputError("it is empty.")
        yield top, file


def _rows(lines: Iterator[str], separator: str, lines_above: int) -> Iterator[list[str]]:
    # Strict, or a quote that is never closed would silently take in the rows after it.
    reader = _reader(lines, delimiter=separator, strict=True)
    try:
        line = 0
        for row in reader:
            if reader.line_num > line + _FEWEST_SWALLOWED and _swallows_rows(row, separator):
                raise InputError(
                    f'a quote (") on line {lines_above + line + 1:,} takes the rows down to line '
                    f"{lines_above + reader.line_num:,} into one cell. Remove it, or close it in its own cell."
                )
            line = reader.line_num
            yield row
    except csv.Error:
        line = lines_above + reader.line_num
        raise InputError(f"a quote (\") isn't closed at the end of its cell, by line {line:,}.") from None


def _swallows_rows(row: list[str], separator: str) -> bool:
    inner = [line for cell in row for line in cell.splitlines()[1:-1]]
    return len(row) > 1 and sum(line.count(separator) == len(row) - 1 for line in inner) >= max(len(inner) / 2, 1)


def _find_header(top: list[str], wanted: set[str]) -> _Header:
    """Takes the separator that reveals the most `wanted` columns, and then the one that splits the most rows alike."""
    found: list[tuple[tuple[int, int, int], _Header]] = []
    for separator in _SEPARATORS:
        if separator == " " and any(alike > len(top) / 2 for (_, alike, _), _ in found):
            break  # spaces separate only where nothing else does
        reader = _reader(top, delimiter=separator)
        rows, lines = zip(*((row, reader.line_num) for row in reader), strict=True)
        i, named = find_header(rows, wanted)
        header, width = _Header(rows[i], separator, lines[i]), len(rows[i])
        if named == len(wanted) > 1:
            return header
        alike = sum(1 < len(row) <= width + 1 for row in rows[i:]) if width > 1 else 0
        found.append(((named, alike, width), header))
    return max(found, key=lambda pair: pair[0])[1]
