"""Simulates a learner in its task, and finds its true rates with particle filters that know its parameters.

Each rate is a mean log ratio of two forecasts, one of which is denied a stream. A filter makes that forecast by
simulating the missing stream in each particle. Too few particles make a rate read high.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit

TINY = 1e-300


@dataclass(frozen=True)
class Model:
    """A learner and its task, as Numba functions of one vector that holds the state of both.

    Cues are drawn uniformly, whatever the learner does. A task without cues has the single cue 0.
    """

    start: Callable  # () -> state
    logit: Callable  # (parameters, state, cue, action) -> the action's score in a softmax
    draw_outcome: Callable  # (state, cue, action) -> outcome
    likelihood: Callable  # (state, cue, action, outcome) -> probability
    update: Callable  # (parameters, state, cue, action, outcome), which changes the state in place
    actions: int
    cues: int = 1
    has_hidden_state: bool = False  # whether the state is still random given all cues, actions and outcomes


@njit
def seed_numba(seed):
    random.seed(seed)


@njit
def draw(weights):
    """An index, with chances in proportion to the weights."""
    remaining = random.random() * weights.sum()
    for i in range(len(weights) - 1):
        remaining -= weights[i]
        if remaining < 0:
            return i
    return len(weights) - 1


@njit
def systematic_resample(weights, parents):
    spacing, offset = weights.mean(), random.random()
    parent, cumulative = 0, weights[0]
    for i in range(len(weights)):
        while cumulative < (i + offset) * spacing and parent < len(weights) - 1:
            parent += 1
            cumulative += weights[parent]
        parents[i] = parent


@cache
def softmax_policy(model):
    logit = model.logit

    @njit(inline="always")
    def policy(parameters, state, cue, out):
        total = 0.0
        for action in range(len(out)):
            out[action] = np.exp(logit(parameters, state, cue, action))
            total += out[action]
        for action in range(len(out)):
            out[action] /= total

    return policy


@cache
def simulator(model):
    """Compiles a function that gives one session's cues, actions, outcomes and action probabilities."""
    start, policy, draw_outcome, update = model.start, softmax_policy(model), model.draw_outcome, model.update
    action_count, cue_count = model.actions, model.cues

    @njit
    def simulate(parameters, trials):
        cues, actions, outcomes = np.zeros(trials, np.int64), np.zeros(trials, np.int64), np.zeros(trials, np.int64)
        state, policies = start(), np.zeros((trials, action_count))
        for t in range(trials):
            cues[t] = int(random.random() * cue_count)
            policy(parameters, state, cues[t], policies[t])
            actions[t] = draw(policies[t])
            outcomes[t] = draw_outcome(state, cues[t], actions[t])
            update(parameters, state, cues[t], actions[t], outcomes[t])
        return cues, actions, outcomes, policies

    return simulate


@cache
def particle_filter(model):
    """Compiles a filter that is shown some of a session's streams.

    For each trial it gives its forecast of the action, and the probability that it gave to what it was then shown.
    """
    start, policy, draw_outcome, update = model.start, softmax_policy(model), model.draw_outcome, model.update
    likelihood, action_count, cue_count = model.likelihood, model.actions, model.cues

    @njit
    def run(parameters, cues, actions, outcomes, particles, sees_cues, sees_actions, sees_outcomes):
        states = np.zeros((particles, len(start())))
        for i in range(particles):
            for k, value in enumerate(start()):
                states[i, k] = value
        children, weights, parents = np.zeros(states.shape), np.zeros(particles), np.zeros(particles, np.int64)
        own_cues, joint = np.zeros(particles, np.int64), np.zeros((particles, action_count))
        forecasts, evidence = np.zeros((len(actions), action_count)), np.zeros(len(actions))
        for t in range(len(actions)):
            # `joint` becomes each particle's probability of taking an action and showing what was seen.
            for i in range(particles):
                state, own_cues[i] = states[i], cues[t] if sees_cues else int(random.random() * cue_count)
                policy(parameters, state, own_cues[i], joint[i])
                weights[i] = TINY
                for action in range(action_count):
                    forecasts[t, action] += joint[i, action] / particles
                    if sees_actions and action != actions[t]:
                        joint[i, action] = 0.0
                    elif sees_outcomes:
                        joint[i, action] *= likelihood(state, own_cues[i], action, outcomes[t])
                    weights[i] += joint[i, action]
            evidence[t] = weights.mean()
            systematic_resample(weights, parents)
            for i, parent in enumerate(parents):
                child, cue = children[i], own_cues[parent]
                for k in range(len(child)):
                    child[k] = states[parent, k]
                action = actions[t] if sees_actions else draw(joint[parent])
                outcome = outcomes[t] if sees_outcomes else draw_outcome(child, cue, action)
                update(parameters, child, cue, action, outcome)
            states, children = children, states
        return forecasts, evidence

    return run


def session_rates(model, parameters, trials, particles):
    """The rates in one simulated session. Their mean over many sessions is the truth."""
    cues, actions, outcomes, policies = simulator(model)(parameters, trials)

    def filtered(particles, sees_cues=True, sees_actions=True, sees_outcomes=True):
        run = particle_filter(model)
        return run(parameters, cues, actions, outcomes, particles, sees_cues, sees_actions, sees_outcomes)

    def plasticity(sees_cues):
        forecasts, _ = filtered(particles, sees_cues=sees_cues, sees_outcomes=False)
        divergence = (policies * np.log2(policies / forecasts)).sum(1)
        return divergence.mean() if model.cues > 1 else divergence[1:].mean()  # the first step is scored only if cued

    _, p_action_and_outcome = filtered(particles if model.has_hidden_state else 1)
    _, p_outcome = filtered(particles, sees_actions=False)
    p_outcome_given_action = p_action_and_outcome / policies[np.arange(trials), actions]
    rates = {"plasticity": plasticity(False), "empowerment": np.log2(p_outcome_given_action / p_outcome).mean()}
    if model.cues > 1:
        from_outcomes = plasticity(True)
        rates |= {"cue_plasticity": rates["plasticity"] - from_outcomes, "outcome_plasticity": from_outcomes}
    return rates
