"""Reads columns that are already in memory: a dict of arrays, or a pandas or Polars frame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.source import find_column
from orexis.logs.symbols import GAP, Symbols


class Frame:
    is_text = False

    def __init__(self, table: Any, wanted: Sequence[str], implied: Mapping[str, str] | None = None) -> None:
        self.implied = implied or {}
        if not isinstance(table, Mapping) and not (hasattr(type(table), "columns") and hasattr(table, "__len__")):
            raise InputError(
                f"A table is a path, a list of paths, a data frame or a dict of arrays, not {type(table).__name__}."
            )
        keys = list(table if isinstance(table, Mapping) else table.columns)
        self.names = [str(key) for key in keys]
        found = [find_column(self.names, name) for name in wanted]
        self._values = {column: _flat(table[keys[column]], self.names[column]) for column in found}
        self.rows = len(self._values[found[0]])
        for name, column in zip(wanted, found, strict=True):
            if (rows := len(self._values[column])) != self.rows:
                raise InputError(
                    f"Columns differ in length: {wanted[0]!r} has {self.rows} rows and {name!r} has {rows}."
                )

    def symbols(self, column: int) -> Symbols:
        values = self._values[column]
        if values.dtype.kind != "O":
            return _labelled(*np.unique(values, return_inverse=True))
        numbers: dict[object, int] = {}
        try:
            codes = np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)
        except TypeError:
            raise _not_flat(self.names[column]) from None
        return _labelled(numbers, codes)

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        values = self._values[column]
        if values.dtype.kind in "mM":
            return np.where(np.isnat(values), np.nan, (values - np.zeros(1, values.dtype)) / np.timedelta64(1, "us"))
        return values.astype(np.float64) if values.dtype.kind in "iufb" else None


def _flat(given: Any, name: str) -> NDArray[Any]:
    if isinstance(given, np.ma.MaskedArray):
        given = given.tolist()
    # Left to itself, NumPy turns a NaN among text into text, and rounds long integers that have a null among them.
    values = np.fromiter(given, object) if isinstance(given, list | tuple) else np.asarray(given)
    if values.dtype.kind == "f" and "int" in str(getattr(given, "dtype", "")).lower():
        values = np.fromiter(given, object)
    if values.ndim != 1:
        raise _not_flat(name)
    return values


def _not_flat(name: str) -> InputError:
    return InputError(f"Column {name!r} must be a sequence with one value a row.")


def _labelled(distinct: Iterable[Any], codes: NDArray[np.int64]) -> Symbols:
    labels = tuple(
        value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value) for value in distinct
    )
    is_gap = np.array([value is None or label == "NaT" for value, label in zip(distinct, labels, strict=True)], bool)
    return Symbols(np.where(is_gap[codes], GAP, codes), labels)
