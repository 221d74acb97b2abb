"""A reward in an environment is a weighted sum of terms, each a function of one transition."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from orexis.core.errors import InputError, unknown
from orexis.worlds.mistakes import raised, shown

NATIVE = "the environment's reward"
MOST_TERMS = 100
NO_BOUND = 1e30  # environments write the largest float for none
_MOST_USUAL_COORDINATES = 8


@dataclass(slots=True)
class Transition:
    """One step: `observation` came before the `action`, and the rest is what the environment's `step` gave."""

    observation: Any
    action: Any
    reward: float
    next_observation: Any
    terminated: bool
    truncated: bool
    info: Mapping[str, Any]


Term = Callable[[Transition], Any]
# By name, or a list. A string is a key of `info`.
GivenTerms = Mapping[str, Term | str] | Sequence[Term | str]


@dataclass(frozen=True)
class Entry:
    """An entry of `info`, or 0 on a step without it."""

    key: str

    def __call__(self, transition: Transition) -> Any:
        return transition.info.get(self.key, 0.0)


@dataclass(frozen=True)
class Coordinate:
    """One number of the observation arrived at, less the middle of its bounds."""

    index: int
    middle: float
    is_signed: bool

    def __call__(self, transition: Transition) -> float:
        offset = float(transition.next_observation[self.index]) - self.middle
        return offset if self.is_signed else abs(offset)


def native(transition: Transition) -> float:
    return transition.reward


def each_step(transition: Transition) -> float:
    return 1.0


def ending(transition: Transition) -> bool:
    return transition.terminated


def usual_terms(space: spaces.Space[Any]) -> dict[str, Term]:
    terms: dict[str, Term] = {"each step": each_step, "ending an episode": ending}
    if isinstance(space, spaces.Box) and len(space.shape) == 1 and space.shape[0] <= _MOST_USUAL_COORDINATES:
        for i, (low, high) in enumerate(zip(space.low.tolist(), space.high.tolist(), strict=True)):
            middle = float(f"{(low + high) / 2:.4g}") if high - low < NO_BOUND else 0.0
            offset = f"observation[{i}]" + (f" {'-' if middle > 0 else '+'} {abs(middle):g}" if middle else "")
            terms |= {offset: Coordinate(i, middle, True), f"abs({offset})": Coordinate(i, middle, False)}
    return terms


def terms_of(given: GivenTerms) -> dict[str, Term]:
    if isinstance(given, list | tuple):
        names = [each if isinstance(each, str) else getattr(each, "__name__", "<lambda>") for each in given]
        names = [f"term {i + 1}" if x == "<lambda>" or names.count(x) > 1 else x for i, x in enumerate(names)]
        given = dict(zip(names, given, strict=True))
    if not isinstance(given, Mapping) or len(given) > MOST_TERMS:
        raise InputError(
            f"Terms are a dict of up to {MOST_TERMS} names, each with a function of a transition or a key of info, "
            f"such as {{'speed': lambda t: abs(t.next_observation[1])}}, not {shown(given)}."
        )
    if NATIVE in given:
        raise InputError(f"{NATIVE!r} is always the first term. Give yours another name.")
    return {str(name): term_of(str(name), each) for name, each in given.items()}


def term_of(name: str, given: Term | str) -> Term:
    if not isinstance(given, str) and not callable(given):
        raise InputError(f"{name!r} must be a function of a transition, or a key of info, not {shown(given)}.")
    return Entry(given) if isinstance(given, str) else given


def value_of(name: str, term: Term, transition: Transition) -> float:
    try:
        value = term(transition)
    except Exception as error:
        raise InputError(raised(f"The function for {name!r}", error)) from error
    try:
        number = float(value.item() if isinstance(value, np.ndarray) else value)
    except (TypeError, ValueError):
        number = math.nan
    if isinstance(value, str) or not math.isfinite(number):
        raise InputError(f"The value of {name!r} must be one finite number, not {shown(value)}.")
    return number


def check_entries(terms: Sequence[Term], sample: Sequence[Transition]) -> None:
    """A misspelt key would otherwise be a term that is always 0."""
    keys = {str(key): None for transition in sample for key in transition.info}
    for term in terms:
        if isinstance(term, Entry) and term.key not in keys:
            fault = unknown("key of info", term.key, keys) if keys else f"There was no {term.key!r} in info."
            raise InputError(f"{fault} If it is given only on rare steps, write lambda t: t.info.get({term.key!r}, 0).")
