"""Two binary channels with a hidden bit of memory, whose feedback capacities are known. They have no fitness."""

from collections.abc import Callable
from typing import NamedTuple

from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import World


class State(NamedTuple):
    stored: int
    output: int = 0


def trapdoor() -> World:
    """Outputs the stored bit or the input, and keeps the other (Permuter, Cuff, Van Roy and Weissman 2008)."""
    return _channel("trapdoor", lambda stored, sent: (State(sent, stored), State(stored, sent)))


def ising() -> World:
    """Outputs the input or the one before it (Elishco and Permuter 2014)."""
    return _channel("ising", lambda stored, sent: (State(sent, stored), State(sent, sent)))


def _channel(name: str, either: Callable[[int, int], tuple[State, State]]) -> World:
    def send(state: State, bit: str) -> list[tuple[float, State, float]]:
        return [(0.5, reached, 0) for reached in either(state.stored, int(bit))]

    return tabulate(name, ["0", "1"], {State(0): 1.0}, {1: send}, observe=lambda state: state.output)
