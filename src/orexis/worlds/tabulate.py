"""Turns rules written as plain functions into a `World`, by visiting every reachable state."""

import math
import sys
from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import islice
from types import GeneratorType
from typing import Any, TypeVar

import numpy as np

from orexis.core.errors import InputError
from orexis.worlds.mistakes import FORM, hashing_fault, outcomes_fault, raised, shown
from orexis.worlds.world import TOLERANCE, Definition, Percept, Phase, World

MOST_STATES = 5_000_000
MOST_OUTCOMES = 100_000_000
_MOST_OF_ONE_ACTION = 1_000_000
ROUNDING = 5e-7  # that of probabilities kept in single precision
_LARGEST_STATE = 10_000  # bytes, not counting its parts

State = TypeVar("State", bound=Hashable)
# The outcomes of an action in a state, each as (probability, next state, fitness).
Rules = Callable[[State, str], Iterable[tuple[float, State, float]]]


class TooManyStatesError(InputError):
    pass


def tabulate(
    name: str,
    actions: Sequence[str],
    start: Mapping[State, float],
    phases: Mapping[int, Rules[State]],
    observe: Callable[[State], Percept] | None = None,
    is_terminal: Callable[[State], bool] | None = None,
    horizon: float = math.inf,
    most_states: int = MOST_STATES,
) -> World:
    """`phases` maps each phase's first step, counted from 1, to its rules.

    An endless world needs a `horizon`: states that many steps from the nearest start lead only to themselves.
    """
    states = list(start)
    index = {state: i for i, state in enumerate(states)}
    tables = [_Table(name, first, phases[first], states, index, most_states) for first in sorted(phases)]
    percepts: dict[Percept, int] = {}
    observation, terminal, depth, deeper = [], [], 0, len(states)
    for i, state in enumerate(states):  # which grows as new states are reached
        if i == deeper:
            depth, deeper = depth + 1, len(states)
        terminal.append(is_terminal is not None and _asked(name, "is_terminal", is_terminal, state, _as_flag))
        if observe is not None:
            observation.append(percepts.setdefault(_asked(name, "observe", observe, state, _as_percept), len(percepts)))
        for table in tables:
            table.add(state, actions, terminal[-1] or depth >= horizon)
    index.clear()  # it is most of the memory

    reached = tuple(states)
    return World(
        name=name,
        actions=tuple(actions),
        percepts=reached if observe is None else tuple(percepts),
        observation=np.arange(len(states)) if observe is None else np.array(observation),
        start=np.pad(np.array(list(start.values()), np.float64), (0, len(states) - len(start))),
        terminal=np.array(terminal, np.bool_),
        phases=tuple(table.phase() for table in tables),
        states=reached,
        definition=Definition(phases, observe, is_terminal) if horizon == math.inf else None,
    )


class _Table:
    """One phase's outcomes so far. It adds the states that it meets to `states` and `index`."""

    def __init__(
        self, name: str, first_step: int, rules: Rules[Any], states: list[Any], index: dict[Any, int], most_states: int
    ) -> None:
        self.name, self.first_step, self.rules = name, first_step, rules
        self.states, self.index, self.most_states = states, index, most_states
        self.offsets, self.next_state = array("q", [0]), array("q")
        self.probability, self.fitness = array("d"), array("d")

    def add(self, state: object, actions: Sequence[str], stays: bool) -> None:
        for action in actions:
            known = len(self.states)
            try:
                given = [(1.0, state, 0.0)] if stays else self.rules(state, action)
                outcomes = given if type(given) is list else _listed(given)
            except Exception as error:
                raise self._fault(state, action, raised("the rules", error)) from error
            if outcomes is None:
                raise self._fault(state, action, f"the rules gave {shown(given)}, not a list of outcomes. {FORM}")
            if len(outcomes) > _MOST_OF_ONE_ACTION:
                raise self._fault(state, action, f"the outcomes pass {_MOST_OF_ONE_ACTION:,}, and may never end.")
            try:
                is_sound = self._take(outcomes)
            except (TypeError, ValueError, OverflowError):
                is_sound = False
            if not is_sound:
                raise self._fault(state, action, outcomes_fault(outcomes))
            if len(self.states) > known or known > self.most_states:
                self._check_newest(state, action)
            if len(self.probability) > MOST_OUTCOMES:
                raise TooManyStatesError(f"World {self.name!r} has more than {MOST_OUTCOMES:,} outcomes in one phase.")

    def phase(self) -> Phase:
        columns = self.offsets, self.probability, self.next_state, self.fitness
        return Phase(self.first_step, *(np.frombuffer(each, each.typecode) for each in columns))

    def _take(self, outcomes: list[tuple[float, Any, float]]) -> bool:
        states, probability, total = self.states, self.probability, 0.0
        for chance, reached, fitness in outcomes:
            if not (chance >= -TOLERANCE and math.isfinite(fitness)):
                return False
            if chance > 0:  # 1 - 0.9 - 0.1 is a hair below 0
                number = self.index.setdefault(reached, len(states))
                if number == len(states):
                    states.append(reached)
                probability.append(chance)
                self.next_state.append(number)
                self.fitness.append(fitness)
                total += probability[-1]
        error = abs(total - 1)
        if TOLERANCE / 2 < error < ROUNDING:
            for i in range(self.offsets[-1], len(probability)):
                probability[i] /= total
        self.offsets.append(len(probability))
        return error < ROUNDING

    def _check_newest(self, state: object, action: str) -> None:
        if sys.getsizeof(self.states[-1]) > _LARGEST_STATE:  # such states would fill memory before reaching any count
            raise self._fault(state, action, "the next state is very large. Bound any part that keeps growing.")
        if len(self.states) > self.most_states:
            raise TooManyStatesError(
                f"World {self.name!r} reaches more than {self.most_states:,} states: {action!r} in state "
                f"{shown(state)} still led to a new one, {shown(self.states[-1])}. "
                "Bound any part that grows without end."
                + (" If it is meant to be so large, raise most_states." if self.most_states < MOST_STATES else "")
            )

    def _fault(self, state: object, action: str, fault: str) -> InputError:
        phase = f" from step {self.first_step:,}" if self.first_step > 1 else ""
        return InputError(f"In world {self.name!r}{phase}, for {action!r} in state {shown(state)}, {fault}")


def _listed(given: Any) -> list[Any] | None:
    is_listed = type(given) is GeneratorType or (isinstance(given, Iterable) and not isinstance(given, dict | str))
    return list(islice(given, _MOST_OF_ONE_ACTION + 1)) if is_listed else None


def _asked(name: str, role: str, function: Callable[[Any], Any], state: object, checked: Callable[[Any], Any]) -> Any:
    try:
        return checked(function(state))
    except Exception as error:
        raise InputError(f"In world {name!r}, in state {shown(state)}, {raised(role, error)}") from error


def _as_flag(answer: object) -> bool:
    if answer is not None and not isinstance(answer, int | np.bool_ | np.integer):
        raise InputError(f"is_terminal gave {shown(answer)}, not True or False.")
    return bool(answer)


def _as_percept(seen: object) -> object:
    if fault := hashing_fault(seen):
        raise InputError(f"the observation {fault}")
    return seen
