"""A small neural network that learns fitness near a search's centre from all the lifetimes spent there.

The best rewards often lie at the top of a gentle slope, just short of a cliff where the learner finds a way to cheat.
A sum of soft hinges can follow both, which a quadratic or a smooth kernel can't.
"""

import numpy as np
from numpy.typing import NDArray

_HINGES = 16
_RATES = (0.03, 0.01)  # Adam's, for the hinges and for the output
_DECAY = 1.5
_LARGEST_ERROR = 4  # Huber's loss. With less, the fit follows the median life and overlooks rare failures

Array = NDArray[np.floating]


class Surrogate:
    """A linear function, plus hinges. Inputs and targets should be of about unit size."""

    def __init__(self, dimensions: int, rng: np.random.Generator) -> None:
        slopes = rng.normal(size=(dimensions, _HINGES)) / np.sqrt(dimensions)
        self._hinges = np.vstack([slopes, rng.normal(-1, 0.5, _HINGES)]).astype(np.float32)
        # It starts slightly concave, so that it promises nothing where it has seen nothing.
        self._output = np.append(np.full(_HINGES, -0.05), np.zeros(dimensions + 1)).astype(np.float32)
        self._moments = [np.zeros((2, *each.shape), np.float32) for each in (self._hinges, self._output)]
        self._updates = 0

    def __call__(self, inputs: Array) -> NDArray[np.float64]:
        return self._forward(_with_ones(inputs))[0].astype(np.float64)

    def rebase(self, matrix: Array, shift: Array) -> None:
        """Keeps the same function, for inputs `x` that used to be written `x @ matrix + shift`."""
        for weights in (self._hinges, self._output[_HINGES:]):
            weights[-1] += shift @ weights[:-1]
            weights[:-1] = matrix @ weights[:-1]

    def lower(self, amount: float) -> None:
        self._output[-1] -= amount

    def fit(self, inputs: Array, targets: Array, relevance: Array, updates: int) -> None:
        """Goes on from the last fit, by Adam, with a normal prior on the hinges."""
        inputs, targets = _with_ones(inputs), targets.astype(np.float32)
        shares, prior = (relevance / relevance.sum()).astype(np.float32), np.float32(_DECAY / relevance.sum())
        for _ in range(updates):
            predicted, hinged, slopes = self._forward(inputs)
            errors = np.clip(predicted - targets, -_LARGEST_ERROR, _LARGEST_ERROR) * shares
            of_hinges = (inputs.T * errors) @ slopes * self._output[:_HINGES]
            of_hinges[:-1] += prior * self._hinges[:-1]
            of_output = np.append(errors @ hinged + prior * self._output[:_HINGES], errors @ inputs)
            self._updates += 1
            parts = zip((self._hinges, self._output), (of_hinges, of_output), self._moments, _RATES, strict=True)
            for weights, gradient, (mean, square), rate in parts:
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                weights -= rate * mean / (np.sqrt(square / (1 - 0.99**self._updates)) + 1e-8)

    def _forward(self, inputs: Array) -> tuple[Array, Array, Array]:
        """The predictions, and each hinge's value and slope."""
        before = inputs @ self._hinges
        root = np.sqrt(before * before + 1)
        hinged = before + root
        return hinged @ self._output[:_HINGES] + inputs @ self._output[_HINGES:], hinged, hinged / root


def _with_ones(inputs: Array) -> Array:
    return np.column_stack([inputs, np.ones(len(inputs))]).astype(np.float32)
