"""Takes features into a logistic regression one at a time, for as long as its Laplace evidence rises."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orexis.measures.estimator.predictors.logistic import PRIOR_PRECISION, Answers, Model, Terms, newton
from orexis.measures.estimator.series import Floats
from orexis.measures.estimator.standard_scores import Rows, standardise
from orexis.measures.estimator.tape import repetition

_MOST_FEATURES, _MOST_VARYING = 40, 12  # from one offer
_SPREADS = (0.1, 0.25, 0.6, 1.5)  # tried for a weight that varies between units
_SLOPES, _THRESHOLDS = (4, 30), np.array([-0.3, -0.15, -0.06, 0, 0.06, 0.15, 0.3], np.float32)  # in the logits' spread
_STEPS_TO_SHARPEN = 100  # for each weight, since the logits have seen every answer
_WEIGHT_COST = 3  # nats, roughly
_PATIENCE = 6  # promising features that may fail before the search ends
_SHORTLIST = 12  # features that are tried again before the whole offer is


class _Promises(NamedTuple):
    """Score tests, which tell the evidence that a feature may add without fitting it."""

    by_kind: Floats  # a row for a shared weight, and then one for each spread; a column for each feature
    alone: Floats  # by unit, the most from a weight of its own


def select(model: Model, offer: Rows, answers: Answers, below: Sequence[Rows]) -> tuple[Model, Floats]:
    """Adds the best features on `offer`. Once one has been taken, those `below` are offered again too.

    Also gives the most evidence that each unit might still gain from a weight of its own.
    """
    choice, toll, offers = np.log(len(offer)), np.log(answers.rivals), [offer]
    most_shared, most_varying = len(model.terms.shared) + _MOST_FEATURES, len(model.terms.varying) + _MOST_VARYING
    while True:
        cost = choice + (repetition(model.errors, answers.places) - 1) * (choice + _WEIGHT_COST)
        scans = [_promises(model, each, answers, most_varying) for each in offers]
        promises = np.hstack([each.by_kind for each in scans])
        best = np.argsort(-promises.max(axis=0), kind="stable")[:_SHORTLIST]
        rows = [row for each in offers for row in each]
        shortlist, promises, before = np.array([rows[i] for i in best]), promises[:, best], model
        # What is left of a shortlist must do nearly as well as its last did, or a better feature may be waiting.
        bar, least, failures = promises.max(axis=0)[-1] / 8, cost / 2 + toll, 0
        while promises.max() > least and len(model.terms.shared) < most_shared and failures < _PATIENCE:
            grown = _with_best(model, shortlist, promises, cost + toll, answers)
            if grown.evidence.sum() > model.evidence.sum():
                model, toll, least = grown, 0.0, max(bar, cost)
                promises = _promises(model, shortlist, answers, most_varying).by_kind
            elif model is before:  # and what is missed here would later be credited to a source
                kind, tried = np.unravel_index(promises.argmax(), promises.shape)
                promises[slice(1, None) if kind else 0, tried], least, failures = -np.inf, cost + toll, failures + 1
            else:
                break
        if model is before:
            return model, np.max([each.alone for each in scans], axis=0) - choice
        offers = [offer, *below]


def sharpened(model: Model, answers: Answers) -> Model:
    """Offers the model steeper copies of itself, since a logistic curve fits a firm rule with lapses badly."""
    shared = model.terms.shared
    if len(shared) == 1 or len(answers.values) < _STEPS_TO_SHARPEN * len(shared):
        return model
    logits = model.terms.weights.astype(np.float32) @ shared
    scaled = logits / (logits.std() + np.float32(1e-6)) - _THRESHOLDS[:, np.newaxis]
    return select(model, standardise(np.vstack([np.tanh(slope * scaled) for slope in _SLOPES])), answers, [])[0]


def _with_best(model: Model, offer: Rows, promises: Floats, cost: float, answers: Answers) -> Model:
    kind, best = np.unravel_index(promises.argmax(), promises.shape)
    terms = model.terms._replace(choice_cost=model.terms.choice_cost + cost)
    if len(terms.precisions):
        terms = terms._replace(precisions=_learned_precisions(model))
    if kind == 0:
        shared = np.vstack([terms.shared, offer[best]])
        return newton(terms._replace(shared=shared, weights=np.append(terms.weights, 0.0)), answers)
    varying, deviations = np.vstack([terms.varying, offer[best]]), np.pad(terms.deviations, [(0, 0), (0, 1)])
    precisions = np.append(terms.precisions, _SPREADS[kind - 1] ** -2)
    grown = newton(Terms(terms.shared, terms.weights, varying, deviations, precisions, terms.choice_cost), answers)
    again = newton(grown.terms._replace(precisions=_learned_precisions(grown)), answers)
    return max(grown, again, key=lambda each: each.evidence.sum())


def _learned_precisions(model: Model) -> Floats:
    """One step of MacKay's fixed point."""
    terms = model.terms
    determined = (1 - terms.precisions * np.einsum("ujj->uj", model.unit_covariance)).sum(axis=0)
    return np.asarray(np.clip(determined / ((terms.deviations**2).sum(axis=0) + 1e-12), 0.1, 1e4))


def _promises(model: Model, offer: Rows, answers: Answers, most_varying: int) -> _Promises:
    terms, errors, variance = model.terms, model.errors, model.variance
    is_short = len(offer) < len(terms.shared)
    overlap = terms.shared @ (offer * variance).T if is_short else (terms.shared * variance) @ offer.T
    slopes, curvatures = answers.scores(errors, variance, offer)
    if len(terms.varying):
        overlaps = answers.sums(terms.varying * variance, offer)
        explained = ((model.unit_covariance.astype(np.float32) @ overlaps) * overlaps).sum(axis=1)
        curvatures = np.maximum(curvatures - explained, 0)
        overlap = overlap - np.tensordot(model.coupling.astype(np.float32), overlaps, ((0, 1), (0, 1)))
    unexplained = np.maximum(curvatures.sum(axis=0) - (overlap * (model.covariance @ overlap)).sum(axis=0), 0)
    by_kind = [_promise(slopes.sum(axis=0), unexplained, PRIOR_PRECISION)]
    if len(slopes) == 1:
        return _Promises(np.array(by_kind), np.zeros(1))
    if len(terms.varying) < most_varying:
        by_kind += [_promise(slopes, curvatures, spread**-2).sum(axis=0) - 1 for spread in _SPREADS]
    return _Promises(np.array(by_kind), _promise(slopes, curvatures, PRIOR_PRECISION).max(axis=1))


def _promise(slope: Floats, curvature: Floats, precision: float) -> Floats:
    return np.asarray((slope**2 / (curvature + precision) - np.log(1 + curvature / precision)) / 2)
