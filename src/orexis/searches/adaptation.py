"""`adapt`: lives in which a designer changes the reward as they go, along the gradient of fitness."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.space import Reward
from orexis.core.errors import InputError, whole_number
from orexis.core.estimate import Estimate, stratified_mean
from orexis.core.progress import Meter, Progress
from orexis.core.result import Result, Summary, counted
from orexis.searches.choosing import answered
from orexis.searches.gradients.designing import differentiable, with_designer
from orexis.searches.judge import engine_for, evenly
from orexis.searches.run import Problem, Run
from orexis.searches.strategies.methods import MOST_BUDGET
from orexis.searches.strategies.race import halve
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.evaluation import MOST_LIFETIMES, Evaluation, assess
from orexis.tasks.builtin import load_task
from orexis.tasks.task import TaskLike

RATES = (1e-7, 1e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
DECAYS = (0.4, 0.7, 0.9, 0.99)
_PACES = {"rate": RATES, "decay": DECAYS}
LEAST_PACING = len(RATES) * len(DECAYS)
_MOST_REPORTED = 200  # lifetimes whose last weights are averaged
_MOST_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Adaptation(Result):
    """`adapted` and `fixed` lived the same lifetimes from the same reward. `learned` has the weights at life's end."""

    rate: float
    decay: float
    adapted: Evaluation
    fixed: Evaluation
    difference: Estimate
    learned: tuple[Estimate, ...]

    @property
    def fitness(self) -> Estimate:
        return self.adapted.fitness

    @property
    def verdict(self) -> str:
        return (
            f"Adapting the reward within each life, at rate {self.rate:g} and decay {self.decay:g}, earns "
            f"{self.fitness}: a difference of {self.difference} from leaving it as it starts."
        )

    def outcome_to_dict(self) -> dict[str, Any]:
        estimates = {"fitness": self.fitness, "difference": self.difference}
        learned = {"rate": self.rate, "decay": self.decay, "learned": [each.to_dict() for each in self.learned]}
        return {name: each.to_dict() for name, each in estimates.items()} | learned

    def to_dict(self) -> dict[str, Any]:
        run = {"lifetimes": self.fixed.lifetimes, "seed": self.fixed.seed, "fixed": self.fixed.outcome_to_dict()}
        return self.fixed.task.to_dict() | run | self.outcome_to_dict()

    def summary(self) -> Summary:
        weights = list(zip(self.fixed.task.space.names, self.fixed.reward, self.learned, strict=True))
        moved = sorted(weights, key=lambda each: -abs(each[2].value - each[1]))[:_MOST_SHOWN]
        rows = [[name, f"{first:+g}", str(last)] for name, first, last in weights if (name, first, last) in moved]
        hidden = f" The {len(rows)} weights that moved most are shown." if len(rows) < len(weights) else ""
        return Summary(
            f"A reward that adapts, in {self.fixed.task.name}",
            [["Reward for", "At birth", "At the end [95% interval]"], *rows],
            [self.verdict, f"Over {counted(self.fixed.lifetimes, 'lifetime')}, with seed {self.fixed.seed}.{hidden}"],
        )


def adapt(
    world: TaskLike,
    reward: Reward = "fitness",
    *,
    rate: float | None = None,
    decay: float | None = None,
    budget: int = 400,
    lifetimes: int = 200,
    seed: int = 0,
    workers: int | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Adaptation:
    """PGRD for a planner, or a learned intrinsic reward for an actor-critic, starting each life from `reward`.

    `rate` is the size of the weights' steps, and `decay` is that of their trace. Those not given are chosen on up to
    `budget` other lifetimes.
    """
    lifetimes = whole_number("lifetimes", lifetimes, 2, MOST_LIFETIMES)
    budget = whole_number("budget", budget, LEAST_PACING, MOST_BUDGET)
    task = differentiable(load_task(world, settings))
    start = Candidates.one(task.space.weights(reward), task.agent)
    if np.abs(start.weights).max() > 1:
        raise InputError("An adapting reward keeps its weights within ±1, so it must start there.")
    given = {name: value for name, value in {"rate": rate, "decay": decay}.items() if value is not None}
    engine = Engine(task, seed, workers)
    fixed = assess(engine, start, lifetimes, Meter(progress, "Living with the reward fixed", lifetimes))
    return adapted_from(fixed, engine, given, budget, progress)


def adapted_from(
    fixed: Evaluation, engine: Engine, given: Mapping[str, float], budget: int, progress: Progress | None
) -> Adaptation:
    """Lives `fixed`'s lifetimes again, with a designer."""
    task = with_designer(replace(engine.task, agent=fixed.agent))
    task = replace(task, agent=task.agent.changed("adapting", given))
    designing, start = Engine(task, engine.seed, engine.workers), Candidates.one(np.array(fixed.reward), task.agent)
    paces = np.array(list(product(*([given[x]] if x in given else usual for x, usual in _PACES.items()))), float)
    if len(paces) > 1:
        run = Run(Problem(np.zeros(2, np.bool_), task.family.probabilities, "mean", budget, engine.seed))
        meter = Meter(progress, "Choosing the rate", budget)
        race, even = halve(run, paces, budget), engine_for(evenly(task), designing)
        paces = paces[answered(race, lambda x, lives: even.adapt(paced(start, x), lives, meter.advance)[0])]
    winner, count = paced(start, paces[:1]), fixed.lifetimes

    reported = range(min(count, _MOST_REPORTED))
    meter = Meter(progress, "Living as the reward adapts", count + len(reported))
    adapted, last = assess(designing, winner, count, meter), designing.adapt(winner, reported, meter.advance)[1][0]

    def mean(sample: NDArray[np.float64]) -> Estimate:
        return stratified_mean(sample, engine.worlds(range(len(sample))), task.family.probabilities)

    difference, learned = mean(adapted.fitness_by_lifetime - fixed.fitness_by_lifetime), tuple(map(mean, last.T))
    return Adaptation(float(paces[0, 0]), float(paces[0, 1]), adapted, fixed, difference, learned)


def paced(one: Candidates, paces: NDArray[np.float64]) -> Candidates:
    """Copies of a designer, one for each row of a rate and a decay."""
    copies = one[np.zeros(len(paces), np.int64)]
    copies.settings["rate"], copies.settings["decay"] = paces.T
    return copies
