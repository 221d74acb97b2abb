"""Counter-based randomness: draw `n` of a stream is a pure function of the stream's key and `n`.

This is SplitMix64 (Steele, Lea and Flood 2014). It takes uint64 arrays in Python and uint64 scalars in a kernel.
"""

from typing import Any

import numpy as np

from orexis.core.arrays import Unsigned
from orexis.core.compiling import inlined

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio


@inlined
def draw(key: np.uint64 | Unsigned, n: np.uint64 | Unsigned) -> Any:
    """64 random bits. They serve in turn as the key of an independent stream."""
    z = key + n * GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def to_uniform(bits: np.uint64 | Unsigned) -> Any:
    """A number in [0, 1) from the upper 32 bits of a draw, which leaves the lower 32 for another use."""
    return (bits >> np.uint64(32)) * 2.0**-32
