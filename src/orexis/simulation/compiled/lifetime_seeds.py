"""Where a lifetime's randomness comes from: the seed and its own index, and nothing else."""

import numpy as np
from numpy.typing import NDArray

from orexis.core.random_streams import GOLDEN, draw, to_uniform

# Searches choose on lifetimes from here on. Reported fitness comes from those that count up from 0.
SEARCH_LIFETIMES = 2**48


def keys(seed: int, lifetimes: range) -> NDArray[np.uint64]:
    return np.asarray(draw(_root(seed)[0], _indices(lifetimes)))


def worlds(seed: int, lifetimes: range, probabilities: NDArray[np.float64]) -> NDArray[np.int64]:
    """The world that each lifetime is born into, by systematic sampling.

    Each lifetime alone follows `probabilities`, and a run of them follows it far more closely than chance would:
    with n equal weights, lifetimes 0 to n − 1 visit every world once, and so on.
    """
    count = len(probabilities)
    lap, place = np.divmod(_indices(lifetimes), np.uint64(count))
    position: NDArray[np.float64] = (to_uniform(_root(seed)[1] + lap * GOLDEN) + place / count) % 1
    return np.searchsorted(probabilities.cumsum()[:-1], position, side="right")


def _root(seed: int) -> NDArray[np.uint64]:
    return np.random.SeedSequence(seed).generate_state(2, np.uint64).astype(np.uint64)


def _indices(lifetimes: range) -> NDArray[np.uint64]:
    return np.arange(lifetimes.start, lifetimes.stop, dtype=np.uint64)
