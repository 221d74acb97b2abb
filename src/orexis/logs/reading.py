"""`read_log`: gives a long table's columns their roles."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs import labels
from orexis.logs.frames import Frame
from orexis.logs.log import Log
from orexis.logs.source import Source, find_column, folded
from orexis.logs.symbols import Symbols, joined, stacked

# A path, a list of paths, a pandas or Polars frame, or a dict of arrays.
Table = Any
Columns = str | Sequence[str] | None
# Codes for the action columns, each as CODE or COLUMN=CODE; or a mapping from a column to its codes.
Missing = str | float | Sequence[str | float] | Mapping[str, Any] | None

FILENAME = "filename"
_MOST_FRACTIONS = 64


def read_log(
    table: Table,
    *,
    action: Columns,
    observation: Columns,
    subject: Columns = None,
    session: Columns = None,
    order: str | None = None,
    missing: Missing = None,
) -> Log:
    """A table with one row a step, as a `Log`. A role may take several columns, whose values are combined."""
    actions, observations, subjects, sessions = map(_listed, (action, observation, subject, session))
    if not actions or not observations:
        raise InputError("Name at least one action column and one observation column.")
    codes = _miss_codes(missing, actions, observations)
    columns = _Columns(table, [*actions, *observations, *subjects, *sessions, *_listed(order)])

    def steps(name: str) -> Symbols:
        read = columns.symbols(name, labels.symbol)
        misses = codes.get(folded(name), set())
        return _discrete(read.relabelled(lambda label: None if label.casefold() in misses else label), name)

    action_symbols, observation_symbols = (joined(list(map(steps, role))) for role in (actions, observations))
    whole = Symbols.constant("all", len(action_symbols))
    subject_parts, session_parts = (
        [columns.symbols(name, labels.identity) for name in role] for role in (subjects, sessions)
    )
    if order is None and len(columns.sources) > 1:  # nothing says that one file continues another
        session_parts.append(columns.filenames())
    return Log.of(
        subject=joined(subject_parts or [whole]),
        session=joined(session_parts or [whole]),
        action=action_symbols,
        observation=observation_symbols,
        order=None if order is None else columns.positions(str(order)),
    )


class _Columns:
    """Columns by name, from one table in memory or from files end to end."""

    def __init__(self, table: Table, wanted: list[str]) -> None:
        given = [table] if isinstance(table, str | PathLike) else table
        self.sources: list[Source]
        self._paths: list[Path] = []
        self._lengths: dict[Source, tuple[str, int]] = {}
        if isinstance(given, list | tuple) and given and all(isinstance(each, str | PathLike) for each in given):
            from orexis.logs.files import File

            self._paths = [Path(each).expanduser() for each in given]
            if len({path.resolve() for path in self._paths}) < len(given):
                raise InputError("The same file is given twice.")
            self.sources = [File(path, wanted) for path in self._paths]
        else:
            self.sources = [Frame(table)]

    def symbols(self, name: str, tidy: Callable[[str], str | None]) -> Symbols:
        if (
            self._lengths
            and self._paths
            and folded(name) == FILENAME
            and FILENAME not in map(folded, self.sources[0].names)
        ):
            return self.filenames()
        parts = [self._checked(source, name, source.symbols(column)) for source, column in self._find(name)]
        column = stacked(parts).relabelled(tidy)
        # A file may have been typed by hand. Values in memory are as their program meant them.
        return labels.without_case(column, name) if self._paths else column

    def positions(self, name: str) -> NDArray[np.float64]:
        parts = [self._checked(source, name, source.positions(column)) for source, column in self._find(name)]
        positions = np.concatenate(parts)
        if np.isinf(positions).any():
            raise InputError(f"The order column {name!r} holds an infinity.")
        return positions

    def filenames(self) -> Symbols:
        """Each row's file. Some other column must have been read first."""
        stems = [path.stem for path in self._paths]
        names = stems if len(set(stems)) == len(stems) else map(str, self._paths)
        rows = [self._lengths[source][1] for source in self.sources]
        return Symbols(np.repeat(np.arange(len(rows)), rows), tuple(names)).relabelled(str)

    def _find(self, name: str) -> list[tuple[Source, int]]:
        found = []
        for i, source in enumerate(self.sources):
            try:
                found.append((source, find_column(source.names, name)))
            except InputError as error:
                raise InputError(f"{self._paths[i]}: {error}" if self._paths else error) from None
        return found

    def _checked(self, source: Source, name: str, column: Any) -> Any:
        first, rows = self._lengths.setdefault(source, (name, len(column)))
        if len(column) != rows:
            raise InputError(f"Columns differ in length: {first!r} has {rows} rows and {name!r} has {len(column)}.")
        return column


def _listed(value: Any) -> list[str]:
    if value is None:
        return []
    return [str(each) for each in value] if np.iterable(value) and not isinstance(value, str) else [str(value)]


def _miss_codes(missing: Missing, actions: list[str], observations: list[str]) -> dict[str, set[str]]:
    """By folded column name, the folded labels that mean a miss."""
    if isinstance(missing, Mapping):
        pairs = [(str(column), code) for column, listed in missing.items() for code in _listed(listed)]
    else:
        split = (text.rpartition("=") for text in _listed(missing))
        pairs = [(name, code) for column, _, code in split for name in ([column] if column else actions)]
    codes: dict[str, set[str]] = {folded(name): set() for name in actions + observations}
    for column, code in pairs:
        if folded(column) not in codes:
            raise InputError(f"A miss code is given for {column!r}, which isn't an action or observation column.")
        codes[folded(column)].add((labels.symbol(code) or "").casefold())
    return codes


def _discrete(column: Symbols, name: str) -> Symbols:
    fractions = sum(map(labels.is_fraction, column.labels))
    if fractions > _MOST_FRACTIONS:
        raise InputError(
            f"Column {name!r} looks continuous: it has {len(column.labels):,} different values, such as "
            f"{column.labels[len(column.labels) // 2]}. Each value would count as an unrelated symbol, so group "
            "them into a few categories first."
        )
    return column
