"""The default strategy: explore on islands, scout with CMA-ES, refine the better find, and check that it helped."""

from functools import partial

import numpy as np

from orexis.core.estimate import mean_of
from orexis.searches.run import Asking, Points, Run, balanced
from orexis.searches.strategies.climber import Climber
from orexis.searches.strategies.cma import MOST_DIMENSIONS, evolve, scout
from orexis.searches.strategies.folding import positions_of, unfolded, weights_at
from orexis.searches.strategies.islands import explore, points_for
from orexis.searches.strategies.race import halve, race

# Shares of the budget.
_EXPLORING, _HEATS, _SCOUTING, _RACE, _FINAL = 0.28, 0.14, 0.26, 0.015, 0.02
_SIFTING, _STRETCHING = 0.1, 0.05  # shares of what the islands spent
_MOST_SCOUTED = 250  # trials for each dimension
_MOST_HEATS = 4
_MOST_CLIMBED = 16  # dimensions: the surrogate can't follow curvature in more, so CMA-ES takes over
_MOST_COORDINATES = 10**7  # that the islands keep in memory, unless a larger field is asked for
_FEWEST_POINTS = 25  # for each dimension, that a search or a heat needs to do more than race
_WARM, _COOL = 0.2, 0.1  # the bonuses for entropy
_STRETCH_TRIALS = 100
_LAST_TRIALS = 8


def auto(run: Run) -> Asking[None]:
    problem, dimensions = run.problem, run.problem.dimensions
    run.unfold = partial(unfolded, problem.signed)
    affordable = problem.budget // problem.least
    points = min(int(_EXPLORING * affordable), _MOST_COORDINATES // dimensions)
    if problem.candidates:
        points = min(max(points, points_for(problem.candidates)), int(0.6 * affordable))
    can_refine = dimensions <= MOST_DIMENSIONS and affordable >= _FEWEST_POINTS * (dimensions + 1)
    if not (can_refine and 4 <= (problem.candidates or 4) <= points):
        yield from race(run)
        return

    clouds = yield from explore(run, points)
    explored, reserve = run.spent, max(int(_FINAL * problem.budget), 9 * problem.least)
    clouds = yield from _stretched_if_harmless(run, clouds, int(_STRETCHING * explored))
    if dimensions > _MOST_CLIMBED:
        cloud = clouds[(yield from _steadiest(run, clouds))]
        found, _ = yield from evolve(run, cloud.mean(axis=0), max(cloud.std(axis=0).mean(), 0.05), run.left - reserve)
        yield from _defend(run, [*found, cloud[0]])
        return
    islander = yield from _best_climber(run, clouds, int(_SIFTING * explored))
    # One lucky island may lie far from the best of a broad slope, and a climber travels slowly.
    scouting = min(int(_SCOUTING * affordable), _MOST_SCOUTED * dimensions) * problem.least
    rivals = [Climber(run, (yield from scout(run, min(scouting, (run.left - reserve) // 2)))), islander]
    starts = [each.settled(0.1) for each in rivals]
    climber = rivals[(yield from _race(run, starts, int(_FINAL * problem.budget)))[0]]
    yield from climber.climb(run.left - reserve, (_WARM, _COOL))
    yield from _defend(run, [climber.settled(0.2), *starts])


def _best_climber(run: Run, clouds: list[Points], sifting: int) -> Asking[Climber]:
    """The islands' best hope."""
    problem, steadiest = run.problem, (yield from _steadiest(run, clouds))
    heat = _FEWEST_POINTS * problem.dimensions * max(min(problem.lap, 12), problem.least)
    heats = min(int(_HEATS * problem.budget / heat), _MOST_HEATS, len(clouds))
    if heats < 2:
        # With no second chance, the cloud is first rid of the points that were merely lucky.
        ranking = yield from _race(run, list(clouds[steadiest]), sifting)
        return Climber(run, clouds[steadiest][ranking[: max(len(ranking) // 2, 4)]])

    # The island with the best mean runs against those with the best single lives.
    climbers = [Climber(run, clouds[island]) for island in list(dict.fromkeys([steadiest, *range(heats)]))[:heats]]
    for climber in climbers:
        yield from climber.climb(int(_HEATS * problem.budget / heats), (_WARM, _WARM))
    return climbers[(yield from _race(run, [each.settled(0.1) for each in climbers], int(_RACE * problem.budget)))[0]]


def _steadiest(run: Run, clouds: list[Points]) -> Asking[int]:
    if len(clouds) == 1:
        return 0
    return (yield from _race(run, [cloud.mean(axis=0) for cloud in clouds], int(_RACE * run.problem.budget)))[0]


def _defend(run: Run, finalists: list[Points]) -> Asking[None]:
    """The first rests on far more lifetimes than are left, so it wins unless it fails or another is surely better."""
    each = run.left // len(finalists)
    # A rare world can turn the verdict, so where worlds are uneven each trial visits them all.
    fewest = 1 if run.problem.is_even else min(run.problem.lap, each)
    lifetimes, trials = max(balanced(each / _LAST_TRIALS, run.problem), fewest), []
    for _ in range(each // lifetimes):
        trials.append((yield from run.live(np.array(finalists), lifetimes)).scores)
    scores = np.array(trials).T
    sound = np.flatnonzero(np.isfinite(scores).all(axis=1))
    if len(sound):
        better = [i for i in sound[1:] if mean_of(scores[i] - scores[sound[0]]).low > 0]
        run.lead(finalists[max(better, key=lambda i: scores[i].sum(), default=sound[0])], len(finalists))


def _race(run: Run, points: list[Points], budget: int) -> Asking[list[int]]:
    budget = max(budget, len(points) * run.problem.least)
    return [int(index) for index in (yield from halve(run, np.array(points), budget))]


def _stretched_if_harmless(run: Run, clouds: list[Points], budget: int) -> Asking[list[Points]]:
    """Most learners care only for the ratios of weights. If a trial agrees, scale is taken out of the search."""
    problem = run.problem
    pairs = min(budget // problem.least // 2, _STRETCH_TRIALS)
    if problem.signed.sum() < 2 or pairs < 3:
        return clouds
    stretched = [_stretched(run, cloud) for cloud in clouds]
    # The first island's points may live more than once.
    plain, wide = (np.resize(each[0], (pairs, problem.dimensions)) for each in (clouds, stretched))
    gains = []
    for group in np.array_split(np.arange(pairs), min(pairs, 12)):
        scores = (yield from run.live(np.vstack([plain[group], wide[group]]), problem.least)).scores
        before, after = scores.reshape(2, -1)
        if (np.isfinite(before) & ~np.isfinite(after)).any():
            return clouds
        gains.append(after[np.isfinite(before)] - before[np.isfinite(before)])
    gained = np.concatenate(gains)
    return stretched if len(gained) > 1 and mean_of(gained).high >= 0 else clouds


def _stretched(run: Run, cloud: Points) -> Points:
    """All at nearly one scale, at which the largest weight is about 0.9."""
    signed = run.problem.signed
    weights = weights_at(cloud[:, signed])
    weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-12)
    weights *= run.rng.normal(0.9, 0.02, (len(cloud), 1)) / max(np.abs(weights.mean(axis=0)).max(), 0.3)
    stretched = cloud.copy()
    stretched[:, signed] = positions_of(np.clip(weights, -1, 1))
    return stretched
