"""Columns by name, from one table in memory or from files end to end."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.files import open_file
from orexis.logs.frames import Frame
from orexis.logs.source import Source, find_column, folded
from orexis.logs.symbols import Symbols, stacked

# A path, a list of paths, a pandas or Polars frame, or a dict of arrays.
Table = Any

_FILENAME = "filename"


class Columns:
    """`of_steps` names the action and observation columns, and `of_places` the subject, session and order."""

    def __init__(self, table: Table, of_steps: Sequence[str], of_places: Sequence[str]) -> None:
        given = [table] if isinstance(table, str | os.PathLike) else table
        self.paths: list[Path] = []
        self._sources: Sequence[Source]
        if isinstance(given, list | tuple) and given and all(isinstance(each, str | os.PathLike) for each in given):
            self.paths = [Path(os.path.expanduser(each)) for each in given]
            if len(set(map(os.path.realpath, self.paths))) < len(given):
                raise InputError("The same file is given twice.")
            self._sources = [open_file(path, of_steps, of_places) for path in self.paths]
        else:
            self._sources = [Frame(table, [*of_steps, *of_places])]

    def categories(self, name: str) -> Symbols:
        """An action or an observation."""
        column = self._read(name).relabelled(labels.symbol)
        return labels.without_case(column, name, merge_words=True) if self._may_be_typed else column

    def identities(self, name: str) -> Symbols:
        """A subject or a session."""
        column = self._read(name).relabelled(labels.identity)
        return labels.without_case(column, name, merge_words=False) if self._may_be_typed else column

    def positions(self, name: str) -> NDArray[np.float64]:
        """Numbers that sort the rows, with NaN for a gap. Times become microseconds."""
        found = self._find(name)
        parts = [source.numbers(column) for source, column in found]
        positions = np.concatenate(
            [
                _parsed(source.symbols(column), name) if part is None else part
                for part, (source, column) in zip(parts, found, strict=True)
            ]
        )
        if np.isinf(positions).any():
            raise InputError(f"The order column {name!r} holds an infinity.")
        return positions

    def filenames(self) -> Symbols:
        stems = [path.stem for path in self.paths]
        names = stems if len(set(stems)) == len(stems) else map(str, self.paths)
        rows = [source.rows for source in self._sources]
        return Symbols(np.repeat(np.arange(len(rows)), rows), tuple(names)).relabelled(str)

    @property
    def _may_be_typed(self) -> bool:
        return any(source.is_text for source in self._sources)

    def _read(self, name: str) -> Symbols:
        if self.paths and folded(name) == _FILENAME and _FILENAME not in map(folded, self._sources[0].names):
            return self.filenames()
        return stacked([source.symbols(column) for source, column in self._find(name)])

    def _find(self, name: str) -> list[tuple[Source, int]]:
        found = []
        for i, source in enumerate(self._sources):
            try:
                found.append((source, find_column(source.names, name)))
            except InputError as error:
                raise InputError(f"{self.paths[i]}: {error}" if self.paths else error) from None
        return found


def _parsed(written: Symbols, name: str) -> NDArray[np.float64]:
    written = written.relabelled(labels.identity)
    try:
        positions = [float(label) for label in written.labels]
    except ValueError:
        positions = [_microseconds(label, name) for label in written.labels if not labels.is_number(label)]
        if len(positions) < len(written.labels):
            raise InputError(f"The order column {name!r} mixes numbers with times.") from None
    return np.array([*positions, np.nan])[written.codes]


def _microseconds(label: str, name: str) -> float:
    """ISO times only, since 01/02/24 could be any of three days."""
    try:
        time = datetime.fromisoformat(label)
    except ValueError:
        raise labels.not_an_order(name, label) from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1e6
