"""A schedule that subjects or sessions share, as seen in what the others did at the same place in it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices
from orexis.core.threads import share
from orexis.logs.log import Log
from orexis.logs.stream import Stream
from orexis.logs.symbols import GAP
from orexis.measures.estimator.missing_rows import are_out_of_step
from orexis.measures.estimator.roles import role_of
from orexis.measures.estimator.schedule_forecasts import (
    BLOCKS,
    CONVINCING,
    Forecast,
    Table,
    blocks_of,
    by_peers,
    forecast,
    most_alike,
)
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.standard_scores import Rows
from orexis.measures.estimator.tape import SHORTEST_SCHEDULE

_FEWEST_UNITS = 3
_MOST_COLUMNS = 8


class Shared(NamedTuple):
    """Of one stream, by row of the log.

    `expected` is what other units lead one to expect. `yoked` is the row at the same place in the unit whose stream is
    most alike, or the row itself if that unit has none there.
    """

    expected: Rows
    yoked: Indices


class Schedule(NamedTuple):
    block: Codes  # of places, by row of the log
    actions: Shared
    observations: Shared
    is_out_of_step: bool  # whether missing rows shift some sessions against it


class _Layout(NamedTuple):
    """The `rows` that fit a table of units by places, with the `unit` and `place` of each."""

    rows: Indices
    unit: Indices
    place: Indices

    def table(self, columns: Rows) -> Table:
        present = np.zeros((self.unit[-1] + 1, self.place.max() + 1), np.float32)
        present[self.unit, self.place] = 1
        values = np.zeros((len(columns), *present.shape), np.float32)
        values[:, self.unit, self.place] = columns[:, self.rows]
        return Table(values, present)

    def rows_of(self, partners: Indices) -> Indices:
        """For each of its rows, the one at that place in its unit's partner, or else itself."""
        row_at = np.full((len(partners), self.place.max() + 1), GAP)
        row_at[self.unit, self.place] = self.rows
        theirs = row_at[partners[self.unit], self.place]
        return np.where(theirs == GAP, self.rows, theirs)


def shared_schedule(log: Log, rows: Indices, threads: int = 1) -> Schedule | None:
    """`rows` lists all the log's, subject by subject."""
    if not (layouts := list(_layouts(log, rows))):
        return None
    streams = [_columns(log, each, rows) for each in (log.action, log.observation)]
    forecasts: list[list[Forecast]] = []
    share(lambda layout: [forecast(layout.table(each)) for each in streams], layouts, threads, forecasts.append)
    for deciding in range(len(streams)):
        best = int(np.argmax([each[deciding].z for each in forecasts]))
        if forecasts[best][deciding].z > CONVINCING:
            return _schedule(log, rows, layouts[best], streams, forecasts[best], threads)
    return None


def _schedule(
    log: Log, rows: Indices, layout: _Layout, streams: list[Rows], forecasts: list[Forecast], threads: int
) -> Schedule:
    placed, tables = rows[layout.rows], [layout.table(each) for each in streams]
    block = np.full(log.rows, GAP, np.int8)
    block[placed] = blocks_of(layout.place)
    session, step = log.opens(rows).cumsum() - 1, log.step[rows].astype(np.int64)
    with ThreadPoolExecutor(threads) as pool:
        peers = pool.submit(by_peers, tables)
        is_out_of_step = pool.submit(are_out_of_step, np.vstack(streams), session, step)
        partners = list(pool.map(most_alike, tables))
    shared = []
    for partner, found, from_peers in zip(partners, forecasts, peers.result(), strict=True):
        expected = np.zeros((len(found.expected) + len(from_peers), log.rows), np.float32)
        expected[:, placed] = np.vstack([found.expected, from_peers])[:, layout.unit, layout.place]
        yoked = np.arange(log.rows)
        yoked[placed] = rows[layout.rows_of(partner)]
        shared.append(Shared(expected, yoked))
    return Schedule(block, shared[0], shared[1], is_out_of_step.result())


def _layouts(log: Log, rows: Indices) -> Iterator[_Layout]:
    """Every session may run one schedule; or every subject may, with sessions matched by their order or their label."""
    step, subject = log.step[rows].astype(np.int64), np.append(0, np.diff(log.subject.codes[rows]) != 0).cumsum()
    session = log.opens(rows).cumsum() - 1
    candidates = [(session, step)]
    if session[-1] > subject[-1] > 0:
        ordinal, label = session - session[np.searchsorted(subject, subject)], log.session.codes[rows].astype(np.int64)
        matches = [ordinal] if np.array_equal(ordinal, label) else [ordinal, label]
        candidates += [(subject, each * (step.max() + 1) + step) for each in matches]
    for unit, key in candidates:
        _, place, counts = np.unique(key, return_inverse=True, return_counts=True)
        is_shared = counts >= max(_FEWEST_UNITS, unit[-1] / 10)  # which also keeps the table small
        if is_shared.sum() >= SHORTEST_SCHEDULE:
            kept = np.flatnonzero(is_shared[place])
            yield _Layout(kept, unit[kept], (is_shared.cumsum() - 1)[place[kept]])


def _columns(log: Log, stream: Stream, rows: Indices) -> Rows:
    """A stream as amounts: its numbers' normal scores, and whether it is each of its commonest symbols."""
    columns: list[Floats] = []
    for series in role_of(log, stream, rows).parts[:_MOST_COLUMNS]:
        if series.scores is not None:
            columns.append(series.scores)
        else:
            symbols = range(1 if series.alphabet == 2 else min(series.alphabet, _MOST_COLUMNS))
            columns += [np.where(series.symbols == GAP, 0, 2.0 * (series.symbols == each) - 1) for each in symbols]
    return np.array(columns[:_MOST_COLUMNS], np.float32).reshape(-1, len(rows))


def variance_between_blocks(gains: Floats, subject: Codes, block: Codes) -> tuple[float, float]:
    """What blocks of the schedule add to the variance of a mean over subjects, and its degrees of freedom.

    It is the part of the two-way cluster-robust variance (Cameron, Gelbach and Miller 2011) that subjects leave out.
    """
    _, subject, steps = np.unique(subject, return_inverse=True, return_counts=True)
    shares = (gains - (np.bincount(subject, gains) / steps)[subject]) / (steps[subject] * len(steps))
    placed = block != GAP
    cells = np.bincount(subject[placed] * BLOCKS + block[placed], shares[placed], len(steps) * BLOCKS)
    cells, count = cells.reshape(-1, BLOCKS), len(np.unique(block[placed]))
    if count < 2:
        return 0.0, 0.0
    by_block = (cells.sum(axis=0) ** 2).sum() - (cells**2).sum() * (len(steps) > 1)
    return float(max(by_block, 0) * count / (count - 1)), count - 1
