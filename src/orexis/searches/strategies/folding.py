"""Coordinates that are log-like in a weight's size, since useful rewards mix weights of very different sizes."""

import numpy as np
from numpy.typing import NDArray

from orexis.searches.run import Points

_CURVE = 3.5  # a weight is about as likely to be 0.1 to 0.3 as 0.3 to 1, and linear below 0.06


def weights_at(positions: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.sinh(_CURVE * (2 * positions - 1)) / np.sinh(_CURVE))


def positions_of(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((np.arcsinh(weights * np.sinh(_CURVE)) / _CURVE + 1) / 2)


def unfolded(signed: NDArray[np.bool_], points: Points) -> Points:
    """The same points in the plain cube."""
    return np.where(signed, (weights_at(points) + 1) / 2, points)
