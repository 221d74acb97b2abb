"""Sampled lives of an agent that is a function, as a `Log`. They advance together, so that it can take batches."""

from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.history import History
from orexis.core.numbering import Indices
from orexis.core.progress import Meter
from orexis.logs.log import Log
from orexis.logs.stream import Stream
from orexis.logs.symbols import Symbols
from orexis.measures.profiles.histories import Chances, Surroundings, choices


def play(
    agent: Callable[[History], Chances],
    worlds: Sequence[Surroundings],
    weights: NDArray[np.float64],
    steps: int,
    lifetimes: int,
    seed: int,
    meter: Meter,
) -> Log:
    rngs = [np.random.default_rng([life, seed]) for life in range(lifetimes)]
    births = [(x * y, world, known) for x, world in zip(weights, worlds, strict=True) for y, known in world.births()]
    lives = [births[_drawn([each[0] for each in births], rng)][1:] for rng in rngs]
    histories: list[History] = [()] * lifetimes
    for _ in range(steps):
        for i, (chances, (world, known)) in enumerate(zip(choices(agent, histories), lives, strict=True)):
            action = list(chances)[_drawn(list(chances.values()), rngs[i])]
            outcomes = list(world.outcomes(histories[i], known, action))
            observation, _, known = outcomes[_drawn([each[1] for each in outcomes], rngs[i])]
            histories[i], lives[i] = (*histories[i], (action, observation)), (world, known)
        meter.advance(1)
    pairs = [pair for history in histories for pair in history]
    subjects: Indices = np.arange(lifetimes).repeat(steps)
    return Log.of(
        subject=Symbols(subjects, tuple(map(str, range(lifetimes)))),
        session=Symbols.constant("0", len(pairs)),
        action=_stream("action", [worlds[0].named(action) for action, _ in pairs]),
        observation=_stream("observation", [observation for _, observation in pairs]),
    )


def _drawn(chances: list[float], rng: np.random.Generator) -> int:
    totals = list(accumulate(chances))
    drawn = rng.random() * totals[-1]
    return sum(total <= drawn for total in totals[:-1])


def _stream(role: str, values: list[Any]) -> Stream:
    numbers: dict[Hashable, int] = {}
    codes = np.array([numbers.setdefault(each, len(numbers)) for each in values])
    is_ambiguous = len(set(map(str, numbers))) < len(numbers)  # as 1 and "1" are
    return Stream(role, Symbols(codes, tuple(map(repr if is_ambiguous else str, numbers))))
