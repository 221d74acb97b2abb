"""A small neural network, for a rule that is nonlinear in the latest numbers.

It has one layer of tanh units beside a linear part. It is fitted by Levenberg and Marquardt's method, with a prior for
each input that the evidence sets (MacKay 1992). It doubles in width while the evidence and held-out steps favour that.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.measures.estimator.predictors.likelihoods import Likelihood
from orexis.measures.estimator.series import Codes, Floats

_FIRST_WIDTH, _MOST_WEIGHTS = 4, 320
_STEPS_FOR_EACH_WEIGHT = 5
_MOST_ROUNDS, _MOST_TRIES = 40, 8
_PATIENCE, _SETTLED = 4, 4.0  # a fit ends when so many rounds gain fewer nats than this
_ROUNDING = 1e-6  # of single precision
FOLDS = 11  # a prime, so that a cycle in the steps seldom falls in step with them
_SHARPEST_START = 8.0  # the spread of the output when units are added
_NOISE_ROUNDS = 5
_TRUSTED = 0.9  # of a fold's curvature is taken out, which bounds a step along what it alone has seen
_PIECE = 4_000  # steps
_CANDIDATES = 128  # for new units
_WORTH_WIDENING = 10.0  # nats


class Network(NamedTuple):
    """`incoming` has a row for the linear part and then one for each unit, and a column for each input."""

    incoming: Floats
    outgoing: Floats
    precisions: Floats  # of the prior on each input's weights, and last on the outgoing ones
    noise: Likelihood

    @property
    def width(self) -> int:
        return len(self.outgoing)

    @property
    def weights(self) -> Floats:
        return np.append(self.incoming, self.outgoing)

    @property
    def groups(self) -> Codes:
        """By weight, which of the precisions it has."""
        inputs = self.incoming.shape[1]
        return np.append(np.tile(np.arange(inputs), self.width + 1), np.full(self.width, inputs))

    def output(self, inputs: Floats) -> Floats:
        sums = self.incoming.astype(np.float32) @ inputs
        return np.asarray(sums[0] + self.outgoing.astype(np.float32) @ np.tanh(sums[1:]), np.float64)

    def jacobian(self, inputs: Floats, scale: Floats) -> Floats:
        """A row for each weight, and a column for each step, times that step's `scale`."""
        units, scale = np.tanh(self.incoming[1:].astype(np.float32) @ inputs), scale.astype(np.float32)
        slopes = np.vstack([scale, np.c_[self.outgoing.astype(np.float32)] * (1 - units**2) * scale])
        out = np.empty((self.incoming.size + self.width, len(scale)), np.float32)
        np.multiply(
            slopes[:, np.newaxis], inputs, out=out[: self.incoming.size].reshape(*self.incoming.shape, len(scale))
        )
        out[self.incoming.size :] = units * scale
        return out

    def moved(self, step: Floats) -> "Network":
        incoming, outgoing = np.split(self.weights + step, [self.incoming.size])
        return self._replace(incoming=incoming.reshape(self.incoming.shape), outgoing=outgoing)


class Trained(NamedTuple):
    network: Network
    used: Codes  # the inputs that it reads
    shifts: Floats  # by fold, how the weights would change without it
    fit: float  # the log likelihood of its outputs
    score: float  # that of held-out outputs
    evidence: float  # the log marginal likelihood, by Laplace's approximation

    @property
    def regrets(self) -> tuple[float, float]:
        """In nats, how far the score may trail the true rule's, and how far it is expected to.

        The first is what the evidence charges for learning the weights, or how far a loose fit's score trails that.
        The second is half the way to the fit (Akaike 1973).
        """
        most = abs(self.score - self.evidence)
        return most, float(np.clip((self.fit - self.score) / 2, 0, most))

    def beats(self, narrower: "Trained") -> bool:
        return self.score > narrower.score + _WORTH_WIDENING and self.evidence > narrower.evidence

    def fitted(self, inputs: Floats) -> Floats:
        return self.network.output(inputs[self.used])

    def held_out(self, inputs: Floats, fold: Codes) -> Floats:
        """The output at each step, had the fit not seen its fold."""
        inputs = inputs[self.used]
        output = self.network.output(inputs)
        for first in range(0, len(fold), _PIECE):
            steps = slice(first, first + _PIECE)
            jacobian = self.network.jacobian(inputs[:, steps], np.ones_like(output[steps]))
            output[steps] += np.take_along_axis(self.shifts @ jacobian, fold[np.newaxis, steps], axis=0)[0]
        return output


def train(
    inputs: Floats, state: Codes, answers: Floats, fold: Codes, noise: Likelihood, check_in: Callable[[], None]
) -> Trained:
    """`inputs` has a standardised row for each, the first being 1. A linear rule gets no units.

    Most rules react only to the inputs that give the present `state`, and are learned far better without the others.
    """
    reactive: list[Trained] = []  # the best so far, after each doubling
    if len(state):
        failures = 0
        for each in _ever_wider(inputs, np.append(0, state), answers, fold, noise, check_in):
            failures = 0 if not reactive or each.beats(reactive[-1]) else failures + 1
            reactive.append(reactive[-1] if failures else each)
            if failures > 1:  # since a rule such as a dead zone shows nothing to too few units
                break
        if reactive[-1].network.noise.is_nil:
            return reactive[-1]
    full: list[Trained] = []
    for each in _ever_wider(inputs, np.arange(len(inputs)), answers, fold, noise, check_in):
        if full and not each.beats(full[-1]):
            break
        full.append(each)
        if reactive and each.network.width and each.evidence < reactive[: len(full)][-1].evidence:
            break
    return max(reactive[-1:] + full[-1:], key=lambda each: each.evidence)


def _ever_wider(
    inputs: Floats, used: Codes, answers: Floats, fold: Codes, noise: Likelihood, check_in: Callable[[], None]
) -> Iterator[Trained]:
    """The linear fit to the `used` inputs, and then one of twice the width each time."""
    count, rng = len(used), np.random.default_rng(0)
    linear = Network(np.zeros((1, count)), np.zeros(0), np.ones(count + 1), noise)
    yield (plain := _fitted(linear, used, inputs, answers, fold))
    # An input that a linear rule has no use for may still matter to a nonlinear one.
    incoming = np.zeros((1, count))
    incoming[:, np.isin(used, plain.used)] = plain.network.incoming
    network = linear._replace(incoming=incoming, noise=plain.network.noise)
    most = min(_MOST_WEIGHTS, len(answers) // _STEPS_FOR_EACH_WEIGHT)
    while (width := max(2 * network.width, _FIRST_WIDTH)) * (len(used) + 2) <= most and not network.noise.is_nil:
        check_in()
        yield (wider := _fitted(_widened(network, width, inputs[used], answers, rng), used, inputs, answers, fold))
        network, used = wider.network, wider.used


def _widened(network: Network, width: int, inputs: Floats, answers: Floats, rng: np.random.Generator) -> Network:
    """Adds the random units that promise most by a score test (White 1989)."""
    # A rule that is too sharp learns only from the steps at its very edge.
    softer = min(_SHARPEST_START / (network.output(inputs).std() + 1e-9), 1)
    network = network._replace(
        outgoing=softer * network.outgoing, incoming=np.vstack([softer * network.incoming[0], network.incoming[1:]])
    )
    slope, weight = network.noise.slope_and_weight(network.output(inputs), answers)
    root = np.sqrt(weight + 1e-12).astype(np.float32)
    candidates = _random_units(inputs, rng)
    known = np.vstack([inputs, np.tanh(network.incoming[1:].astype(np.float32) @ inputs)]) * root
    offered = np.tanh(candidates.astype(np.float32) @ inputs) * root
    floor = 1e-4 * (offered**2).sum(axis=1) + 1e-12
    offered -= (offered @ known.T) @ np.linalg.pinv(known @ known.T, rtol=_ROUNDING, hermitian=True) @ known
    taken: list[int] = []
    for _ in range(width - network.width):
        squares = np.einsum("ij,ij->i", offered, offered) + floor
        promises = (offered @ (slope / root).astype(np.float32)) ** 2 / squares / 2
        taken.append(int(promises.argmax()))
        offered -= np.outer(offered @ offered[taken[-1]] / squares[taken[-1]], offered[taken[-1]])
    outgoing = np.append(network.outgoing, np.zeros(len(taken)))
    incoming = np.vstack([network.incoming, candidates[taken]])
    # The prior is relaxed, so that it doesn't flatten the new units before they are of use.
    sizes = np.append(np.mean(incoming**2, axis=0), network.output(inputs).var())
    precisions = np.minimum(network.precisions, 1 / sizes.clip(1e-6))
    return network._replace(incoming=incoming, outgoing=outgoing, precisions=precisions)


def _random_units(inputs: Floats, rng: np.random.Generator) -> Floats:
    """Each divides the steps along a plane through one of them. Half read just one input, or two."""
    count, half = len(inputs), _CANDIDATES // 2
    directions = rng.normal(size=(_CANDIDATES, count))
    first, second = 1 + rng.integers(max(count - 1, 1), size=(2, half))
    directions[:half] = 0
    directions[range(half), second % count] = rng.choice([-1, -1, 0, 1], half)
    directions[range(half), first % count] = 1
    spreads = np.sqrt(np.einsum("ij,jk,ik->i", directions, np.atleast_2d(np.cov(inputs)), directions).clip(1e-6))
    directions *= np.c_[rng.choice([1, 2], _CANDIDATES) / spreads]
    directions[:, 0] -= (directions * inputs[:, rng.integers(inputs.shape[1], size=_CANDIDATES)].T).sum(axis=1)
    return directions


def _fitted(network: Network, used: Codes, every_input: Floats, answers: Floats, fold: Codes) -> Trained:
    inputs, damping = every_input[used], 1.0
    output, heights = network.output(inputs), list[float]()
    for done in range(_MOST_ROUNDS):
        slope, weight = network.noise.slope_and_weight(output, answers)
        root, prior = np.sqrt(weight + 1e-12), network.precisions[network.groups]
        jacobian = network.jacobian(inputs, root)
        curvature = (jacobian @ jacobian.T).astype(np.float64)
        curvature += np.diag(prior + _ROUNDING * np.diag(curvature))
        gradient = jacobian @ (slope / root).astype(np.float32) - prior * network.weights
        heights.append(float(network.noise.log_likelihood(output, answers).sum()))
        if network.noise.is_nil or (done > _PATIENCE and heights[-1] < heights[-1 - _PATIENCE] + _SETTLED):
            break
        for _ in range(_MOST_TRIES):
            trial = network.moved(np.linalg.solve(curvature + damping * np.eye(len(prior)), gradient))
            moved, penalty = trial.output(inputs), prior @ (trial.weights**2 - network.weights**2) / 2
            if network.noise.log_likelihood(moved, answers).sum() - penalty > heights[-1]:
                network, output, damping = trial, moved, damping / 3
                break
            damping *= 6
        network = network._replace(noise=network.noise.refitted(output, answers).refitted(output, answers))
        if done >= _PATIENCE and done % 2 == 0:
            network, is_kept = _with_learned_prior(network, 1 - prior * np.diag(np.linalg.inv(curvature)))
            if not is_kept.all():
                used, inputs = used[is_kept], inputs[is_kept]
                output = network.output(inputs)
    return _cross_validated(network, used, inputs, answers, fold)


def _with_learned_prior(network: Network, determined: Floats) -> tuple[Network, NDArray[np.bool_]]:
    """One step of MacKay's fixed point, from how far the data have `determined` each weight. Drops idle inputs."""
    groups, count = network.groups, len(network.precisions)
    sizes, numbers = np.bincount(groups, network.weights**2, count), np.bincount(groups, determined, count)
    precisions = np.clip((numbers + 1e-3) / (sizes + 1e-9), 1e-6, 10 * network.precisions)
    precisions[0] = min(precisions[0], 1)  # the constant's
    is_kept = np.append(True, numbers[1:-1] > 0.1)
    kept = network._replace(incoming=network.incoming[:, is_kept], precisions=precisions[np.append(is_kept, True)])
    return kept, is_kept


def _cross_validated(network: Network, used: Codes, inputs: Floats, answers: Floats, fold: Codes) -> Trained:
    """By one Newton step towards the fit without each fold.

    Single steps aren't left out, since the tiny shift in each output would tell a later regression its answer.
    """
    output, prior = network.output(inputs), network.precisions[network.groups]
    slope, weight = network.noise.slope_and_weight(output, answers)
    folds = [np.flatnonzero(fold == each) for each in range(FOLDS)]
    jacobians = [network.jacobian(inputs[:, each], np.ones_like(output[each])).astype(np.float64) for each in folds]
    shares = [(jacobian * weight[each]) @ jacobian.T for jacobian, each in zip(jacobians, folds, strict=True)]
    curvature = np.sum(shares, axis=0)
    curvature += np.diag(prior + 1e-12 * np.diag(curvature))
    pulls = np.array([jacobian @ slope[each] for jacobian, each in zip(jacobians, folds, strict=True)])
    pulls -= (pulls.sum(axis=0) - prior * network.weights) / FOLDS  # what is left of the climb is no fold's doing
    shifts = np.array([-np.linalg.solve(curvature - _TRUSTED * x, pull) for x, pull in zip(shares, pulls, strict=True)])
    held_out = output.copy()
    for each, jacobian, shift in zip(folds, jacobians, shifts, strict=True):
        held_out[each] += shift @ jacobian
    noise = network.noise
    for _ in range(_NOISE_ROUNDS):  # to the errors that it makes on new steps
        noise = noise.refitted(held_out, answers)
    score = float(noise.log_likelihood(held_out, answers).sum())
    occam = (np.linalg.slogdet(curvature)[1] + prior @ network.weights**2 - np.log(prior).sum()) / 2
    fit = float(network.noise.log_likelihood(output, answers).sum())
    return Trained(network._replace(noise=noise), used, shifts, fit, score, float(fit - occam))
