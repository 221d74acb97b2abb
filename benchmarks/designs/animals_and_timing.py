"""Operant tasks and birdsong, and people's taps, bids, steps and reaction times."""

from functools import cache
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, softmax
from scipy.stats import norm

from designs.design import Design, bernoulli, binary_entropy, entropy, experiment, known, midpoints
from designs.machines import Machines, cached_truth, coin

BITS = (0, 1)
SAMPLES, ACCURACY = 4, (0.55, 0.85)


def match_samples(rng, accuracy, trials):
    """Samples and pecks, with a last axis of trials added to the shape of `accuracy`."""
    samples, pecks = np.zeros((2, *accuracy.shape, trials), int)
    sample = rng.integers(SAMPLES, size=accuracy.shape)
    for t in range(trials):
        right = rng.random(accuracy.shape) < accuracy
        samples[..., t] = sample
        pecks[..., t] = np.where(right, sample, (sample + rng.integers(1, SAMPLES, accuracy.shape)) % SAMPLES)
        sample = np.where(right, rng.integers(SAMPLES, size=accuracy.shape), sample)
    return samples, pecks


def correction_trials(seed, pigeons=6, days=8, trials=80):
    """Pigeons match one of four colours for food, and after an error the same sample comes again.

    Given the sample, the peck settles the food, and the food alone governs the next sample. So empowerment is the
    entropy of being right. A peck depends only on its sample, so outcomes add no plasticity. The sample is the only
    hidden state, so an exact filter gives the entropy of a peck given the earlier ones.
    """
    rng = np.random.default_rng(seed)
    samples, pecks = match_samples(rng, rng.uniform(*ACCURACY, (pigeons, 1)).repeat(days, 1), trials)
    return experiment(pecks, 1 * (pecks == samples), cue=samples)


@cache
def correction_truth(trials=80):
    accuracy = midpoints(*ACCURACY, 4000)
    _, pecks = match_samples(np.random.default_rng(0), accuracy, trials)
    right, same = accuracy[:, None], np.eye(SAMPLES)
    wrong, belief, entropies = (1 - right) / (SAMPLES - 1), np.full((len(accuracy), SAMPLES), 1 / SAMPLES), []
    for peck in pecks.T:
        entropies.append(entropy(right * belief + wrong * (1 - belief)))
        belief = wrong * belief * (1 - same[peck]) + right * (belief * same[peck]).sum(1, keepdims=True) / SAMPLES
        belief /= belief.sum(1, keepdims=True)
    feedback = float(binary_entropy(accuracy).mean())
    plasticity = float(np.mean(entropies) - feedback - (1 - accuracy.mean()) * np.log2(SAMPLES - 1))
    return {"plasticity": plasticity, "empowerment": feedback, "cue_plasticity": plasticity, "outcome_plasticity": 0.0}


def random_interval(state, p_arm):
    """One rat presses a lever in bouts for an hour, in bins of a second. A pellet is armed at random, and then waits.

    A pellet sends the rat off to eat, which ends the bout. What the rat is doing and whether a pellet is armed are the
    whole state, so exact filters give both rates. Pellets are rare, so the rates rest on about a hundred events.
    """
    doing, armed = state
    following = {
        "pressing": {"pressing": 0.93, "resting": 0.07},
        "resting": {"pressing": 0.12, "resting": 0.88},
        "eating": {"pressing": 0.2, "eating": 0.8},
    }[doing]
    for press, p_press in coin({"pressing": 0.8, "resting": 0.03, "eating": 0.0}[doing]):
        if press and armed:
            yield p_press, 1, 1, ("eating", 0)
            continue
        for (next_doing, p_doing), (next_armed, p_armed) in product(following.items(), coin(1 if armed else p_arm)):
            yield p_press * p_doing * p_armed, press, 0, (next_doing, next_armed)


TAPS, PHASE_CORRECTION, METRONOME_CORRECTION = 60, (0.3, 0.8), 0.3
TIMER_SPREAD, MOTOR_SPREAD, TONE_SPREAD = 15, 6, 10


def tap(noise, correction):
    """Intervals between taps and between tones, less the tempo. They are linear in `noise`, 3 × … × (taps + 1)."""
    timer, motor, jitter = noise
    own = TIMER_SPREAD * timer[..., 1:] + MOTOR_SPREAD * np.diff(motor)
    taps, tones, asynchrony = np.zeros(own.shape), np.zeros(own.shape), 0
    for t in range(TAPS):
        taps[..., t] = own[..., t] - correction * asynchrony
        tones[..., t] = TONE_SPREAD * jitter[..., t] + METRONOME_CORRECTION * asynchrony
        asynchrony = asynchrony + taps[..., t] - tones[..., t]
    return taps, tones


def adaptive_metronome(seed, subjects=12, runs=5):
    """People tap with a jittered metronome, and each corrects a share of the last asynchrony, as in Repp and Keller.

    The log holds the two intervals in milliseconds, so the asynchrony is their running difference. All is Gaussian,
    so each rate is the log ratio of two forecasts' spreads, which Cholesky factors give exactly.
    """
    rng = np.random.default_rng(seed)
    taps, tones = tap(rng.normal(size=(3, subjects, runs, TAPS + 1)), rng.uniform(*PHASE_CORRECTION, (subjects, 1)))
    table, roles = experiment((500 + taps).round(1), (500 + tones).round(1))
    return table, roles | {"simultaneous": True}


@cache
def metronome_truth():
    def spreads(weights):
        return np.diag(np.linalg.cholesky(weights.T @ weights))

    def rate(target, source):
        both = np.stack([target, source], axis=-1).reshape(len(target), -1)
        return np.log2(spreads(target) / spreads(both)[::2])[1:].mean()

    basis = np.eye(3 * (TAPS + 1)).reshape(-1, 3, TAPS + 1).swapaxes(0, 1)
    streams = [tap(basis, correction) for correction in midpoints(*PHASE_CORRECTION, 40)]
    return {
        "plasticity": float(np.mean([rate(taps, tones) for taps, tones in streams])),
        "empowerment": float(np.mean([rate(tones, taps) for taps, tones in streams])),
    }


VALUE_MEAN, VALUE_SPREAD, RIVAL_MEAN, RIVAL_SPREAD, SHADING, BID_SPREAD = 100, 20, 80, 12, (0.7, 0.95), (4, 12)


def sealed_bids(seed, subjects=160, rounds=20):
    """People see a private value, bid a noisy share of it against a computer's random bid, and learn if they won.

    Rounds are independent. So plasticity is that of a Gaussian channel from value to bid, all of it from the cue, and
    empowerment is the information between bid and win given the value.
    """
    rng = np.random.default_rng(seed)
    values = rng.normal(VALUE_MEAN, VALUE_SPREAD, (subjects, rounds)).round(2)
    bids = rng.normal(rng.uniform(*SHADING, (subjects, 1)) * values, rng.uniform(*BID_SPREAD, (subjects, 1))).round(2)
    return experiment(bids, 1 * (bids > rng.normal(RIVAL_MEAN, RIVAL_SPREAD, bids.shape)), cue=values)


def sealed_bids_truth():
    shading, spread = midpoints(*SHADING, 40)[:, None, None], midpoints(*BID_SPREAD, 40)[:, None]
    plasticity = float(np.log2(1 + (shading * VALUE_SPREAD / spread) ** 2).mean() / 2)
    scores, lead = norm.ppf(midpoints(0, 1)), shading * VALUE_MEAN - RIVAL_MEAN
    given_value = norm.cdf((lead + shading * VALUE_SPREAD * scores) / np.hypot(RIVAL_SPREAD, spread))
    given_bid = norm.cdf((lead + np.hypot(shading * VALUE_SPREAD, spread) * scores) / RIVAL_SPREAD)
    return {
        "plasticity": plasticity,
        "empowerment": float(binary_entropy(given_value).mean() - binary_entropy(given_bid).mean()),
        "cue_plasticity": plasticity,
        "outcome_plasticity": 0.0,
    }


def step_counter(seed, subjects=30, days=120):
    """Each evening an app shows a person's mean steps over the last week, and a badge if today beat that mean.

    Walking has weekly habits, slow swings and a fading first enthusiasm, and nobody heeds the app. All that it shows
    is computed from the logged steps, so plasticity is 0, though the weekly mean is a good forecast of tomorrow.
    """
    rng, day = np.random.default_rng(seed), np.arange(days)
    weekend = (day + rng.integers(7, size=(subjects, 1))) % 7 >= 5
    habit = rng.normal(8.8, 0.35, (subjects, 1)) + rng.normal(-0.15, 0.25, (subjects, 1)) * weekend
    swings = lfilter([0.08], [1, -0.95], rng.normal(size=habit.shape))
    steps = rng.lognormal(habit + swings + 0.2 * np.exp(-day / 20), 0.3).round()
    weekly = (lfilter(np.ones(7), [1], steps) / np.minimum(day + 1, 7)).round()
    return experiment(steps, {"weekly_mean": weekly, "badge": 1 * (steps > weekly)})


VALIDITIES, P_VALIDITY, SLOWING = ("valid", "neutral", "invalid"), np.array([0.6, 0.2, 0.2]), np.array([-1, 0, 1.5])
CUE_EFFECT, LOG_MEDIAN, LOG_SPREAD, DEADLINE = (0.04, 0.14), (5.7, 6.0), 0.18, 420


def posner_cueing(seed, subjects=16, blocks=4, trials=60):
    """People detect a target after a valid, neutral or invalid arrow, and hear a beep if they were too slow.

    The action is a log-normal reaction time. Trials are independent, and 6% are lost at random to blinks. So
    plasticity is the information between arrow and time, all of it from the cue. The time settles the beep, so
    empowerment is the beep's entropy given the arrow.
    """
    rng = np.random.default_rng(seed)
    arrows = rng.choice(3, (subjects, blocks, trials), p=P_VALIDITY)
    median, effect = (rng.uniform(*limits, (subjects, 1, 1)) for limits in (LOG_MEDIAN, CUE_EFFECT))
    times = rng.lognormal(median + effect * SLOWING[arrows], LOG_SPREAD).round(1)
    logged = np.where(rng.random(times.shape) < 0.06, np.nan, times)
    return experiment(logged, 1 * (times > DEADLINE), cue=np.take(VALIDITIES, arrows))


def posner_truth():
    shifts = midpoints(*CUE_EFFECT, 100)[:, None] * SLOWING / LOG_SPREAD
    densities = norm.pdf(midpoints(-10, 10)[:, None, None] - shifts)
    mixture = (densities @ P_VALIDITY).T
    plasticity = float((entropy(mixture / 50) - entropy(norm.pdf(midpoints(-10, 10)) / 50)).mean())
    p_beep = norm.cdf((midpoints(*LOG_MEDIAN, 100)[:, None, None] - np.log(DEADLINE)) / LOG_SPREAD + shifts)
    return {
        "plasticity": plasticity,
        "empowerment": float((binary_entropy(p_beep) @ P_VALIDITY).mean()),
        "cue_plasticity": plasticity,
        "outcome_plasticity": 0.0,
    }


SYLLABLES = "iabcdefghjk"
SYNTAX = {  # A state's first letter is the syllable that is sung, so `b` and `c` each occur in two contexts.
    "i": {"i": 0.55, "a": 0.45},
    "a": {"b": 1.0},
    "b": {"c": 0.6, "d": 0.4},
    "c": {"c": 0.35, "e": 0.65},
    "d": {"f": 0.7, "g": 0.3},
    "e": {"a": 0.5, "h": 0.5},
    "f": {"b2": 1.0},
    "b2": {"c2": 0.25, "j": 0.75},
    "c2": {"k": 1.0},
    "g": {"g": 0.6, "h": 0.4},
    "h": {"j": 0.8, "i": 0.2},
    "j": {"k": 0.5, "a": 0.5},
    "k": {"a": 0.7, "i": 0.3},
}


def finch_song(state, p_hit):
    """A deafened Bengalese finch sings 11 syllables, and a detector plays noise over most of its `c`s and a few others.

    The bird can't hear, and the noise depends only on the syllable, so plasticity is 0. The place in the song is the
    only hidden state, so an exact filter gives empowerment.
    """
    for (noise, p_noise), (following, p) in product(coin(p_hit if state[0] == "c" else 0.01), SYNTAX[state].items()):
        yield p_noise * p, SYLLABLES.index(state[0]), noise, following


def one_finch(seed):
    """The parameters never vary, so each simulated subject is one bout of song."""
    table, _ = FINCH.make(seed)
    table = table | {"action": np.take(list(SYLLABLES), table["action"])}
    table["bout"] = table.pop("subject")
    return table, {"session": "bout", "order": "trial", "action": "action", "observation": "outcome"}


INFANT_LEANINGS = np.array([[-1.5, 0, 0.3, 1], [1, 1.2, 0, -1.5], [0.3, 0.3, 0.2, 0.2]])  # protest, avert, watch, smile
PARENT_LEANINGS = np.array([[-1.5, 0.3, 1], [4, -1, -2], [-1.2, 1, 0.5]])  # blank, soothe, play


def still_face(seed, pairs=20, bins=60):
    """The control analysis of a still-face study pairs each infant's coded behaviour with another infant's parent.

    All go through play, still face and reunion at the same times, and each holds a behaviour for several bins. The
    two never met, so given the shared phases and their own parameters, both rates are 0.
    """
    rng = np.random.default_rng(seed)

    def behaviour(leanings, persistence):
        logits = leanings.repeat(bins, 0) + rng.normal(0, 0.5, (pairs, 1, leanings.shape[1]))
        codes = rng.multinomial(1, softmax(logits, axis=-1)).argmax(-1)
        holds = rng.random(codes.shape) < rng.uniform(*persistence, (pairs, 1))
        return np.take_along_axis(codes, np.maximum.accumulate(~holds * np.arange(codes.shape[1]), axis=1), 1)

    table, roles = experiment(behaviour(INFANT_LEANINGS, (0.6, 0.85)), behaviour(PARENT_LEANINGS, (0.5, 0.75)))
    return table, roles | {"simultaneous": True}


ODDS, IS_FORCED = np.repeat([1, 0.5, 0.25, 0.125], 18), np.tile(np.arange(18) < 8, 4)
PELLETS, AFTER_OUTCOME, RISK_BIAS, SENSITIVITY = (1, 0, 4), np.array([-0.3, -1, 1]), (-0.6, 0.6), (0.5, 1.8)


def chance_of_risky(odds, last, bias, sensitivity):
    """`last` is 0 after the safe lever, 1 after a loss and 2 after a win."""
    return expit(bias + 0.8 * np.log2(odds / 0.3) + sensitivity * AFTER_OUTCOME[last])


def probability_discounting(seed, rats=10, days=5):
    """Rats choose one sure pellet or a chance of four, which falls over four blocks, as in St Onge and Floresco.

    Each block has 8 forced trials, in random order, and 10 free ones. The rats know the blocks, and lean on the last
    outcome. Pellets show the lever, so empowerment is the entropy of a choice given the last outcome. Plasticity is
    what that outcome adds to the last lever. Both are exact sums over the chain of three outcomes.
    """
    rng, shape = np.random.default_rng(seed), (rats, days)
    bias, sensitivity = (rng.uniform(*limits, (rats, 1)) for limits in (RISK_BIAS, SENSITIVITY))
    outcomes = np.zeros((*shape, len(ODDS)), int)
    for t, odds in enumerate(ODDS):
        p_risky = (
            np.full(shape, 0.5) if IS_FORCED[t] else chance_of_risky(odds, outcomes[..., t - 1], bias, sensitivity)
        )
        outcomes[..., t] = bernoulli(rng, p_risky) * (1 + (rng.random(shape) < odds))
    table, roles = experiment(1 * (outcomes > 0), np.take(PELLETS, outcomes))
    return table | {"forced": IS_FORCED[table["trial"] - 1]}, roles | {"forced": "forced"}


def discounting_truth():
    bias, sensitivity = midpoints(*RISK_BIAS, 40)[:, None, None], midpoints(*SENSITIVITY, 40)[:, None]
    risky, plasticity, empowerment = 0.5, [], []
    for t, odds in enumerate(ODDS):
        if IS_FORCED[t]:
            risky = 0.5
            continue
        chances, gamble = chance_of_risky(odds, np.arange(3), bias, sensitivity), np.array([1 - odds, odds])
        after_safe, after_risky = chances[..., 0], chances[..., 1:] @ gamble
        left_after_risky = binary_entropy(chances[..., 1:]) @ gamble
        plasticity.append(risky * (binary_entropy(after_risky) - left_after_risky))
        empowerment.append(risky * left_after_risky + (1 - risky) * binary_entropy(after_safe))
        risky = risky * after_risky + (1 - risky) * after_safe
    return {"plasticity": float(np.mean(plasticity)), "empowerment": float(np.mean(empowerment))}


LEVER = Machines(
    random_interval,
    states=list(product(("pressing", "resting", "eating"), BITS)),
    starts=[("resting", 0)],
    ranges=[(1 / 30, 1 / 30)],
    subjects=1,
    trials=3600,
    truth_sessions=256,
)
FINCH = Machines(
    finch_song,
    states=list(SYNTAX),
    starts=["i"],
    ranges=[(0.85, 0.85)],
    subjects=50,
    trials=70,
    actions=len(SYLLABLES),
    truth_sessions=8192,
)

DESIGNS = {
    "correction-trials": Design(correction_trials, correction_truth),
    "random-interval": LEVER.design("random-interval"),
    "adaptive-metronome": Design(adaptive_metronome, metronome_truth),
    "sealed-bids": Design(sealed_bids, sealed_bids_truth),
    "step-counter": Design(step_counter, known(plasticity=0.0)),
    "posner-cueing": Design(posner_cueing, posner_truth),
    "finch-song": Design(one_finch, lambda: cached_truth("finch-song", FINCH) | {"plasticity": 0.0}),
    "shared-still-face": Design(still_face, known(plasticity=0.0, empowerment=0.0)),
    "shared-risk-blocks": Design(probability_discounting, discounting_truth),
}
