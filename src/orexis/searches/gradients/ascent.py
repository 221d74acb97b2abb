"""What the two designers share: z ← βz + ∇θ log π(a), and θ ← θ + α · signal · z (Baxter, Bartlett and Weaver 2001).

A designer keeps its notes in more fields of its learner's memory, which the learner's own rules never read.
"""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from orexis.agents.tabular.agent import Agent, Memory, rows
from orexis.agents.tabular.choosing import Value
from orexis.core.arrays import Doubles, Integers
from orexis.core.compiling import inlined
from orexis.core.settings import Probability

u64 = np.uint64


class Ascent(Agent):
    """`rate` is α and `decay` is β. `weights` is the size of θ."""

    rate: Annotated[Value, Field(ge=0)] = 0.0
    decay: Probability = 0.9
    weights: int = 1

    def with_notes(self, memory: Memory, **fields: Any) -> Memory:
        """Only the first record's θ, z and `score`, which is ∇θ log π(a) at the last step, are used."""
        own = {name: (kind.base, kind.shape) for name, (kind, _) in memory.dtype.fields.items()}
        each = float, self.weights
        return rows(len(memory), **own, theta=each, z=each, score=each, **fields)


@inlined
def adopt_weights(memory: Memory, weights: Doubles) -> None:
    for k in range(len(memory[0]["theta"])):
        memory[0]["theta"][k] = weights[k]


@inlined
def ascend(
    designer: Ascent, memory: Memory, signal: float, discount_t: float, tracker_weights: Doubles, columns: Integers
) -> None:
    """Weights stay within ±1."""
    theta, z, score = memory[0]["theta"], memory[0]["z"], memory[0]["score"]
    for k in range(u64(len(z))):
        z[k] += score[k]
    if signal != 0 and designer.rate != 0:
        for k in range(u64(len(z))):
            theta[k] = min(max(theta[k] + designer.rate * signal * z[k], -1.0), 1.0)
        for k in range(len(columns)):
            tracker_weights[k] = theta[columns[k]]
    for k in range(u64(len(z))):
        z[k] = z[k] * designer.decay * discount_t if abs(z[k]) > 1e-200 else 0.0  # tiny numbers are slow


@inlined
def dot(x: Doubles, y: Doubles) -> float:
    total = 0.0
    for k in range(u64(len(x))):
        total += x[k] * y[k]
    return total


@inlined
def report_weights(memory: Memory, out: Doubles) -> None:
    for k in range(len(out)):
        out[k] = memory[0]["theta"][k]
