"""Lays out a MATLAB file as one long table, with a run of rows for each struct or each row of a matrix."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown
from orexis.logs.formats.frames import Column, Frame, as_symbols
from orexis.logs.formats.matlab_variables import load_variables
from orexis.logs.formats.structs import Struct, candidates, has_one_each, holds_structs, is_single, length, trials_in
from orexis.logs.formats.wide import without_padding
from orexis.logs.source import folded, keys, to_load, whole_name
from orexis.logs.symbols import stacked

_SESSION = "struct"
_LAYOUTS = ("rows", "columns")  # which of a matrix's axes runs over subjects
_OBJECTS = (
    "Only MATLAB can read its table, string and categorical objects: use writetable, or convert them with "
    "table2struct and cellstr. Convert a sparse matrix with full."
)


def read_matlab(path: Path, part: str, of_steps: Sequence[str], of_places: Sequence[str]) -> Frame:
    """`part` names a variable, or else a layout."""
    variables, wanted = load_variables(path), [*of_steps, *of_places]
    if part in variables:
        variables = {part: variables[part]}
    elif part and part not in _LAYOUTS:
        raise unknown("variable", part, variables)
    if not (found := candidates(variables, keys(of_steps), keys(wanted))):
        raise InputError(f"it holds no vectors of trials. {_OBJECTS}")
    if len(found) > 1:
        places = ", ".join(repr(name) if name else "the plain variables" for name in found)
        raise InputError(f"the trials could be in any of {places}. Name one, as in '{path.name}#{next(iter(found))}'.")
    [structs] = found.values()
    if len(structs) == 1 and (names := _whole_matrices(structs[0], of_steps)):
        return _from_matrices(structs[0], names, _is_transposed(structs[0], names, path, part), wanted)
    frame = _from_structs(structs, keys(of_steps), wanted)
    widths = {sum(whole_name(folded(part)) == folded(name) for part in frame.names) for name in of_steps}
    if len(of_steps) > 1 and len(widths) == 1 and (width := widths.pop()) > 1:
        raise InputError(
            f"{of_steps[0]!r} and {of_steps[1]!r} each hold {width:,} runs of values side by side. If those are "
            f"sessions, save each in a struct of its own. If they are one trial's parts, name them: '{of_steps[0]}[0]'."
        )
    return frame


def _from_structs(structs: Sequence[Struct], steps: set[str], wanted: Sequence[str]) -> Frame:
    if not steps:  # the longest struct shows which fields run over trials
        longest = max(structs, key=lambda struct: trials_in(struct, set()))
        rows = trials_in(longest, set())
        steps = keys(name for name, value in longest.items() if length(value) == rows and not is_single(value))
    trials = {number: rows for number, each in enumerate(structs, 1) if (rows := trials_in(each, steps))}
    if not trials:
        raise InputError(f"it holds no vectors of trials. {_OBJECTS}")
    names = list(dict.fromkeys(name for struct in structs for name in struct))
    columns: dict[str, Column | None] = dict.fromkeys(names)
    for name in (names[i] for i in to_load(names, wanted)):
        try:
            columns[name] = _column({number: structs[number - 1].get(name) for number in trials}, trials)
        except InputError as error:
            if wanted:
                raise InputError(f"{name!r} {error}") from None
    if not wanted and all(column is None for column in columns.values()):
        raise InputError("none of its variables has one value a trial.")
    if len(structs) == 1:
        return Frame(columns, wanted)
    columns[_SESSION] = np.repeat(np.array(list(trials), np.int32), list(trials.values()))
    return Frame(columns, wanted, {"session": _SESSION})


def _column(values: dict[int, Any], trials: dict[int, int]) -> Column:
    """One field, by struct. Single values are repeated, and text with a character a trial is a vector of labels."""
    if all(value is None for value in values.values()):
        raise InputError(f"is an object. {_OBJECTS}")
    fitting = sum(isinstance(value, str) and len(value) == trials[number] for number, value in values.items())
    is_vector = 2 * fitting > len(values) or not all(map(is_single, values.values()))
    parts = []
    for number, value in values.items():
        array, rows = _array(list(value) if is_vector and isinstance(value, str) else value), trials[number]
        if not is_vector or not array.size:
            array = np.broadcast_to(array.item() if array.size else np.nan, rows)
        if isinstance(value, np.ndarray) and value.ndim > 2:
            raise InputError(f"has {value.ndim} dimensions. Save a struct for each session, with a vector of trials.")
        array = np.atleast_1d(array.T if array.ndim == 2 and len(array) != rows else array)
        if len(array) != rows:
            where = f" in struct {number:,}" if len(values) > 1 else ""
            raise InputError(f"has length {length(value):,}{where}, where there are {rows:,} trials.")
        parts.append(array)
    if len({part.shape[1:] for part in parts}) > 1:
        raise InputError("has more values a trial in some structs than in others.")
    if parts[0].ndim == 1 and any(part.dtype.kind == "U" for part in parts):
        return stacked([as_symbols(part) for part in parts])
    return np.concatenate(parts)


def _array(value: Any) -> NDArray[Any]:
    """A cell array's empty places are gaps."""
    if not isinstance(value, list):
        return np.zeros(0) if value is None else np.asarray(value)
    cells = [each if isinstance(each, str) else _array(each) for each in value if not holds_structs(each)]
    shapes = {np.shape(each) for each in cells if length(each)}
    if len(shapes) > 1 or len(cells) < len(value):
        raise InputError("holds cells of different sizes.")
    gap = np.full(shapes.pop() if shapes else (), np.nan)
    return np.array([each if length(each) else gap for each in cells])


def _whole_matrices(struct: Struct, of_steps: Sequence[str]) -> list[str]:
    """The actions and observations, if they are matrices that each hold every subject's trials."""
    shapes = {name: each.shape for name, each in struct.items() if isinstance(each, np.ndarray) and each.ndim == 2}
    if not of_steps:
        largest = max(shapes.values(), key=lambda shape: shape[0] * shape[1], default=(0, 0))
        names = [name for name in shapes if shapes[name] == largest]
        has_vectors = any(length(each) == max(largest) for name, each in struct.items() if name not in shapes)
        return names if len(names) > 1 and not has_vectors else []
    names = [name for name in struct if folded(name) in keys(of_steps)]
    if not set(names) <= set(shapes) or any(whole_name(name) != name for name in of_steps):
        return []
    if len({shapes[name] for name in names}) < 2:
        return names
    if len({shapes[name][0] for name in names}) == 1 and all(shapes[name][0] > shapes[name][1] for name in names):
        return []  # each row is a trial with several numbers
    raise InputError(f"its matrices differ in shape: {' and '.join(_shown(struct, name) for name in names)}.")


def _is_transposed(struct: Struct, names: Sequence[str], path: Path, layout: str) -> bool:
    rows, columns = struct[names[0]].shape
    if layout not in _LAYOUTS and rows >= columns:
        raise InputError(
            f"{_shown(struct, names[0])}. If each row is a subject, give '{path.name}#rows'; if each column is, "
            f"'{path.name}#columns'. If each row is one trial, name its parts, as in '{names[0]}[0]'."
        )
    return layout == "columns"


def _shown(struct: Struct, name: str) -> str:
    return "{!r} is {:,} × {:,}".format(name, *struct[name].shape)


def _from_matrices(struct: Struct, names: Sequence[str], is_transposed: bool, wanted: Sequence[str]) -> Frame:
    alike = {name: each for name, each in struct.items() if getattr(each, "shape", ()) == struct[names[0]].shape}
    matrices = {name: each.T if is_transposed else each for name, each in alike.items()}
    row, trial = without_padding([np.isnan(matrices[name]) for name in names])
    columns: dict[str, Any] = {"row": row + 1, "trial": trial + 1}
    for name, value in struct.items():
        if name in matrices:
            columns[name] = matrices[name][row, trial]
        elif has_one_each(value, len(matrices[names[0]])) and all(map(is_single, value)):
            columns[name] = _array(value)[row]
    return Frame(columns, wanted, {"subject": "row", "session": "row", "order": "trial"})
