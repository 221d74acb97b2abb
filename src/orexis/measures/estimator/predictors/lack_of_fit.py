"""How much of a fitted rule's error is noise. Near replicates share what the rule misses, but not its noise."""

import math

import numpy as np

from orexis.measures.estimator.series import Codes, Floats

_FEWEST_POINTS = 200


def near_replicates(inputs: Floats) -> Codes:
    """Two rows of steps: each and its nearest neighbour, from the nearest pair on. Exact repeats count once."""
    from scipy.spatial import KDTree

    points, firsts = np.unique(inputs.T, axis=0, return_index=True)
    if len(points) < _FEWEST_POINTS:
        return np.zeros((2, 0), np.intp)
    distances, pairs = KDTree(points).query(points, k=2)
    return np.asarray(firsts[pairs[np.argsort(distances[:, 1], kind="stable")].T])


def misfit_of_amounts(errors: Floats, pairs: Codes) -> float:
    """The nats a step by which the errors pass pure noise, from the nearer half of the pairs."""
    first, second = errors[pairs[:, : pairs.shape[1] // 2]]
    # For normal errors with correlation r, this ratio is centred on (1 − r) / (1 + r), and noise's share is 1 − r.
    ratios = ((first - second) ** 2 + 1e-30) / ((first + second) ** 2 + 1e-30)
    ratio = math.exp(min(np.log(ratios).sum() / max(len(ratios), 1), 0))
    return -math.log(2 * ratio / (1 + ratio)) / 2


def noise_in_answers(answers: Floats, chances: Floats, pairs: Codes) -> tuple[float, float]:
    """The 95% limits on the share of the doubt in `chances` that is noise.

    It is how often near replicates disagree, over how often they would if it all were. The pairs are the nearest that
    hold a quarter of the doubt.
    """
    first, second = chances[pairs]
    doubt = (first * (1 - first)).cumsum()
    is_near = doubt <= doubt[-1:].sum() / 4
    expected = float((first * (1 - second) + second * (1 - first))[is_near].sum())
    if not expected:
        return 1.0, 1.0
    root = math.sqrt(np.count_nonzero(np.diff(answers[pairs[:, is_near]], axis=0)))
    # The root of a Poisson count has a standard error of a half.
    return min(max(root - 1, 0) ** 2 / expected, 1), min((root + 1) ** 2 / expected, 1)
