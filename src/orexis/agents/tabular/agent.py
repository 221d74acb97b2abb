"""What every agent provides."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict

from orexis.core.compiling import record
from orexis.core.errors import unknown
from orexis.core.ranges import Range
from orexis.core.settings import Probability, Settings
from orexis.worlds.world import Percept, Sizes, part_names

# All that an agent carries from step to step: one array of records, so copying it copies the agent.
Memory = Any


def rows(count: int, **fields: Any) -> Memory:
    """A memory of `count` records. A field is a type, or a type and a shape, such as `q=(float, sizes.actions)`."""
    kinds = [(name, *kind) if isinstance(kind, tuple) else (name, kind) for name, kind in fields.items()]
    packed = np.dtype(kinds, align=True)
    return np.zeros(count, packed if packed.itemsize % 8 == 0 else np.dtype([*kinds, ("padding", float)], align=True))


class Planning(NamedTuple):
    """The further rules of a `PlanningAgent`, whose `learn` gets only the fixed part of a reward."""

    expect: Callable[..., None]  # takes in the fixed reward of each untried action, at birth
    plan_afresh: Callable[..., None]  # when the trackers may have changed every reward
    plan_locally: Callable[..., None]  # when only the last action's model and reward have changed


class Agent(Settings):
    """An agent's fields are its settings, and its rules are methods over a `Memory`.

    `begin`, `act`, `probabilities`, `learn` and `policy` run as they are in Python. They are also compiled, with
    `self` replaced by a record of the numeric settings, so they may read those settings but not call other methods.
    """

    # So that `bonus: float = 1` is a float, and what a search gives it isn't cut to a whole number.
    model_config = ConfigDict(validate_default=True)

    # The settings that a search tunes along with the reward.
    tunable: ClassVar[Mapping[str, Range]] = {}
    # The setting that says how much it explores, which two rewards must share for their profiles to be compared.
    exploration: ClassVar[str | None] = None
    # Properties that compiled rules read, beside the numeric settings.
    derived: ClassVar[tuple[str, ...]] = ()

    kind: str = "custom"
    # The parts of an observation that the agent tells apart. By default, all.
    sees: tuple[str, ...] | None = None

    @abstractmethod
    def memory(self, sizes: Sizes) -> Memory:
        """The array for one agent's state, made with `rows`."""

    def begin(self, memory: Memory, key: np.uint64) -> None:
        """Sets up a newborn's `memory`, which is all zeros, with any randomness drawn from the stream `key`."""

    @abstractmethod
    def act(self, memory: Memory, o_t: int, uniform: float) -> int:
        """The action taken on seeing `o_t`, given one uniform number in [0, 1)."""

    def probabilities(self, memory: Memory, o_t: int, out: Any) -> None:
        """Sets every entry of `out` to the chance that `act` gives that action. A profile needs this to be defined."""

    @abstractmethod
    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        """Takes in one transition. `discount_t` is 0 at a terminal state, and otherwise 1."""

    def policy(self, memory: Memory) -> np.uint64:
        """A fingerprint of its greedy policy: the target of cognitive plasticity, which needs this to be defined."""
        return np.uint64(0)

    @classmethod
    def states_probabilities(cls) -> bool:
        """Inherited ones don't count if `act` has been replaced since."""
        owners = [next(base for base in cls.__mro__ if rule in vars(base)) for rule in ("probabilities", "act")]
        return owners[0] is not Agent and cls.__mro__.index(owners[0]) <= cls.__mro__.index(owners[1])

    def effort(self, sizes: Sizes) -> float:
        """Roughly what a step costs, against one of Q-learning. Default budgets follow it."""
        return 1

    def view(self, percepts: Sequence[Percept]) -> NDArray[np.int64]:
        """Numbers the world's observations as the agent sees them: those it can't tell apart share a number."""
        if self.sees is None:
            return np.arange(len(percepts))
        parts = part_names(percepts[0])
        for part in self.sees:
            if part not in parts:
                raise unknown("part of the observation", part, parts)
        numbers: dict[tuple[object, ...], int] = {}
        seen = (tuple(getattr(percept, part, None) for part in self.sees) for percept in percepts)
        return np.array([numbers.setdefault(each, len(numbers)) for each in seen])

    def records(self, count: int) -> NDArray[np.void]:
        """`count` copies of the numeric settings, in the form that compiled rules take as `self`."""
        settings = {name: np.asarray(getattr(self, name)) for name in (*type(self).model_fields, *self.derived)}
        del settings["sees"]
        numeric = {name: value for name, value in settings.items() if value.dtype.kind in "bif"}
        kinds = [(name, value.dtype, value.shape) for name, value in numeric.items()]
        return np.array([tuple(numeric.values())], record(*kinds)).repeat(count)


class Discounting(Agent):
    gamma: Probability = 0.99


class PlanningAgent(Discounting):
    """An agent that plans on the rewards that it expects, and doesn't wait to be paid them."""

    @staticmethod
    @abstractmethod
    def planning(tracked_reward: Callable[..., float]) -> Planning:
        """`tracked_reward` gives what the trackers would now pay for any transition."""
