"""What a strategy knows, and how it asks for lifetimes.

A strategy is a generator. It yields requests and is sent their fitness, so it can't tell the engine from a user's
simulator or from stored results. The same problem and the same answers give the same requests.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from orexis.simulation.compiled.lifetime_seeds import SEARCH_LIFETIMES, worlds

_MOST_IN_A_REQUEST = 10**7

Points = NDArray[np.float64]  # in the unit cube, one a row


@dataclass(frozen=True, eq=False)
class Problem:
    """`signed` marks the coordinates that are weights, whose zero is at one half. `candidates` sizes the field.

    Lifetimes are dealt evenly to the worlds, and their `probabilities` weigh the fitness, so that a rare world is
    neither missed nor a surprise.
    """

    signed: NDArray[np.bool_]
    probabilities: NDArray[np.float64]
    objective: str
    budget: int
    seed: int
    candidates: int | None = None

    @property
    def dimensions(self) -> int:
        return len(self.signed)

    @property
    def lap(self) -> int:
        """The lifetimes that it takes to visit every world."""
        return len(self.probabilities)

    @property
    def least(self) -> int:
        """The fewest lifetimes that say anything about a point's objective."""
        return self.lap if self.objective == "worst" else 1

    @property
    def is_even(self) -> bool:
        """Whether every lifetime counts alike towards the objective."""
        return self.objective == "mean" and not np.ptp(self.probabilities)

    @property
    def groups(self) -> int:
        """The sums of fitness that are kept for each point."""
        return 1 if self.is_even else self.lap


class Request(NamedTuple):
    """Every point is to live every lifetime. The answer is their fitness, by point and lifetime."""

    points: Points
    lifetimes: range


class Leader(NamedTuple):
    """The point that would have been chosen after `spent` lifetimes, from a round of `candidates`."""

    point: NDArray[np.float64]
    candidates: int
    spent: int


Returned = TypeVar("Returned")
Asking = Generator[Request, NDArray[np.float64], Returned]


@dataclass(frozen=True, eq=False)
class Tally:
    """Fitness summed by point and world. If the problem is even, all worlds count as one."""

    problem: Problem
    sums: NDArray[np.float64]
    counts: NDArray[np.int64]

    def __add__(self, other: Self) -> Self:
        return replace(self, sums=self.sums + other.sums, counts=self.counts + other.counts)

    def __getitem__(self, chosen: NDArray[np.int64]) -> Self:
        return replace(self, sums=self.sums[chosen])

    @property
    def scores(self) -> NDArray[np.float64]:
        """Minus infinity for a point with a life that failed."""
        visited = np.flatnonzero(self.counts)
        means, weights = self.sums[:, visited] / self.counts[visited], self.problem.probabilities[visited]
        if self.problem.objective == "worst":
            return np.asarray(means.min(axis=1))
        return np.asarray((means * (weights / weights.sum())).sum(axis=1))


class Run:
    """One strategy's account of what it has spent, and of its leaders. The last leader is the winner.

    A strategy that works in coordinates of its own says how to `unfold` them into the plain cube.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.rng = np.random.default_rng([problem.seed, 1])  # a stream of its own: lifetimes draw from the bare seed
        self.spent = 0
        self.candidates = 0
        self.unfold: Callable[[Points], Points] = np.copy
        self.leaders: list[Leader] = []
        self._next = self._first_from(SEARCH_LIFETIMES + -SEARCH_LIFETIMES % problem.lap)

    @property
    def left(self) -> int:
        return self.problem.budget - self.spent

    def lead(self, point: NDArray[np.float64], candidates: int) -> None:
        self.leaders.append(Leader(self.unfold(point), candidates, self.spent))

    def worlds(self, lifetimes: range) -> NDArray[np.int64]:
        return worlds(self.problem.seed, lifetimes, np.full(self.problem.lap, 1 / self.problem.lap))

    def upcoming(self, count: int) -> range:
        """The lifetimes that `live` would use next. Whole laps start on a lap, so that they visit each world alike."""
        first = self._next + (0 if count % self.problem.lap else -self._next % self.problem.lap)
        return range(first, first + count)

    def reserve(self, points: int, count: int) -> range:
        """Pays for so many points to live the same `count` new lifetimes."""
        assert 0 < points * count <= self.left, "a strategy must keep within its budget"
        lifetimes = self.upcoming(count)
        self._next, self.spent = self._first_from(lifetimes.stop), self.spent + points * count
        return lifetimes

    def live(self, points: Points, count: int) -> Asking[Tally]:
        """Has all of `points` live the same `count` new lifetimes."""
        lifetimes, groups = self.reserve(len(points), count), self.problem.groups
        sums, counts = np.zeros((len(points), groups)), np.zeros(groups, np.int64)
        block = max(_MOST_IN_A_REQUEST // len(points), 1)
        for first in range(0, count, block):
            part = lifetimes[first : first + block]
            fitness = yield Request(self.unfold(points), part)
            group = self.worlds(part) % groups
            np.add.at(sums.T, group, np.where(np.isfinite(fitness), fitness, -np.inf).T)
            counts += np.bincount(group, minlength=groups)
        return Tally(self.problem, sums, counts)

    def _first_from(self, lifetime: int) -> int:
        """Skips to a world drawn by its weight, since the next request may be for that one life alone."""
        if self.problem.is_even or self.problem.objective == "worst":
            return lifetime
        wanted = self.rng.choice(self.problem.lap, p=self.problem.probabilities)
        return lifetime + int((self.worlds(range(lifetime, lifetime + 2 * self.problem.lap)) == wanted).argmax())


Strategy = Callable[[Run], Asking[None]]


def balanced(lifetimes: float, problem: Problem) -> int:
    """At most that many lifetimes, in whole laps where there is room, and never too few to judge a point."""
    count = int(lifetimes)
    return max(count - count % problem.lap if count >= problem.lap else count, problem.least)


def best_first(scores: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.argsort(-scores, kind="stable")
