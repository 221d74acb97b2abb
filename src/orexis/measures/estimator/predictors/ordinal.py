"""Labels that lie on a scale, such as ratings. Their order is found from the data, so their names don't matter."""

import math

import numpy as np
from scipy.special import ndtri

from orexis.logs.symbols import GAP
from orexis.measures.estimator.series import BINS, Codes, Series, mid_ranks
from orexis.measures.estimator.tape import Tape

_FEWEST_LABELS = 5  # fewer are learned quickly enough one by one
_CONVINCING = 3.0  # beyond the largest singular value that chance gives, in its own units


def on_scales(tape: Tape) -> tuple[Tape, float] | None:
    """The tape with amounts in place of such labels, and the nats that choosing their orders cost.

    None unless the target's labels lie on a scale.
    """
    if tape.is_wide or not _may_be_a_scale(tape.target):
        return None
    streams = [tape.target, *(each.series for each in tape.channels)]
    latest = [(each.symbols if each.bins is None else each.bins)[tape.scored] for each in streams]
    earlier = [each.symbols[tape.scored - 1] for each in streams]
    orders: list[Codes | None] = []
    for i, series in enumerate(streams):
        neighbours = [earlier[i], *latest[:i], *latest[i + 1 :]]
        orders.append(_order_of(latest[i], series.alphabet, neighbours) if _may_be_a_scale(series) else None)
        if orders[0] is None:
            return None
    cost = sum(math.lgamma(len(each) + 1) for each in orders if each is not None)
    return tape.recoded(lambda i, series: series if (order := orders[i]) is None else _ranked(series, order)), cost


def _may_be_a_scale(series: Series) -> bool:
    return series.bins is None and _FEWEST_LABELS <= series.alphabet <= BINS


def _order_of(labels: Codes, alphabet: int, neighbours: list[Codes]) -> Codes | None:
    """Each label's rank along the first axis of a correspondence analysis with its neighbours (Hill 1974)."""
    tables = []
    for other in neighbours:
        is_known = (labels != GAP) & (other != GAP)
        width = int(other.max()) + 1
        counts = np.bincount(labels[is_known] * width + other[is_known], minlength=alphabet * width)
        counts = counts.reshape(alphabet, width)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
        tables.append((counts - expected) / np.sqrt(expected + 1))
    residuals = np.hstack(tables)
    if not residuals.size:
        return None
    axes, strengths, _ = np.linalg.svd(residuals, full_matrices=False)
    if strengths[0] < np.sqrt(residuals.shape).sum() + _CONVINCING:
        return None
    places = axes[:, 0] / np.sqrt(np.bincount(labels[labels != GAP], minlength=alphabet) + 1)
    return np.asarray((places * math.copysign(1, places[0])).argsort(kind="stable").argsort())


def _ranked(series: Series, order: Codes) -> Series:
    """With the normal scores of its ranks as its values. The last entry of each table is for a gap."""
    ranks = np.append(order, GAP).astype(np.int32)[series.symbols]
    scores = np.append(ndtri(mid_ranks(np.bincount(ranks[ranks != GAP], minlength=len(order)) + 1e-3)), 0)[ranks]
    return Series(ranks, ranks, scores, scores)
