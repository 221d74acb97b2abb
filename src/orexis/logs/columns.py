"""Columns by name, from one table in memory or from files end to end."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.filenames import FILENAME, name_columns
from orexis.logs.formats.episodes import is_minari_dataset, read_minari_dataset
from orexis.logs.formats.files import open_files
from orexis.logs.formats.frames import Frame
from orexis.logs.source import ColumnSource, find_column, find_columns, folded, whole_name
from orexis.logs.symbols import Symbols, stacked
from orexis.logs.times import as_times

# A path, a list of paths, a pandas or Polars frame, or a dict of arrays.
Table = Any


class Columns:
    """`of_steps` names the action, observation and cue columns, and `of_places` any others. With neither, all load."""

    def __init__(
        self, table: Table, of_steps: Sequence[str] = (), of_places: Sequence[str] = (), pattern: str | None = None
    ) -> None:
        self.paths = paths_of(table)
        self._frame: Any = ()
        if self.paths:
            self._sources = open_files(self.paths, of_steps, of_places)
        elif is_minari_dataset(table):
            self._sources = [read_minari_dataset(table)]
        else:
            self._frame, self._sources = table, [Frame(table, [*of_steps, *of_places])]
        self.rows = sum(source.rows for source in self._sources)
        self.files = self.paths if len(self.paths) == len(self._sources) else []  # unless they make one table together
        self._by_file = name_columns(self.files, pattern)
        self._added: list[ColumnSource] = []
        first, *others = (source.implied for source in self._sources)
        self.implied = {role: name for role, name in first.items() if all(each.get(role) == name for each in others)}
        self.numbers_its_sessions = "session" in self.implied  # so the labels hold only within a file
        self.implied |= {folded(name): name for name in self._by_file if folded(name) in ("subject", "session")}

    @property
    def names(self) -> list[str]:
        """Those of the first file, of a pattern and of joined tables."""
        listed = [name for source in (self._sources[0], *self._added) for name in source.names]
        return [name for name in self._by_file if name != FILENAME] + [name for name in listed if name]

    def shapes(self) -> list[tuple[int, list[str]]]:
        """The number of rows and the names in each of `files`."""
        return [(source.rows, source.names) for source in self._sources]

    def has(self, name: str) -> bool:
        return folded(name) in map(folded, [*self._by_file, *self.names])

    def add(self, source: ColumnSource) -> None:
        """Further columns, with a row for each of these."""
        self._added.append(source)

    def parts(self, name: str) -> list[str]:
        """The name itself or, for a column of vectors, `name[0]`, `name[1]` and so on."""
        if self.has(name) or folded(name) not in (folded(whole_name(each)) for each in self.names):
            self._find(name)
            return [name]
        return [self.names[i] for i in find_columns(self.names, name)]

    def written(self, name: str) -> Symbols:
        """Labels as they are spelt."""
        return stacked([source.symbols(column) for source, column in self._find(name)])

    def numbers(self, name: str) -> NDArray[np.float64] | None:
        """None unless the column is plainly numeric."""
        parts = []
        for source, column in self._find(name):
            if (part := source.numbers(column)) is None:
                return None
            parts.append(part)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def categories(self, name: str) -> Symbols:
        """An action, an observation or a group."""
        column = self.written(name).relabelled(labels.symbol)
        return labels.without_case(column, name, merge_words=True) if self.may_be_typed(name) else column

    def identities(self, name: str) -> Symbols:
        """A subject or a session."""
        column = self.written(name).relabelled(labels.identity)
        return labels.without_case(column, name, merge_words=False) if self.may_be_typed(name) else column

    def positions(self, name: str) -> NDArray[np.float64]:
        """Numbers that sort the rows, with NaN for a gap. Times become microseconds."""
        if (positions := self.numbers(name)) is None:
            positions = as_times(self.written(name).relabelled(labels.identity, str), name)
        if np.isinf(positions).any():
            raise InputError(f"The order column {name!r} holds an infinity.")
        return positions

    def filenames(self) -> Symbols:
        return self._of_files(self._by_file[FILENAME]).relabelled(str)

    def may_be_typed(self, name: str) -> bool:
        return any(source.is_text for source, _ in self._find(name))

    def is_categorical(self, name: str) -> bool:
        """Whether a data frame declares it so."""
        keys = getattr(self._frame, "columns", self._frame)
        kinds = (str(getattr(self._frame[key], "dtype", "")) for key in keys if folded(str(key)) == folded(name))
        return any(kind.startswith(("category", "Categorical", "Enum")) for kind in kinds)

    def _of_files(self, values: Sequence[str]) -> Symbols:
        rows = [source.rows for source in self._sources]
        return Symbols(np.repeat(np.arange(len(rows), dtype=np.int32), rows), tuple(values))

    def _find(self, name: str) -> list[tuple[ColumnSource, int]]:
        for key, values in self._by_file.items():
            if folded(key) == folded(name) and (key != FILENAME or FILENAME not in map(folded, self.names)):
                return [(Frame({key: self._of_files(values)}), 0)]
        for source in self._added:
            if folded(name) in map(folded, source.names):
                return [(source, find_column(source.names, name))]
        found: list[tuple[ColumnSource, int]] = []
        for i, source in enumerate(self._sources):
            try:
                # The added names can't match, but they may be what was meant.
                added = (name for each in self._added for name in each.names)
                found.append((source, find_column([*source.names, *added], name)))
            except InputError as error:
                raise InputError(f"{self.files[i]}: {error}" if self.files else error) from None
        return found


def paths_of(table: Table) -> list[Path]:
    """A table in memory has none."""
    given = [table] if isinstance(table, str | os.PathLike) else table
    if not isinstance(given, list | tuple) or not all(isinstance(each, str | os.PathLike) for each in given):
        return []
    paths = [Path(os.path.expanduser(each)) for each in given]
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise InputError("The same file is given twice.")
    return paths
