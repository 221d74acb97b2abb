"""Learners in bandit tasks, in the form that the particle filters take. Outcomes are whole numbers."""

import math
import random

import numpy as np
from numba import njit

from designs.filters import Model, draw

inlined = njit(inline="always")

# Every state is a vector that begins with the last action, which is −1 at first. The learner's values follow.
LAST_ACTION, VALUES = 0, 1


@inlined
def sticky_logit(parameters, state, cue, action):
    """For parameters that begin with the learning rate, the inverse temperature and the stickiness."""
    return parameters[1] * state[VALUES + action] + parameters[2] * (action == state[LAST_ACTION])


@inlined
def learn(state, index, learning_rate, reward):
    state[index] += learning_rate * (reward - state[index])


# The Iowa gambling task (Bechara et al. 1994), with cards drawn independently. An outcome indexes the net payoffs.
# The learner's fourth parameter is its loss aversion.

IOWA_PAYOFFS = np.array([-1150, -250, -200, -150, -100, -50, -25, 0, 25, 50, 100])
_DECKS = [
    {100: 0.5, -50: 0.1, -100: 0.1, -150: 0.1, -200: 0.1, -250: 0.1},
    {100: 0.9, -1150: 0.1},
    {50: 0.5, 25: 0.125, 0: 0.25, -25: 0.125},
    {50: 0.9, -200: 0.1},
]
IOWA_CHANCES = np.array([[deck.get(payoff, 0.0) for payoff in IOWA_PAYOFFS] for deck in _DECKS])


@njit
def iowa_start():
    return np.array([-1.0, 0.0, 0.0, 0.0, 0.0])


@inlined
def iowa_outcome(state, cue, action):
    return draw(IOWA_CHANCES[action])


@inlined
def iowa_likelihood(state, cue, action, outcome):
    return IOWA_CHANCES[action, outcome]


@inlined
def iowa_update(parameters, state, cue, action, outcome):
    payoff = IOWA_PAYOFFS[outcome] / 100
    utility = math.sqrt(abs(payoff)) * (1.0 if payoff >= 0 else -parameters[3])
    learn(state, VALUES + action, parameters[0], utility)
    state[LAST_ACTION] = action


IOWA = Model(iowa_start, sticky_logit, iowa_outcome, iowa_likelihood, iowa_update, actions=4)

# The two-step task (Daw et al. 2011), with no choice at the second step. An outcome is 2 × second state + reward.
# The learner's fourth parameter is the weight of its model-based values.

SECOND_VALUES, REWARD_CHANCES, COMMON = 3, 5, 0.7


@njit
def two_step_start():
    return np.array([-1.0, 0.5, 0.5, 0.5, 0.5, random.uniform(0.25, 0.75), random.uniform(0.25, 0.75)])


@inlined
def two_step_logit(parameters, state, cue, action):
    model_based = COMMON * state[SECOND_VALUES + action] + (1 - COMMON) * state[SECOND_VALUES + 1 - action]
    value = parameters[3] * model_based + (1 - parameters[3]) * state[VALUES + action]
    return parameters[1] * value + parameters[2] * (action == state[LAST_ACTION])


@inlined
def two_step_outcome(state, cue, action):
    second = action if random.random() < COMMON else 1 - action
    return 2 * second + int(random.random() < state[REWARD_CHANCES + second])


@inlined
def two_step_likelihood(state, cue, action, outcome):
    second, reward = divmod(outcome, 2)
    p_reward = state[REWARD_CHANCES + second]
    return (COMMON if second == action else 1 - COMMON) * (p_reward if reward else 1 - p_reward)


@inlined
def two_step_update(parameters, state, cue, action, outcome):
    second, reward = divmod(outcome, 2)
    learn(state, VALUES + action, parameters[0], reward)
    learn(state, SECOND_VALUES + second, parameters[0], reward)
    state[LAST_ACTION] = action
    for i in range(REWARD_CHANCES, REWARD_CHANCES + 2):
        moved = random.gauss(state[i], 0.025)
        state[i] = 2 * min(max(moved, 0.25), 0.75) - moved  # reflected at the limits


TWO_STEP = Model(
    two_step_start,
    two_step_logit,
    two_step_outcome,
    two_step_likelihood,
    two_step_update,
    actions=2,
    has_hidden_state=True,
)

# The restless bandit (Daw et al. 2006), with a walk for each subject. The state holds a Kalman filter's mean and
# variance for each arm. Drawing payoffs from its forecasts gives the same distribution as simulating the hidden walk.

MEANS, VARIANCES = 5, 9
CENTRE, DECAY, DRIFT_VARIANCE, NOISE_VARIANCE = 50.0, 0.9836, 2.8**2, 4.0**2


@njit
def restless_start():
    state = np.full(13, CENTRE)
    state[LAST_ACTION], state[VARIANCES:] = -1.0, DRIFT_VARIANCE / (1 - DECAY**2)
    return state


@inlined
def restless_outcome(state, cue, action):
    return round(random.gauss(state[MEANS + action], math.sqrt(state[VARIANCES + action] + NOISE_VARIANCE)))


@inlined
def restless_likelihood(state, cue, action, outcome):
    """The normal density stands for the chance of a rounded payoff, since the spread is at least 4."""
    variance = state[VARIANCES + action] + NOISE_VARIANCE
    return math.exp(-((outcome - state[MEANS + action]) ** 2) / (2 * variance)) / math.sqrt(2 * math.pi * variance)


@inlined
def restless_update(parameters, state, cue, action, outcome):
    learn(state, VALUES + action, parameters[0], outcome)
    state[LAST_ACTION] = action
    gain = state[VARIANCES + action] / (state[VARIANCES + action] + NOISE_VARIANCE)
    learn(state, MEANS + action, gain, outcome)
    state[VARIANCES + action] *= 1 - gain
    for arm in range(4):
        state[MEANS + arm] = CENTRE + DECAY * (state[MEANS + arm] - CENTRE)
        state[VARIANCES + arm] = DECAY**2 * state[VARIANCES + arm] + DRIFT_VARIANCE


RESTLESS = Model(restless_start, sticky_logit, restless_outcome, restless_likelihood, restless_update, actions=4)

# Probabilistic selection (Frank, Seeberger and O'Reilly 2004). The cue says which of three pairs is on offer.
# The learner's parameters are its learning rate after a win, its inverse temperature, and its rate after a loss.

PAIR_CHANCES = np.array([[0.8, 0.2], [0.3, 0.7], [0.6, 0.4]])


@njit
def selection_start():
    return np.array([-1.0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5])


@inlined
def selection_logit(parameters, state, cue, action):
    return parameters[1] * state[VALUES + 2 * cue + action]


@inlined
def selection_outcome(state, cue, action):
    return int(random.random() < PAIR_CHANCES[cue, action])


@inlined
def selection_likelihood(state, cue, action, outcome):
    return PAIR_CHANCES[cue, action] if outcome else 1 - PAIR_CHANCES[cue, action]


@inlined
def selection_update(parameters, state, cue, action, outcome):
    learn(state, VALUES + 2 * cue + action, parameters[0] if outcome else parameters[2], outcome)


SELECTION = Model(
    selection_start, selection_logit, selection_outcome, selection_likelihood, selection_update, actions=2, cues=3
)

# Two arms that pay with chances 0.75 and 0.25. Each session draws the better arm anew, and resets the learner.

BETTER_ARM = 3


@njit
def two_arms_start():
    return np.array([-1.0, 0.5, 0.5, 1.0 * (random.random() < 0.5)])


@inlined
def two_arms_likelihood(state, cue, action, outcome):
    return 0.75 if (action == state[BETTER_ARM]) == (outcome == 1) else 0.25


@inlined
def two_arms_outcome(state, cue, action):
    return int(random.random() < two_arms_likelihood(state, cue, action, 1))


@inlined
def two_arms_update(parameters, state, cue, action, outcome):
    learn(state, VALUES + action, parameters[0], outcome)
    state[LAST_ACTION] = action


TWO_ARMS = Model(
    two_arms_start,
    sticky_logit,
    two_arms_outcome,
    two_arms_likelihood,
    two_arms_update,
    actions=2,
    has_hidden_state=True,
)
