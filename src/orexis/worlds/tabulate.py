"""Turns rules written as plain functions into a `World`, by visiting every reachable state."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from orexis.core.errors import InputError
from orexis.worlds.world import Percept, Phase, World

MOST_STATES = 5_000_000

State = TypeVar("State", bound=Hashable)
# The outcomes of an action in a state, each as (probability, next state, fitness).
Rules = Callable[[State, str], Iterable[tuple[float, State, float]]]


def tabulate(
    name: str,
    actions: Sequence[str],
    start: Mapping[State, float],
    phases: Mapping[int, Rules[State]],
    observe: Callable[[State], Percept] = lambda state: state,
    is_terminal: Callable[[State], bool] = lambda state: False,
    horizon: float = math.inf,
) -> World:
    """`phases` maps each phase's first step, counted from 1, to its rules.

    An endless world needs a `horizon`: states that many steps from the nearest start lead only to themselves.
    """
    states = list(start)
    index = {state: i for i, state in enumerate(states)}
    outcomes: dict[int, list[tuple[float, int, float]]] = {first: [] for first in sorted(phases)}
    offsets = {first: [0] for first in phases}
    terminal, depths = [], [0] * len(states)
    for state, depth in zip(states, depths, strict=True):  # both grow as new states are reached
        terminal.append(is_terminal(state))
        ends = terminal[-1] or depth >= horizon
        for first, found in outcomes.items():
            for action in actions:
                for chance, reached, fitness in [(1.0, state, 0.0)] if ends else phases[first](state, action):
                    if chance == 0:
                        continue
                    number = index.setdefault(reached, len(states))
                    if number == len(states):
                        states.append(reached)
                        depths.append(depth + 1)
                    found.append((chance, number, fitness))
                offsets[first].append(len(found))
        if len(states) > MOST_STATES:
            raise InputError(f"World {name!r} reaches more than {MOST_STATES:,} states.")

    percepts: dict[Percept, int] = {}
    observation = [percepts.setdefault(observe(state), len(percepts)) for state in states]
    return World(
        name=name,
        actions=tuple(actions),
        percepts=tuple(percepts),
        observation=np.array(observation),
        start=np.array([start.get(state, 0.0) for state in states], np.float64),
        terminal=np.array(terminal, np.bool_),
        phases=tuple(_phase(first, offsets[first], found) for first, found in outcomes.items()),
        states=tuple(states),
    )


def _phase(first_step: int, offsets: list[int], outcomes: list[tuple[float, int, float]]) -> Phase:
    probability, next_state, fitness = np.array(outcomes, np.float64).reshape(-1, 3).T.copy()
    return Phase(first_step, np.array(offsets), probability, next_state.astype(np.int64), fitness)
