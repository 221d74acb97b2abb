"""Reads columns that are already in memory: a dict of arrays, or a pandas or Polars frame."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.labels import symbol
from orexis.logs.source import not_an_order
from orexis.logs.symbols import GAP, Symbols


class Frame:
    def __init__(self, table: Any) -> None:
        if not isinstance(table, Mapping) and not hasattr(table, "columns"):
            raise InputError(
                f"A table is a path, a list of paths, a data frame or a dict of arrays, not {type(table).__name__}."
            )
        self._table = table
        self._keys = list(table if isinstance(table, Mapping) else table.columns)
        self.names = [str(key) for key in self._keys]

    def symbols(self, column: int) -> Symbols:
        values = self._values(column)
        if values.dtype.kind != "O":
            distinct, codes = np.unique(values, return_inverse=True)
            return _without_gaps(distinct, codes)
        numbers: dict[object, int] = {}
        try:
            codes = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)
        except TypeError:
            raise self._not_flat(column) from None
        return _without_gaps(numbers, codes)

    def positions(self, column: int) -> NDArray[np.float64]:
        values = self._values(column)
        if values.dtype.kind in "iufb":
            return values.astype(np.float64)
        written = self.symbols(column).relabelled(symbol)
        try:
            numbers = np.array([*written.labels, "nan"], np.float64)
        except ValueError:
            return self._times(column, written)
        return numbers[written.codes]

    def _times(self, column: int, written: Symbols) -> NDArray[np.float64]:
        seconds = []
        for label in written.labels:
            try:
                time = datetime.fromisoformat(label)
            except ValueError:
                raise not_an_order(self.names[column], label) from None
            seconds.append(time.replace(tzinfo=time.tzinfo or UTC).timestamp())
        return np.array([*seconds, np.nan])[written.codes]

    def _values(self, column: int) -> NDArray[Any]:
        given = self._table[self._keys[column]]
        # NumPy would turn a list's NaN into text, if the list also holds text.
        values = np.fromiter(given, object) if isinstance(given, list | tuple) else np.asarray(given)
        if values.ndim != 1:
            raise self._not_flat(column)
        return values

    def _not_flat(self, column: int) -> InputError:
        return InputError(f"Column {self.names[column]!r} must be a sequence with one value a row.")


def _without_gaps(distinct: Any, codes: NDArray[np.int64]) -> Symbols:
    labels = tuple(map(str, distinct))
    is_gap = np.array([value is None or label == "NaT" for value, label in zip(distinct, labels, strict=True)], bool)
    return Symbols(np.where(is_gap[codes], GAP, codes), labels)
