"""A joint distribution given as an array, with axes A1, O1, A2, O2, ..."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.core.estimate import SUM_TOLERANCE
from orexis.measures.profiles.definitions import ACTION, OBSERVATION, Entropy, Interval
from orexis.measures.profiles.source import Profiled


class Joint(Profiled):
    name = "a joint distribution"

    def __init__(self, given: object) -> None:
        try:
            joint = np.asarray(given)
            joint = joint.astype(np.float64, copy=False, casting="unsafe" if joint.dtype == object else "same_kind")
        except (TypeError, ValueError):
            joint = np.zeros(())
        if joint.ndim == 0:
            raise InputError(
                "The source must be a world's name, an orexis.Interaction or an array of probabilities, "
                f"not a {type(given).__name__}. For a log of actions and observations, use orexis.measure."
            )
        if joint.ndim % 2:
            raise InputError(
                f"A joint needs two axes a step, A1, O1, A2, O2, ..., but this has {joint.ndim}. "
                "If the last action has no observation, pass joint[..., None]."
            )
        if not (joint >= 0).all():
            raise InputError("A joint holds probabilities, so none of its entries can be negative or NaN.")
        if abs((total := float(joint.sum())) - 1) > SUM_TOLERANCE:
            raise InputError(
                f"A joint must sum to 1, but this sums to {total:.9g}. If it holds weights, divide it by its sum. "
                "If it holds counts from a log, use orexis.measure on the log: counting histories reads far too high."
            )
        self._joint = joint / total
        self.last_step, self.why_last = joint.ndim // 2, "the joint's last"

    def bound(self, observations: Interval, actions: Interval) -> float:
        pairs = (OBSERVATION, observations), (ACTION, actions)
        return min(sum(math.log2(self._joint.shape[_axis(x, t)]) for t in span.steps) for x, span in pairs)

    def exactly(self, entropies: Sequence[Entropy], thorough: bool) -> list[NDArray[np.float64]]:
        return [self._entropies(each) for each in entropies]

    def _entropies(self, entropy: Entropy) -> NDArray[np.float64]:
        given = {_axis(stream, t) for t in range(1, entropy.steps.stop) for stream in entropy.given(t)}
        marginal, found = self._joint, []
        for t in reversed(entropy.steps):
            target = _axis(entropy.target, t)
            marginal = _summed(marginal, [axis for axis in range(marginal.ndim) if axis > target or axis not in given])
            before = np.broadcast_to(marginal.sum(target, keepdims=True), marginal.shape)
            possible = marginal > 0
            found.append(marginal[possible] @ np.log2(before[possible] / marginal[possible]))
        return np.array(found[::-1])


def _axis(stream: int, t: int) -> int:
    return 2 * (t - 1) + (stream == OBSERVATION)


def _summed(joint: NDArray[np.float64], axes: list[int]) -> NDArray[np.float64]:
    """Adds slices, since NumPy's own sum is slow over many short axes."""
    for axis in axes:
        first, *others = np.split(joint, joint.shape[axis], axis)
        joint = sum(others, first)
    return joint
