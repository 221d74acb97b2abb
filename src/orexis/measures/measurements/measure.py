"""`measure`: each subject's plasticity and empowerment, as rates from a log."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, whole_number
from orexis.core.progress import Meter, Progress
from orexis.core.workers import worker_pool
from orexis.logs.columns import Table
from orexis.logs.log import Log
from orexis.logs.reading import Names, Roles, read_log
from orexis.logs.stream import Stream
from orexis.logs.study_design.formulas import Formula
from orexis.logs.timeline import Mask
from orexis.measures.estimator.roles import alphabet_of
from orexis.measures.measurements import slicing
from orexis.measures.measurements.entries import Span
from orexis.measures.measurements.estimators import Estimator
from orexis.measures.measurements.result import Design, Measurement, Role
from orexis.measures.measurements.statistics.analysis import Analysis, model_of
from orexis.measures.measurements.statistics.regressors import Regressors
from orexis.measures.measurements.statistics.reliability import reliabilities
from orexis.measures.measurements.statistics.samples import Sample
from orexis.measures.measurements.subjects import conditions_of, groups_of, subjects_of
from orexis.measures.measurements.summing import Rates, RateTable


def measure(
    table: Log | Table,
    action: Names = None,
    observation: Names = None,
    *,
    simultaneous: bool = False,
    window: int | None = None,
    within_sessions: bool = False,
    control: bool = True,
    estimator: str = "mixture",
    history: int | None = None,
    source_history: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **roles: Unpack[Roles],
) -> Measurement:
    """Measures a `Log`, or a table (a path, several paths, a data frame or a dict of arrays) by its columns.

    `roles` are the keywords of `read_log`. If `simultaneous`, the action and the observation are two players' moves,
    made at once. `window` adds the rates over each run of so many steps, in a subject's log or `within_sessions`.
    A `Log` takes no roles but `formula`, which may name its group, its condition and its covariates.
    """
    chosen = Estimator.named(estimator, history, source_history)
    if window is not None:
        window = whole_number("window", window, 2, 10**10)
    elif within_sessions:
        raise InputError("Windows within sessions need a window's length too.")
    log = _log_of(table, action, observation, roles)
    if log.formula:
        model_of(log, log.formula, Regressors.of(log, log.formula))  # so that a mistake is refused before the wait
    parts = () if window is None else slicing.windows(log, window, within_sessions)
    design = _design(log, chosen, bool(simultaneous), bool(within_sessions))

    def rates_in(
        part: Log, meter: Meter, share: float = 1.0, among: Mask | None = None, is_control: bool = False
    ) -> RateTable:
        def advance(done: float) -> None:
            meter.advance(share * done)

        return chosen.rates(part, design.simultaneous, pool, advance, design.limit, among, is_control)

    with worker_pool(workers, executor, cluster) as pool:
        measuring, rows_of = Meter(progress, "Measuring", 1), _rows_by_condition(log)
        conditions = {
            name: Sample(rates_in(log, measuring, 1 / len(rows_of), rows), _steps(log, rows))
            for name, rows in rows_of.items()
        }
        found = (
            RateTable.joined([each.table for each in conditions.values()]) if conditions else rates_in(log, measuring)
        )
        spans, meter = [], None
        for first, last, part in parts:
            meter = meter or Meter(progress, "Measuring each window", 1)
            mean = rates_in(part, meter, part.rows / log.rows).mean()
            spans.append(Span(first=first, last=last, subjects=len(part.subject.labels), steps=len(part), **mean))
        mismatched = None
        if control:
            mismatched = rates_in(slicing.mismatched(log), Meter(progress, "Measuring the control", 1), is_control=True)

    whole = Sample(found, _steps(log))
    overall, groups, means = found.mean(), tuple(groups_of(log, whole, conditions)), tuple(conditions_of(conditions))
    analysis = Analysis(log, whole, conditions, () if chosen.is_classical else (Rates(**overall), *groups, *means))
    return Measurement(
        **overall,
        design=replace(design, notes=(*analysis.notes, *design.notes)),
        bound=design.bound if chosen.is_classical else found.bound,
        checks=found.checks,
        shares_a_schedule=found.shares_a_schedule,
        subjects=tuple(subjects_of(log, whole, conditions)),
        too_short=int((~found.usable).sum()) if found.usable.any() else 0,
        control=None if mismatched is None else Rates(**mismatched.mean()),
        groups=groups,
        conditions=means,
        comparisons=tuple(analysis.comparisons),
        curves=tuple(analysis.curves),
        reliability=tuple(reliabilities(log, found, overall["p_values"])),
        windows=tuple(spans),
    )


def _log_of(table: Log | Table, action: Names, observation: Names, roles: Roles) -> Log:
    if not isinstance(table, Log):
        return read_log(table, action=action, observation=observation, **roles)
    if any(given is not None for given in (action, observation, *{**roles, "formula": None}.values())):
        raise InputError("A Log already knows its roles, so it takes no column names.")
    formula = roles.get("formula")
    return table if formula is None else replace(table, formula=Formula.parse(formula))


def _rows_by_condition(log: Log) -> dict[str, Mask]:
    if log.condition is None:
        return {}
    rows = {name: log.condition.codes == i for i, name in enumerate(log.condition.labels)}
    return rows if log.resets is None else {name: each for name, each in rows.items() if (each & ~log.resets).any()}


def _steps(log: Log, among: Mask | None = None) -> NDArray[np.intp]:
    """By subject."""
    rows = log.step_rows()
    return np.bincount(
        log.subject.codes[rows if among is None else rows[among[rows]]], minlength=len(log.subject.labels)
    )


def _design(log: Log, estimator: Estimator, simultaneous: bool, within_sessions: bool) -> Design:
    def role(stream: Stream) -> Role:
        return Role(stream.name, alphabet_of(stream), stream.symbols.labels * stream.has_labels, tuple(stream.numbers))

    return Design(
        action=role(log.action),
        observation=role(log.observation),
        cue=None if log.cue is None else role(log.cue),
        estimator=estimator,
        simultaneous=simultaneous,
        within_sessions=within_sessions,
        dropped=log.dropped,
        missed=log.missed(),
        forced=0 if log.forced is None else int(log.forced.sum()),
        notes=log.notes,
        formula=log.formula.text if log.formula else None,
        formula_is_by_condition=bool(log.formula and Regressors.of(log, log.formula).condition is not None),
    )
