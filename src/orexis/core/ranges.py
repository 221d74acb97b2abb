"""The values that a search may give to a setting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False

    def at(self, position: NDArray[np.float64]) -> NDArray[np.float64]:
        """The value at each position from 0 (`low`) to 1 (`high`)."""
        if self.log:
            return self.low * (self.high / self.low) ** position
        return self.low + (self.high - self.low) * position
