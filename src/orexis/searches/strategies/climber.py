"""Local refinement: a Gaussian cloud of points, whose centre climbs a surrogate of fitness.

The cloud's shape follows the surrogate's curvature, as in natural evolution strategies (Wierstra et al. 2014), with a
bonus for entropy. So noise can't shrink it to a point, and it stays long along ridges.
"""

import math

import numpy as np
from numpy.typing import NDArray

from orexis.searches.run import Asking, Points, Run, balanced
from orexis.searches.strategies.surrogate import Surrogate

_POINTS_PER_DIMENSION = 35  # below this, more points teach more than more lifetimes each
_MOST_POINTS = 5_000  # and 15 d³ in d dimensions: beyond that, steadier points teach more
_REMEMBERED = 3_000
_UPDATES = 40  # of the surrogate, each generation
_STRIDES = 3  # of the centre and of the shape, each generation
_STRIDE = 0.4  # in the cloud's standard deviations
_RESHAPING = 0.15
_CLIFF = 8  # units of fitness, below which a loss counts by its logarithm
_WIDTHS = (1e-7, 0.5)


class Climber:
    """`trail` holds each centre in turn."""

    def __init__(self, run: Run, cloud: Points) -> None:
        self._run, self._dimensions = run, run.problem.dimensions
        self.trail = [cloud.mean(axis=0)]
        covariance = np.atleast_2d(np.cov(cloud.T))
        # A few points, which may be close kin, say little of how narrow the cloud should be.
        floor = 0.01 * self._dimensions / len(cloud) * covariance.diagonal() + max(0.4 / len(cloud) ** 2, 1e-3) ** 2
        self._axes = np.linalg.cholesky(covariance + np.diag(floor))
        self._surrogate = Surrogate(self._dimensions, run.rng)
        # The surrogate sees points as they lay in the cloud when it last learned.
        self._origin, self._inverse = self.trail[0], np.linalg.inv(self._axes)
        self._points, self._gains = np.zeros((0, self._dimensions)), np.zeros(0)
        self._middle = 0.0
        self._unit = 0.0  # of fitness: how far apart a generation's points lie

    def settled(self, share: float) -> NDArray[np.float64]:
        """The mean of the last `share` of the trail, which is steadier than its end."""
        return np.asarray(np.mean(self.trail[-max(int(share * len(self.trail)), 1) :], axis=0))

    def climb(self, budget: int, bonuses: tuple[float, float]) -> Asking[None]:
        """Spends at most `budget`, while the bonus for entropy goes from the first of `bonuses` to the second."""
        run, problem, dimensions = self._run, self._run.problem, self._dimensions
        most = budget / (_POINTS_PER_DIMENSION * dimensions)
        fewest = budget / min(15 * max(dimensions, 2) ** 3, _MOST_POINTS)
        # Whole laps make generations comparable, which is worth a few points.
        lifetimes = balanced(most if most < 0.6 * problem.lap else max(fewest, problem.lap), problem)
        size = int(max(math.sqrt(budget / lifetimes * dimensions / 20), 1.5 * math.sqrt(dimensions) + 3))
        # A unit spans more dimensions' worth of curvature in a larger space.
        scale = min(3 / math.sqrt(dimensions), 1)
        for bonus in scale * np.geomspace(*bonuses, budget // lifetimes // size):
            points = np.clip(self.trail[-1] + run.rng.normal(size=(size, dimensions)) @ self._axes.T, 0, 1)
            points[0] = self.trail[-1]
            scores = (yield from run.live(points, lifetimes)).scores
            if np.isfinite(scores[0]):
                run.lead(self.settled(0.1), size)
            evidence = self._learn(points, scores, comparable=lifetimes % problem.lap == 0)
            self._reshape(bonus)
            # A surrogate that has seen little is trusted only nearby.
            self.trail.append(self._uphill(caution=0.02 + dimensions / evidence))

    def _learn(self, points: Points, scores: NDArray[np.float64], comparable: bool) -> float:
        """Fits the surrogate, and gives the number of points that it rests on."""
        lived = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.zeros(1)
        middle, top = np.quantile(lived, [0.5, 0.9])
        # Rare failures widen the unit, or they would count for too little beside small steady gains.
        spread = float(max(top - middle, lived.std() / 2))
        self._unit = 0.8 * self._unit + 0.2 * spread if self._unit else spread
        unit, new = self._unit or 1.0, len(points)

        self._surrogate.rebase((self._inverse @ self._axes).T, self._local(self.trail[-1]))
        self._origin, self._inverse = self.trail[-1], np.linalg.inv(self._axes)
        # Gains count from the latest median. If generations live in different worlds, only differences within one tell.
        expected = float(np.median(self._surrogate(self._local(points))))
        level = (middle - self._middle) / unit if comparable and len(self._gains) else expected
        self._middle = middle
        self._surrogate.lower(level)
        self._points = np.vstack([self._points, points])[-max(_REMEMBERED, new) :]
        self._gains = np.append(self._gains - level * unit, scores - middle)[-len(self._points) :]

        inputs = self._local(self._points)
        relevance = 1 / (1 + ((inputs**2).mean(axis=1) / 3) ** 3)
        near = relevance > 0.05
        # A very deep cliff would swamp the fit.
        targets = np.clip(np.nan_to_num(self._gains / unit, neginf=-10), -1e3, 1e3)
        targets = np.where(targets < -1, _CLIFF * np.arcsinh((targets + 1) / _CLIFF) - 1, targets)
        self._surrogate.fit(inputs[near], targets[near], relevance[near], _UPDATES * (3 if len(self.trail) < 3 else 1))
        self._gains[-new:] -= unit * np.median(targets[-new:] - self._surrogate(inputs[-new:]))
        return float(relevance.sum())

    def _reshape(self, bonus: float) -> None:
        for _ in range(_STRIDES):
            steps, values = self._probe(self.trail[-1], 1, pairs=500, wall=0.2, caution=0)
            curvature = (steps.T * values) @ steps / len(steps) + bonus * np.eye(self._dimensions)
            rates, directions = np.linalg.eigh(curvature / max(values.std(), 0.5))
            self._axes = self._axes @ (directions * np.exp(_RESHAPING * rates)) @ directions.T
        left, widths, right = np.linalg.svd(self._axes)
        self._axes = (left * np.clip(widths, *_WIDTHS)) @ right

    def _uphill(self, caution: float) -> NDArray[np.float64]:
        centre = self.trail[-1]
        for _ in range(_STRIDES):
            steps, values = self._probe(centre, _STRIDE, pairs=200, wall=0.05, caution=caution)
            centre = centre + _STRIDE * self._axes @ (values @ steps) / len(steps) / (values.std() or 1)
        return np.asarray(np.clip(centre, 0, 1))

    def _probe(
        self, centre: NDArray[np.float64], width: float, pairs: int, wall: float, caution: float
    ) -> tuple[Points, NDArray[np.float64]]:
        """Random steps from `centre`, and what the surrogate makes of each, less a cost for leaving the cube."""
        half = self._run.rng.normal(size=(pairs, self._dimensions))
        steps = np.vstack([half, -half])
        points = centre + width * steps @ self._axes.T
        inside = np.clip(points, 0, 1)
        costs = wall * (points - inside) ** 2 / (self._axes**2).sum(axis=1) + caution * self._local(points) ** 2
        values = self._surrogate(self._local(inside)) - costs.sum(axis=1)
        return steps, values - values.mean()

    def _local(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray((points - self._origin) @ self._inverse.T)
