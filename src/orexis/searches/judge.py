"""Lives out the lifetimes that test or explain a winner, which neither the search nor its confirmation has seen."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from orexis.core.estimate import Estimate
from orexis.core.progress import Meter
from orexis.searches.objectives import Lives, advantage, score
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.compiled.lifetime_seeds import SEARCH_LIFETIMES
from orexis.tasks.task import Task
from orexis.worlds.world import Family

_EXPLAINING_LIFETIMES, PLAY_OFF_LIFETIMES = 2 * SEARCH_LIFETIMES, 3 * SEARCH_LIFETIMES
_LEAST_LIFETIMES, _MOST_LIFETIMES = 6, 5_000


class Judge:
    def __init__(self, engine: Engine, objective: str, meter: Meter, first: int = _EXPLAINING_LIFETIMES) -> None:
        self.engine, self.objective, self.meter = engine, objective, meter
        self._worlds = len(engine.task.family.worlds)
        self._next = first + -first % self._worlds

    def fresh(self, wanted: float) -> range:
        """About that many new lifetimes: whole laps of the worlds, and enough for an interval in each."""
        laps = max(int(np.clip(wanted, _LEAST_LIFETIMES, _MOST_LIFETIMES)) // self._worlds, 2)
        first, self._next = self._next, self._next + laps * self._worlds
        return range(first, self._next)

    def live(self, candidate: Candidates, lifetimes: range) -> Lives:
        fitness = self.engine.live(candidate, lifetimes, None, self.meter.advance)[0, :, 0]
        return Lives(fitness, self.engine.worlds(lifetimes), self.engine.task.family.probabilities)

    def score(self, lives: Lives) -> Estimate:
        return score(self.objective, lives).clipped(*self.engine.fitness_bounds(self.engine.task.family.life.steps))

    def loss(self, winner: Lives, rival: Candidates, lifetimes: range) -> Estimate:
        """How far `rival` falls short of the `winner` of those lifetimes."""
        return advantage(self.objective, winner, self.live(rival, lifetimes))

    def in_family(self, family: Family) -> "Judge":
        task = judged_on(replace(self.engine.task, family=family), self.objective)
        return Judge(engine_for(task, self.engine), self.objective, self.meter, self._next)


def judged_on(task: Task, objective: str) -> Task:
    """The worst world counts however rare it is, so for `worst` all are visited alike."""
    return task if objective == "mean" else evenly(task)


def evenly(task: Task) -> Task:
    return task if task.family.weights is None else replace(task, family=replace(task.family, weights=None))


def engine_for(task: Task, like: Engine) -> Engine:
    return like if task is like.task else Engine(task, like.seed, like.workers)


def reweighted(candidate: Candidates, weights: NDArray[np.float64]) -> Candidates:
    return replace(candidate, weights=weights[np.newaxis] + 0.0)
