"""Pairs beyond the binary ones, with known rates: larger alphabets, parity, long lags, drift and many arms."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import entropy

import orexis


class Case(NamedTuple):
    """`play(steps, seed)` gives the actions and observations, and `rates()` the plasticity and empowerment."""

    play: Callable
    rates: Callable


def kept(symbols, noise):
    """The bits that survive when a uniform symbol is replaced by another with this chance."""
    return np.log2(symbols) - entropy([1 - noise, noise], base=2) - noise * np.log2(symbols - 1)


def blurred(values, symbols, noise, rng):
    return (values + (rng.random(len(values)) < noise) * rng.integers(1, symbols, len(values))) % symbols


def sums(symbols, lags, noise, is_world=False):
    """One stream is uniform, and the other is a noisy, relabelled sum of its past at these lags."""

    def play(steps, seed):
        rng = np.random.default_rng(seed)
        source = rng.integers(symbols, size=steps)
        target = rng.permutation(symbols)[blurred(sum(np.roll(source, lag) for lag in lags), symbols, noise, rng)]
        return (source, target) if is_world else (target, source)

    return Case(play, lambda: (0, kept(symbols, noise)) if is_world else (kept(symbols, noise), 0))


def walker(symbols, noise):
    """Adds each uniform observation to its last action."""

    def play(steps, seed):
        rng = np.random.default_rng(seed)
        seen = rng.integers(symbols, size=steps)
        return blurred(np.roll(seen, 1), symbols, noise, rng).cumsum() % symbols, seen

    return Case(play, lambda: (kept(symbols, noise), 0))


def drifting(symbols):
    """Two streams that never meet, and whose frequencies wander slowly."""

    def play(steps, seed):
        rng = np.random.default_rng(seed)
        phase = np.arange(steps)[:, None] / rng.uniform(30, 150, (2, 1, symbols)) + rng.uniform(0, 7, (2, 1, symbols))
        return tuple((1.5 * np.sin(phase) + rng.gumbel(size=phase.shape)).argmax(axis=2))

    return Case(play, lambda: (0, 0))


def tiring(first, last):
    """Copies the last observation, with noise that drifts from `first` to `last`."""

    def play(steps, seed):
        rng = np.random.default_rng(seed)
        seen = rng.integers(2, size=steps)
        return blurred(np.roll(seen, 1), 2, np.linspace(first, last, steps), rng), seen

    return Case(play, lambda: (np.mean([kept(2, noise) for noise in np.linspace(first, last, 999)]), 0))


def simulated(settings):
    """A built-in agent in a bandit. Its rates are the late terms that particle filters give."""

    def play(steps, seed):
        log = orexis.record("bandit", seed=seed, settings=settings | {"world.steps": steps + 100})
        return log.action.symbols.codes[100:], log.observation.symbols.codes[100:]

    @cache
    def rates():
        found = orexis.profile("bandit", observations=(1, 300), actions=(1, 300), settings=settings)
        return tuple(each.by_step[100:, 0].mean() for each in (found.plasticity, found.empowerment))

    return Case(play, rates)


SOFTMAX = {"agent.kind": "softmax", "agent.initial_value": 0.5}
CASES = {
    "3 symbols, copied": sums(3, [1], 0.2),
    "5 symbols, copied from 2 back": sums(5, [2], 0.3),
    "8 symbols, echoed": sums(8, [0], 0.25, is_world=True),
    "6 symbols, echoed from 4 back": sums(6, [4], 0.4, is_world=True),
    "parity of the last 3": sums(2, [1, 2, 3], 0.1),
    "parity of lags 2 and 7": sums(2, [2, 7], 0.15),
    "sum of two, modulo 3": sums(3, [0, 2], 0.15, is_world=True),
    "a walk, modulo 4": walker(4, 0.2),
    "lag 12": sums(2, [12], 0.2),
    "lag 30, 3 symbols": sums(3, [30], 0.2),
    "drift alone": drifting(2),
    "drift alone, 4 symbols": drifting(4),
    "a copy that tires": tiring(0.05, 0.35),
    "Q-learner, 4 arms": simulated(
        SOFTMAX | {"agent.alpha": 0.4, "world.arms": [0.15, 0.35, 0.6, 0.85], "world.swap": 0.02}
    ),
    "win-stay lose-shift, 5 arms": simulated(
        {"agent.kind": "win-stay-lose-shift", "agent.lapse": 0.15, "world.arms": [0.2, 0.35, 0.5, 0.65, 0.8]}
    ),
}
