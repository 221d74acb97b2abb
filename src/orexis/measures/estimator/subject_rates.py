"""Each subject's rates, and which subjects are fitted together."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices, ragged
from orexis.core.workers import Workers
from orexis.logs.log import Log
from orexis.logs.timeline import Mask
from orexis.measures.estimator.jobs import Work, one_blas_thread, run_jobs
from orexis.measures.estimator.ordering import subjects_in_order
from orexis.measures.estimator.pool import Pool
from orexis.measures.estimator.pool_rates import CUE_PARTS, MEASURES, PoolRates, pool_rates
from orexis.measures.estimator.rate import Rate, joined_rate
from orexis.measures.estimator.roles import columns_in
from orexis.measures.estimator.schedule import shared_schedule
from orexis.measures.estimator.series import Codes, Floats

LONGEST_SHORT_LOG = 5_000  # steps; a subject with more is fitted alone
FEWEST_TO_SHARE = 4
_POOL = 50_000  # rows fitted together
_LONGEST_PART = 300_000  # rows of one subject, which bounds memory
_MOST_CELLS = 24 * _LONGEST_PART  # rows times columns, of a part or a pool


class SubjectRates(NamedTuple):
    """The first three fields are by the name of a measure or of one of its parts."""

    rates: dict[str, list[Rate]]  # by subject
    steps: dict[str, Indices]  # scored, by subject
    by_row: dict[str, Floats]  # bits, or NaN where a row isn't scored
    blocks: Codes | None  # by row, its block of a schedule that is shared
    checks: frozenset[str]  # those that any pool had


class _Spans(NamedTuple):
    """The rows of a pool: `first[i]:end[i]` for each of its subjects."""

    first: Indices
    end: Indices

    def rows(self) -> Indices:
        return ragged(self.first, self.end - self.first)[1]


def subject_rates(
    log: Log,
    simultaneous: bool,
    workers: Workers,
    advance: Callable[[float], None],
    among: Mask | None = None,
    is_control: bool = False,
) -> SubjectRates:
    """Only rows `among` those given are scored. `advance` is told the share of the work just finished."""
    spans, columns = log.spans()[subjects_in_order(log)], columns_in(log)
    with one_blas_thread():
        schedule = shared_schedule(log, _Spans(*spans.T).rows(), workers.count)
    if among is not None:
        spans = spans[[among[first:end].any() for first, end in spans]]
    # The largest go first, so that no thread is left with one at the end.
    pools, threads = sorted(_pools(spans, _MOST_CELLS // columns), key=lambda each: (each.first - each.end).sum()), 1
    if workers.executor is None and columns > len(pools):  # then threads take a column each, and not a pool each
        threads, workers = workers.count, Workers(1)
    names = [*MEASURES, *(CUE_PARTS if log.cue is not None else ())]
    parts: dict[str, list[list[tuple[Rate, int]]]] = {name: [[] for _ in log.subject.labels] for name in names}
    by_row: dict[str, Floats] = {name: np.full(log.rows, np.nan, np.float32) for name in names}

    checks: set[str] = set()

    def prepare(pool: _Spans) -> Work[dict[str, PoolRates]]:
        return partial(pool_rates, Pool.of(log, pool.rows(), among, simultaneous, schedule), is_control, threads)

    shares = iter([(end - first).sum() / np.diff(spans).sum() for first, end in pools])

    def collect(finished: dict[str, PoolRates]) -> None:
        for name, found in finished.items():
            by_row[name][found.rows] = found.bits
            checks.update(found.checks)
            for subject, rate, steps in zip(found.subjects.tolist(), found.rates, found.steps, strict=True):
                parts[name][subject].append((rate, steps))
        advance(next(shares))

    run_jobs(prepare, pools, workers, collect)
    rates = {name: [joined_rate(each) for each in parts[name]] for name in names}
    steps = {name: np.array([sum(steps for _, steps in each) for each in parts[name]]) for name in names}
    return SubjectRates(rates, steps, by_row, None if schedule is None else schedule.block, frozenset(checks))


def _pools(spans: Indices, most_rows: int) -> Iterator[_Spans]:
    first, end = spans.T
    short = np.flatnonzero(end - first <= LONGEST_SHORT_LOG)
    short = short if len(short) >= FEWEST_TO_SHARE else short[:0]
    for subject in np.setdiff1d(np.arange(len(spans)), short):
        parts = -(-(end - first)[subject] // min(_LONGEST_PART, most_rows))
        borders = np.linspace(first[subject], end[subject], parts + 1).round().astype(np.int64)
        yield from (_Spans(borders[i : i + 1], borders[i + 1 : i + 2]) for i in range(parts))
    pools = min(-(-(end - first)[short].sum() // min(_POOL, most_rows)), len(short))
    yield from (_Spans(first[each], end[each]) for each in (short[i::pools] for i in range(pools)))
