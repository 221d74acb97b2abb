"""Adds the columns of a side table, such as each subject's group, by the columns that it shares with the log."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, some
from orexis.core.result import counted
from orexis.logs import labels
from orexis.logs.columns import Columns
from orexis.logs.source import folded
from orexis.logs.symbols import GAP, Codes, Symbols, joined, stacked


class _Joined:
    """A `Source` whose row `i` is the side table's row `matches[i]`."""

    def __init__(self, side: Columns, names: list[str], matches: Codes) -> None:
        self.names, self.rows, self._side, self._matches = names, len(matches), side, matches
        self.is_text = side.may_be_typed(names[0])
        self.implied: Mapping[str, str] = {}

    def symbols(self, column: int) -> Symbols:
        written = self._side.written(self.names[column])
        return Symbols(np.append(written.codes, GAP).astype(np.int32)[self._matches], written.labels)

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        numbers = self._side.numbers(self.names[column])
        return None if numbers is None else np.append(numbers, np.nan)[self._matches]


def join_to(columns: Columns, side: Columns) -> list[str]:
    """Gives a note on the keys that the side table lacks, whose rows get gaps."""
    title = side.paths[0].name if side.paths else "the joined table"
    keys = [name for name in side.names if columns.has(name)]
    added = [name for name in side.names if folded(name) not in map(folded, keys)]
    if not keys or not added:
        raise InputError(
            f"To be joined, {title} must share a column's name with the log, and add another column. "
            f"It has {some(side.names)}, and the log has {some(columns.names)}."
        )
    both = joined([stacked([side.written(key), columns.written(key)]).relabelled(labels.identity) for key in keys])
    theirs, ours = (Symbols(codes, both.labels) for codes in np.split(both.codes, [side.rows]))
    row_of = np.full(len(both.labels) + 1, GAP, np.int32)
    row_of[theirs.codes] = np.arange(side.rows)
    row_of[GAP] = GAP
    key = " / ".join(keys)
    if len(keyed := np.flatnonzero(theirs.codes != GAP)) > np.count_nonzero(row_of != GAP):
        for name in added:
            values = side.written(name).relabelled(labels.symbol).codes
            if (differs := keyed[values[keyed] != values[row_of[theirs.codes[keyed]]]]).size:
                raise InputError(
                    f"In {title}, {key} {both.labels[theirs.codes[differs[0]]]!r} has several rows that differ in "
                    f"{name!r}. Keep one row, or name the column that tells them apart as the log does."
                )
    matches = row_of[ours.codes]
    lost = matches == GAP
    lacking = ours[lost].labels
    if lost.all():
        raise InputError(
            f"No {key} of the log is in {title}. The log has {some(lacking)}, "
            f"but it has {some(theirs[:].labels) or 'none'}."
        )
    columns.add(_Joined(side, added, matches))
    if not lacking:
        return []
    return [f"There is no {key} {some(lacking)} in {title}, so {counted(int(lost.sum()), 'row')} have gaps there."]
