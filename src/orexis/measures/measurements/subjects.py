"""The result's entries for each subject, each group and each condition."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from orexis.logs.log import Log
from orexis.logs.symbols import Symbols
from orexis.measures.measurements.entries import Group, Subject, SubjectInCondition, Trait
from orexis.measures.measurements.statistics.regressors import cell_rows, varies_within
from orexis.measures.measurements.statistics.samples import Sample


def subjects_of(log: Log, whole: Sample, conditions: Mapping[str, Sample]) -> Iterator[Subject]:
    groups = [None] * len(log.subject.labels) if log.group is None else log.group.values()
    of_subjects, of_cells = _variables(log)
    for i, (name, rows, group) in enumerate(zip(log.subject.labels, log.subjects(), groups, strict=True)):
        yield Subject(
            subject=name,
            steps=int(whole.steps[i]),
            sessions=log.sessions(rows),
            group=group,
            covariates={name: _number(x[i]) for name, x in log.covariates.items()},
            variables=of_subjects[i],
            is_in_mean=bool(whole.table.usable[i]),
            conditions=tuple(
                SubjectInCondition(
                    name=condition,
                    steps=int(sample.steps[i]),
                    variables=of_cells.get((i, condition), {}),
                    is_in_mean=bool(sample.table.usable[i]),
                    **sample.table.of(i),
                )
                for condition, sample in conditions.items()
                if sample.steps[i]
            ),
            **whole.table.of(i),
        )


def groups_of(log: Log, whole: Sample, conditions: Mapping[str, Sample]) -> Iterator[Group]:
    if log.group is None:
        return
    for i, name in enumerate(log.group.labels):
        members = log.group.codes == i
        if group := _mean(name, whole, members):
            yield replace(group, conditions=tuple(conditions_of(conditions, members)))


def conditions_of(conditions: Mapping[str, Sample], among: NDArray[np.bool_] | bool = True) -> Iterator[Group]:
    return filter(None, (_mean(name, sample, among) for name, sample in conditions.items()))


def _mean(name: str, sample: Sample, among: NDArray[np.bool_] | bool) -> Group | None:
    if not (among := sample.table.usable & among).any():
        return None
    return Group(name=name, subjects=int(among.sum()), steps=int(sample.steps[among].sum()), **sample.table.mean(among))


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _variables(log: Log) -> tuple[list[dict[str, Trait]], dict[tuple[int, str], dict[str, Trait]]]:
    """The formula's columns: by subject, or by subject and condition for those that vary within one."""
    of_subjects: list[dict[str, Trait]] = [{} for _ in log.subject.labels]
    of_cells: dict[tuple[int, str], dict[str, Trait]] = {}
    for name, column in log.variables.items():
        rows = cell_rows(log)
        subject, cells = log.subject.codes[rows].astype(np.intp), column[rows]
        values = cells.values().tolist() if isinstance(cells, Symbols) else [_number(x) for x in cells]
        if log.condition is not None and varies_within(subject, cells):
            for i, condition, value in zip(subject.tolist(), log.condition[rows].values(), values, strict=True):
                of_cells.setdefault((i, condition), {})[name] = value
        else:
            by_subject = dict(zip(subject.tolist(), values, strict=True))
            for i, variables in enumerate(of_subjects):
                variables[name] = by_subject.get(i)
    return of_subjects, of_cells
