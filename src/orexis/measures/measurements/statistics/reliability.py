"""How steadily the rates rank subjects: between halves of each log, and between sessions.

Both come from the bits that were gained on each row, so nothing is fitted again.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtri, ndtri

from orexis.core.estimate import Estimate
from orexis.logs.log import Log
from orexis.measures.measurements.statistics.significance import LEAST_VARIANCE, LEVEL, Values
from orexis.measures.measurements.summing import RateTable

Indices = NDArray[np.intp]

SPLIT_HALF, BETWEEN_SESSIONS = "split-half", "between-session"
FEWEST_SUBJECTS = 4
FEWEST_STEPS = 4  # scored, in a subject's log or in a session
LONGEST_BLOCK = 10  # steps


@dataclass(frozen=True)
class Reliability:
    """`estimate` is a correlation: that of a whole log with another like it, or of one session with another."""

    measure: str
    kind: str  # split-half or between-session
    subjects: int
    estimate: Estimate

    def to_dict(self) -> dict[str, Any]:
        found = {"measure": self.measure, "kind": self.kind, "subjects": self.subjects}
        return found | {"estimate": self.estimate.to_dict()}


def reliabilities(log: Log, table: RateTable, p_values: Mapping[str, float]) -> Iterator[Reliability]:
    """Those that the log can have, of each measure that its `p_values` show to be above 0.

    Where a rate is 0, the gains hold only the predictors' errors. Both halves share those, and would seem to agree.
    """
    if len(log.subject.labels) < FEWEST_SUBJECTS:
        return
    sessions = log.opens().cumsum() - 1
    for measure in table.names:
        if p_values[measure] >= LEVEL or (gains := table.by_row(measure)) is None:
            continue
        rows = np.flatnonzero(~np.isnan(gains) & table.usable[log.subject.codes])
        gains, subject = gains[rows].astype(np.float64), log.subject.codes[rows].astype(np.intp)
        condition = np.zeros_like(subject) if log.condition is None else log.condition.codes[rows].astype(np.intp)
        if log.condition is not None and len(rows):  # a condition's effect is no part of a subject's unsteadiness
            gains = gains - _means(condition, gains)[condition]

        halves = _halves(gains, subject, condition)
        if estimate := split_half(*halves):
            yield Reliability(measure, SPLIT_HALF, len(halves[0]), estimate)
        rates, owners = _session_rates(gains, subject, sessions[rows])
        if estimate := intraclass_correlation(rates, owners):
            yield Reliability(measure, BETWEEN_SESSIONS, len(np.unique(owners)), estimate)


def split_half(first: Values, second: Values) -> Estimate | None:
    """Pearson's correlation with Fisher's interval, stepped up to the whole length by Spearman and Brown's formula."""
    if len(first) < FEWEST_SUBJECTS or min(first.var(), second.var()) < LEAST_VARIANCE:
        return None
    z = math.atanh(np.clip(np.corrcoef(first, second)[0, 1], -1 + 1e-12, 1 - 1e-12))
    half = float(ndtri(0.975)) / math.sqrt(len(first) - 3)
    value, low, high = (2 * r / (1 + r) for r in map(math.tanh, (z, z - half, z + half)))
    return Estimate(value, low, high).clipped(-1, 1)


def intraclass_correlation(rates: Values, subject: Indices) -> Estimate | None:
    """ICC(1,1) from a one-way analysis of variance, with its F interval. Subjects may differ in their sessions."""
    _, subject, sizes = np.unique(subject, return_inverse=True, return_counts=True)
    if len(sizes) < FEWEST_SUBJECTS or rates.var() < LEAST_VARIANCE:
        return None
    means, between_freedom, within_freedom = _means(subject, rates), len(sizes) - 1, len(rates) - len(sizes)
    between = sizes @ (means - rates.mean()) ** 2 / between_freedom
    within = max(((rates - means[subject]) ** 2).sum() / within_freedom, LEAST_VARIANCE)
    usual_size = (len(rates) - sizes @ sizes / len(rates)) / between_freedom
    ratios = between / within / np.array([1, *fdtri(between_freedom, within_freedom, [0.975, 0.025])])
    return Estimate(*((ratios - 1) / (ratios + usual_size - 1)).tolist()).clipped(-1, 1)


def _halves(gains: Values, subject: Indices, condition: Indices) -> tuple[Values, Values]:
    """Each subject's rate in the odd blocks of its steps, and in the even ones.

    Blocks keep most neighbouring steps, which may be correlated, in the same half. They are counted within each
    condition, so that both halves hold every condition alike.
    """
    cell = subject * (condition.max(initial=0) + 1) + condition
    order = np.argsort(cell, kind="stable")
    gains, subject, cell = gains[order], subject[order], cell[order]
    sizes = np.bincount(cell)
    place = np.arange(len(cell)) - (sizes.cumsum() - sizes)[cell]
    half = 2 * subject + place // np.clip(sizes // 4, 1, LONGEST_BLOCK)[cell] % 2
    slots = 2 * (subject.max(initial=0) + 1)
    steps, totals = (np.bincount(half, weights, slots).reshape(-1, 2) for weights in (None, gains))
    enough = steps.min(axis=1) >= FEWEST_STEPS // 2
    first, second = (totals[enough] / steps[enough]).T
    return first, second


def _session_rates(gains: Values, subject: Indices, session: Indices) -> tuple[Values, Indices]:
    """The rate in each session, and whose it is, for the subjects who have two or more that are long enough."""
    _, firsts, session, sizes = np.unique(session, return_index=True, return_inverse=True, return_counts=True)
    enough = sizes >= FEWEST_STEPS
    rates, owners = _means(session, gains)[enough], subject[firsts][enough]
    repeated = np.bincount(owners)[owners] > 1
    return rates[repeated], owners[repeated]


def _means(label: Indices, values: Values) -> Values:
    return np.asarray(np.bincount(label, values) / np.maximum(np.bincount(label), 1))
