"""What other units on a shared schedule lead one to expect of a unit, and which of them met its version of that."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orexis.core.numbering import Indices
from orexis.measures.estimator.series import Floats
from orexis.measures.estimator.standard_scores import Rows

_MOST_VERSIONS = 6  # of a schedule, such as counterbalanced ones
BLOCKS = 12  # of places
_FOLDS = 4  # of units
_SHIFTS = 7
_PRIOR_STEPS = 10  # shrinks a unit's first loadings
_POWER_ITERATIONS = 4
CONVINCING = 3.0  # standard errors
_MOST_COMPARED = 500  # units, with each other
_SHARE_OF_PEERS = 0.3
_REVISIONS = 48  # of who a unit's peers are


class Table(NamedTuple):
    """`values` are by column, unit and place. They are 0 where a unit is not `present` at a place."""

    values: Rows
    present: Rows

    def centred(self) -> Rows:
        """Less each unit's mean, and less what all do slowly, such as learning, which the features of the time hold."""
        values, present = self
        values = values - present * values.sum(axis=2, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1)
        if not len(values):
            return np.asarray(values)
        counts = present.sum(axis=0)
        time, means = np.linspace(-1, 1, len(counts)), values.sum(axis=1) / counts
        trend = np.polynomial.polynomial.polyfit(time, means.T, 2, w=np.sqrt(counts))
        return np.asarray(values - present * np.polynomial.polynomial.polyval(time, trend)[:, np.newaxis], np.float32)


class Forecast(NamedTuple):
    expected: Rows  # by feature, unit and place
    z: float  # the evidence that it is any use


def forecast(table: Table) -> Forecast:
    """From the other units alone: by their mean, and by a factor model, which tells the schedule's versions apart."""
    if not len(table.values):
        return Forecast(table.values, 0.0)
    centred = table.centred()
    forecasts = _by_mean(centred, table.present), _by_factors(centred, table.present)
    useful = [each for each in forecasts if each.z > CONVINCING]
    expected = np.vstack([centred[:0], *(each.expected for each in useful)])
    return Forecast(expected, max((each.z for each in useful), default=0.0))


def by_peers(tables: Sequence[Table]) -> list[Rows]:
    """For each stream, its mean among the units that have so far been most like this one in all the streams.

    One stream may show a unit's version of the schedule long before the other does.
    """
    present, values = tables[0].present, np.vstack([each.values for each in tables])
    deviations = values - present * values.sum(axis=1, keepdims=True) / present.sum(axis=0)
    centred = [_with_neighbours(each.centred()) for each in tables]
    features, places = np.vstack(centred), present.shape[1]
    expected = np.zeros_like(features)
    for units in _compared_together(len(present)):
        likeness = np.diag(np.full(len(present[units]), -np.inf, np.float32))
        peers = min(max(int(_SHARE_OF_PEERS * len(likeness)), 2), len(likeness) - 2)
        for stretch in _even_parts(places, min(_REVISIONS, places)):
            weights = np.maximum(likeness - np.partition(likeness, -1 - peers, axis=1)[:, [-1 - peers]], 0)
            expected[:, units, stretch] = (
                weights @ features[:, units, stretch] / (weights @ present[units, stretch] + 1e-6)
            )
            steps = _by_unit(deviations[:, units, stretch])
            likeness += steps @ steps.T
    return np.split(expected, np.cumsum([len(each) for each in centred[:-1]]))


def most_alike(table: Table) -> Indices:
    """For each unit, the other whose stream goes most with its own."""
    steps, partners = _by_unit(table.centred()), []
    for units in _compared_together(len(steps)):
        likeness = steps[units] @ steps[units].T / (np.linalg.norm(steps[units], axis=1) + 1e-9)
        np.fill_diagonal(likeness, -np.inf)
        partners.append(units.start + likeness.argmax(axis=1))
    return np.concatenate(partners)


def _compared_together(units: int) -> list[slice]:
    return _even_parts(units, -(-units // _MOST_COMPARED))


def _even_parts(length: int, parts: int) -> list[slice]:
    return [slice(each[0], each[-1] + 1) for each in np.array_split(np.arange(length), parts)]


def _by_unit(values: Rows) -> Rows:
    return values.transpose(1, 0, 2).reshape(values.shape[1], -1)


def _by_mean(table: Rows, present: Rows) -> Forecast:
    others = (table.sum(axis=1, keepdims=True) - table) / (present.sum(axis=0) - 1)
    starts = np.flatnonzero(np.diff(blocks_of(np.arange(table.shape[2])), prepend=-1))
    agreement = np.add.reduceat((others * table).sum(axis=0), starts, axis=1)
    # Each pair of units is counted twice.
    z = float(agreement.sum() / np.sqrt(2 * (agreement**2).sum() + 1e-12))
    return Forecast(_with_neighbours(others) if z > CONVINCING else others, z)


def _by_factors(table: Rows, present: Rows) -> Forecast:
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

    if z.max() <= CONVINCING:
        return Forecast(table[:0], float(z.max()))
    # The table is centred on each unit's whole log, and would tell of its later steps. Its earlier ones serve instead.
    before = _sums_before(present)
    own = (table - _sums_before(table) / np.maximum(before, 1)) * present * (before > 0)
    expected = np.zeros((4 * len(table), *present.shape), np.float32)
    for held_out, each in zip(folds, factors, strict=True):
        for factor in each[z > CONVINCING, :, np.newaxis]:
            products, squares = (factor * own[:, held_out]).sum(axis=0), (factor**2).sum(axis=0) * present[held_out]
            prior = _PRIOR_STEPS * squares.mean() + 1e-9
            expected[:, held_out] += _with_neighbours(factor) * _sums_before(products) / (_sums_before(squares) + prior)
    return Forecast(expected, float(z.max()))


def _principal_components(table: Rows) -> Rows:
    """The leading ones, by column and place. They are found by subspace iteration, which is quick on any table."""
    flat = _by_unit(table)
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


def blocks_of(place: Indices) -> Indices:
    return np.asarray(place * BLOCKS // (place.max() + 1))


def _with_neighbours(expected: Rows) -> Rows:
    """Adds sums over 3 and 7 places, since a schedule often holds for a while and one place's forecast is noisy.

    Also adds the change from the place before, which is all that is new to a stream that moves slowly.
    """
    padded, places = np.pad(expected, [(0, 0), (0, 0), (3, 3)]), expected.shape[-1]
    shifted = [padded[..., first : first + places] for first in range(7)]
    return np.concatenate([expected, np.sum(shifted[2:5], axis=0), np.sum(shifted, axis=0), expected - shifted[2]])
