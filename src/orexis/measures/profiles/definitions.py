"""Generalized directed information (Abel et al. 2025), as a difference of two entropies at each step.

A step runs: the agent's policy, its action, the observation, its reward. Steps count from 1.
"""

import math
from numbers import Integral
from typing import Any, NamedTuple

from orexis.core.errors import InputError

POLICY, ACTION, OBSERVATION, REWARD = range(4)

# The source and the target of each kind of plasticity.
KINDS = {"behavioural": (OBSERVATION, ACTION), "cognitive": (OBSERVATION, POLICY), "reward": (REWARD, ACTION)}


class Interval(NamedTuple):
    """Both ends are included."""

    first: int
    last: int

    @property
    def steps(self) -> range:
        return range(self.first, self.last + 1)

    def __str__(self) -> str:
        return f"{self.first}:{self.last}"


class Entropy(NamedTuple):
    """The entropy of `target` at each of `steps`, given its own past and some of the rest.

    `source` is given up to step `source_until`, and every stream up to step `all_until`.
    """

    target: int
    source: int
    steps: range
    source_until: int
    all_until: int

    def given(self, t: int) -> tuple[int, ...]:
        """The streams of step `t` that the predictor is told. Actions and observations fix the other two."""
        if t <= self.all_until:
            return ACTION, OBSERVATION
        return (self.target, self.source) if t <= self.source_until else (self.target,)

    @property
    def has_whole_past(self) -> bool:
        return self.all_until >= self.steps.stop - 1


class Quantity(NamedTuple):
    """At each of `steps`, a sum of entropies with these signs, which are fractions in a mean."""

    steps: range
    signs: dict[Entropy, float]


def directed(source: int, sources: Interval, target: int, targets: Interval, whole_past: bool = False) -> Quantity:
    """I(X[a:b] → Y[c:d]) = Σᵢ I(X[a : min(b, i)]; Yᵢ | X[1:a−1], Y[1:i−1]).

    A source that comes later in a step than the target reaches it only in the next, which is the delayed form.
    With `whole_past`, every stream is given before step a, and not these two alone.
    """
    delay = source > target
    steps = range(max(sources.first + delay, targets.first), targets.last + 1)

    def entropy(source_until: int) -> Entropy:
        if {source, target} != {ACTION, OBSERVATION}:
            return Entropy(target, source, steps, source_until, sources.first - 1 if whole_past else 0)
        all_until = targets.last if source_until + delay >= targets.last else source_until
        return Entropy(target, source, steps, source_until, all_until)

    return Quantity(steps, {entropy(sources.first - 1): +1, entropy(sources.last): -1} if steps else {})


def empowerment_of(actions: Interval, observations: Interval) -> Quantity:
    return directed(ACTION, actions, OBSERVATION, observations)


def plasticity_of(observations: Interval, actions: Interval, kind: str, whole_past: bool = False) -> Quantity:
    source, target = KINDS[kind]
    return directed(source, observations, target, actions, whole_past)


def ceiling_of(actions: Interval, observations: Interval) -> Quantity:
    """The entropy of the actions that can matter, each given the whole past. Empowerment can't exceed it."""
    last = min(actions.last, observations.last)
    steps = range(actions.first, last + 1)
    return Quantity(steps, {Entropy(ACTION, OBSERVATION, steps, last, last): +1} if steps else {})


def dilemma_bound(observations: Interval, kinds_of_observation: int, actions: Interval, kinds_of_action: int) -> float:
    """m, which the sum of empowerment and plasticity can't exceed."""
    return min(
        len(observations.steps) * math.log2(kinds_of_observation), len(actions.steps) * math.log2(kinds_of_action)
    )


def interval(name: str, given: Any, most: int, limit: str) -> Interval:
    """Checks a pair of steps, or the text "A:B". `limit` says why none may pass `most`."""
    try:
        first, last = map(int, given.split(":")) if isinstance(given, str) else given
        if isinstance(given, range) or not all(isinstance(end, Integral) for end in (first, last)):
            raise TypeError
    except (TypeError, ValueError):
        form = "FIRST:LAST, such as 1:3" if isinstance(given, str) else "a pair (first, last), such as (1, 3)"
        raise InputError(f"Give the {name} as {form}, not {given!r}.") from None
    if first > last:
        raise InputError(f"The {name} {first}:{last} are reversed. Put the earlier step first: {last}:{first}.")
    if first < 1:
        raise InputError(f"The {name} {first}:{last} begin too early. Steps count from 1, and both ends are included.")
    if last > most:
        raise InputError(f"The {name} {first}:{last} run past step {most:,}, {limit}.")
    return Interval(int(first), int(last))
