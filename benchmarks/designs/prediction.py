"""Subjects who predict a sequence. It is drawn in full before they act, so empowerment is 0."""

from functools import partial

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from designs.design import Design, bernoulli, experiment, known, midpoints


def with_change_points(rng, draws, hazard):
    """Each row holds its value until a change point, and then takes that trial's draw."""
    changes = rng.random(draws.shape) < hazard
    last_change = np.maximum.accumulate(changes * np.arange(draws.shape[1]), axis=1)
    return np.take_along_axis(draws, last_change, axis=1)


def helicopter(seed, subjects=30, trials=200):
    """A number whose mean jumps, predicted by the reduced Bayesian model of Nassar et al. 2010."""
    rng, hazard, noise, span = np.random.default_rng(seed), 0.1, 10.0, 300
    numbers = rng.normal(with_change_points(rng, rng.uniform(0, span, (subjects, trials)), hazard), noise).round()
    beliefs = np.zeros((subjects, trials))
    belief, uncertainty = np.full(subjects, span / 2), np.full(subjects, 0.5)
    for t in range(trials):
        beliefs[:, t] = belief
        error = numbers[:, t] - belief
        if_unchanged = (1 - hazard) * norm.pdf(error, scale=noise / np.sqrt(1 - uncertainty))
        p_change = hazard / span / (hazard / span + if_unchanged)
        learning_rate = p_change + (1 - p_change) * uncertainty
        belief = belief + learning_rate * error
        variance = learning_rate * noise**2 + p_change * (1 - p_change) * (error * (1 - uncertainty)) ** 2
        uncertainty = variance / (variance + noise**2)
    motor_noise = rng.uniform(2, 6, (subjects, 1))
    return experiment(rng.normal(beliefs, motor_noise).round(), numbers)


def tracking(seed, oddball_rate, subjects=25, trials=240):
    """A noisy random walk, tracked by a Kalman filter that discounts a number by the chance that it is an oddball."""
    rng, drift, noise, oddball_spread = np.random.default_rng(seed), 3.0, 6.0, 60.0
    walk = rng.normal(0, drift, (subjects, trials)).cumsum(1)
    is_oddball = rng.random(walk.shape) < oddball_rate
    numbers = rng.normal(walk, np.where(is_oddball, oddball_spread, noise))
    assumed_drift = drift * rng.uniform(0.5, 2, subjects)
    beliefs, belief, variance = np.zeros(walk.shape), np.zeros(subjects), np.zeros(subjects)
    for t in range(trials):
        beliefs[:, t] = belief
        error, variance = numbers[:, t] - belief, variance + assumed_drift**2
        if_usual = (1 - oddball_rate) * norm.pdf(error, scale=np.sqrt(variance + noise**2))
        if_oddball = oddball_rate * norm.pdf(error, scale=oddball_spread)
        gain = if_usual / (if_usual + if_oddball) * variance / (variance + noise**2)
        belief, variance = belief + gain * error, (1 - gain) * variance
    motor_noise = rng.uniform(0.5, 3, (subjects, 1))
    return experiment(rng.normal(beliefs, motor_noise).round(1), numbers.round(1))


def binary_change_points(seed, subjects=30, trials=300):
    """A coin whose bias jumps. An ideal observer tracks the bias on a grid, and guesses each toss by a softmax."""
    rng, hazard, grid = np.random.default_rng(seed), 0.04, midpoints(0, 1, 20)
    tosses = bernoulli(rng, with_change_points(rng, rng.choice(grid, (subjects, trials)), hazard))
    forecasts, belief = np.zeros(tosses.shape), np.full((subjects, len(grid)), 1 / len(grid))
    for t in range(trials):
        forecasts[:, t] = belief @ grid
        belief *= np.where(tosses[:, t, None], grid, 1 - grid)
        belief = (1 - hazard) * belief / belief.sum(1, keepdims=True) + hazard / len(grid)
    inverse_temperature = rng.uniform(8, 30, (subjects, 1))
    return experiment(bernoulli(rng, expit(inverse_temperature * (forecasts - 0.5))), tosses)


NO_EMPOWERMENT = known(empowerment=0.0)
DESIGNS = {
    "helicopter": Design(helicopter, NO_EMPOWERMENT),
    "helicopter-20000": Design(partial(helicopter, subjects=1, trials=20_000), NO_EMPOWERMENT),
    "tracking-walk": Design(partial(tracking, oddball_rate=0), NO_EMPOWERMENT),
    "tracking-oddballs": Design(partial(tracking, oddball_rate=0.12), NO_EMPOWERMENT),
    "binary-change-points": Design(binary_change_points, NO_EMPOWERMENT),
}
