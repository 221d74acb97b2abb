"""Reads the trials table of a Neurodata Without Borders file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from orexis.core.errors import InputError, unknown
from orexis.logs.formats.frames import Frame
from orexis.logs.source import to_load
from orexis.logs.symbols import Symbols

# A file is one session of one subject.
_CONSTANTS = {
    **{name: f"general/subject/{name}" for name in ("subject_id", "sex", "genotype", "strain", "species", "age")},
    **{"session_id": "general/session_id", "session_start_time": "session_start_time", "identifier": "identifier"},
}


def read_nwb(path: Path, table: str, wanted: Sequence[str]) -> Frame:
    import h5py

    with h5py.File(path, "r") as file:
        tables = file.get("intervals", {})
        if not tables:
            raise InputError("it has no trials table, at intervals/trials.")
        if (table := table or "trials") not in tables:
            raise InputError(f"{unknown('table', table, tables)} Name it as in '{path.name}#{next(iter(tables))}'.")
        trials = tables[table]
        names = ["id", *map(_text, trials.attrs["colnames"])]
        columns = dict.fromkeys(names) | {names[i]: _column(trials, names[i]) for i in to_load(names, wanted)}
        for name, place in _CONSTANTS.items():
            if place in file and name not in columns:
                columns[name] = Symbols.constant(_text(file[place][()]), len(trials["id"]))
    implied = {"subject": "subject_id"} if "subject_id" in columns and "subject_id" not in names else {}
    return Frame(columns, wanted, implied)


def _column(trials: Any, name: str) -> Any:
    """A ragged column is stored end to end, with an index of where each trial's values stop."""
    values = trials[name][()]
    if values.dtype.names:  # links to time series
        return None
    if f"{name}_elements" in trials:  # an enumeration
        values = trials[f"{name}_elements"][()][values]
    if f"{name}_index" not in trials:
        return values
    return [each if len(each) else None for each in np.split(values, trials[f"{name}_index"][()])[:-1]]


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
