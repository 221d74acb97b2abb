"""Bayesian logistic regression, by Laplace's approximation.

The steps may come in units, such as subjects. A feature's weight is then shared by them all, or varies between them
with a spread that is learned: a hierarchical model, which shares strength only as far as the units are alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from orexis.core.compiling import summing_kernel
from orexis.measures.estimator.series import Codes, Floats
from orexis.measures.estimator.standard_scores import Rows, standardise
from orexis.measures.estimator.tape import Fit

PRIOR_PRECISION, _CONSTANT_PRECISION = 0.5, 0.01  # of a weight on a standardised feature, and on the constant
_OWN_PRECISION = 0.2  # of a unit's deviation, at most, when it is scored
_WORTH_A_CALL = 20_000  # products for each unit, from which BLAS beats a loop
_LOOSENED = 10  # times the learned variance, that a short unit's deviations get
_MOST_HALVINGS = 12
_LEAST_LOGIT = -80.0  # below which the odds against would overflow


@dataclass(frozen=True, eq=False)
class Answers:
    """Unit `u` gave `values[borders[u] : borders[u + 1]]`, which may be none. Logits start from `offset`."""

    values: Floats
    borders: Codes
    offset: Floats | float = 0.0
    places: Codes | None = None  # where each falls in a schedule that the units may share
    rivals: int = 1  # questions of its kind, any one of which may take a feature by luck
    units_are_subjects: bool = True
    has_short_units: bool = False  # too short for Akaike's correction to hold for free weights

    @cached_property
    def sizes(self) -> Codes:
        return np.diff(self.borders)

    @cached_property
    def single(self) -> Rows:
        """The values in single precision, which halves the time for a likelihood."""
        return self.values.astype(np.float32)

    def sums(self, left: Rows, right: Rows) -> Floats:
        """Of each row of `left` times each row of `right`, by unit."""
        out = np.empty((len(self.sizes), len(left), len(right)), right.dtype)
        left = left.astype(right.dtype, copy=False)
        if len(left) > 1 and left.size * len(right) > _WORTH_A_CALL * len(out):
            for unit, (first, end) in enumerate(pairwise(self.borders.tolist())):
                np.matmul(left[:, first:end], right[:, first:end].T, out=out[unit])
        elif len(left):
            _fill_sums(left, right, self.borders, out)
        return out

    def scores(self, errors: Rows, variance: Rows, features: Rows) -> Floats:
        """The likelihood's slope and curvature along each feature, by unit."""
        out = np.empty((2, len(self.sizes), len(features)), np.float32)
        _fill_scores(errors, variance, features, self.borders, out)
        return out

    def by_step(self, by_unit: Floats) -> Floats:
        return np.repeat(by_unit.T, self.sizes, axis=-1)

    def combined(self, weights: Floats, shared: Rows, deviations: Floats, varying: Rows) -> Rows:
        """At each step, the sum of the features times their weights, which for the varying ones are its unit's."""
        total: Rows = weights.astype(np.float32) @ shared
        if len(varying):
            total += np.einsum("ij,ij->j", self.by_step(deviations.astype(np.float32)), varying)
        return total


class Terms(NamedTuple):
    shared: Rows  # the first is the constant
    weights: Floats
    varying: Rows
    deviations: Floats  # by unit and varying feature
    precisions: Floats  # of the deviations
    choice_cost: float  # minus the log prior of this choice of features


class Model(NamedTuple):
    terms: Terms
    logits: Floats
    chances: Floats  # of a yes
    variance: Rows  # of each answer
    errors: Rows  # as they would be at the very peak, since score tests magnify what is left of the climb
    covariance: Floats  # of the shared weights
    unit_covariance: Floats  # of each unit's deviations, given the shared weights
    coupling: Floats  # how far each unit's deviations give way as the shared weights grow
    evidence: Floats  # by unit


def constant(answers: Answers) -> Model:
    count, units = len(answers.values), len(answers.sizes)
    odds = np.log([(answers.values.sum() + 0.5) / (count - answers.values.sum() + 0.5)]) - np.mean(answers.offset)
    ones = np.ones((1, count), np.float32)
    return newton(Terms(ones, odds, ones[:0], np.zeros((units, 0)), np.zeros(0), 0), answers)


def newton(terms: Terms, answers: Answers) -> Model:
    """Each unit's deviations are eliminated in turn, so the time is linear in the number of units."""
    shared, weights, varying, deviations, precisions, cost = terms
    prior = np.append(_CONSTANT_PRECISION, np.full(len(weights) - 1, PRIOR_PRECISION))

    def objective(weights: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats, float]:
        logits = np.add(answers.combined(weights, shared, deviations, varying), answers.offset, dtype=np.float32)
        p, fits = _likelihood(logits, answers.single)
        return (
            logits,
            p,
            fits,
            float(fits.sum(dtype=np.float64) - (prior @ weights**2 + (deviations**2 @ precisions).sum()) / 2),
        )

    logits, p, fits, height = objective(weights, deviations)
    while True:
        errors, variance = answers.single - p, p * (1 - p)
        spread = np.sqrt(variance)
        scaled, weighted = shared * spread, varying * spread
        unit_hessian, overlap = answers.sums(weighted, weighted) + np.diag(precisions), answers.sums(weighted, scaled)
        unit_covariance = np.linalg.inv(unit_hessian)
        coupling = unit_covariance @ overlap
        flat_overlap, flat_coupling = overlap.reshape(-1, len(weights)), coupling.reshape(-1, len(weights))
        hessian = scaled @ scaled.T + np.diag(prior) - flat_overlap.T @ flat_coupling
        covariance = np.linalg.inv(hessian)

        gradient = shared @ errors - prior * weights
        unit_gradient = answers.sums(varying, errors[np.newaxis])[..., 0] - precisions * deviations
        step = covariance @ (gradient - unit_gradient.ravel() @ flat_coupling)
        unit_step = (unit_covariance @ unit_gradient[..., np.newaxis])[..., 0] - coupling @ step
        if not gradient @ step + np.vdot(unit_gradient, unit_step) > (0.3 if len(varying) else 0.01):
            break
        for _ in range(_MOST_HALVINGS):
            if (trial := objective(weights + step, deviations + unit_step))[-1] > height:
                break
            step, unit_step = step / 2, unit_step / 2
        else:
            break  # single precision can tell no more
        weights, deviations, (logits, p, fits, height) = weights + step, deviations + unit_step, trial

    own = deviations**2 @ precisions + np.linalg.slogdet(unit_hessian)[1] - np.log(precisions).sum()
    common = prior @ weights**2 + np.linalg.slogdet(hessian)[1] - np.log(prior).sum() + 2 * cost
    fitted = np.add.reduceat(np.append(fits, 0), answers.borders[:-1]) * (answers.sizes > 0)
    evidence = fitted - (own + common * answers.sizes / len(logits)) / 2
    terms = terms._replace(weights=weights, deviations=deviations)
    left = answers.combined(step, scaled, unit_step, weighted)
    return Model(terms, logits, p, variance, errors - spread * left, covariance, unit_covariance, coupling, evidence)


def unshrunk(model: Model, answers: Answers, habits: Rows | None, sources: Sequence[int]) -> Model:
    """Lets each unit speak for itself, since a population's weights would pull a minority towards the rest.

    Its deviations are freed from their learned spread, and it gets a weight of its own on each of the `habits`
    and on each source's shared effect. `sources` gives the first of each one's shared features.
    """
    terms, units = model.terms, len(answers.sizes)
    if units == 1 or not answers.units_are_subjects:
        return model
    if answers.has_short_units:
        precisions = np.maximum(terms.precisions / _LOOSENED, np.minimum(terms.precisions, _OWN_PRECISION))
        return newton(terms._replace(precisions=precisions), answers)._replace(evidence=model.evidence)
    spans = [slice(*each) for each in pairwise([*sources, len(terms.shared)]) if each[0] < each[1]]
    effects = [standardise(terms.weights[np.newaxis, each].astype(np.float32) @ terms.shared[each]) for each in spans]
    if not len(varying := np.vstack([terms.varying, *([] if habits is None else habits), *effects])):
        return model
    added = len(varying) - len(terms.varying)
    precisions = np.minimum(np.append(terms.precisions, np.full(added, np.inf)), _OWN_PRECISION)
    deviations = np.pad(terms.deviations, [(0, 0), (0, added)])
    freed = terms._replace(varying=varying, deviations=deviations, precisions=precisions)
    return newton(freed, answers)._replace(evidence=model.evidence)


def held_out(model: Model, answers: Answers) -> Fit:
    """Each answer's log likelihood, after one Newton step towards the fit without it.

    Each weight that is fitted costs half a nat on held-out steps, and gains as much on the others (Akaike 1973). So a
    unit's deviations go only about half way, and many short units don't all read low.
    """
    shared, varying, p = model.terms.shared, model.terms.varying, model.chances
    own: float | Floats = 0.0
    covariance = model.unit_covariance
    if answers.units_are_subjects:
        covariance = (covariance + (covariance * model.terms.precisions) @ covariance) / 2
    for j, feature in enumerate(varying):
        shared = shared - feature * answers.by_step(model.coupling[:, j].astype(np.float32))
        own += feature * (answers.by_step(covariance[:, j]) * varying).sum(axis=0)
    common = ((model.covariance @ shared) * shared).sum(axis=0)
    spread = common + own
    shift = spread * (answers.values - p) / (1 - spread * p * (1 - p))
    return Fit(model.evidence, _likelihood(model.logits - shift, answers.values)[1])


def _likelihood(logits: Floats, answers: Floats) -> tuple[Floats, Floats]:
    """The chance of a yes, and the log chance of each answer. NumPy's `exp` is several times as fast as `expit`."""
    logits = np.maximum(logits, _LEAST_LOGIT)
    chances = 1 / (1 + np.exp(-logits))
    return chances, np.log(chances) - (1 - answers) * logits


@summing_kernel
def _fill_sums(left: Rows, right: Rows, borders: Codes, out: Floats) -> None:
    for j in range(len(right)):
        for u in range(len(out)):
            for i in range(len(left)):
                out[u, i, j] = 0
                total = out[u, i, j]  # so that it has their precision
                for t in range(np.uint64(borders[u]), np.uint64(borders[u + 1])):
                    total += left[i, t] * right[j, t]
                out[u, i, j] = total


@summing_kernel
def _fill_scores(errors: Floats, variance: Floats, features: Rows, borders: Codes, out: Floats) -> None:
    for j in range(len(features)):
        for u in range(len(borders) - 1):
            slope = curvature = np.float32(0)
            for t in range(np.uint64(borders[u]), np.uint64(borders[u + 1])):
                slope += errors[t] * features[j, t]
                curvature += variance[t] * features[j, t] * features[j, t]
            out[0, u, j], out[1, u, j] = slope, curvature
