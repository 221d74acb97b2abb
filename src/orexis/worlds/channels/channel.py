"""`channel_capacity`: the most information that a discrete memoryless channel can carry."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orexis.core.errors import InputError
from orexis.core.estimate import SUM_TOLERANCE
from orexis.core.result import Result, Summary, counted
from orexis.worlds.channels.solver import solve

MOST_OF_THE_SMALLER_SIDE = 5_000


@dataclass(frozen=True, eq=False, repr=False)
class ChannelCapacity(Result):
    """In bits. The distribution `inputs` reaches `value`, and none can pass `high`."""

    value: float
    high: float
    inputs: NDArray[np.float64]

    @property
    def low(self) -> float:
        return self.value

    def to_dict(self) -> dict[str, Any]:
        return {"value": self.value, "low": self.low, "high": self.high, "inputs": self.inputs.tolist()}

    def summary(self) -> Summary:
        rows = [["Lower bound", "Upper bound"], [f"{self.low:.9f}", f"{self.high:.9f}"]]
        note = f"The capacity is {self.value:.6f} bits, over {counted(len(self.inputs), 'input')}."
        return Summary("Channel capacity, in bits", rows, [note])


def channel_capacity(matrix: ArrayLike) -> ChannelCapacity:
    """The capacity of the channel whose row x holds the probability of each output, given input x."""
    try:
        channel = np.array(matrix, np.float64)
    except (TypeError, ValueError):
        raise InputError("A channel must be a matrix of numbers, with rows of equal length.") from None
    if channel.ndim != 2 or channel.size == 0:
        raise InputError(
            f"A channel needs a row for each input and a column for each output, not shape {channel.shape}."
        )
    if not (channel >= 0).all():
        raise InputError("A channel holds probabilities, so none of its entries can be negative or NaN.")
    totals = channel.sum(axis=1)
    if (wrong := np.flatnonzero(np.abs(totals - 1) > SUM_TOLERANCE)).size:
        by_column = (np.abs(channel.sum(axis=0) - 1) <= SUM_TOLERANCE).all()
        remedy = "Its columns do, so pass its transpose." if by_column else "Divide each row by its sum."
        raise InputError(
            f"Each row of a channel is an input and must sum to 1, but row {wrong[0]} sums to {totals[wrong[0]]:.9g}. "
            + remedy
        )
    if min(channel.shape) > MOST_OF_THE_SMALLER_SIDE:
        raise InputError(f"A channel can't have more than {MOST_OF_THE_SMALLER_SIDE:,} of both inputs and outputs.")
    low, high, inputs = solve(channel / totals[:, None])
    return ChannelCapacity(max(float(low), 0.0), max(float(high), 0.0), inputs)
