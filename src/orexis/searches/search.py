"""`search`: the reward under which a learner earns the most fitness."""

import os
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from orexis.core.errors import InputError, whole_number
from orexis.core.progress import Meter, Progress
from orexis.core.store import open_store
from orexis.core.workers import worker_pool
from orexis.searches.adaptation import LEAST_PACING, adapted_from
from orexis.searches.choosing import choose, try_plain_rewards
from orexis.searches.confirming import Choice, Stage, conclude
from orexis.searches.explanation.unseen import split
from orexis.searches.gradient import follow_gradient
from orexis.searches.gradients.designing import differentiable
from orexis.searches.judge import engine_for, evenly
from orexis.searches.play_off import is_beaten
from orexis.searches.result import SearchResult
from orexis.searches.run import Problem
from orexis.searches.sizes import default_budget, default_confirmation
from orexis.searches.space import SearchSpace
from orexis.searches.strategies.methods import MOST_BUDGET, STRATEGIES, check_budget, check_names, checked_candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.compiled.identity import described
from orexis.simulation.evaluation import MOST_LIFETIMES
from orexis.simulation.outside.evaluation import check_compiled
from orexis.tasks.builtin import load_any_task
from orexis.tasks.outside_task import OutsideTask
from orexis.tasks.task import TaskLike

_PACING = 0.1  # of a gradient search's lifetimes, spent again on the rate for adapting within a life


class Asked(NamedTuple):
    method: str
    objective: str
    candidates: int | None
    budget: int | None
    hold_out: int


def search(
    world: TaskLike,
    *,
    method: str = "auto",
    objective: str = "mean",
    candidates: int | None = None,
    budget: int | None = None,
    minutes: float | None = None,
    lifetimes: int | None = None,
    hold_out: int = 0,
    explain: bool = True,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    timeout: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> SearchResult | Any:
    """Searches rewards and the learner's settings, then rewards of fitness alone just as hard.

    `objective` is the `mean` over the family's worlds, or the `worst` of them. `budget` caps the lifetimes spent on
    choosing the winner, and `hold_out` of the worlds are kept from that choice. Both winners are then confirmed on
    `lifetimes` fresh ones, and with `explain` explained and profiled. Whatever `settings` gives is held fixed.

    Results are kept in `folder` as they come, and the same call resumes from them.

    An outside learner gives an `OutsideSearch`. It takes `minutes` for the whole search, and `timeout` seconds a life.
    """
    check_names(method, objective, (*STRATEGIES, "gradient"))
    candidates, task = checked_candidates(candidates), load_any_task(world, settings)
    if isinstance(task, OutsideTask):
        from orexis.searches.outside.search import check_usual, search_outside  # which loads Optuna

        check_usual(method=(method, "auto"), objective=(objective, "mean"), hold_out=(hold_out, 0))
        with worker_pool(workers, executor, cluster, device) as pool:
            return search_outside(task, candidates, budget, minutes, lifetimes, seed, pool, timeout, folder, progress)
    check_compiled(minutes=minutes, timeout=timeout)
    task.space.check_has_fitness()
    if method == "gradient":
        task = differentiable(task)
    with worker_pool(workers, executor, cluster, device) as pool:
        engine, worlds = Engine(task, seed, pool), len(task.family.worlds)
        if lifetimes is None:
            lifetimes = default_confirmation(engine.effort, worlds)
        # The worst world can't be judged without an interval in every one.
        lifetimes = whole_number("lifetimes", lifetimes, 2 * worlds if objective == "worst" else 2, MOST_LIFETIMES)
        budget = None if budget is None else whole_number("budget", budget, 1, MOST_BUDGET)
        asked = Asked(method, objective, candidates, budget, whole_number("hold_out", hold_out, 0, 10**9))

        search = {} if folder is None else described(task, engine.seed) | asked._asdict() | {"lifetimes": lifetimes}
        with open_store(folder, search) as store:
            engine = engine.keeping(store)
            result = conclude(engine, _choose(engine, asked, lifetimes, progress), lifetimes, explain, progress)
            if method != "gradient":
                return result
            pacing = max(int(_PACING * result.lifetimes), LEAST_PACING)
            return replace(result, adapting=adapted_from(result.baseline.confirmed, engine, {}, pacing, progress))


def _choose(engine: Engine, asked: Asked, confirming: int, progress: Progress | None) -> Choice:
    task, (method, objective, candidates, given_budget, hold_out) = engine.task, asked
    searched, held_out = split(task.family, hold_out, engine.seed)
    seen = replace(task, family=searched) if held_out else task
    chooser = engine_for(evenly(seen), engine)
    every, of_fitness = SearchSpace.of_all_rewards(chooser), SearchSpace.of_fitness_rewards(chooser)
    if not every.dimensions:
        raise InputError("There is nothing to search: no weight is ever paid, and no setting is free.")
    budget = given_budget or default_budget(every.dimensions, engine.effort, method, candidates)

    def stages(space: SearchSpace, name: str) -> tuple[int, list[Stage]]:
        problem = Problem(space.signed, searched.probabilities, objective, budget, engine.seed, candidates)
        check_budget(problem, method)
        meter = Meter(progress, f"Searching for the {name}", budget)
        if method == "gradient" and space is every:
            run = follow_gradient(problem, chooser, every, of_fitness, meter)
        else:  # fitness alone leaves too few weights to need a gradient
            run = choose(STRATEGIES.get(method, STRATEGIES["auto"]), problem, chooser, space, meter)
        if space is of_fitness:
            try_plain_rewards(run, chooser, space)
        return run.candidates, [Stage(space.at(point[np.newaxis]), *counts) for point, *counts in run.leaders]

    field, best = stages(every, "reward")
    if np.array_equal(every.directions, of_fitness.directions):
        return Choice(method, objective, field, best, best, held_out)
    baseline = stages(of_fitness, "baseline")[1]
    judging = engine_for(seen, engine) if objective == "mean" and searched.weights else chooser
    if gave_way := is_beaten(best[-1].leader, baseline[-1].leader, judging, objective, confirming):
        best[-1] = best[-1]._replace(leader=baseline[-1].leader)
    return Choice(method, objective, field, best, baseline, held_out, gave_way)
