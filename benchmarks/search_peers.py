"""The default search against Optuna's TPE and CMA-ES: python benchmarks/search_peers.py [SEEDS [WORLD...]].

All run on one engine, over the same weights and settings. The peers keep their default settings, and give each trial
six new lifetimes, or one in each world if there are more. They see weights from −1 to 1, as a user would give them.
A second CMA-ES borrows the default's log-like coordinates. Each recommendation is scored on the same fresh lifetimes.
"""

import sys
from functools import partial

import numpy as np
import optuna
from cmaes import CMA
from search_worlds import courier, fishery, key_and_door, river, smithy, workshop

import orexis
from orexis.core.estimate import mean_of
from orexis.core.progress import Meter
from orexis.searches.choosing import choose
from orexis.searches.run import Problem
from orexis.searches.space import SearchSpace
from orexis.searches.strategies.auto import auto
from orexis.searches.strategies.folding import unfolded
from orexis.simulation.compiled.engine import Engine

BUDGETS = np.array([375, 750, 1_500, 3_000, 5_000, 10_000])
SCORING = 600
# Each world's task, and the share of the budgets and of the scoring that it gets.
WORLDS = {name: (partial(orexis.load_task, name), 1) for name in ("boxes", "boxes-constant", "hungry-thirsty")}
WORLDS |= {"foraging": (partial(orexis.load_task, "foraging"), 0.1)}
WORLDS |= {"key-and-door": (key_and_door, 1), "fishery": (fishery, 1), "workshop": (workshop, 1), "river": (river, 1)}
WORLDS |= {"courier": (courier, 1), "smithy": (smithy, 1)}


def trial_lifetimes(run):
    return max(6, run.problem.lap)


def tpe(run):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=run.problem.seed))
    while run.left >= trial_lifetimes(run):
        trial = study.ask()
        point = [trial.suggest_float(f"x{i}", 0, 1) for i in range(run.problem.dimensions)]
        study.tell(trial, (yield from run.live(np.array([point]), trial_lifetimes(run))).scores[0])
        run.lead(np.array(list(study.best_params.values())), 1)


def cma_es(run):
    dimensions = run.problem.dimensions
    optimiser = CMA(np.full(dimensions, 0.5), 0.25, np.tile([0.0, 1.0], (dimensions, 1)), seed=run.problem.seed)
    size = optimiser.population_size
    while run.left >= size * trial_lifetimes(run):
        points = np.array([optimiser.ask() for _ in range(size)])
        optimiser.tell(list(zip(points, -(yield from run.live(points, trial_lifetimes(run))).scores, strict=True)))
        run.lead(np.clip(optimiser.mean, 0, 1), size)


def cma_es_in_logs(run):
    run.unfold = partial(unfolded, run.problem.signed)
    return cma_es(run)


def recommended(task, strategy, budgets, seed):
    """A peer's one run is read at each budget. The default plans for its budget, so it runs afresh for each."""
    engine = Engine(task, seed, workers=1)
    space = SearchSpace.of_all_rewards(engine)
    points = []
    for budget in budgets if strategy is auto else budgets[-1:]:
        problem = Problem(space.signed, task.family.probabilities, "mean", int(budget), seed)
        run = choose(strategy, problem, engine, space, Meter(None, "", 1))
        for limit in [budget] if strategy is auto else budgets:
            points.append(max((x for x in run.leaders if x.spent <= limit), key=lambda x: x.spent).point)
    return space.at(np.array(points))


def compare(name, seeds):
    make, scale = WORLDS[name]
    task, budgets, found = make(), (scale * BUDGETS).astype(int), {}
    judge = Engine(task, seed=10**6, workers=1)
    print(f"\n{name}: mean [95% interval] and median over {seeds} seeds, by lifetimes spent")
    for strategy, rungs in ((auto, 6), (tpe, 4), (cma_es, 6), (cma_es_in_logs, 6)):
        chosen = (recommended(task, strategy, budgets[:rungs], seed) for seed in range(seeds))
        found[strategy] = np.array([judge.live(x, range(int(scale * SCORING))).mean(axis=(1, 2)) for x in chosen]).T
        for budget, fitness in zip(budgets, found[strategy], strict=False):
            print(f"  {strategy.__name__:15}{budget:7,}  {mean_of(fitness)!s:30}{np.median(fitness):,.1f}", flush=True)
    for peer, rung in ((tpe, 3), (cma_es, 3), (cma_es, 5), (cma_es_in_logs, 5)):
        enough = budgets[found[auto].mean(axis=1) >= found[peer][rung].mean()]
        needed = f"{enough[0]:,}" if len(enough) else f"over {budgets[-1]:,}"
        print(f"  To reach the mean of {peer.__name__} at {budgets[rung]:,}, the default needs {needed}.", flush=True)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for world in sys.argv[2:] or WORLDS:
        compare(world, int(sys.argv[1]) if len(sys.argv) > 1 else 10)
