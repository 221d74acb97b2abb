"""The inputs that reach a channel's capacity, with Blahut's and Arimoto's bounds on it.

For any input distribution p, with outputs q = pW, the capacity lies between the mean and the maximum over inputs of
D(Wₓ ‖ q). Blahut–Arimoto steps close that gap ever more slowly, so here they only pick the inputs that matter, and
an interior-point method finishes in a dozen Newton steps. Values are in nats until they are returned.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

TOLERANCE = 1e-9
_TINY = 1e-300
_NEWTON_STEPS = 80
_ROUNDS = 60
_BLAHUT_ARIMOTO_STEPS = 6


class Solution(NamedTuple):
    """In bits. `inputs` reaches `low`."""

    low: Array
    high: Array
    inputs: Array


def solve(channel: Array) -> Solution:
    """One channel, whose rows are inputs. At most as many inputs as outputs are needed, so a tall one is sifted."""
    gain = negative_entropy(channel)
    inputs = np.full(len(channel), 1 / len(channel))
    room = 2 * channel.shape[1] + 16
    if len(channel) <= 2 * room:
        return Solution(*(part[0] for part in solve_batch(channel[None], gain[None])))
    for _ in range(_BLAHUT_ARIMOTO_STEPS):
        inputs *= np.exp(_divergence(channel, gain, inputs))
        inputs /= inputs.sum()

    # Each output's likeliest input is in from the start, so that every output can occur.
    chosen = np.union1d(np.argpartition(-inputs, room)[:room], channel.argmax(axis=0))
    tolerance = 1e-2
    for _ in range(_ROUNDS):
        inputs.fill(0)
        inputs[chosen] = solve_batch(channel[None, chosen], gain[None, chosen], tolerance).inputs[0]
        divergence = _divergence(channel, gain, inputs)
        low, high, best_chosen = inputs @ divergence, divergence.max(), divergence[chosen].max()
        if high - low <= TOLERANCE or (high == best_chosen and tolerance < TOLERANCE):
            break
        tolerance = TOLERANCE / 2 if high - low < 3 * tolerance else min(tolerance, (high - low) / 30)
        kept = chosen[divergence[chosen] > low - (high - low) / 2]
        chosen = np.union1d(kept, np.argpartition(-divergence, room)[:room])
    return Solution(low / math.log(2), high / math.log(2), inputs)


def solve_batch(channels: Array, gains: Array, tolerance: float = TOLERANCE) -> Solution:
    """Maximises H(outputs) + the mean of `gains`, for each channel. With `negative_entropy` as gains, that is capacity.

    Without the constraint Σp = 1, the same p maximises p·gains − Σ q (log q − 1), whose gradient is the divergence.
    """
    count, size, _ = channels.shape
    inputs = np.full((count, size), 1 / size)
    low, high, best = np.full(count, -np.inf), np.full(count, np.inf), inputs.copy()
    offset = _divergence(channels, gains, inputs).max(axis=1)
    gains, slack, left = gains - offset[:, None], np.ones((count, size)), np.arange(count)
    for _ in range(_NEWTON_STEPS):
        total = inputs.sum(axis=1, keepdims=True)
        divergence = _divergence(channels, gains, inputs)
        mean = np.vecdot(inputs / total, divergence) + np.log(total[:, 0])
        better = mean > low[left]
        low[left[better]], best[left[better]] = mean[better], (inputs / total)[better]
        high[left] = np.fmin(high[left], divergence.max(axis=1) + np.log(total[:, 0]))
        if not (is_open := (high - low)[left] > tolerance).all():
            left, channels, gains, inputs, slack, divergence = (
                each[is_open] for each in (left, channels, gains, inputs, slack, divergence)
            )
            if not len(left):
                break
        inputs, slack = _newton_step(channels, inputs, slack, divergence)
    return Solution((low + offset) / math.log(2), (np.maximum(high, low) + offset) / math.log(2), best)


def negative_entropy(channels: Array) -> Array:
    return np.asarray(np.vecdot(channels, np.log(np.maximum(channels, _TINY))))


def _outputs(channels: Array, inputs: Array) -> Array:
    return np.maximum((inputs[..., None, :] @ channels)[..., 0, :], _TINY)


def _divergence(channels: Array, gains: Array, inputs: Array) -> Array:
    return np.asarray(gains - (channels @ np.log(_outputs(channels, inputs))[..., None])[..., 0])


def _newton_step(channels: Array, inputs: Array, slack: Array, divergence: Array) -> tuple[Array, Array]:
    """Towards divergence + slack = 0 and inputs × slack = μ, for a μ below today's."""
    size, outputs = channels.shape[1:]
    complementary = (inputs * slack).mean(axis=1, keepdims=True)
    unmet = np.abs(inputs * (divergence + slack)).mean(axis=1, keepdims=True)
    mu = np.maximum(0.05 * complementary, np.minimum(0.05 * unmet, complementary))
    pull, ease = (divergence + mu / inputs)[..., None], (inputs / slack)[..., None]
    scaled = channels / np.sqrt(_outputs(channels, inputs))[:, None, :]
    # The system is (scaled scaledᵀ + 1/ease) move = pull. Woodbury's identity gives a smaller one if outputs are few.
    if size <= outputs:
        system = scaled @ scaled.mT
        diagonal = np.einsum("bii->bi", system)
        diagonal += 1 / ease[..., 0] + 1e-14 * diagonal
        move = np.linalg.solve(system, pull)[..., 0]
    else:
        eased = ease * scaled
        system = scaled.mT @ eased
        diagonal = np.einsum("bii->bi", system)
        diagonal += 1 + 1e-15 * diagonal
        move = (ease * pull - eased @ np.linalg.solve(system, eased.mT @ pull))[..., 0]
    shift = (mu - slack * (inputs + move)) / inputs
    return inputs + _safe_share(inputs, move) * move, slack + _safe_share(slack, shift) * shift


def _safe_share(values: Array, moves: Array) -> Array:
    """How much of the moves can be made with every value staying well above 0."""
    return np.asarray(1 / np.maximum((-moves / values).max(axis=1, keepdims=True) / 0.99, 1))
