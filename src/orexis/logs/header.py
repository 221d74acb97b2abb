"""Finds where the table starts in a text file, by looking for the columns that the user named."""

import csv
import gzip
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from orexis.core.errors import InputError
from orexis.logs.source import folded

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE = 200


class Header(NamedTuple):
    names: list[str]
    separator: str
    rows: int  # up to and including the header, not counting empty lines


def find_header(path: Path, wanted: set[str]) -> Header:
    """The first row that names the most `wanted` columns. If none does, the fullest, so that errors can list it."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        lines = [line for line in islice(file, _MOST_LINES_ABOVE) if line != "\n"]
    if not any(map(str.strip, lines)):
        raise InputError(f"{path} is empty.")
    possible = (
        Header([cell.strip() for cell in cells], separator, rows)
        for separator in _SEPARATORS
        for rows, cells in enumerate(_rows(lines, separator), 1)
    )

    def score(header: Header) -> tuple[int, int]:
        named = len(wanted & set(map(folded, header.names)))
        return named, sum(map(bool, header.names)) if named < 2 else 0

    return max(possible, key=score)


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # A huge cell is past the csv module's limit. The header is above it.
    with suppress(csv.Error):
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return rows
