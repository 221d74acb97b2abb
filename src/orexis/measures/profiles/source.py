"""What the measures need from an agent in a world."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.measures.profiles.definitions import Entropy, Interval


class Profiled(ABC):
    name: str
    last_step: int
    why_last: str  # follows "past step N, "

    @abstractmethod
    def exactly(self, entropies: Sequence[Entropy], thorough: bool) -> list[NDArray[np.float64]]:
        """Each one's value at each of its steps. It raises `TooLargeError` sooner if not `thorough`."""

    @abstractmethod
    def bound(self, observations: Interval, actions: Interval) -> float:
        """The limit m on the sum of the two measures. Ask after `exactly`, which may discover the alphabets."""

    def check_kind(self, kind: str) -> None:
        if kind != "behavioural":
            raise InputError(f"{self.name.capitalize()} has only behavioural plasticity. Use an orexis.Interaction.")

    def to_dict(self) -> dict[str, Any]:
        return {}
