"""One phase of a world, read from the states that an agent may be in."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.numbering import Indices, ragged
from orexis.worlds.world import Phase, World


class Outcomes(NamedTuple):
    """`origin` indexes the states that were asked about."""

    origin: Indices
    action: Indices
    probability: NDArray[np.float64]
    reached: Indices


@dataclass(frozen=True, eq=False)
class Transitions:
    world: World
    phase: Phase

    @property
    def actions(self) -> int:
        return len(self.world.actions)

    @cached_property
    def _row(self) -> Indices:
        return self.phase.row

    @cached_property
    def is_deterministic(self) -> bool:
        reached = self.phase.next_state
        return bool((reached == reached[self.phase.offsets[self._row]]).all())

    def outcomes(self, states: Indices) -> Outcomes:
        first = self.phase.offsets[states * self.actions]
        origin, index = ragged(first, self.phase.offsets[(states + 1) * self.actions] - first)
        action = self._row[index] % self.actions
        return Outcomes(origin, action, self.phase.probability[index], self.phase.next_state[index])

    def matrices(self, outcomes: Outcomes, output: Indices) -> NDArray[np.float64]:
        """The probabilities by origin, action and each outcome's `output`."""
        shape = int(outcomes.origin[-1]) + 1, self.actions, int(output.max()) + 1
        place = np.ravel_multi_index((outcomes.origin, outcomes.action, output), shape)
        return np.bincount(place, outcomes.probability, np.prod(shape)).astype(np.float64, copy=False).reshape(shape)
