"""Reads a delimited text file, or Parquet, through DuckDB."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.core.threads import spread
from orexis.logs.header import find_header
from orexis.logs.labels import is_number, not_an_order
from orexis.logs.source import folded
from orexis.logs.symbols import GAP, Symbols

_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".mat", ".h5", ".hdf5", ".nwb", ".json", ".jsonl", ".pkl", ".pickle"}
_SPARE_COLUMNS = 3  # to notice rows that are longer than the header
_TOTALS = ["total", "totals", "grand total", "sum", "mean", "average"]
_OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
_AS_TEXT = (
    "auto_detect = false, header = false, hive_partitioning = false, quote = '\"', escape = '\"', "
    # Allows mixed line ends, and a footer or a last line that is cut short. Padding needs one thread.
    "strict_mode = false, null_padding = true, parallel = false"
)


class File:
    """Loads only the named columns: `of_steps` hold actions and observations, and `of_places` the other roles."""

    def __init__(self, path: Path, of_steps: Sequence[str], of_places: Sequence[str]) -> None:
        self._path, self._of_steps = path, set(map(folded, of_steps))
        self._wanted = self._of_steps | set(map(folded, of_places))
        self.is_text = path.suffix.lower() not in {".parquet", ".pq"}
        self._literal = [glob.escape(str(path.absolute()))]
        self._database = duckdb.connect(config=_OFFLINE)
        self._execute("SET enable_progress_bar = false; SET temp_directory = ''")
        try:
            if not path.is_file():
                raise InputError(f"{path} isn't a file." if path.exists() else f"No such file: {path}")
            if path.suffix.lower() in _OTHER_FORMATS:
                raise InputError(f"Can't read {path}: save its table as CSV, TSV or Parquet.")
            self._load_text() if self.is_text else self._load_parquet()
        except (duckdb.Error, OSError, EOFError, UnicodeError) as error:
            raise InputError(f"Can't read {path}: {_cause(error)}") from None
        self.rows: int = self._execute("SELECT count(*) FROM cells").fetchall()[0][0]

    def symbols(self, column: int) -> Symbols:
        cell, kind = f"c{column}", f"labels{column}"
        self._execute(
            f"CREATE TYPE IF NOT EXISTS {kind} AS ENUM (SELECT DISTINCT {cell} FROM cells WHERE {cell} NOTNULL)"
        )
        labels = self._execute(f"SELECT enum_range(NULL::{kind})").fetchall()[0][0]
        return Symbols(self._fetch(f"coalesce(enum_code({cell}::{kind})::BIGINT, {GAP})"), tuple(labels))

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        cell = f"c{column}"
        # After 999, "1.000" is a thousand. Read as 1, it would shuffle the trials.
        if self._first(cell, f"{cell} = '999'") and self._first(cell, f"{cell} = '1.000'"):
            raise not_an_order(self.names[column], "1.000")
        if self._first(cell, f"{cell} NOTNULL AND try_cast({cell} AS DOUBLE) ISNULL"):
            return None
        return self._fetch(f"coalesce({cell}::DOUBLE, 'NaN')")

    def _load_parquet(self) -> None:
        file = "read_parquet(?, hive_partitioning = false)"
        self.names = [column[0] for column in self._execute(f"FROM {file} LIMIT 0", self._literal).description]
        self._store(file, [])

    def _load_text(self) -> None:
        self.names, separator, above = find_header(self._path, self._wanted)
        named = len(self.names)
        every = [f"column{i}" for i in range(named + _SPARE_COLUMNS)]
        file = f"read_csv($1, {_AS_TEXT}, delim = '{separator}', columns = {dict.fromkeys(every, 'VARCHAR')})"
        # A quote that is never closed takes in the rows after it, and DuckDB doesn't object.
        whole_row = rf"\n[^\n{separator}]*([{separator}][^\n{separator}]*){{{min(named - 1, 999)}}}(\n|$)"
        swallows = " OR ".join(f"(contains({c}, chr(10)) AND regexp_matches({c}, '{whole_row}'))" for c in every)
        checks = [
            f"trim(concat({', '.join(every[named:])})) AS surplus",
            f"{swallows} AS swallows",
            f"list_contains({_TOTALS}, lower(trim(column0, ': '))) AS is_total",
            f"trim(concat({', '.join(every)})) = '' AS is_blank",
            f"list_has_all([{', '.join(f'lower(trim({c}))' for c in every)}], $2::VARCHAR[]) AS is_header",
        ]
        self._store(f"{file} OFFSET {above}", checks, [self.names[i].lower() for i in self._kept()])
        if row := self._first("surplus", "surplus != ''"):
            raise InputError(
                f"{self._path}: data row {row[0]:,} has more cells than the header has names (it ends in {row[1]!r}), "
                "so its columns may be shifted. Name every column, and quote text that holds the separator."
            )
        if row := self._first("swallows", "swallows"):
            raise InputError(f'{self._path}: data row {row[0]:,} opens a quote (") that runs on over later rows.')
        self._drop_repeated_headers()
        # In a file of nothing but actions and observations, a row of empty cells may be a missed step.
        if set(map(folded, self.names)) - {""} != self._of_steps:
            self._execute("DELETE FROM cells WHERE is_blank")
        self._execute("DELETE FROM cells WHERE is_total AND rowid = (SELECT max(rowid) FROM cells WHERE NOT is_blank)")

    def _drop_repeated_headers(self) -> None:
        """Files that were joined end to end repeat their header. Names that also occur as values prove nothing."""
        kept = self._kept()
        names = [self.names[i].lower() for i in kept]
        in_place = [f"lower(c{i}) IS NOT DISTINCT FROM ?" for i in kept]
        if not kept or any(map(is_number, names)) or not self._first("1", "is_header"):
            return
        if self._first("1", f"NOT is_header AND ({' OR '.join(in_place)})", *names):
            return
        if row := self._first("1", f"is_header AND NOT ({' AND '.join(in_place)})", *names):
            raise InputError(
                f"{self._path}: data row {row[0]:,} is a second header, with the columns in another order."
            )
        self._execute("DELETE FROM cells WHERE is_header")

    def _kept(self) -> list[int]:
        return [i for i, name in enumerate(self.names) if folded(name) in self._wanted]

    def _store(self, file: str, checks: list[str], *parameters: object) -> None:
        """Columns go by position, so no name of the user's enters a query."""
        cells = [f"nullif(trim(#{i + 1}::VARCHAR), '') AS c{i}" for i in self._kept()]
        self._execute(
            f"CREATE TABLE cells AS SELECT {', '.join(cells + checks) or 'NULL'} FROM {file}",
            [*self._literal, *parameters],
        )

    def _execute(self, query: str, parameters: Sequence[object] = ()) -> duckdb.DuckDBPyConnection:
        """On a thread, since a query on the main one can hold back Ctrl-C until it ends."""
        database = self._database
        spread(lambda sql: database.execute(sql, parameters), [query], 1, lambda _: None, database.interrupt)
        return database

    def _first(self, value: str, condition: str, *parameters: object) -> tuple[Any, ...] | None:
        """The number of the first row that meets `condition`, and its `value`."""
        return self._execute(f"SELECT rowid + 1, {value} FROM cells WHERE {condition} LIMIT 1", parameters).fetchone()

    def _fetch(self, expression: str) -> NDArray[Any]:
        return np.asarray(self._execute(f"SELECT {expression} AS value FROM cells").fetchnumpy()["value"])


def _cause(error: Exception) -> str:
    """The reason, without DuckDB's advice, which is about options that our users don't have."""
    text = str(error)
    if isinstance(error, UnicodeError) or "Invalid unicode" in text:
        return "it isn't UTF-8 text. Save it as CSV UTF-8."
    return "; ".join(line[:200] for line in text.partition("Possible ")[0].splitlines()[:3] if line.strip())
