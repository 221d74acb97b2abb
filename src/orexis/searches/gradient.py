"""A search that follows the gradient: lives propose rewards, by adapting theirs, and a race picks among them.

The gradient is noisy, and sees only a short way ahead, so it often points the right way and then goes too far. Each
round therefore tries many rates at once, and keeps a new reward only if it does better when held fixed.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from orexis.core.errors import InputError
from orexis.core.progress import Meter
from orexis.searches.adaptation import paced
from orexis.searches.choosing import answered, choose, lived_by
from orexis.searches.gradients.designing import with_designer
from orexis.searches.run import Asking, Points, Problem, Run
from orexis.searches.space import SearchSpace
from orexis.searches.strategies.auto import auto
from orexis.searches.strategies.race import halve
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine

_OPENING = 0.35  # of the budget, for finding the reward of fitness alone to start from
_LEAST_BUDGET = 120
_PACES = np.array(list(product(np.geomspace(1e-7, 1e-2, 6), (0.5, 0.9, 0.99))))
_ROUNDS = 5
_LEAST_IN_A_ROUND = 200
_ADAPTING = 0.25  # of a round
_OTHER_SETTINGS, _THEIR_SPREAD = 16, 0.08


def follow_gradient(problem: Problem, engine: Engine, every: SearchSpace, of_fitness: SearchSpace, meter: Meter) -> Run:
    if problem.objective != "mean" or problem.candidates:
        raise InputError(
            "The gradient is that of mean fitness, from one start. Leave out the objective and candidates."
        )
    if problem.budget < _LEAST_BUDGET:
        raise InputError(f"A gradient search needs a budget of at least {_LEAST_BUDGET} lifetimes.")
    first = replace(problem, signed=of_fitness.signed, budget=int(_OPENING * problem.budget))
    opening, run = choose(auto, first, engine, of_fitness, meter), Run(problem)
    start = opening.leaders[-1].point
    start = every.point_of(of_fitness.at(start[np.newaxis]).weights, start[len(of_fitness.directions) :])[0]
    run.reserve(1, opening.spent)
    run.lead(start, opening.candidates)

    designing = Engine(with_designer(engine.task), engine.seed, engine.workers)
    answered(_climb(run, start, every, designing, meter), lived_by(engine, every, meter))
    return run


def _climb(run: Run, start: Points, space: SearchSpace, designing: Engine, meter: Meter) -> Asking[None]:
    point = start
    for rounds_left in range(min(max(run.left // _LEAST_IN_A_ROUND, 1), _ROUNDS), 0, -1):
        share = run.left // rounds_left
        lifetimes = run.reserve(len(_PACES), max(int(_ADAPTING * share / len(_PACES)), 1))
        field = np.vstack([point, _proposed(point, space, designing, lifetimes, meter), _nearby(run, point)])
        share -= len(_PACES) * len(lifetimes)
        run.candidates += len(field)
        point = field[(yield from halve(run, field, share))[0]]


def _proposed(point: Points, space: SearchSpace, designing: Engine, lifetimes: range, meter: Meter) -> Points:
    """Where each pace leads on average, and a third of the way there."""
    learner, settings = space.at(point[np.newaxis]), designing.task.agent.records(1)
    for name in space.task.tunable:
        settings[name] = learner.settings[name]
    learned = designing.adapt(paced(Candidates(learner.weights, settings), _PACES), lifetimes, meter.advance)[1]
    ends = space.point_of(np.nan_to_num(learned.mean(axis=1)), point[len(space.directions) :])
    return np.vstack([ends, point + (ends - point) / 3])


def _nearby(run: Run, point: Points) -> Points:
    """The same reward with other settings of the learner, which have no gradient."""
    is_setting = ~run.problem.signed
    steps = run.rng.normal(0, _THEIR_SPREAD, (_OTHER_SETTINGS * bool(is_setting.any()), len(point)))
    return (point + steps * is_setting).clip(0, 1)
