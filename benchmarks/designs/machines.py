"""Subjects and tasks with finitely many joint states, whose true rates come from exact forward filters."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numba import njit
from scipy.stats import qmc

from designs import bandits, filters
from designs.design import Design, experiment


def cached_truth(name, population):
    """The mean of `population.sampled_rates()`, cached until any design's code changes."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return bandits.cached_truth(f"{name}-{hashlib.sha256(code).hexdigest()[:16]}", population)


def coin(p):
    """Both values of a Bernoulli draw, each with its chance."""
    return (0, 1 - p), (1, p)


@njit
def simulate(kernel, start, trials):
    """One session's actions and outcomes. `kernel` holds the chance of each state × action × outcome × next state."""
    _, _, outcome_count, state_count = kernel.shape
    state, actions, outcomes = filters.draw(start), np.zeros(trials, np.int64), np.zeros(trials, np.int64)
    for t in range(trials):
        step, state = divmod(filters.draw(kernel[state].ravel()), state_count)
        actions[t], outcomes[t] = divmod(step, outcome_count)
    return actions, outcomes


@njit
def forward_filter(kernel, start, symbols):
    """The forecast of each symbol from the earlier ones. `kernel` is state × symbol × next state."""
    belief, emission = start, kernel.sum(2)
    forecasts = np.zeros((len(symbols), kernel.shape[1]))
    for t, symbol in enumerate(symbols):
        forecasts[t] = belief @ emission
        moved = np.zeros(len(belief))
        for state in np.flatnonzero(belief):
            for following in range(len(belief)):
                moved[following] += belief[state] * kernel[state, symbol, following]
        belief = moved / moved.sum()
    return forecasts


def log_ratios(kernel, start, trials):
    """Each step's plasticity and empowerment in one simulated session."""
    states, action_count, outcome_count, _ = kernel.shape
    (actions, outcomes), t = simulate(kernel, start, trials), np.arange(trials)
    joint = forward_filter(kernel.reshape(states, -1, states), start, actions * outcome_count + outcomes)
    with_action = joint.reshape(trials, action_count, outcome_count)[t, actions]
    p_action = with_action.sum(1)
    p_outcome = with_action[t, outcomes] / p_action
    p_action_alone = forward_filter(kernel.sum(2), start, actions)[t, actions]
    p_outcome_alone = forward_filter(kernel.sum(1), start, outcomes)[t, outcomes]
    return np.log2(p_action / p_action_alone), np.log2(p_outcome / p_outcome_alone)


@dataclass(frozen=True)
class Machines:
    """Subjects whose parameters are uniform within `ranges`. The truth is a mean over `truth_sessions` sessions."""

    branches: Callable  # (state, *parameters) -> each (chance, action, outcome, next state)
    states: list
    starts: list  # the first state is one of these, with equal chances
    ranges: list[tuple[float, float]]
    subjects: int
    trials: int
    actions: int = 2
    outcomes: int = 2
    simultaneous: bool = False
    truth_sessions: int = 8192

    def kernel_and_start(self, quantiles):
        low, high = np.transpose(self.ranges)
        parameters = (low + (high - low) * quantiles).tolist()
        index = {state: i for i, state in enumerate(self.states)}
        kernel = np.zeros((len(index), self.actions, self.outcomes, len(index)))
        for state in self.states:
            for chance, action, outcome, following in self.branches(state, *parameters):
                kernel[index[state], action, outcome, index[following]] += chance
        return kernel, np.array([state in self.starts for state in self.states]) / len(self.starts)

    def make(self, seed):
        rng = np.random.default_rng(seed)
        filters.seed_numba(rng.integers(2**32))
        subjects = rng.random((self.subjects, len(self.ranges)))
        streams = [simulate(*self.kernel_and_start(each), self.trials) for each in subjects]
        table, roles = experiment(*np.moveaxis(streams, 1, 0))
        return table, roles | {"simultaneous": self.simultaneous}

    def sampled_rates(self):
        """Each measure's rate in many sessions. A step is scored only if some of the source comes before it."""
        filters.seed_numba(0)
        subjects = qmc.Sobol(len(self.ranges), seed=0).random(self.truth_sessions)
        ratios = np.array([log_ratios(*self.kernel_and_start(each), self.trials) for each in subjects])
        first_outcome = 1 if self.simultaneous else 0
        return {"plasticity": ratios[:, 0, 1:].mean(1), "empowerment": ratios[:, 1, first_outcome:].mean(1)}

    def design(self, name, **exact):
        """`exact` gives rates that are known by construction, which the filters find only up to rounding."""
        return Design(self.make, lambda: cached_truth(name, self) | exact)
