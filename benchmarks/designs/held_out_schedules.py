"""Held-out experiments on shared schedules. They were written blind to the estimator, and must not be tuned on."""

from functools import cache

import numpy as np
from scipy.special import expit, softmax, xlogy
from scipy.stats import norm, poisson

from designs.design import Design, bernoulli, entropy, experiment, midpoints

PUMPS, DARING = np.arange(1, 129), (45, 65)
BURST_POINTS = np.random.default_rng(1).permutation(midpoints(1, 128, 30).round())


def pump_chances(daring, last, has_burst):
    """The chance of each number of pumps, along a new last axis."""
    aim = daring + 0.5 * (last - daring) + np.where(has_burst, -7, 4)
    return softmax(-0.5 * ((PUMPS - aim[..., None]) / 12) ** 2, axis=-1)


def shared_balloons(seed, people=75):
    """People type how often to pump each of 30 balloons, for 5 cents a pump unless it bursts, as in Pleskac et al.

    All meet the same burst points. Given those, the pumps settle the cents, so empowerment is the entropy of the cents,
    which an exact sum gives. People pump less after a burst, and so feel the schedule, so plasticity is left open.
    """
    rng = np.random.default_rng(seed)
    daring, pumps = rng.uniform(*DARING, people), []
    chances = pump_chances(daring, daring, True)
    for point in BURST_POINTS:
        pumps.append(PUMPS[rng.multinomial(1, chances).argmax(1)])
        chances = pump_chances(daring, pumps[-1], pumps[-1] >= point)
    pumps = np.transpose(pumps)
    return experiment(pumps, np.where(pumps < BURST_POINTS, 5 * pumps, 0))


@cache
def shared_balloons_truth():
    bits = []
    for daring in midpoints(*DARING, 20):
        # A row is a history, merged by its last banked balloon. It holds its joint chance with each number of pumps.
        joint = pump_chances(daring, np.array([daring]), True)
        for point in BURST_POINTS:
            is_safe = point > PUMPS
            banked, burst = joint[:, is_safe], joint[:, ~is_safe]
            bits.append(entropy(banked).sum() + entropy(burst.sum(1)) - entropy(joint.sum(1)))
            moves = pump_chances(daring, PUMPS, ~is_safe)
            joint = np.vstack([banked.sum(0)[:, None] * moves[is_safe], burst @ moves[~is_safe]])
    return {"empowerment": float(np.mean(bits))}


IS_TIED, LIVELINESS, DRAUGHT = np.repeat([0, 1, 0], [18, 54, 18]), (1.2, 2.8), 0.4


def pull(kicks):
    return 0.7 * np.sqrt(kicks)


def kick(rng, liveliness):
    """The expected kicks, the kicks and the log of the mobile's sway, as infants × bins."""
    sway, bins = rng.normal(0, DRAUGHT, len(liveliness)), []
    for is_tied in IS_TIED:
        rate = liveliness * (1 + 1.5 * expit(2 * (sway - 1.5)))
        kicks = rng.poisson(rate)
        sway = 0.4 * sway + rng.normal(is_tied * pull(kicks), DRAUGHT)
        bins.append((rate, kicks, sway))
    return np.moveaxis(bins, 0, -1)


def shared_crib_mobile(seed, infants=24):
    """Infants kick under a mobile, which is tied to an ankle for the middle 9 of 15 minutes, as in Rovee-Collier.

    A step is ten seconds. Kicks are Poisson at a rate set by the last sway, so given the shared phases, empowerment is
    what a noisy pull tells of such a count, and 0 when untied. Infants feel the phases, so plasticity is left open.
    """
    rng = np.random.default_rng(seed)
    _, kicks, sway = kick(rng, rng.uniform(*LIVELINESS, infants))
    return experiment(kicks.astype(int), (3 * np.exp(sway)).round(2))


@cache
def shared_crib_mobile_truth():
    counts, grid = np.arange(40), np.linspace(1, 7.5, 100)
    sways = softmax(norm.logpdf(midpoints(-3, 8), pull(counts)[:, None], DRAUGHT), axis=1)
    chances = poisson.pmf(counts, grid[:, None])
    bits = entropy(chances @ sways) - chances @ entropy(sways)
    rates, _, _ = kick(np.random.default_rng(0), midpoints(*LIVELINESS, 5000))
    return {"empowerment": float(np.mean(IS_TIED * np.interp(rates, grid, bits)))}


TUNING, RUNNING_GAIN, P_START, P_STOP = np.array([7, 11, 14, 10, 5, 3]), (1.6, 2.6), 0.1, 0.15
GRATINGS = np.random.default_rng(2).permuted(np.tile(np.arange(6), (32, 1)), axis=1).ravel()
P_RUNNING = P_START / (P_START + P_STOP)


def watch_gratings(rng, gains):
    """Whether each mouse runs, its spikes, and the spikes expected at rest, as mice × trials."""
    resting = TUNING[np.stack([GRATINGS, GRATINGS[::-1]])][np.arange(len(gains)) % 2]
    runs, p_run = np.zeros(resting.shape, int), np.full(len(gains), P_RUNNING)
    for t in range(len(GRATINGS)):
        runs[:, t] = bernoulli(rng, p_run)
        p_run = np.where(runs[:, t], 1 - P_STOP, P_START)
    return runs, rng.poisson(resting * gains[:, None] ** runs), resting


def shared_running_gratings(seed, mice=12):
    """Mice run at will on a ball, which about doubles the visual cortex's spikes to gratings, as in Niell and Stryker.

    All see one order of six spatial frequencies, half of them backwards. Running is a chain that heeds nothing, so
    plasticity is 0. Given the order, the spikes have a hidden state of two values, whose filter gives empowerment.
    """
    rng = np.random.default_rng(seed)
    runs, spikes, _ = watch_gratings(rng, rng.uniform(*RUNNING_GAIN, mice))
    return experiment(np.where(runs, "run", "still"), spikes)


@cache
def shared_running_gratings_truth(count=10_000):
    gains = midpoints(*RUNNING_GAIN, count)
    runs, spikes, resting = watch_gratings(np.random.default_rng(0), gains)
    ratios = np.exp(xlogy(spikes, gains[:, None]) - resting * (gains[:, None] - 1))
    p_run, bits = P_RUNNING, []
    for is_running, ratio in zip(runs.T, ratios.T, strict=True):
        forecast = p_run * ratio + 1 - p_run
        bits.append(np.log2(np.where(is_running, ratio, 1) / forecast))
        p_run = P_START + (1 - P_STOP - P_START) * p_run * ratio / forecast
    return {"plasticity": 0.0, "empowerment": float(np.mean(bits))}


DESIGNS = {
    "shared-balloons": Design(shared_balloons, shared_balloons_truth),
    "shared-crib-mobile": Design(shared_crib_mobile, shared_crib_mobile_truth),
    "shared-running-gratings": Design(shared_running_gratings, shared_running_gratings_truth),
}
