"""Successive halving (Jamieson and Talwalkar 2016): the whole field lives a little, and the best live more."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from orexis.core.errors import InputError, whole_number
from orexis.core.progress import Meter
from orexis.engine.candidates import Candidates
from orexis.engine.engine import Engine
from orexis.engine.lifetimes import SEARCH_LIFETIMES

MOST_CANDIDATES = 10**7
MOST_BUDGET = 10**9
DEFAULT_CANDIDATES = 20_000

_THINNING = 4  # one candidate in this many goes through
_TAPER = 0.6  # each round's share of the budget, against the round before
_LIFETIMES_PER_CANDIDATE = 2.5
_SPARE_LIFETIMES = 4_000  # so that a small field's finalists are still told apart


class Round(NamedTuple):
    """Each of the `candidates` that remain lives `lifetimes` more, the same ones for all."""

    candidates: int
    lifetimes: int

    @property
    def cost(self) -> int:
        return self.candidates * self.lifetimes


def schedule(candidates: int | None, budget: int | None, worlds: int) -> list[Round]:
    """Rounds that cost at most `budget`. Either number, if not given, follows from the other."""
    if budget is not None:
        budget = whole_number("budget", budget, 2, MOST_BUDGET)
    if candidates is None:
        affordable = DEFAULT_CANDIDATES if budget is None else int(budget / _LIFETIMES_PER_CANDIDATE)
        candidates = min(max(affordable, 2), MOST_CANDIDATES)
    field = whole_number("candidates", candidates, 1, MOST_CANDIDATES)
    left = int(_LIFETIMES_PER_CANDIDATE * field) + _SPARE_LIFETIMES if budget is None else budget
    if left < field:
        raise InputError(f"A budget of {left:,} lifetimes can't give each of {field:,} candidates one.")

    rounds: list[Round] = []
    lived = 0
    while not rounds or field > 1:
        to_go = max(math.ceil(math.log(field, _THINNING) - 1e-9), 1)
        wanted = max(left * (1 - _TAPER) / (1 - _TAPER**to_go) / field, 1)
        # A candidate is judged most fairly after equally many lives in each world.
        balanced = round((lived + wanted) / worlds) * worlds - lived
        more = balanced if 0 < balanced <= min(1.5 * wanted, left / field) else int(wanted)
        rounds.append(Round(field, more))
        lived, left = lived + more, left - field * more
        field = min(math.ceil(field / _THINNING), left)
    return rounds


def race(engine: Engine, field: Candidates, rounds: Sequence[Round], meter: Meter) -> list[Candidates]:
    """The leader after each round, by fitness over all its lifetimes so far. The last is the winner."""
    totals, leaders = np.zeros(len(field)), []
    first = SEARCH_LIFETIMES + -SEARCH_LIFETIMES % len(engine.task.family.worlds)
    for candidates, lifetimes in rounds:
        field, totals = field[np.arange(candidates)], totals[:candidates]
        totals += engine.total_fitness(field, range(first, first + lifetimes), meter.advance)
        ranking = np.argsort(-totals, kind="stable")
        field, totals, first = field[ranking], totals[ranking], first + lifetimes
        leaders.append(field[np.arange(1)])
    return leaders
