"""CMA-ES (Hansen and Ostermeier 2001)."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.searches.run import Asking, Points, Run, balanced, best_first
from orexis.searches.strategies.race import halve, race

MOST_DIMENSIONS = 500  # a generation takes time in their cube

_WIDTH = 0.25  # at the start
_GENERATIONS_PER_DIMENSION = 10
_FINAL = 0.03  # of the budget, to choose between the last mean and the last leader


def cma(run: Run) -> Asking[None]:
    """From the middle of the cube."""
    problem = run.problem
    if problem.dimensions > MOST_DIMENSIONS:
        raise InputError(f"cma takes at most {MOST_DIMENSIONS} dimensions, not {problem.dimensions:,}. Use auto.")
    budget = problem.budget - max(int(_FINAL * problem.budget), 2)
    finalists, run.candidates = yield from evolve(
        run, np.full(problem.dimensions, 0.5), _WIDTH, budget, problem.candidates
    )
    if run.candidates:
        yield from halve(run, np.array(finalists), min(run.left, problem.budget - budget))
    else:
        yield from race(run)


def evolve(
    run: Run, start: NDArray[np.float64], width: float, budget: int, most: int | None = None
) -> Asking[tuple[list[NDArray[np.float64]], int]]:
    """The last mean and the last leader, and how many points were tried: none, unless two generations fit.

    A generous budget goes to a larger population and more lifetimes for each point, in like measure.
    """
    problem, dimensions, usual = run.problem, max(len(start), 2), _usual_size(len(start))
    plenty = max(budget / (usual * _GENERATIONS_PER_DIMENSION * dimensions * problem.lap), 1)
    size = usual if most else int(usual * min(math.sqrt(plenty), 20))
    affordable = budget / most if most else min(problem.lap * plenty * usual / size, budget / (usual * 15))
    lifetimes = balanced(affordable, problem)
    generations = min(budget // lifetimes, most or budget) // size
    if generations < 2:
        return [start], 0
    spent = run.spent
    mean, populations = yield from _breed(run, start, width, generations, size, lifetimes, leads=True)
    return [mean, populations[-1][0]], (run.spent - spent) // lifetimes


def scout(run: Run, budget: int) -> Asking[Points]:
    """A cloud up the slope from the middle of the cube. Many points with few lifetimes each get there soonest."""
    problem = run.problem
    per_generation = budget / (15 + 2.5 * problem.dimensions)
    lifetimes = balanced(round(math.sqrt(per_generation / 10)), problem)
    size = max(int(per_generation / lifetimes), _usual_size(problem.dimensions))
    middle, generations = np.full(problem.dimensions, 0.5), budget // lifetimes // size
    if not generations:
        return np.clip(run.rng.normal(middle, _WIDTH, (size, len(middle))), 0, 1)
    mean, populations = yield from _breed(run, middle, _WIDTH, generations, size, lifetimes, leads=False)
    return np.asarray(mean + np.vstack([points - points.mean(axis=0) for points in populations]))


def _usual_size(dimensions: int) -> int:
    return 4 + int(3 * math.log(max(dimensions, 2)))


def _breed(
    run: Run, start: NDArray[np.float64], width: float, generations: int, size: int, lifetimes: int, *, leads: bool
) -> Asking[tuple[NDArray[np.float64], deque[Points]]]:
    """The last mean, and the last three generations' points, each from the best down."""
    from cmaes import CMA  # type: ignore[import-untyped]

    dimensions, populations = max(len(start), 2), deque[Points](maxlen=3)  # `cmaes` takes no fewer dimensions
    bounds, seed = np.tile([0.0, 1.0], (dimensions, 1)), int(run.rng.integers(2**31))
    optimiser = CMA(np.resize(start, dimensions), width, bounds, seed=seed, population_size=size)
    for _ in range(generations):
        asked = np.array([optimiser.ask() for _ in range(size)])
        points = asked[:, : len(start)]
        scores = (yield from run.live(points, lifetimes)).scores
        optimiser.tell(list(zip(asked, (-scores).tolist(), strict=True)))
        populations.append(points[best_first(scores)])
        mean = np.clip(optimiser.mean[: len(start)], 0, 1)
        if np.isfinite(scores).all():
            if leads:
                run.lead(mean, size)
            if scores.std() and optimiser.should_stop():
                break
    return mean, populations
