"""`measure`: each subject's plasticity and empowerment, as rates from a log."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from typing import Any, Unpack

import numpy as np

from orexis.core.errors import InputError, whole_number
from orexis.core.progress import Meter, Progress
from orexis.core.workers import hired
from orexis.information.roles import alphabet_of
from orexis.logs.columns import Table
from orexis.logs.log import Log
from orexis.logs.reading import Names, Roles, read_log
from orexis.logs.stream import Stream
from orexis.measurements import comparisons, slicing
from orexis.measurements.comparisons import Comparison
from orexis.measurements.estimators import Estimator
from orexis.measurements.result import Design, Group, Measurement, Role, Span, Subject
from orexis.measurements.summing import Rates, RateTable

_UNEVEN = 2  # the ratio of long logs' steps to short ones'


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
    """
    chosen = Estimator.named(estimator, history, source_history)
    if window is not None:
        window = whole_number("window", window, 2, 10**10)
    elif within_sessions:
        raise InputError("Windows within sessions need a window's length too.")
    if not isinstance(table, Log):
        table = read_log(table, action=action, observation=observation, **roles)
    elif any(given is not None for given in (action, observation, *roles.values())):
        raise InputError("A Log already knows its roles, so it takes no column names.")
    log: Log = table
    parts = () if window is None else slicing.windows(log, window, within_sessions)
    design = _design(log, chosen, bool(simultaneous), bool(within_sessions))

    def rates_in(part: Log, meter: Meter, share: float = 1.0) -> RateTable:
        return chosen.rates(part, design.simultaneous, hands, lambda done: meter.advance(share * done), design.limit)

    with hired(workers, executor, cluster) as hands:
        found = rates_in(log, Meter(progress, "Measuring", 1))
        subjects, spans, meter = tuple(_subjects(log, found)), [], None
        for first, last, part in parts:
            meter = meter or Meter(progress, "Measuring each window", 1)
            mean = rates_in(part, meter, part.rows / log.rows).mean()
            spans.append(Span(first=first, last=last, subjects=len(part.subject.labels), steps=len(part), **mean))
        mismatched = rates_in(slicing.mismatched(log), Meter(progress, "Measuring the control", 1)) if control else None
    return Measurement(
        **found.mean(),
        design=design,
        subjects=subjects,
        too_short=int((~found.usable).sum()) if found.usable.any() else 0,
        control=None if mismatched is None else Rates(**mismatched.mean()),
        groups=tuple(_groups(log, found, subjects)),
        comparisons=tuple(_comparisons(log, subjects, found)),
        windows=tuple(spans),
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
    )


def _subjects(log: Log, found: RateTable) -> Iterator[Subject]:
    groups = [None] * len(log.subject.labels) if log.group is None else log.group.values()
    for i, (name, rows, group) in enumerate(zip(log.subject.labels, log.subjects(), groups, strict=True)):
        steps = rows.stop - rows.start - (0 if log.resets is None else int(log.resets[rows].sum()))
        covariates = {name: None if math.isnan(x[i]) else float(x[i]) for name, x in log.covariates.items()}
        traits: dict[str, Any] = {"group": group, "covariates": covariates, "is_in_mean": bool(found.usable[i])}
        yield Subject(subject=name, steps=steps, sessions=log.sessions(rows), **traits, **found.of(i))


def _groups(log: Log, found: RateTable, subjects: Sequence[Subject]) -> Iterator[Group]:
    steps = np.array([each.steps for each in subjects])
    for i, name in enumerate(() if log.group is None else log.group.labels):
        assert log.group is not None
        if (among := (log.group.codes == i) & found.usable).any():
            yield Group(name=name, subjects=int(among.sum()), steps=int(steps[among].sum()), **found.mean(among))


def _comparisons(log: Log, subjects: Sequence[Subject], found: RateTable) -> Iterator[Comparison]:
    """Logs of like length read low alike, so their bias cancels. Otherwise the tests allow for it."""
    usable = found.usable
    short, long = np.quantile([each.steps for each in subjects if each.is_in_mean] or [0], [0.1, 0.9])
    for measure in subjects[0].estimates:
        values = found.values(measure)
        shortfalls = found.shortfalls(measure) * (long > _UNEVEN * short)
        unfound = found.shortfalls(measure) - values
        if log.group is not None:
            members = {name: usable & (log.group.codes == i) for i, name in enumerate(log.group.labels)}
            groups = {name: values[each] for name, each in members.items() if each.any()}
            lows = {name: float(shortfalls[members[name]].mean()) for name in groups}
            for test in comparisons.between_groups(measure, groups, lows):
                first, second, *_ = (float(unfound[members[name]].mean()) for name in test.of)
                yield test.blurred(second, first)
        for name, covariate in log.covariates.items():
            for test in comparisons.along(measure, name, covariate[usable], values[usable], shortfalls[usable]):
                known = usable & ~np.isnan(covariate)
                slope = float(unfound[known].mean() / np.ptp(covariate[known]))
                yield test.blurred(slope, slope)
