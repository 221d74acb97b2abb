"""Reads columns that are already in memory: a dict of arrays, or a pandas or Polars frame."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.logs.numbers import as_numbers
from orexis.logs.source import to_load
from orexis.logs.symbols import GAP, Symbols, rank

Column = NDArray[Any] | Symbols

_NESTED = (list, tuple, np.ndarray, dict, set)


class Frame:
    """A column with several values a row becomes `name[0]`, `name[1]` and so on."""

    is_text = False

    def __init__(self, table: Any, wanted: Sequence[str] = (), implied: Mapping[str, str] | None = None) -> None:
        self.implied = implied or {}
        if not isinstance(table, Mapping) and not (hasattr(type(table), "columns") and hasattr(table, "__len__")):
            raise InputError(
                f"A table is a path, a list of paths, a data frame or a dict of arrays, not {type(table).__name__}."
            )
        if hasattr(table, "reset_index"):  # pandas
            levels = [name for name in table.index.names if name is not None and name not in table.columns]
            table = table.reset_index(levels) if levels else table
        keys = list(table if isinstance(table, Mapping) else table.columns)
        loaded = set(to_load([str(key) for key in keys], wanted and [*wanted, *self.implied.values()]))
        self.names: list[str] = []
        self._values: dict[int, Column] = {}
        for i, key in enumerate(keys):
            if i not in loaded:
                self.names.append(str(key))
            elif parts := _parts(table.iloc[:, i] if hasattr(table, "iloc") else table[key]):
                self._values.update(enumerate(parts, len(self.names)))
                self.names += [str(key)] if len(parts) == 1 else [f"{key}[{j}]" for j in range(len(parts))]
            elif wanted:
                raise InputError(f"Column {str(key)!r} must be a sequence of single values, or of lists of one length.")
        (first, self.rows), *others = [(self.names[i], len(each)) for i, each in self._values.items()] or [("", 0)]
        for name, rows in others:
            if rows != self.rows:
                raise InputError(f"Columns differ in length: {first!r} has {self.rows} rows and {name!r} has {rows}.")

    def symbols(self, column: int) -> Symbols:
        return as_symbols(self._values[column])

    def numbers(self, column: int) -> NDArray[np.float64] | None:
        values = self._values[column]
        if isinstance(values, Symbols):
            return as_numbers(values, self.names[column])
        data = np.ma.getdata(values)
        if data.dtype.kind in "mM":
            numbers = (data - np.zeros(1, data.dtype)) / np.timedelta64(1, "us")
        elif data.dtype.kind in "iufb":
            numbers = data.astype(np.float64)
        else:
            with suppress(TypeError, ValueError, OverflowError):
                if data.dtype.kind == "O" and not set(map(type, data)) & {str, bytes, np.datetime64}:
                    return data.astype(np.float64)
            return as_numbers(as_symbols(values), self.names[column])
        return np.where(np.ma.getmask(values), np.nan, numbers) if np.ma.is_masked(values) else numbers


def as_symbols(values: Column) -> Symbols:
    if isinstance(values, Symbols):
        return values
    data = np.ma.getdata(values)
    distinct: Iterable[Any]
    if data.dtype.kind == "O":
        distinct = numbers = dict[object, int]()
        codes = np.fromiter((numbers.setdefault(value, len(numbers)) for value in data), np.int64, len(data))
    elif data.dtype.kind in "iu" and len(data) and -(2**31) < (least := int(data.min())) <= data.max() < 2**31:
        places, codes = rank(data.astype(np.int64) - least, int(data.max()) - least + 1)
        distinct = places + least
    else:
        distinct, codes = np.unique(data, return_inverse=True)
    labels = tuple(
        value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value) for value in distinct
    )
    is_gap = np.array([value is None or label == "NaT" for value, label in zip(distinct, labels, strict=True)], bool)
    codes[is_gap[codes] | np.ma.getmask(values)] = GAP
    symbols = Symbols(codes, labels)
    return symbols[:] if is_gap.any() or np.ma.is_masked(values) else symbols


def _parts(given: Any) -> list[Column]:
    """A column's parts, each with one value a row, or none if its rows differ in shape."""
    if isinstance(given, Symbols):
        return [given]
    # Left to itself, NumPy turns a NaN among text into text, and rounds long integers that have a null among them.
    values = np.fromiter(given, object) if isinstance(given, list | tuple) else np.asanyarray(given)
    if values.dtype.kind == "f" and values.ndim == 1 and "int" in str(getattr(given, "dtype", "")).lower():
        values = np.fromiter(given, object)
    if values.ndim == 1 and values.dtype.kind == "O":
        values = np.where(np.ma.getmask(values), np.array(None), values)
        if any(issubclass(kind, _NESTED) for kind in set(map(type, values))):
            values = _stacked(values)
    if values.ndim < 2:
        return [values] if values.ndim else []
    return [part for i in range(values.shape[1]) for part in _parts(values[:, i])]


def _stacked(cells: NDArray[np.object_]) -> NDArray[Any]:
    """Lists of one length as a matrix's rows, with gaps for a missing list. Anything else has no dimensions."""
    is_list = np.array([isinstance(cell, list | tuple | np.ndarray) for cell in cells])
    if not all(cell is None or str(cell) in ("nan", "<NA>") for cell in cells[~is_list]):
        return np.array(None)
    try:
        rows = np.array(cells[is_list].tolist())
    except ValueError:
        return np.array(None)
    if is_list.all():
        return rows
    matrix = np.ma.masked_array(np.zeros((len(cells), *rows.shape[1:]), rows.dtype), True)
    matrix[is_list] = rows
    return matrix
