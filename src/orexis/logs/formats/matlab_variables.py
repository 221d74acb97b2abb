"""Loads a MATLAB file's variables as plain Python: a struct is a dict, and a cell or struct array is a list.

Text is a str, numbers are arrays, and anything that can't be read, such as an object, is None.
"""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from orexis.core.errors import InputError

_NUMERIC = {"double", "single", "logical", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}


def load_variables(path: Path) -> dict[str, Any]:
    import h5py
    from scipy.io import matlab

    try:
        if h5py.is_hdf5(path):
            with h5py.File(path, "r") as file:
                return {name: _from_hdf5(file[name]) for name in file if not name.startswith("#")}
        with warnings.catch_warnings(action="ignore"):  # of objects, which become None
            variables = matlab.loadmat(path, chars_as_strings=False)
    except (matlab.MatReadError, ValueError, TypeError, IndexError, RecursionError) as error:
        raise InputError(f"it isn't a MATLAB file that can be opened ({error}).") from None
    return {name: _from_v5(value) for name, value in variables.items() if not name.startswith("__")}


def _from_v5(value: Any) -> Any:
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        return _structs([{name: _from_v5(each[name]) for name in value.dtype.names} for each in value.flat])
    if value.dtype.kind == "O":
        return _cells([_from_v5(each) for each in value.flat], value.shape)
    if value.dtype.kind == "U":
        return _text(value.astype("U1").view(np.uint32))
    return value.squeeze() if value.dtype.kind in "biuf" else None


def _from_hdf5(node: Any) -> Any:
    """Version 7.3 is HDF5, with each array's axes reversed and the contents of cells held by reference."""
    kind = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
    if node.attrs.get("MATLAB_empty"):
        return "" if kind == "char" else np.zeros(0)
    if kind == "struct":
        order = [b"".join(name).decode() for name in node.attrs.get("MATLAB_fields", ())] or list(node)
        if any("MATLAB_class" in node[name].attrs for name in order):
            return {name: _from_hdf5(node[name]) for name in order}
        fields = [_referred(node[name]) for name in order]
        return _structs([dict(zip(order, values, strict=True)) for values in zip(*fields, strict=True)])
    if kind == "cell":
        return _cells(_referred(node), node.shape[::-1])
    if kind == "char":
        return _text(node[()].T)
    is_real = kind in _NUMERIC and "MATLAB_sparse" not in node.attrs and not node.dtype.names
    return node[()].T.squeeze() if is_real else None


def _referred(references: Any) -> list[Any]:
    file = references.file
    return [_from_hdf5(file[each]) for each in references[()].T.flat]


def _structs(structs: list[dict[str, Any]]) -> Any:
    return structs[0] if len(structs) == 1 else structs


def _cells(cells: list[Any], shape: tuple[int, ...]) -> list[Any]:
    """A matrix of cells is a list of its rows."""
    if len(cells) in (0, *shape):
        return cells
    width = len(cells) // shape[0]
    return [cells[start : start + width] for start in range(0, len(cells), width)]


def _text(characters: Any) -> str | list[str]:
    """A matrix of characters holds a text a row."""
    if characters.size in (0, *characters.shape):
        return "".join(map(chr, characters.flat))
    return ["".join(map(chr, row.flat)) for row in characters]
