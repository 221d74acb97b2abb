"""Reads a delimited text file, or Parquet, through DuckDB."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.labels import NOT_A_VALUE
from orexis.logs.source import folded, not_an_order
from orexis.logs.symbols import GAP, Symbols

_ROWS_ABOVE_HEADER = 100
_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".mat", ".h5", ".hdf5", ".nwb", ".json", ".jsonl", ".pkl", ".pickle"}
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_AS_TEXT = (
    "header = false, all_varchar = true, hive_partitioning = false, "
    # Left to guess these, DuckDB can take a label's apostrophe for a quote and its # for a comment.
    "quote = '\"', comment = '', "
    # Titles and footers are short rows. Only their padding is NULL, so that a row's true length shows.
    "null_padding = true, nullstr = '\x1a', "
    "parallel = false"  # which padding needs if a cell holds a line break
)


class File:
    """The columns of a file that are among `wanted`. Its header is the first row to name the most of them."""

    def __init__(self, path: Path, wanted: Sequence[str]) -> None:
        if not path.is_file():
            raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"No such file: {path}")
        if path.suffix.lower() in _OTHER_FORMATS:
            raise InputError(f"Can't read {path}: save its table as CSV, TSV or Parquet.")
        self._execute = duckdb.connect(config=_OFFLINE).execute
        self._execute("SET enable_progress_bar = false; SET temp_directory = ''; SET TimeZone = 'UTC'")
        try:
            self._load(path, {folded(name) for name in wanted})
        except duckdb.Error as error:
            raise InputError(f"Can't read {path}: {_cause(error)}") from None

    def _load(self, path: Path, wanted: set[str]) -> None:
        literal = [glob.escape(str(path.resolve()))]
        is_text = path.suffix.lower() != ".parquet"
        file = f"read_csv(?, {_AS_TEXT})" if is_text else "read_parquet(?, hive_partitioning = false)"
        top = self._execute(f"FROM {file} LIMIT {_ROWS_ABOVE_HEADER if is_text else 0}", literal)
        columns = [column[0] for column in top.description]
        self.names, below = _header(top.fetchall(), wanted, path) if is_text else (columns, 0)

        kept = [i for i, name in enumerate(self.names) if folded(name) in wanted]
        if not kept:
            return
        cells = ", ".join(f"nullif(trim(#{i + 1}::VARCHAR), '') AS c{i}" for i in kept)
        beyond = "".join(f", #{i + 1}" for i in range(len(self.names), len(columns)))
        query = f"SELECT {cells}, trim(concat(''{beyond})) AS surplus FROM {file} OFFSET {below}"
        self._execute(f"CREATE TABLE cells AS {query}", literal)
        if row := self._execute("SELECT rowid, surplus FROM cells WHERE surplus != '' LIMIT 1").fetchone():
            raise InputError(
                f"{path}: data row {row[0] + 1:,} has more cells than the header has names (it ends in {row[1]!r}), "
                "so its columns may be shifted. Name every column, and quote text that holds the separator."
            )
        # Blank rows hold no step, and nor does a header that is repeated where files were joined.
        blank = " AND ".join(f"c{i} IS NULL" for i in kept)
        header = " AND ".join(f"c{i} = ?" for i in kept)
        self._execute(f"DELETE FROM cells WHERE {blank} OR {header}", [self.names[i] for i in kept])

    def symbols(self, column: int) -> Symbols:
        cell, kind = f"c{column}", f"labels{column}"
        self._execute(
            f"CREATE TYPE IF NOT EXISTS {kind} AS ENUM (SELECT DISTINCT {cell} FROM cells WHERE {cell} NOTNULL)"
        )
        labels = self._execute(f"SELECT enum_range(NULL::{kind})").fetchall()[0][0]
        return Symbols(self._fetch(f"coalesce(enum_code({cell}::{kind})::BIGINT, {GAP})"), tuple(labels))

    def positions(self, column: int) -> NDArray[np.float64]:
        cell = f"c{column}"
        number = f"coalesce(try_cast({cell} AS DOUBLE), epoch(try_cast({cell} AS TIMESTAMPTZ)))"
        unread = f"SELECT {cell} FROM cells WHERE {number} ISNULL AND NOT list_contains(?, lower({cell})) LIMIT 1"
        if row := self._execute(unread, [sorted(NOT_A_VALUE)]).fetchone():
            raise not_an_order(self.names[column], row[0])
        return self._fetch(f"coalesce({number}, 'NaN')")

    def _fetch(self, expression: str) -> NDArray[Any]:
        return np.asarray(self._execute(f"SELECT {expression} AS value FROM cells").fetchnumpy()["value"])


def _header(top: list[tuple[str | None, ...]], wanted: set[str], path: Path) -> tuple[list[str], int]:
    """The column names, and how many rows the data start below the top."""
    rows = [[cell.strip() for cell in row if cell is not None] for row in top]
    if not any(map(any, rows)):
        raise InputError(f"{path} is empty.")
    scores = [(len(wanted & set(map(folded, row))), sum(map(bool, row))) for row in rows]
    found = scores.index(max(scores))
    return rows[found], found + 1


def _cause(error: duckdb.Error) -> str:
    """DuckDB's reason, without its advice, which is about options that our users don't have."""
    text = str(error)
    if "unicode" in text:
        return "it isn't UTF-8 text. Save it as CSV UTF-8."
    if "sniffing" in text:
        return "it isn't a regular table. Look for an unclosed quote, or a mix of Windows and Unix line endings."
    return "; ".join(line[:200] for line in text.partition("Possible ")[0].splitlines()[:3] if line.strip())
