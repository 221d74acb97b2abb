"""A predictor for long and fading memories: logistic regression on the features that the data support.

The target is asked as a series of questions: is it the commonest symbol, and if not, is it the next? Each question
takes features one at a time, for as long as its Laplace evidence rises.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, xlogy

from orexis.information.history_features import Rows, own_features, source_features
from orexis.information.tape import Fit, Tape

_STRETCH = 50_000  # steps fitted together, which bounds memory
MOST_QUESTIONS = 16
_MOST_FEATURES = 32
_FEWEST_OF_EACH_ANSWER = 3
_PRIOR_PRECISION = 0.5  # of a weight on a standardised feature


class _Model(NamedTuple):
    features: Rows  # the first is the constant
    weights: NDArray[np.float64]
    covariance: Rows
    logits: NDArray[np.float64]
    evidence: float
    choice_cost: float  # minus the log prior of this choice of features


def most_evidence(tape: Tape) -> float:
    """What answering every question perfectly would earn."""
    counts = np.bincount(_answers(tape))
    return -float(xlogy(counts, counts / counts.sum()).sum())


def fit_logistic(tape: Tape, check_in: Callable[[], None]) -> tuple[Fit, Fit]:
    """Without the source, and with it. The second extends the first, so they are equal if the source is no help."""
    evidence, gains = np.zeros(2), []
    overall = np.bincount(_answers(tape)) / len(tape.scored)
    for stretch in tape.stretches(_STRETCH):
        targets = _answers(stretch)
        # Each question is scored against its stretch's frequencies, and a `Fit` against those of the whole tape.
        drift = np.log(np.bincount(targets)[targets] / len(targets) / overall[targets])
        evidence += drift.sum()
        gains.append(np.tile(drift, (2, 1)))
        for symbol in range(targets.max()):
            check_in()
            asked = np.flatnonzero(targets >= symbol)
            answers = (targets[asked] == symbol).astype(np.float64)
            if min(answers.sum(), len(answers) - answers.sum()) < _FEWEST_OF_EACH_ANSWER:
                continue
            for i, fit in enumerate(_fit_question(stretch, symbol, stretch.scored[asked], answers)):
                evidence[i] += fit.evidence
                gains[-1][i, asked] += fit.gains
    own, full = np.hstack(gains)
    return Fit(evidence[0], own), Fit(evidence[1], full)


def _answers(tape: Tape) -> NDArray[np.int64]:
    """The scored targets, with the symbols too rare to be asked about as one."""
    return np.minimum(tape.target[tape.scored], MOST_QUESTIONS)


def _fit_question(tape: Tape, symbol: int, at: NDArray[np.int64], answers: NDArray[np.float64]) -> list[Fit]:
    start = np.log([answers.sum() / (len(answers) - answers.sum())])
    constant = _newton(np.ones((1, len(at))), answers, start, 0.0)
    own_offer = _standardised(own_features(tape, symbol, at))
    own = _select(constant, own_offer, answers)
    source_offer = _standardised(source_features(tape, symbol, at, answers - expit(own.logits)))
    full = _select(own, source_offer, answers, then=own_offer)
    plain = _held_out(constant, answers)
    return [Fit(model.evidence - constant.evidence, _held_out(model, answers) - plain) for model in (own, full)]


def _select(model: _Model, offer: Rows, answers: NDArray[np.float64], then: Rows | None = None) -> _Model:
    """Adds the best feature on `offer` while that pays. Once one has been taken, those of `then` are offered too."""
    cost, squares = np.log(len(offer)), offer**2
    while len(model.weights) <= _MOST_FEATURES:
        # A score test ranks the features without fitting each.
        p = expit(model.logits)
        variance = p * (1 - p)
        overlap = (model.features * variance).astype(np.float32) @ offer.T
        shift = model.covariance @ overlap
        unexplained = squares @ variance.astype(np.float32) - (overlap * shift).sum(axis=0)
        curvature = np.maximum(unexplained, 0) + _PRIOR_PRECISION
        slope = offer @ (answers - p).astype(np.float32)
        promise = (slope**2 / curvature - np.log(curvature / _PRIOR_PRECISION)) / 2
        best = int(promise.argmax())
        if promise[best] < cost / 2:
            break
        start = np.append(model.weights, 0.0)
        grown = _newton(np.vstack([model.features, offer[best]]), answers, start, model.choice_cost + cost)
        if grown.evidence <= model.evidence:
            break
        model = grown
        if then is not None:
            offer, squares, then = np.vstack([offer, then]), np.vstack([squares, then**2]), None
    return model


def _newton(features: Rows, answers: NDArray[np.float64], weights: NDArray[np.float64], cost: float) -> _Model:
    precision = np.append(1e-3, np.full(len(weights) - 1, _PRIOR_PRECISION))

    def objective(weights: NDArray[np.float64]) -> tuple[NDArray[np.float64], float]:
        logits = weights @ features
        return logits, float(_log_likelihood(logits, answers).sum() - precision @ weights**2 / 2)

    logits, height = objective(weights)
    while True:
        p = expit(logits)
        hessian = (features * (p * (1 - p))) @ features.T + np.diag(precision)
        covariance = np.linalg.inv(hessian)
        gradient = features @ (answers - p) - precision * weights
        step = covariance @ gradient
        if not gradient @ step > 1e-3:
            break
        while (trial := objective(weights + step))[1] < height:
            step /= 2
        weights, (logits, height) = weights + step, trial
    occam = (np.linalg.slogdet(hessian)[1] - np.log(precision).sum()) / 2
    return _Model(features, weights, covariance, logits, float(height - occam - cost), cost)


def _held_out(model: _Model, answers: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each answer's log likelihood, after one Newton step towards the fit without it."""
    p = expit(model.logits)
    spread = ((model.covariance @ model.features) * model.features).sum(axis=0)
    return _log_likelihood(model.logits - spread * (answers - p) / (1 - spread * p * (1 - p)), answers)


def _log_likelihood(logits: NDArray[np.float64], answers: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(answers * logits - np.maximum(logits, 0) - np.log(1 + np.exp(-np.abs(logits))))


def _standardised(features: Rows) -> Rows:
    features -= features.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", features, features) / features.shape[1])
    features /= np.where(spread > 1e-4, spread, np.inf)[:, np.newaxis]  # a constant becomes zero, and is never taken
    return features
