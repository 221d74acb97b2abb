"""A player, and the fixed policies that it may follow."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import cycle, islice
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, some, whole_number
from orexis.core.estimate import SUM_TOLERANCE
from orexis.worlds.mistakes import raised, shown
from orexis.worlds.world import MOST_STEPS, TOLERANCE, Percept

# From what is seen to an action, a list of equally likely ones, or a dict from actions to their probabilities.
Policy = Callable[[Percept], Any]
# One policy, or several by their first steps.
Policies = Policy | Mapping[int, Policy]
# By first step, the probabilities by observation and action.
Schedule = dict[int, NDArray[np.float64]]

_NUMBER = float | Real | np.bool_
_ASKED_AGAIN = 100


@dataclass(frozen=True, eq=False, repr=False)
class Player:
    """`place` is its turn in a tuple of actions or of fitness. `observation` and `terminal` are by state."""

    name: str
    place: int
    actions: tuple[str, ...]
    percepts: tuple[Percept, ...]
    observation: NDArray[np.int64]
    terminal: NDArray[np.bool_]

    def __repr__(self) -> str:
        return f"<Player {self.name!r}: {len(self.percepts):,} observations, {len(self.actions):,} actions>"

    def schedule(self, policies: object) -> Schedule:
        given: Mapping[Any, Any] = policies if isinstance(policies, Mapping) else {1: policies}
        if not all(callable(each) and not isinstance(each, type) for each in given.values()) or 1 not in given:
            raise InputError(
                f"A fixed policy for {self.name!r} is a function of what it sees, or a dict from first steps to such "
                f"functions that begins at step 1, not {shown(policies)}."
            )
        firsts = sorted(whole_number("A policy's first step", first, 1, MOST_STEPS) for first in given)
        return {first: self._tabulated(given[first]) for first in firsts}

    def _tabulated(self, policy: Policy) -> NDArray[np.float64]:
        """The policy isn't asked about what is seen only once an episode is over."""
        chances = np.full((len(self.percepts), len(self.actions)), 1 / len(self.actions))
        asked, answers = np.unique(self.observation[~self.terminal]).tolist(), dict[int, object]()
        # One that draws its own random numbers would pass for a policy that always repeats its first draw.
        for o in [*asked, *islice(cycle(asked), _ASKED_AGAIN)]:
            try:
                answer = policy(self.percepts[o])
                if o not in answers:
                    answers[o], chances[o] = answer, self._chances(answer)
                elif answer != answers[o] and not np.allclose(self._chances(answer), chances[o]):
                    raise InputError(
                        f"the policy gave {shown(answers[o])} and then {shown(answer)}. It can't draw random numbers "
                        "or keep state. To act by chance, return a list of actions, or a dict of their probabilities."
                    )
            except Exception as error:
                where = f"For {self.name!r} on seeing {shown(self.percepts[o])}"
                raise InputError(f"{where}, {raised('the policy', error)}") from error
        chances = chances.clip(0)  # 1 - 0.9 - 0.1 is a hair below 0
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def _chances(self, answer: object) -> list[float]:
        chances: Any = {answer: 1.0} if isinstance(answer, str) else answer
        if isinstance(answer, list | tuple) and all(isinstance(each, str) for each in answer):
            chances = {action: count / len(answer) for action, count in Counter(answer).items()}
        if not (
            isinstance(chances, Mapping)
            and all(isinstance(x, _NUMBER) and float(x) >= -TOLERANCE for x in chances.values())
            and abs(math.fsum(chances.values()) - 1) < SUM_TOLERANCE
        ):
            raise InputError(
                f"the policy gave {shown(answer)}. It must give an action's name, a list of equally likely names, or a "
                "dict from names to probabilities that sum to 1."
            )
        for action in chances:
            if action not in self.actions:
                raise InputError(f"the policy names {shown(action)}, but the actions are {some(self.actions)}.")
        return [chances.get(action, 0.0) for action in self.actions]


def in_force(firsts: Mapping[int, Any], step: int) -> Any:
    """The entry that began last, by `step`."""
    return firsts[max(first for first in firsts if first <= step)]
