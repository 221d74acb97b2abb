"""Runs a strategy against the engine. This is all that a search's budget pays for."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from orexis.core.estimate import mean_of
from orexis.core.progress import Meter
from orexis.searches.run import Asking, Points, Problem, Returned, Run, Strategy
from orexis.searches.space import SearchSpace
from orexis.simulation.compiled.engine import Engine

_TRIALS, _LEAST_IN_A_TRIAL = 8, 4

Answer = Callable[[Points, range], NDArray[np.float64]]


def choose(strategy: Strategy, problem: Problem, engine: Engine, space: SearchSpace, meter: Meter) -> Run:
    """`engine`'s family must weigh its worlds evenly, whatever their probabilities in `problem`."""
    run = Run(problem)
    answered(strategy(run), lived_by(engine, space, meter))
    return run


def try_plain_rewards(run: Run, engine: Engine, space: SearchSpace) -> None:
    """Puts no reward at all, or fitness itself, in the lead if it is surely better. Exact zeros make ties, which make
    a learner act at random as no nearby reward does, so a method could miss them."""
    leader, problem = run.leaders[-1], run.problem
    itself = np.array(space.task.space.named.get("fitness", space.directions[0]), np.float64)
    plain = np.array([0 * itself, itself / (np.abs(itself @ np.linalg.pinv(space.directions)).max() or 1)])
    rivals = np.vstack([leader.point, space.point_of(plain, leader.point[len(space.directions) :])])
    lifetimes = max(problem.lap, _LEAST_IN_A_TRIAL // problem.lap * problem.lap)
    trial = Run(replace(problem, budget=len(rivals) * _TRIALS * lifetimes))
    answer = lived_by(engine, space, Meter(None, "", 1))
    scores = np.array([answered(trial.live(rivals, lifetimes), answer).scores for _ in range(_TRIALS)]).T
    gains = [mean_of(each - scores[0]).low for each in scores]
    run.leaders[-1] = leader._replace(point=rivals[np.argmax(gains)])


def lived_by(engine: Engine, space: SearchSpace, meter: Meter) -> Answer:
    return lambda points, lifetimes: engine.live(space.at(points), lifetimes, None, meter.advance)[:, :, 0]


def answered(requests: Asking[Returned], answer: Answer) -> Returned:
    # The matrices are small, so threads would only contend, and could change the rounding.
    with threadpool_limits(1, "blas"):
        try:
            request = next(requests)
            while True:
                request = requests.send(answer(*request))
        except StopIteration as end:
            returned: Returned = end.value
            return returned
