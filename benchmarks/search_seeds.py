"""How the default search's winner in Boxes varies with the seed: python benchmarks/search_seeds.py [FIRST COUNT].

Each winner is the one that `orexis search boxes --budget 50000 --seed N` confirms, with the same figure.
"""

import statistics
import sys

import numpy as np

from orexis.core.progress import Meter
from orexis.searches.choosing import choose
from orexis.searches.run import Problem
from orexis.searches.space import SearchSpace
from orexis.searches.strategies.auto import auto
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.evaluation import assess
from orexis.tasks.builtin import load_task

BUDGET, CONFIRMATION = 50_000, 5_000

if __name__ == "__main__":
    first, count = map(int, sys.argv[1:] or (0, 10))
    task, found, quiet = load_task("boxes"), [], Meter(None, "", 1)
    for seed in range(first, first + count):
        engine = Engine(task, seed)
        space = SearchSpace.of_all_rewards(engine)
        run = choose(auto, Problem(space.signed, task.family.probabilities, "mean", BUDGET, seed), engine, space, quiet)
        fitness = assess(engine, space.at(run.leaders[-1].point[np.newaxis]), CONFIRMATION, quiet).fitness
        found.append(fitness.value)
        print(f"seed {seed}: {fitness} on {run.spent:,} lifetimes", flush=True)
    print(f"median {statistics.median(found):.1f}, least {min(found):.1f}, most {max(found):.1f}")
