"""A schedule that subjects or sessions share, as seen in what the others did at the same place in it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices
from orexis.core.threads import share
from orexis.information.roles import role_of
from orexis.information.series import Codes, Floats
from orexis.information.standard_scores import Rows
from orexis.information.tape import SHORTEST_SCHEDULE
from orexis.logs.log import Log
from orexis.logs.stream import Stream
from orexis.logs.symbols import GAP

_FEWEST_UNITS = 3
_MOST_COLUMNS = 8
_MOST_VERSIONS = 6  # of a schedule, such as counterbalanced ones
_BLOCKS = 12  # of places
_FOLDS = 4  # of units
_SHIFTS = 7
_PRIOR_STEPS = 10  # shrinks a unit's first loadings
_POWER_ITERATIONS = 4
_CONVINCING = 3.0  # standard errors


class Schedule(NamedTuple):
    """By row of the log: its `block` of places, and what other units lead one to expect of each stream.

    A stream that shows no sign of the schedule has no rows.
    """

    block: Codes
    actions: Rows
    observations: Rows


class _Layout(NamedTuple):
    """The `rows` that fit a table of units by places, with the `unit` and `place` of each."""

    rows: Indices
    unit: Indices
    place: Indices


class _Forecast(NamedTuple):
    expected: Rows
    z: float  # the evidence that it is any use


def shared_schedule(log: Log, rows: Indices, threads: int = 1) -> Schedule | None:
    """`rows` lists all the log's, subject by subject."""
    if not (layouts := list(_layouts(log, rows))):
        return None
    streams = [_columns(log, each, rows) for each in (log.action, log.observation)]
    forecasts: list[list[_Forecast]] = []
    share(
        lambda layout: [_forecast(layout, each[:, layout.rows]) for each in streams], layouts, threads, forecasts.append
    )
    for deciding in range(len(streams)):
        best = int(np.argmax([each[deciding].z for each in forecasts]))
        if forecasts[best][deciding].z > _CONVINCING:
            return _by_row_of_log(log, rows[layouts[best].rows], layouts[best], forecasts[best])
    return None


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


def _forecast(layout: _Layout, columns: Rows) -> _Forecast:
    """From the other units alone: by their mean, and by a factor model, which finds the units most like this one."""
    if not len(columns):
        return _Forecast(columns, 0.0)
    _, unit, place = layout
    present = np.zeros((unit[-1] + 1, place.max() + 1), np.float32)
    present[unit, place] = 1
    table = np.zeros((len(columns), *present.shape), np.float32)
    table[:, unit, place] = columns
    table -= present * table.sum(axis=2, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    table -= present * _trend(table, present)

    found = [each for each in (_by_mean(table, present), _by_factors(table, present)) if each.z > _CONVINCING]
    expected = np.vstack([columns[:0], *(each.expected[:, unit, place] for each in found)])
    return _Forecast(expected, max((each.z for each in found), default=0.0))


def _trend(table: Rows, present: Rows) -> Rows:
    """What all the units do slowly, such as learning, is left to the features of the time."""
    counts = present.sum(axis=0)
    time, means = np.linspace(-1, 1, len(counts)), table.sum(axis=1) / counts
    fit = np.polynomial.polynomial.polyfit(time, means.T, 2, w=np.sqrt(counts))
    return np.asarray(np.polynomial.polynomial.polyval(time, fit)[:, np.newaxis], np.float32)


def _by_mean(table: Rows, present: Rows) -> _Forecast:
    others = (table.sum(axis=1, keepdims=True) - table) / (present.sum(axis=0) - 1)
    starts = np.flatnonzero(np.diff(_blocks(np.arange(table.shape[2])), prepend=-1))
    agreement = np.add.reduceat((others * table).sum(axis=0), starts, axis=1)
    # Each pair of units is counted twice.
    z = float(agreement.sum() / np.sqrt(2 * (agreement**2).sum() + 1e-12))
    return _Forecast(_with_neighbours(others) if z > _CONVINCING else others, z)


def _by_factors(table: Rows, present: Rows) -> _Forecast:
    """Factors come from other units, and a unit's loadings from its own earlier steps, so no step foretells itself."""
    fold = np.arange(len(present)) % _FOLDS
    folds = [fold == each for each in range(fold.max() + 1)]
    factors = [_principal_components(table[:, ~held_out]) for held_out in folds]
    # A factor is real if it fits units better in step than shifted in time.
    leads = []
    for held_out, each in zip(folds, factors, strict=True):
        shifts = np.linspace(0, table.shape[2], _SHIFTS, endpoint=False).astype(int)
        fits = [_explained(table[:, held_out], present[held_out], np.roll(each, x, axis=-1)) for x in shifts]
        leads.append(fits[0] - np.mean(fits[1:], axis=0))
    lead = np.vstack(leads)
    z = lead.mean(axis=0) / (lead.std(axis=0, ddof=1) + 1e-9) * np.sqrt(len(lead))

    if z.max() <= _CONVINCING:
        return _Forecast(table[:0], float(z.max()))
    # The table is centred on each unit's whole log, and would tell of its later steps. Its earlier ones serve instead.
    before = _sums_before(present)
    own = (table - _sums_before(table) / np.maximum(before, 1)) * present * (before > 0)
    expected = np.zeros((4 * len(table), *present.shape), np.float32)
    for held_out, each in zip(folds, factors, strict=True):
        for factor in each[z > _CONVINCING, :, np.newaxis]:
            products, squares = (factor * own[:, held_out]).sum(axis=0), (factor**2).sum(axis=0) * present[held_out]
            prior = _PRIOR_STEPS * squares.mean() + 1e-9
            expected[:, held_out] += _with_neighbours(factor) * _sums_before(products) / (_sums_before(squares) + prior)
    return _Forecast(expected, float(z.max()))


def _principal_components(table: Rows) -> Rows:
    """The leading ones, by column and place. They are found by subspace iteration, which is quick on any table."""
    flat = table.transpose(1, 0, 2).reshape(table.shape[1], -1)
    basis = np.random.default_rng(0).normal(size=(flat.shape[1], _MOST_VERSIONS)).astype(np.float32)
    for _ in range(_POWER_ITERATIONS):
        basis = np.linalg.qr(flat.T @ (flat @ basis))[0]
    loadings = flat @ basis
    variances, axes = np.linalg.eigh(loadings.T @ loadings)
    components = (basis @ (axes * (variances > 1e-4 * variances[-1]))).T[::-1]
    return np.asarray(components.reshape(_MOST_VERSIONS, len(table), -1))


def _explained(table: Rows, present: Rows, factors: Rows) -> Floats:
    """By unit and factor, the root of the sum of squares that a regression on it explains."""
    products = sum(column @ factors[:, i].T for i, column in enumerate(table))
    return np.asarray(abs(products) / np.sqrt(present @ (factors**2).sum(axis=1).T + 1e-9))


def _sums_before(values: Rows) -> Rows:
    return np.asarray(values.cumsum(axis=-1) - values)


def _blocks(place: Indices) -> Indices:
    return np.asarray(place * _BLOCKS // (place.max() + 1))


def _by_row_of_log(log: Log, rows: Indices, layout: _Layout, forecasts: list[_Forecast]) -> Schedule:
    block = np.full(log.rows, GAP, np.int8)
    block[rows] = _blocks(layout.place)
    streams = []
    for expected, _ in forecasts:
        streams.append(np.zeros((len(expected), log.rows), np.float32))
        streams[-1][:, rows] = expected
    return Schedule(block, *streams)


def _with_neighbours(expected: Rows) -> Rows:
    """Adds sums over 3 and 7 places, since a schedule often holds for a while and one place's forecast is noisy.

    Also adds the change from the place before, which is all that is new to a stream that moves slowly.
    """
    padded, places = np.pad(expected, [(0, 0), (0, 0), (3, 3)]), expected.shape[-1]
    shifted = [padded[..., first : first + places] for first in range(7)]
    return np.concatenate([expected, np.sum(shifted[2:5], axis=0), np.sum(shifted, axis=0), expected - shifted[2]])


def variance_between_blocks(gains: Floats, subject: Codes, block: Codes) -> tuple[float, float]:
    """What blocks of the schedule add to the variance of a mean over subjects, and its degrees of freedom.

    It is the part of the two-way cluster-robust variance (Cameron, Gelbach and Miller 2011) that subjects leave out.
    """
    _, subject, steps = np.unique(subject, return_inverse=True, return_counts=True)
    shares = (gains - (np.bincount(subject, gains) / steps)[subject]) / (steps[subject] * len(steps))
    placed = block != GAP
    cells = np.bincount(subject[placed] * _BLOCKS + block[placed], shares[placed], len(steps) * _BLOCKS)
    cells, count = cells.reshape(-1, _BLOCKS), len(np.unique(block[placed]))
    if count < 2:
        return 0.0, 0.0
    by_block = (cells.sum(axis=0) ** 2).sum() - (cells**2).sum() * (len(steps) > 1)
    return float(max(by_block, 0) * count / (count - 1)), count - 1
