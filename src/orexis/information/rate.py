"""The rate at which a source informs a target: how much better the target is predicted with it than without."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from orexis.core.estimate import Estimate, margin
from orexis.information.context_tree import Context, fit_tree
from orexis.information.history_features import featured_symbols
from orexis.information.logistic import MOST_QUESTIONS, fit_logistic, most_evidence
from orexis.information.tape import Fit, Tape

_BITS = 1 / math.log(2)
_DEEPEST_TREE = 16
_MOST_BATCHES = 30
_HOPELESS = 50  # nats of evidence; a predictor so far behind would get no weight


class Rate(NamedTuple):
    """In bits a scored step. Beyond chance, `value` may be biased: low by `shortfall`, or high by `excess`."""

    value: float
    variance: float
    freedom: float
    shortfall: float
    excess: float

    def estimate(self, bound: float) -> Estimate:
        half = margin(self.variance, self.freedom)
        return Estimate(self.value, self.value - half - self.excess, self.value + half + self.shortfall).clipped(
            0, bound
        )


def estimate_rate(tape: Tape, check_in: Callable[[], None] = lambda: None) -> Rate:
    """`check_in` is called now and then, and may raise to abandon the work."""
    steps = len(tape.scored)
    if steps < 2:
        return Rate(0.0, 0.0, 0, math.inf, 0.0)
    own, full = _predictors(tape, check_in)
    without, with_source = _average(own), _average(full)
    gains = (with_source.gains - without.gains) * _BITS

    # Means of long batches are nearly independent even where steps are not.
    batches = [batch.mean() for batch in np.array_split(gains, min(max(math.isqrt(steps), 2), _MOST_BATCHES))]
    variance = float(np.var(batches, ddof=1)) / len(batches) + (with_source.doubt + without.doubt) * _BITS**2

    value = max(float(gains.mean()), 0.0)
    shortfall = _shortfall(tape, value * steps / _BITS, max(with_source.complexity - without.complexity, 0))
    return Rate(value, variance, len(batches) - 1, shortfall / steps * _BITS, _excess(tape) / steps * _BITS)


def _shortfall(tape: Tape, gain: float, complexity: float) -> float:
    """In nats, how far a learned predictor may trail the true one. The factors were set by simulation."""
    steps, (targets, sources) = len(tape.scored), tape.alphabets
    overlooked = 1.5 * math.log(steps) + (targets - 1) * (sources - 1) / 2  # effects too weak for the evidence
    symbol_effects = min(max(sources - 2, 0) * math.log1p(steps / sources), gain / 2)  # learned as the log goes on
    return overlooked + complexity / 2 + symbol_effects


def _excess(tape: Tape) -> float:
    """In nats, what a useless source may gain on average, since the luckiest features are the ones chosen."""
    return min(tape.alphabets[0] - 1, MOST_QUESTIONS) / 2


def mean_rate(rates: Sequence[Rate]) -> Rate:
    """The mean over subjects, with the subject as the unit. Averaging shrinks chance, but not bias."""
    if len(rates) == 1:
        return rates[0]
    values, variances, _, shortfalls, excesses = np.array(rates).T
    variance = max(values.var(ddof=1), variances.mean()) / len(rates)
    return Rate(float(values.mean()), float(variance), len(rates) - 1, float(shortfalls.mean()), float(excesses.mean()))


def _predictors(tape: Tape, check_in: Callable[[], None]) -> tuple[list[Fit], list[Fit]]:
    """Those that don't use the source, and all of them."""
    own = [Context(False, lag) for lag in range(1, tape.reach + 1)]
    source = [Context(True, lag) for lag in range(tape.reach + 1 - tape.source_delay)]
    interleaved = [context for pair in zip(source, own, strict=False) for context in pair]
    own_orders, source_orders = [own], [source, interleaved]
    if max(tape.alphabets) > featured_symbols(tape):
        # The regression can't pick out every distant symbol here, and a tree has too many branches to reach it.
        own_orders += [[context] for context in own[1:]]
        source_orders += [[context] for context in source[1:]]

    def tree(contexts: list[Context]) -> Fit:
        check_in()
        return fit_tree(tape, contexts[:_DEEPEST_TREE])

    own_trees = list(map(tree, own_orders))
    trees = [*own_trees, *map(tree, source_orders)]
    if max(fit.evidence for fit in own_trees) > most_evidence(tape) + _HOPELESS:
        return own_trees, trees
    own_logistic, full_logistic = fit_logistic(tape, check_in)
    return [*own_trees, own_logistic], [*trees, full_logistic]


class _Average(NamedTuple):
    gains: NDArray[np.float64]
    doubt: float  # the variance of the mean gain, from not knowing which predictor is right
    complexity: float  # what the evidence charges for learning the predictor, in nats


def _average(fits: Sequence[Fit]) -> _Average:
    evidence, gains = np.array([fit.evidence for fit in fits]), np.array([fit.gains for fit in fits])
    weights, totals = softmax(evidence), gains.sum(axis=1)
    doubt = weights @ (totals - weights @ totals) ** 2 / gains.shape[1] ** 2
    return _Average(weights @ gains, float(doubt), float(weights @ (totals - evidence)))
