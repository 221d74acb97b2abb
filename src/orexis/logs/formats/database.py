"""Columns out of DuckDB, without a Python object a row. No name or value of the user's enters a query's text."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.symbols import Symbols

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MOST_THREADS = 4  # each holds its own buffers


class Scan:
    """The rows of a FROM clause, whose parameters are named."""

    def __init__(self, database: "DuckDBPyConnection", clause: str, parameters: Mapping[str, Any]) -> None:
        self._database, self._clause, self._parameters = database, clause, parameters

    def select(self, cells: Sequence[str], limit: int | None = None) -> "DuckDBPyConnection":
        """`limit` applies to the rows that are read, before any aggregate."""
        rows = self._clause if limit is None else f"(FROM {self._clause} LIMIT {limit})"
        return self._database.execute(f"SELECT {', '.join(cells)} FROM {rows}", self._parameters)

    def stored(self, cells: Sequence[str]) -> "Scan":
        """The same rows with only these cells, kept in memory, for a file that is slow to read each time."""
        query = f"CREATE TEMP TABLE stored AS SELECT {', '.join(cells)} FROM {self._clause}"
        return Scan(self._database.execute(query, self._parameters), "stored", {})

    def row(self, cells: Sequence[str], limit: int | None = None) -> tuple[Any, ...]:
        return self.select(cells, limit).fetchall()[0] if cells else ()

    def columns(self, texts: Sequence[str], others: Sequence[str] = ()) -> tuple[list[Symbols], list[NDArray[Any]]]:
        """Texts become symbols, in one pass that finds their labels and one that numbers them. Null is blank."""
        texts = [f"coalesce({text}, '')" for text in texts]
        labels = [each or [""] for each in self.row([f"list(DISTINCT {text})" for text in texts])]
        for i, each in enumerate(labels):
            each.sort()
            self._database.execute("CREATE OR REPLACE TEMP TABLE labels AS SELECT unnest(?) AS label", [each])
            self._database.execute(f"CREATE TYPE labels{i} AS ENUM (FROM labels ORDER BY label)")
        cells = [*(f"enum_code({text}::labels{i})" for i, text in enumerate(texts)), *others]
        arrays: dict[str, Any] = self.select([f"{cell} AS v{i}" for i, cell in enumerate(cells)]).fetchnumpy()
        symbols = [Symbols(arrays.pop(f"v{i}").astype(np.int32), tuple(each)) for i, each in enumerate(labels)]
        return symbols, list(arrays.values())


@contextmanager
def scanning(clause: str, path: Path, **parameters: Any) -> Iterator[Scan]:
    """`clause` reads the file `$path`."""
    import duckdb

    # With no temporary directory, nothing is written beside the user's files.
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with duckdb.connect(config={**offline, "temp_directory": "", "threads": _MOST_THREADS}) as database:
        try:
            database.execute("SET enable_progress_bar = false")
            yield Scan(database, clause, {"path": glob.escape(str(path.absolute())), **parameters})
        except duckdb.OutOfMemoryException:
            raise InputError("there isn't enough memory. Name only the columns that you need, or split it.") from None
        except duckdb.Error as error:
            raise InputError(str(error).splitlines()[0].split(" Error: ", 1)[-1]) from None
