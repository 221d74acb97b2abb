"""The values that a formula's names stand for."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, some
from orexis.logs.log import Log
from orexis.logs.source import folded
from orexis.logs.study_design.formulas import Formula
from orexis.logs.study_design.variables import Variable
from orexis.logs.symbols import GAP, Symbols

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Regressors:
    """A regression's rows: one for each subject or, if a column varies within subjects, for each in each condition."""

    subject: Indices
    condition: Indices | None
    columns: Mapping[str, Variable]

    @classmethod
    def of(cls, log: Log, formula: Formula) -> "Regressors":
        by_row = {name: _column(log, name) for name in formula.names}
        rows = cell_rows(log)
        subject = log.subject.codes[rows].astype(np.intp)
        if log.condition is not None and any(varies_within(subject, column[rows]) for column in by_row.values()):
            condition = log.condition.codes[rows].astype(np.intp)
            return cls(subject, condition, {name: column[rows] for name, column in by_row.items()})
        subject, firsts = np.unique(subject, return_index=True)
        return cls(subject, None, {name: column[rows[firsts]] for name, column in by_row.items()})

    def __getitem__(self, rows: NDArray[np.bool_]) -> "Regressors":
        condition = None if self.condition is None else self.condition[rows]
        return Regressors(self.subject[rows], condition, {name: each[rows] for name, each in self.columns.items()})

    @property
    def has_blank(self) -> NDArray[np.bool_]:
        """By row."""
        blanks = [x.codes == GAP if isinstance(x, Symbols) else np.isnan(x) for x in self.columns.values()]
        return np.asarray(np.any(blanks, axis=0))


def cell_rows(log: Log) -> Indices:
    """One of the log's rows for each subject or, if it has conditions, for each subject in each of its own."""
    if log.condition is None:
        return np.asarray(log.spans()[:, 0], np.intp)
    rows = log.step_rows()
    rows = rows[log.condition.codes[rows] != GAP]
    cells = log.subject.codes[rows].astype(np.int64) * len(log.condition.labels) + log.condition.codes[rows]
    return np.asarray(rows[np.unique(cells, return_index=True)[1]], np.intp)


def varies_within(subject: Indices, column: Variable) -> bool:
    """Whether any subject's rows, which stand together, differ."""
    values = column.codes if isinstance(column, Symbols) else np.nan_to_num(column, nan=np.inf)
    return bool(((np.diff(subject) == 0) & (values[1:] != values[:-1])).any())


def _column(log: Log, name: str) -> Variable:
    """By the log's row."""
    group = None if log.group is None else log.group[log.subject.codes]
    roles = {role: each for role, each in {"group": group, "condition": log.condition}.items() if each is not None}
    known: dict[str, Variable] = {**roles, **{alias: roles[role] for alias, role in log.role_names.items()}}
    known |= {folded(key): values[log.subject.codes] for key, values in log.covariates.items()}
    known |= {folded(key): column for key, column in log.variables.items()}
    if folded(name) not in known:
        raise InputError(
            f"The formula names {name!r}, but this Log holds {some(list(known)) or 'nothing to regress on'}. "
            "Give the formula to read_log, which then reads its columns."
        )
    return known[folded(name)]
