"""An amount that follows one of two regressions, by chance (Quandt and Ramsey 1978).

A motor may fail, and a person may guess. The amount then has two modes, and no single forecast serves for both.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from orexis.measures.estimator.series import Floats

_MOST_STEPS = 2_000  # that the search for the two is made on
_ROUNDS = 15
_LEAST_SHARE = 0.01
_LEAST_SPREAD = 1e-4  # as a share of the amounts' own


class Switching(NamedTuple):
    """Each array has a row for each of the two regressions. `means` are by step, and held out."""

    shares: Floats
    means: Floats
    spreads: Floats
    members: Floats  # by step, the chance that it followed that regression
    log_likelihood: float

    def chance_between(self, low: Floats, high: Floats) -> Floats:
        chances = ndtr((high - self.means) / self.spreads) - ndtr((low - self.means) / self.spreads)
        return np.asarray((self.shares * chances).sum(axis=0))


def switching_regressions(features: Sequence[Floats], amounts: Floats, errors: Floats) -> list[Switching | None]:
    """One for each level's `features`, or None where it does no better than the one regression with those `errors`.

    A level also starts from what the others found, so that none leads only by the luck of its search.
    """
    steps = slice(None, None, -(-len(amounts) // _MOST_STEPS))
    designs = [np.vstack([np.ones(len(amounts)), each]) for each in features]

    def best_from(starts: Sequence[Floats], level: int) -> Switching | None:
        fits = [_fitted(designs[level][:, steps], amounts[steps], start, _ROUNDS) for start in starts]
        best, left = max(fits, key=lambda each: each.log_likelihood), errors[level, steps]
        of_one = -len(left) * (math.log(left.std() + 1e-12) + 0.5)
        return best if best.log_likelihood > of_one + len(designs[level]) * math.log(len(left)) / 2 else None

    levels = range(len(designs))
    found = [best_from(_starts(errors[level, steps], designs[level][-1, steps]), level) for level in levels]
    if not (starts := [each.members[0] for each in found if each]):
        return found
    found = [best_from(starts, level) for level in levels]
    return [each and _on_all_steps(each, design, amounts, steps) for each, design in zip(found, designs, strict=True)]


def _starts(errors: Floats, latest_source: Floats) -> list[Floats]:
    """The steps that one regression fits best; those above it; and those that call for a steeper slope."""
    splits = abs(errors) < np.median(abs(errors)), errors > 0, errors * latest_source > 0
    return [0.1 + 0.8 * each for each in splits]


def _on_all_steps(found: Switching, design: Floats, amounts: Floats, steps: slice) -> Switching:
    if len(amounts) == found.members.shape[1]:
        return found
    means = np.array([_inverse(design[:, steps], x) @ (design[:, steps] * x) @ amounts[steps] for x in found.members])
    members, _ = _members(found.shares, amounts - means @ design, found.spreads)
    return _fitted(design, amounts, members[0], rounds=2)


def _fitted(design: Floats, amounts: Floats, start: Floats, rounds: int) -> Switching:
    """By expectation–maximisation. Only the last round holds each step out."""
    members = np.array([start, 1 - start])
    for done in range(1, rounds + 1):
        errors = np.array([_errors(design, amounts, each, is_held_out=done == rounds) for each in members])
        counts = members.sum(axis=1, keepdims=True) + 1e-9
        shares = np.clip(counts / len(amounts), _LEAST_SHARE, 1 - _LEAST_SHARE)
        spreads = np.sqrt((members * errors**2).sum(axis=1, keepdims=True) / counts) + _LEAST_SPREAD * amounts.std()
        members, log_likelihood = _members(shares, errors, spreads)
    return Switching(shares, amounts - errors, spreads, members, log_likelihood)


def _errors(design: Floats, amounts: Floats, weights: Floats, is_held_out: bool) -> Floats:
    inverse = _inverse(design, weights)
    errors = amounts - (inverse @ (design @ (weights * amounts))) @ design
    if not is_held_out:
        return np.asarray(errors)
    return np.asarray(errors / np.maximum(1 - weights * (inverse @ design * design).sum(axis=0), 1e-6))


def _inverse(design: Floats, weights: Floats) -> Floats:
    return np.linalg.inv((design * weights) @ design.T + 1e-6 * np.eye(len(design)))


def _members(shares: Floats, errors: Floats, spreads: Floats) -> tuple[Floats, float]:
    """With the log likelihood, less the constant of a normal density."""
    first, second = np.log(shares / spreads) - (errors / spreads) ** 2 / 2
    return np.array([expit(first - second), expit(second - first)]), float(np.logaddexp(first, second).sum())
