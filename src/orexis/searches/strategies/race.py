"""Successive halving (Jamieson and Talwalkar 2016): the whole field lives a little, and the best live more."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.searches.run import Asking, Points, Problem, Run, Tally, best_first

MOST_CANDIDATES = 10**7
LIFETIMES_PER_CANDIDATE = 2.5

_MOST_NUMBERS = 2 * 10**8  # for a field's coordinates, or for its sums of fitness
_THINNING = 4  # one candidate in this many goes through
_TAPER = 0.6  # each round's share of the budget, against the round before


class Round(NamedTuple):
    """Each of the `candidates` that remain lives `lifetimes` more, the same ones for all."""

    candidates: int
    lifetimes: int

    @property
    def cost(self) -> int:
        return self.candidates * self.lifetimes


def schedule(field: int, budget: int, worlds: int) -> list[Round]:
    """Rounds that cost at most `budget`, which must give each of the `field` a lifetime."""
    rounds: list[Round] = []
    lived, left = 0, budget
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


def halve(run: Run, field: Points, budget: int) -> Asking[NDArray[np.int64]]:
    """Races `field`, and ranks it by how far each got. Each round's leader, on all its lifetimes, leads the run."""
    order = np.arange(len(field))
    tally: Tally | None = None
    for candidates, lifetimes in schedule(len(field), budget, run.problem.lap):
        lived = yield from run.live(field[order[:candidates]], lifetimes)
        tally = lived if tally is None else lived + tally[np.arange(candidates)]
        ranking = best_first(tally.scores)
        order[:candidates], tally = order[ranking], tally[ranking]
        if np.isfinite(tally.scores[0]):
            run.lead(field[order[0]], candidates)
    return order


def field_size(problem: Problem, first_lifetimes: int) -> int:
    affordable = int(problem.budget / LIFETIMES_PER_CANDIDATE / first_lifetimes)
    return problem.candidates or min(max(affordable, 2), problem.budget, MOST_CANDIDATES, room_for(problem) // 2)


def room_for(problem: Problem) -> int:
    """The most candidates that may be kept in memory."""
    return _MOST_NUMBERS // max(problem.dimensions, problem.groups)


def race(run: Run) -> Asking[None]:
    """Races points drawn uniformly."""
    run.candidates = field_size(run.problem, run.problem.least)
    yield from halve(run, run.rng.random((run.candidates, run.problem.dimensions)), run.left)


def grid(run: Run) -> Asking[None]:
    """Races the finest even grid that can visit every world. An axis runs from end to end, or stays at its middle."""
    most, dimensions = field_size(run.problem, run.problem.lap), run.problem.dimensions
    levels = [max(int(most ** (1 / dimensions)) - 1, 1)] * dimensions
    while math.prod(levels) // min(levels) * (min(levels) + 1) <= most:
        levels[levels.index(min(levels))] += 1
    run.candidates = math.prod(levels)
    index, columns = np.arange(run.candidates), []
    for count in levels:
        index, level = np.divmod(index, count)
        columns.append(level / (count - 1) if count > 1 else level + 0.5)
    yield from halve(run, np.column_stack(columns), run.left)
