"""Diaries, ratings and bodily rhythms, and tasks with biases, ratios and several cues."""

from functools import cache
from itertools import product

import numpy as np
from scipy.linalg import toeplitz
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import norm

from designs.design import Design, bernoulli, binary_entropy, entropy, experiment, known, midpoints
from designs.machines import Machines, coin

BITS = (0, 1)
P_PROMPT, PROMPT_EFFECT, ACTIVITY_SPREAD, BASELINE_TIMES = 0.6, (0.2, 0.9), 0.7, 21


def micro_randomised_trial(seed, people=30, times=126):
    """An app sends a prompt to walk at random, three times a day, and records the log of the steps that follow.

    The first week is a forced baseline with no prompts. Prompts are coin flips, so plasticity is 0. Activity is a
    daily profile plus an autoregression that prompts push up, so empowerment is what one push tells through the noise.
    """
    rng, time = np.random.default_rng(seed), np.arange(times)
    prompts = bernoulli(rng, np.full((people, times), P_PROMPT)) * (time >= BASELINE_TIMES)
    pushes = rng.normal(prompts * rng.uniform(*PROMPT_EFFECT, (people, 1)), ACTIVITY_SPREAD)
    usual = rng.normal(5, 0.6, (people, 1)) + np.array([-0.3, 0.4, 0])[time % 3]
    table, roles = experiment(prompts, (usual + lfilter([1], [1, -0.4], pushes)).round(2))
    return table | {"forced": table["trial"] <= BASELINE_TIMES}, roles | {"forced": "forced"}


def micro_randomised_truth():
    shift, push = midpoints(*PROMPT_EFFECT, 100)[:, None] / ACTIVITY_SPREAD, midpoints(-8, 10)
    likelihood = norm.pdf(push, shift)
    density = P_PROMPT * likelihood + (1 - P_PROMPT) * norm.pdf(push)
    doubt = np.average(binary_entropy((P_PROMPT * likelihood / density).clip(0, 1)), weights=density)
    return {"plasticity": 0.0, "empowerment": float(binary_entropy(np.array(P_PROMPT)) - doubt)}


CONTRASTS = np.array([-100, -25, -12, -6, 6, 12, 25, 100])
MOUSE_RANGES, WHEEL_LAPSE, WHEEL_TRIALS = [(0.06, 0.16), (0.3, 1.0), (0.1, 0.6)], 0.08, 330


def chance_of_right_turn(contrast, last_side, last_turn, sensitivity, win_stay, habit):
    """Sides and turns are −1 or 1, and 0 before the first trial."""
    logit = sensitivity * contrast + win_stay * last_side + habit * last_turn
    return WHEEL_LAPSE / 2 + (1 - WHEEL_LAPSE) * expit(logit)


def turn_wheels(rng, parameters, shape):
    """Contrasts, turns and the chances of a right turn, with a last axis of trials added to `shape`."""
    contrasts, side, turn, steps = rng.choice(CONTRASTS, (WHEEL_TRIALS, *shape)), 0, 0, []
    for contrast in contrasts:
        chance = chance_of_right_turn(contrast, side, turn, *parameters)
        side, turn = np.sign(contrast), np.where(rng.random(shape) < chance, 1, -1)
        steps.append((turn, chance))
    turns, chances = np.moveaxis(steps, 0, -1)
    return np.moveaxis(contrasts, 0, -1), turns.astype(int), chances


def history_biased_mice(seed, mice=4, days=3):
    """Mice turn a wheel towards a grating, as in the International Brain Laboratory's basic task, with no blanks.

    They lean to the side that was last right, and to their last turn. Given the contrast, the reward shows the turn,
    so empowerment is the turn's entropy given the past. The last side is all that the turns alone hide, so an exact
    filter gives plasticity.
    """
    rng = np.random.default_rng(seed)
    parameters = [rng.uniform(*limits, (mice, 1)) for limits in MOUSE_RANGES]
    contrasts, turns, _ = turn_wheels(rng, parameters, (mice, days))
    return experiment(turns, 1 * (turns == np.sign(contrasts)), cue=contrasts)


@cache
def history_biased_truth(mice=8000):
    rng = np.random.default_rng(0)
    parameters = [rng.permutation(midpoints(*limits, mice)) for limits in MOUSE_RANGES]
    _, turns, chances = turn_wheels(rng, parameters, (mice,))
    belief, last_turn, doubts = np.full((2, mice), 0.5), 0, []
    for t, turn in enumerate(turns.T):
        last_sides = np.array([-1, 1])[:, None] * (t > 0)
        p_right = chance_of_right_turn(CONTRASTS[:, None, None], last_sides, last_turn, *parameters)
        by_side = (p_right * belief).sum(1).reshape(2, -1, mice).mean(1)
        doubts.append(binary_entropy(by_side.mean(0)))
        belief, last_turn = np.where(turn > 0, by_side, 1 - by_side), turn
        belief /= belief.sum(0)
    noise = float(binary_entropy(chances).mean())
    return {"plasticity": float(np.mean(doubts)) - noise, "empowerment": noise}


LEVELS, PROVOCATION = np.arange(1, 9), np.repeat([2.5, 4.5, 6.5], 10)
HOSTILITY, RETALIATION, BLAST_SPREAD, SCRIPT_SPREAD = (3, 5.5), (0.1, 0.8), 1.1, 1.3


def level_chances(mean, spread):
    """The chances of a normal draw that is rounded and clipped to the levels."""
    return np.diff(norm.cdf(LEVELS[:-1] + 0.5, mean[..., None], spread), prepend=0, append=1)


def taylor_aggression(seed, people=120):
    """People set a noise blast from 1 to 8, and then see a sham opponent's, which rises over three shared blocks.

    Each person's opponent is drawn afresh around the blocks' means, so empowerment is 0, though both streams rise
    together. A blast answers only the last provocation, so plasticity is their mutual information given the block.
    """
    rng = np.random.default_rng(seed)
    provoked = rng.normal(PROVOCATION, SCRIPT_SPREAD, (people, len(PROVOCATION))).round().clip(1, 8)
    anger = np.pad(provoked[:, :-1] - LEVELS.mean(), ((0, 0), (1, 0)))
    means = rng.uniform(*HOSTILITY, (people, 1)) + rng.uniform(*RETALIATION, (people, 1)) * anger
    return experiment(rng.normal(means, BLAST_SPREAD).round().clip(1, 8), provoked)


def taylor_truth():
    hostility, retaliation = midpoints(*HOSTILITY, 40)[:, None, None], midpoints(*RETALIATION, 40)[:, None]
    replies = level_chances(hostility + retaliation * (LEVELS - LEVELS.mean()), BLAST_SPREAD)
    provoked = level_chances(PROVOCATION[:-1], SCRIPT_SPREAD)
    information = entropy(provoked @ replies) - entropy(replies) @ provoked.T
    return {"plasticity": float(information.mean()), "empowerment": 0.0}


BREATH_RHYTHM, MAYER_WAVE = [1, -0.25, 0.81], [1, -1.3, 0.64]
ARRHYTHMIA, HEART_NOISE, BEATS = [-8, -5, 2], 12, 3000


def sinus_arrhythmia(seed):
    """One resting person's lung volume and heart period in milliseconds, at each beat for most of an hour.

    Breathing is a noisy oscillator that ignores the heart, so plasticity is 0, though each rhythm predicts the other.
    The heart follows the last three volumes and a slow wave of its own. All is Gaussian, so empowerment is the log
    ratio of two forecasts' spreads, which a Cholesky factor gives exactly.
    """
    breath_noise, heart_noise = np.random.default_rng(seed).normal(size=(2, 1, BEATS))
    breath = lfilter([1], BREATH_RHYTHM, breath_noise)
    period = 900 + lfilter(ARRHYTHMIA, [1], breath) + lfilter([HEART_NOISE], MAYER_WAVE, heart_noise)
    return experiment((2.8 + 0.1 * breath).round(3), period.round(1))


@cache
def sinus_truth(settled=300):
    impulse = np.eye(settled)[0]
    responses = lfilter(ARRHYTHMIA, BREATH_RHYTHM, impulse), lfilter([HEART_NOISE], MAYER_WAVE, impulse)
    weights = np.hstack([np.tril(toeplitz(response)) for response in responses])
    bits = np.log2(np.linalg.cholesky(weights @ weights.T).diagonal() / HEART_NOISE)
    return {"plasticity": 0.0, "empowerment": float(np.pad(bits, (0, BEATS - settled), "edge").mean())}


LOCKOUT = 4


def responsive_stimulator(state, p_onset):
    """An implant gives a pulse after two bins in a row with a spike, and then rests. A pulse often ends a burst.

    The spikes settle every pulse, so empowerment is 0, though pulses do work. The burst, the run of spikes and the
    rest are the whole state, so an exact filter gives plasticity.
    """
    bursting, run, rest = state
    pulse = int(run == 2 and rest == 0)
    p_burst = (0.35 if pulse else 0.95) if bursting else p_onset
    for bursts, p_bursts in coin(p_burst):
        for spike, p_spike in coin(0.75 if bursts else 0.08):
            following = bursts, min(run + 1, 2) * spike, LOCKOUT if pulse else max(rest - 1, 0)
            yield p_bursts * p_spike, pulse, spike, following


RATIO = 8


def fixed_ratio(state, p_resume, p_continue):
    """Rats earn a pellet for every eighth press, pause after it, and then press in a run. A row is half a second.

    The presses settle every pellet, so plasticity is 0, though each pellet is followed by a pause. The count and the
    last press are the whole state, so an exact filter gives empowerment.
    """
    count, pressed = state
    p_press = p_resume if count == 0 else p_continue if pressed else 0.5
    for press, chance in coin(p_press):
        yield chance, press, int(count + press == RATIO), ((count + press) % RATIO, press)


WINDOW = 4


def melioration(state, stay_after_win, stay_after_loss):
    """The Harvard game: one button always pays more often, but each of its last four uses lowers both buttons' odds.

    People stay more after a win. The last four choices and the last payoff are the whole state, so exact filters give
    both rates.
    """
    recent, won = state
    for stays, p_stays in coin(stay_after_win if won else stay_after_loss):
        choice = recent[-1] if stays else 1 - recent[-1]
        for paid, p_paid in coin(0.65 + 0.3 * choice - 0.6 * sum(recent) / WINDOW):
            yield p_stays * p_paid, choice, paid, ((*recent[1:], choice), paid)


PATTERNS = np.array([cards for cards in product(BITS, repeat=4) if 0 < sum(cards) < 4])
EVIDENCE, SKILL, RAIN_BIAS = PATTERNS @ [-1.4, -0.4, 0.4, 1.4], (0.5, 2.0), (-0.5, 0.5)


def weather_prediction(seed, people=25, trials=150):
    """Trained people see up to three of four cards, forecast rain or sun, and see the weather. They miss 5% of trials.

    The weather depends on the cards alone, so empowerment is 0, though forecasts predict it. Trials are independent,
    so plasticity is the information between cards and forecast, all of it from the cue.
    """
    rng = np.random.default_rng(seed)
    shown = rng.integers(len(PATTERNS), size=(people, trials))
    logits = rng.uniform(*SKILL, (people, 1)) * EVIDENCE[shown] + rng.uniform(*RAIN_BIAS, (people, 1))
    forecasts = np.where(rng.random(shown.shape) < 0.05, -1, bernoulli(rng, expit(logits)))
    table, roles = experiment(forecasts, bernoulli(rng, expit(EVIDENCE[shown])))
    cards = {f"card_{i + 1}": present[shown].ravel() for i, present in enumerate(PATTERNS.T)}
    return table | cards, roles | {"cue": list(cards), "missing": -1}


def weather_truth():
    chances = expit(midpoints(*SKILL, 100)[:, None, None] * EVIDENCE + midpoints(*RAIN_BIAS, 100)[:, None])
    information = float((binary_entropy(chances.mean(-1)) - binary_entropy(chances).mean(-1)).mean())
    return {"plasticity": information, "empowerment": 0.0, "cue_plasticity": information, "outcome_plasticity": 0.0}


def drinking_diary(seed, people=45, days=84):
    """Students report each day's drinks and their mood from 1 to 7. They enrol on different weekdays, and skip days.

    Both rise at weekends and sag as the term goes on, and each has slow swings of its own. The swings are independent,
    so given the day and each person's parameters, both rates are 0.
    """
    rng, day = np.random.default_rng(seed), np.arange(days)
    weekend = (day + rng.integers(7, size=(people, 1))) % 7 >= 5

    def swings(persistence, spread):
        return lfilter([spread], [1, -persistence], rng.normal(size=weekend.shape))

    thirst = rng.normal(-1, 0.6, (people, 1)) + 2 * weekend - 0.6 * day / days + swings(0.8, 0.3)
    drinks = bernoulli(rng, expit(thirst)) * (1 + rng.poisson(2 + 2 * weekend))
    mood = rng.normal(4.4, 0.7, (people, 1)) + 0.8 * weekend - 0.7 * day / days + swings(0.6, 0.7)
    table, roles = experiment(drinks, mood.round().clip(1, 7))
    answered = rng.random(weekend.size) > 0.12
    return {name: values[answered] for name, values in table.items()}, roles


STIMULATOR = Machines(
    responsive_stimulator,
    states=list(product(BITS, range(3), range(LOCKOUT + 1))),
    starts=[(0, 0, 0)],
    ranges=[(0.06, 0.06)],
    subjects=1,
    trials=4000,
    truth_sessions=512,
)
LEVER = Machines(
    fixed_ratio,
    states=list(product(range(RATIO), BITS)),
    starts=[(0, 0)],
    ranges=[(0.1, 0.25), (0.8, 0.95)],
    subjects=6,
    trials=600,
    truth_sessions=2048,
)
HARVARD_GAME = Machines(
    melioration,
    states=list(product(product(BITS, repeat=WINDOW), BITS)),
    starts=[((0, 1, 0, 1), 0), ((1, 0, 1, 0), 0)],
    ranges=[(0.75, 0.95), (0.35, 0.7)],
    subjects=12,
    trials=300,
    truth_sessions=4096,
)

DESIGNS = {
    "micro-randomised": Design(micro_randomised_trial, micro_randomised_truth),
    "history-biased-mice": Design(history_biased_mice, history_biased_truth),
    "shared-provocation": Design(taylor_aggression, taylor_truth),
    "sinus-arrhythmia": Design(sinus_arrhythmia, sinus_truth),
    "responsive-stimulator": STIMULATOR.design("responsive-stimulator", empowerment=0.0),
    "fixed-ratio": LEVER.design("fixed-ratio", plasticity=0.0),
    "melioration": HARVARD_GAME.design("melioration"),
    "weather-prediction": Design(weather_prediction, weather_truth),
    "drinking-diary": Design(drinking_diary, known(plasticity=0.0, empowerment=0.0)),
}
