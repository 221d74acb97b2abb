"""Broad search: separate populations, bred by differential evolution (Storn and Price 1997) from their best lives.

A point is judged on one life. That favours a reward that is sometimes excellent over one that is always fair, so a wide
plateau doesn't hide a narrow peak whose rim only sometimes pays. Whether a peak is real is settled later, on means.
"""

import math

import numpy as np
from numpy.typing import NDArray

from orexis.searches.run import Asking, Points, Run, best_first

_POINTS_PER_DIMENSION = 85  # on one island, over all its generations
_MOST_ISLANDS = 32
_RANDOM_SHARE = 0.4
_GENERATIONS = 6
_SECOND_ROUND = 0.2  # the share kept for the best quarter of the islands


class Archive:
    """Every point that has lived, with the island that bred it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._points, self._fitness = np.zeros((0, run.problem.dimensions)), np.zeros(0)
        self._islands, self._worlds = np.zeros((2, 0), np.int64)
        self._scores, self._order = np.zeros(0), np.zeros(0, np.int64)

    def add(self, points: Points, islands: NDArray[np.int64]) -> Asking[None]:
        run, problem = self._run, self._run.problem
        fitness, worlds = np.zeros(len(points)), np.zeros(len(points), np.int64)
        groups = max(min(problem.lap // problem.least, len(points) // 4), 1)
        for group in np.array_split(run.rng.permutation(len(points)), groups):
            worlds[group] = run.worlds(run.upcoming(1))[0] if problem.least == 1 else 0
            fitness[group] = (yield from run.live(points[group], problem.least)).scores
        self._points, self._fitness = np.vstack([self._points, points]), np.append(self._fitness, fitness)
        self._islands, self._worlds = np.append(self._islands, islands), np.append(self._worlds, worlds)

        # Some worlds are easier than others, so a life is set against the good lives in its own.
        self._scores, lived = self._fitness.copy(), np.isfinite(self._fitness)
        for world in np.unique(self._worlds[lived]):
            there = lived & (self._worlds == world)
            self._scores[there] -= np.quantile(self._fitness[there], 0.75)
        self._order = best_first(self._scores)
        if lived.any():
            run.lead(self._points[self._order[0]], len(points))

    def elite(self, island: int, count: int) -> Points:
        return self._points[self._best(island, count)]

    def promise(self, island: int, count: int) -> float:
        return float(self._scores[self._best(island, count)].mean())

    def _best(self, island: int, count: int) -> NDArray[np.int64]:
        return np.asarray(self._order[self._islands[self._order] == island][:count])


def points_for(candidates: int) -> int:
    """How many points in all follow from a random field of `candidates`."""
    return math.ceil(candidates / _RANDOM_SHARE / (1 - _SECOND_ROUND))


def explore(run: Run, points: int) -> Asking[list[Points]]:
    """Tries at most that many `points`, and gives each island's best ones, from the most promising island down."""
    dimensions, archive = run.problem.dimensions, Archive(run)
    first_round = int(points * (1 - _SECOND_ROUND))
    islands = np.arange(np.clip(first_round // (_POINTS_PER_DIMENSION * dimensions), 1, _MOST_ISLANDS))
    first_round = first_round if len(islands) > 1 else points
    run.candidates = run.problem.candidates or int(first_round * _RANDOM_SHARE)
    islands = islands[: max(run.candidates // 4, 1)]
    parents = max(min(int(2.7 * dimensions), run.candidates // len(islands) // 4), 4)

    yield from archive.add(run.rng.random((run.candidates, dimensions)), np.resize(islands, run.candidates))
    rounds = [(len(islands), first_round - run.candidates), (math.ceil(len(islands) / 4), points - first_round)]
    for count, allowance in rounds:
        children = allowance // _GENERATIONS // count
        for _ in range(_GENERATIONS if children > 0 else 0):
            bred = [_breed(archive.elite(island, parents), children, run.rng) for island in islands[:count]]
            yield from archive.add(np.vstack(bred), islands[:count].repeat(children))
        islands = islands[best_first(np.array([archive.promise(island, parents // 3 + 1) for island in islands]))]
    return [archive.elite(island, parents) for island in islands]


def _breed(elite: Points, count: int, rng: np.random.Generator) -> Points:
    """A child is a parent, mostly one of the best, with half its coordinates moved by a difference of two others."""
    parents = elite[(len(elite) * rng.random(count) ** 2).astype(np.int64)]
    one, other = elite[rng.integers(len(elite), size=(2, count))]
    moves = (one - other) / 2 + rng.normal(0, 0.02, parents.shape)
    return np.asarray(np.clip(parents + moves * (rng.random(parents.shape) < 0.5), 0, 1))
