"""Experiments in which subjects, or sessions, share one schedule. Each seed draws a new schedule.

Where plasticity is 0, every action is drawn before any logged outcome. The outcomes still reveal the schedule, and so
help a predictor that hasn't learned it: the truth takes the schedule as given. Real learners are here too, since an
estimator that allows for schedules must still find them.
"""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from designs.design import Design, bernoulli, experiment, known


def reversals(rng, trials, shortest, longest):
    """The better side on each trial, as −1 or 1, in blocks of random length."""
    lengths = rng.integers(shortest, longest + 1, trials // shortest + 1)
    return np.repeat((-1) ** np.arange(len(lengths)), lengths)[:trials]


def follow_instructions(rng, side, compliance, stickiness, p_reward):
    """Choices that lean to the instructed side and to the last choice. That side pays with chance `p_reward`."""
    lean = compliance * side
    choices, last = np.zeros(lean.shape, int), 0
    for t in range(lean.shape[-1]):
        choices[..., t] = bernoulli(rng, expit(lean[..., t] + stickiness * last))
        last = 2 * choices[..., t] - 1
    return experiment(choices, bernoulli(rng, np.where(choices == (side > 0), p_reward, 1 - p_reward)))


def shared_blocks(seed, subjects=30, trials=200, block=(15, 34)):
    rng = np.random.default_rng(seed)
    side = reversals(rng, trials, *block)
    return follow_instructions(rng, side, rng.uniform(0.3, 1.5, (subjects, 1)), stickiness=0.5, p_reward=0.8)


def mirrored_blocks(seed, subjects=32, trials=240):
    """Counterbalanced: every other subject has the sides swapped, so the mean choice shows no schedule."""
    rng = np.random.default_rng(seed)
    side = reversals(rng, trials, 12, 28) * (-1) ** np.arange(subjects)[:, None]
    return follow_instructions(rng, side, rng.uniform(0.5, 1.5, (subjects, 1)), stickiness=0.3, p_reward=0.85)


def repeated_sessions(seed, sessions=30, trials=150):
    """One animal that knows its schedule, which is the same in every session."""
    rng = np.random.default_rng(seed)
    side = reversals(rng, trials, 15, 30)
    return follow_instructions(rng, side, rng.uniform(0.6, 1.2, (1, sessions, 1)), stickiness=0.4, p_reward=0.8)


def q_learning(rng, payoffs, initial_value, learning_rate, inverse_temperature):
    """Softmax learners' choices and rewards, where `payoffs` is subjects × trials × arms."""
    subjects, trials, arms = payoffs.shape
    q, everyone = np.full((subjects, arms), initial_value), np.arange(subjects)
    choices, rewards = np.zeros((subjects, trials), int), np.zeros((subjects, trials))
    for t in range(trials):
        choice = (inverse_temperature[:, None] * q + rng.gumbel(size=q.shape)).argmax(1)
        choices[:, t], rewards[:, t] = choice, payoffs[everyone, t, choice]
        q[everyone, choice] += learning_rate * (rewards[:, t] - q[everyone, choice])
    return choices, rewards


def drifting_payoffs(rng, trials):
    """Trials × four arms, with the walk of Daw et al. 2006."""
    means = np.zeros((trials, 4))
    means[0] = rng.uniform(20, 80, 4)
    for t in range(1, trials):
        means[t] = rng.normal(50 + 0.9836 * (means[t - 1] - 50), 2.8)
    return rng.normal(means, 4).round()


def replayed_walk(seed, subjects=60, trials=150):
    """Everyone learns one set of drifting payoffs. The log holds what another set, which nobody saw, would pay."""
    rng = np.random.default_rng(seed)
    seen = np.broadcast_to(drifting_payoffs(rng, trials), (subjects, trials, 4))
    choices, _ = q_learning(rng, seen, 50.0, rng.uniform(0.4, 0.9, subjects), rng.uniform(0.08, 0.2, subjects))
    return experiment(choices, drifting_payoffs(rng, trials)[np.arange(trials), choices])


def reversal_learners(seed, same_outcomes, subjects=30, trials=200):
    """Q-learners on one schedule. With `same_outcomes`, what each arm pays on each trial is drawn once for all."""
    rng = np.random.default_rng(seed)
    p_reward = 0.5 + 0.3 * np.outer(reversals(rng, trials, 15, 34), [-1, 1])
    payoffs = rng.binomial(1, p_reward, (1 if same_outcomes else subjects, trials, 2))
    payoffs = np.broadcast_to(payoffs, (subjects, trials, 2))
    return experiment(*q_learning(rng, payoffs, 0.5, rng.uniform(0.2, 0.6, subjects), rng.uniform(2, 6, subjects)))


NO_PLASTICITY = known(plasticity=0.0)
CLIPS = np.array([0.2, 1.6, -0.8, 0.9, -1.2, 2.0, -0.3, 0.6])


def clips_in_many_orders(seed, orders, feedback=0.0, is_yes_or_no=False):
    """Forty people watch eight clips in one of several orders. Their report and their pulse both follow the clips.

    Neither acts on the other, unless there is `feedback` from the pulse to the next report.
    """
    rng, people = np.random.default_rng(seed), 40
    versions = np.array([rng.permutation(CLIPS) for _ in range(orders)])
    film = versions[np.arange(people) % orders].repeat(15, axis=1)

    def response(inertia):
        driven = rng.uniform(0.6, 1.4, (people, 1)) * lfilter([1 - inertia], [1, -inertia], film)
        return rng.normal(0, 0.5, (people, 1)) + driven + lfilter([0.3], [1, -0.7], rng.normal(size=film.shape))

    report, pulse = response(0.7), response(0.4)
    report[:, 1:] += feedback * pulse[:, :-1]
    return experiment(bernoulli(rng, expit(2 * report)) if is_yes_or_no else report, pulse)


NO_INFLUENCE = known(plasticity=0.0, empowerment=0.0)

DESIGNS = {
    "shared-clips-8-orders": Design(partial(clips_in_many_orders, orders=8), NO_INFLUENCE),
    "shared-clips-yes-or-no": Design(partial(clips_in_many_orders, orders=4, is_yes_or_no=True), NO_INFLUENCE),
    "shared-clips-with-feedback": Design(
        partial(clips_in_many_orders, orders=4, feedback=0.4), must_find=("plasticity",)
    ),
    "shared-blocks": Design(shared_blocks, NO_PLASTICITY),
    "shared-blocks-8-subjects": Design(partial(shared_blocks, subjects=8, trials=300, block=(20, 40)), NO_PLASTICITY),
    "shared-blocks-mirrored": Design(mirrored_blocks, NO_PLASTICITY),
    "shared-blocks-one-animal": Design(repeated_sessions, NO_PLASTICITY),
    "shared-walk-replayed": Design(replayed_walk, NO_PLASTICITY),
    "shared-reversal-learners": Design(partial(reversal_learners, same_outcomes=False), must_find=("plasticity",)),
    "shared-outcomes-learners": Design(partial(reversal_learners, same_outcomes=True), must_find=("plasticity",)),
}
