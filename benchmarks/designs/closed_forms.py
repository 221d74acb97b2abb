"""Subjects who remember at most one trial, so that their rates have closed forms."""

from functools import partial

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from designs.design import Design, bernoulli, binary_entropy, experiment, known, midpoints

HABIT_STRENGTH = (0.3, 1.2)
SLOPE, BIAS = (1.0, 4.0), (-0.5, 0.5)

# By place in a cycle of seven trials: the chance of pressing, and of a reward for a press.
P_PRESS = np.array([0.15, 0.2, 0.7, 0.3, 0.5, 0.85, 0.6])
P_REWARD = np.array([0.1, 0.1, 0.9, 0.1, 0.1, 0.9, 0.1])
P_FREE_REWARD = 0.1


def period_5(seed, subjects=30, trials=200):
    """A press pays on every fifth trial. From habit, subjects press more as that trial nears."""
    rng, place = np.random.default_rng(seed), np.arange(trials) % 5
    presses = bernoulli(rng, expit(rng.uniform(*HABIT_STRENGTH, (subjects, 1)) * (place - 2)))
    return experiment(presses, presses * (place == 4))


def period_5_truth():
    """One outcome in five copies its action, and the rest are constant."""
    return {"plasticity": 0.0, "empowerment": float(binary_entropy(expit(2 * midpoints(*HABIT_STRENGTH))).mean() / 5)}


def period_7(seed, trials=1400):
    """One subject with a habit of period 7, and a lever that pays well at two places in the cycle."""
    rng, place = np.random.default_rng(seed), np.arange(trials)[None] % 7
    presses = bernoulli(rng, P_PRESS[place])
    return experiment(presses, bernoulli(rng, np.where(presses, P_REWARD[place], P_FREE_REWARD)))


def period_7_truth():
    """I(action; outcome | place), since trials are independent given their places."""
    without_action = binary_entropy(P_PRESS * P_REWARD + (1 - P_PRESS) * P_FREE_REWARD)
    with_action = P_PRESS * binary_entropy(P_REWARD) + (1 - P_PRESS) * binary_entropy(P_FREE_REWARD)
    return {"plasticity": 0.0, "empowerment": float((without_action - with_action).mean())}


def points(seed, unit, subjects=20, trials=100):
    """Random choices among four decks. Two pay odd points and two even, so an outcome tells exactly one bit."""
    rng = np.random.default_rng(seed)
    decks = rng.integers(4, size=(subjects, trials))
    payoffs = np.array([[-9, -7, -3, 3, 5, 11], [-8, -4, -2, 2, 6, 10]])
    return experiment(decks, payoffs[decks // 2, rng.integers(6, size=decks.shape)] / unit)


def opposite_strategies(seed, subjects=300, trials=5):
    """Half copy the last toss of a coin and half oppose it, with 10% errors. The first choice is random."""
    rng = np.random.default_rng(seed)
    tosses = rng.integers(2, size=(subjects, trials + 1))
    opposes, errs = np.arange(subjects)[:, None] % 2, rng.binomial(1, 0.1, (subjects, trials))
    return experiment(tosses[:, :-1] ^ opposes ^ errs, tosses[:, 1:])


def steady_traits(seed, subjects=40, sessions=12, trials=10):
    """Subjects who favour one side are also paid more often, but within a subject all draws are independent."""
    rng = np.random.default_rng(seed)
    trait = np.broadcast_to(rng.normal(size=(subjects, 1, 1)), (subjects, sessions, trials))
    luck = 0.8 * trait + 0.6 * rng.normal(size=(subjects, 1, 1))
    return experiment(bernoulli(rng, expit(1.5 * trait)), bernoulli(rng, expit(1.5 * luck)))


def psychophysics(seed, subjects=24, trials=250):
    """Subjects judge the sign of a normal stimulus. They are told whether they were right, and learn nothing."""
    rng = np.random.default_rng(seed)
    stimuli = rng.normal(size=(subjects, trials))
    slope, bias = rng.uniform(*SLOPE, (subjects, 1)), rng.uniform(*BIAS, (subjects, 1))
    answers = bernoulli(rng, expit(slope * stimuli + bias))
    return experiment(answers, (answers == (stimuli > 0)).astype(int), cue=stimuli)


def psychophysics_truth():
    """Plasticity is I(stimulus; answer). Given the stimulus, feedback reveals the answer: H(answer | stimulus)."""
    slope, bias, stimulus = np.ix_(midpoints(*SLOPE, 50), midpoints(*BIAS, 20), norm.ppf(midpoints(0, 1)))
    p = expit(slope * stimulus + bias)
    given_stimulus = float(binary_entropy(p).mean())
    from_cue = float(binary_entropy(p.mean(-1)).mean()) - given_stimulus
    return {
        "plasticity": from_cue,
        "empowerment": given_stimulus,
        "cue_plasticity": from_cue,
        "outcome_plasticity": 0.0,
    }


DESIGNS = {
    "periodic-5": Design(period_5, period_5_truth),
    "periodic-7-one-subject": Design(period_7, period_7_truth),
    "points": Design(partial(points, unit=1), known(plasticity=0.0, empowerment=1.0)),
    "points-over-13": Design(partial(points, unit=13), known(plasticity=0.0, empowerment=1.0)),
    "opposite-strategies": Design(
        opposite_strategies, known(plasticity=float(1 - binary_entropy(0.1)), empowerment=0.0)
    ),
    "steady-traits": Design(steady_traits, known(plasticity=0.0, empowerment=0.0)),
    "psychophysics": Design(psychophysics, psychophysics_truth),
}
