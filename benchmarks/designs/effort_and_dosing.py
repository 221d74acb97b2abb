"""Experiments on effort, attention, dosing, escalation and taking turns."""

from functools import cache
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit

from designs.design import Design, bernoulli, binary_entropy, experiment, known, midpoints
from designs.hidden_states import rounded_normal
from designs.machines import Machines, cached_truth, coin

SHOT_KINDS = rounded_normal(np.array([2.0, 14.0, 25.0]), np.array([[1.5], [4.0], [1.2]]), np.arange(31))
DISTANCES = np.array([[0.5, 0.3, 0.2], [0.25, 0.3, 0.45]]) @ SHOT_KINDS  # after a miss, and after a hit


def heat_check(last_made, touch):
    """A basketball player shoots from further out after a hit, as in Bocskocsky, Ezekowitz and Stein.

    The hand is never hot: a hit depends only on the distance in feet. The last result is the whole state, so exact
    filters give both rates.
    """
    for feet, p_feet in enumerate(DISTANCES[last_made]):
        for made, p_made in coin(touch + 0.45 * 0.82**feet):
            yield p_feet * p_made, feet, made, made


def one_season(seed):
    """The player never varies, so each simulated subject is one game."""
    table, roles = SHOOTER.make(seed)
    table["game"] = table.pop("subject")
    return table, roles | {"subject": None, "session": "game"}


COURSE = rounded_normal(0.4 + 0.8 * np.arange(7), 0.8, np.arange(7))


def placebo_titration(state, eagerness):
    """In the placebo arm of a flexible-dose trial, as in Lipkovich et al., a doctor raises the dose of those still ill.

    Severity, on seven levels, eases whatever the dose. So empowerment is 0, though patients improve as doses rise. All
    start on one tablet. The dose and the severity are the whole state, so an exact filter gives plasticity.
    """
    dose, severity = state
    p_more, p_fewer = expit(eagerness * (severity - 3.5)), 0.2 * (severity < 2)
    changes = {1: p_more * (1 - p_fewer), 0: (1 - p_more) * (1 - p_fewer), -1: p_fewer} if dose else {1: 1.0}
    for (change, p_change), (following, p_following) in product(changes.items(), enumerate(COURSE[severity])):
        tablets = min(max(dose + change, 1), 4)
        yield p_change * p_following, tablets, following, (tablets, following)


READINESS = (0.0, 0.0, 0.3, 0.8, 1.0)  # by the bins since a monkey's own call; the last holds from then on
INVITATION = (0.1, 3.0, 4.0, 2.0, 1.0)  # by the bins since its partner's


def marmoset_calls(silences, first_rate, second_rate):
    """Two marmosets out of each other's sight exchange phee calls, as in Takahashi, Narayanan and Ghazanfar.

    A row is two seconds. Each rests after its own call, waits out its partner's, and then often answers. The times
    since both last called are the whole state, so exact filters give both rates.
    """
    own, other = silences
    first = coin(first_rate * READINESS[own] * INVITATION[other])
    second = coin(second_rate * READINESS[other] * INVITATION[own])
    for (call, p_call), (reply, p_reply) in product(first, second):
        yield p_call * p_reply, call, reply, (0 if call else min(own + 1, 4), 0 if reply else min(other + 1, 4))


FIRST_NOISE, SECOND_NOISE, FORCE_SLOPE = (0.12, 0.2), (0.18, 0.3), 0.9


def force_escalation(seed, pairs=12, runs=6, turns=8):
    """Two people take turns to press each other's finger as hard as they were pressed, as in Shergill et al.

    Both overshoot, so forces grow many times over in a run. Each log force is linear in the last one plus Gaussian
    noise, so each rate is that of a Gaussian channel, whose signal is the partner's latest noise.
    """
    rng = np.random.default_rng(seed)
    spreads = np.stack([rng.uniform(*noise, (pairs, 1, 1)) for noise in (FIRST_NOISE, SECOND_NOISE)], -1)
    errors = (spreads * rng.normal(size=(pairs, runs, turns, 2))).reshape(pairs, runs, -1)
    newtons = 0.25 * np.exp(lfilter([1], [1, -FORCE_SLOPE], 0.45 + errors))
    return experiment(newtons[..., ::2].round(3), newtons[..., 1::2].round(3))


def force_escalation_truth():
    ratio = midpoints(*SECOND_NOISE)[:, None] / midpoints(*FIRST_NOISE)
    signals = {"plasticity": FORCE_SLOPE * ratio, "empowerment": FORCE_SLOPE / ratio}
    return {measure: float(np.log2(1 + signal**2).mean() / 2) for measure, signal in signals.items()}


LEARNING_RATE, VIGOUR, KEY_LIGHTS = (0.15, 0.35), (6.0, 12.0), 50


def peck_at_lights(rng, pigeons, days):
    """The pecks at each key light, and the chance that there would be none."""
    learning_rate, vigour = (rng.uniform(*limits, (pigeons, 1)) for limits in (LEARNING_RATE, VIGOUR))
    value, pecks, p_none = np.full((pigeons, days), 0.8), [], []
    for _ in range(KEY_LIGHTS):
        pecks.append(rng.poisson(vigour * value**2))
        p_none.append(np.exp(-vigour * value**2))
        value += learning_rate * ((pecks[-1] == 0) - value)
    return np.stack(pecks, -1), np.stack(p_none, -1)


def omission_training(seed, pigeons=6, days=8):
    """Food follows a key light unless the pigeon pecks it, as in Williams and Williams. The action is a count of pecks.

    Birds peck more as the light comes to foretell food, and start each day afresh. Their own pecks settle all food, so
    plasticity is 0, though they learn from it. Earlier food sets the chance of food, whose entropy is empowerment.
    """
    pecks, _ = peck_at_lights(np.random.default_rng(seed), pigeons, days)
    return experiment(pecks, (pecks == 0).astype(int))


@cache
def omission_training_truth():
    _, p_none = peck_at_lights(np.random.default_rng(0), 40000, 1)
    return {"plasticity": 0.0, "empowerment": float(binary_entropy(p_none).mean())}


LAPSING, RECOVERY, OMITTED, HOLE_TRIALS = (0.03, 0.08), 0.15, 5, 100
POKES = np.array(  # attentive or not × lit hole × response, of which the last is an omission
    [np.c_[0.85 * np.eye(5) + 0.024, np.full(5, 0.03)], np.c_[0.1 * np.eye(5) + 0.08, np.full(5, 0.5)]]
)


def poke_holes(rng, lapsing, days):
    """The lit holes and the responses, for a column of each rat's chance of drifting off."""
    holes, away = rng.integers(5, size=(len(lapsing), days, HOLE_TRIALS)), np.zeros((len(lapsing), days), int)
    pokes = np.zeros_like(holes)
    for t in range(HOLE_TRIALS):
        pokes[..., t] = rng.multinomial(1, POKES[away, holes[..., t]]).argmax(-1)
        away = bernoulli(rng, np.where(away, 1 - RECOVERY, lapsing))
    return holes, pokes


def five_choice(seed, rats=9, days=3):
    """Rats poke whichever of five holes flashed for a pellet, as in Carli et al., and drift off for runs of trials.

    Attention is the only hidden state, so exact filters give plasticity. The hole and the poke settle the pellet, so
    empowerment is a pellet's entropy given earlier ones.
    """
    rng = np.random.default_rng(seed)
    holes, pokes = poke_holes(rng, rng.uniform(*LAPSING, (rats, 1)), days)
    return experiment(np.where(pokes == OMITTED, "none", pokes + 1), (pokes == holes).astype(int), holes + 1)


def filtered_surprise(likelihoods, lapsing):
    """The mean surprise in bits. `likelihoods` is attentive or not × rats × days × trials."""
    p_away, bits = 0.0, []
    for if_attentive, if_away in np.moveaxis(likelihoods, -1, 0):
        chance = (1 - p_away) * if_attentive + p_away * if_away
        p_away = lapsing + (1 - RECOVERY - lapsing) * p_away * if_away / chance
        bits.append(-np.log2(chance).mean())
    return float(np.mean(bits))


@cache
def five_choice_truth():
    lapsing = midpoints(*LAPSING, 100)[:, None]
    holes, pokes = poke_holes(np.random.default_rng(0), lapsing, days=400)
    p_pellet = POKES[:, 0, 0].reshape(2, 1, 1, 1)
    alone, cued = (filtered_surprise(each, lapsing) for each in (POKES.mean(1)[:, pokes], POKES[:, holes, pokes]))
    pellets = filtered_surprise(np.where(pokes == holes, p_pellet, 1 - p_pellet), lapsing)
    return {"plasticity": alone - cued, "empowerment": pellets}


EFFORT_COST = (0.5, 2.5)
OFFERS = np.random.default_rng(0).permutation(list(product((0.12, 0.5, 0.88), np.linspace(1.24, 4.3, 17).round(2))))


def chance_of_hard_task(cost):
    p_win, prize = OFFERS.T
    return expit(2 * p_win * (prize - 1) - cost)


def effort_for_reward(seed, people=55):
    """People choose an easy task for a dollar or a hard one for more, given the odds of pay, as in Treadway's EEfRT.

    All meet the offers in one order, so plasticity depends on the view taken, and isn't given. Pay is drawn afresh for
    each person, and shows the choice. So empowerment is the chance of pay times the choice's entropy given the offer.
    """
    rng = np.random.default_rng(seed)
    hard = bernoulli(rng, chance_of_hard_task(rng.uniform(*EFFORT_COST, (people, 1))))
    p_win, prize = (np.tile(column, (people, 1)) for column in OFFERS.T)
    table, roles = experiment(hard, bernoulli(rng, p_win) * np.where(hard, prize, 1.0))
    return table | {"odds": p_win.ravel(), "prize": prize.ravel()}, roles | {"cue": ["odds", "prize"]}


def effort_for_reward_truth():
    doubt = binary_entropy(chance_of_hard_task(midpoints(*EFFORT_COST)[:, None]))
    return {"empowerment": float((OFFERS[:, 0] * doubt).mean())}


RAMP = np.repeat(np.linspace(0.1, 1, 8), 3)


def exercise_ramps(seed, people=30):
    """Cyclists rate their exertion on Borg's scale each minute, and then their heart rate is read.

    Each rides a rising and a falling ramp of loads, in counterbalanced order. Both streams follow the load, each with
    its own lag and noise, and gains that share the rider's fitness. Given the ramp and the rider, both rates are 0.
    """
    rng = np.random.default_rng(seed)
    load = np.array([[RAMP, RAMP[::-1]], [RAMP[::-1], RAMP]] * (people // 2))
    strain = rng.uniform(0.8, 1.1, (people, 1, 1)) * load

    def response(inertia, noise):
        drift = lfilter([noise], [1, -0.5], rng.normal(size=load.shape))
        return rng.normal(0, 0.05, (people, 1, 1)) + lfilter([1 - inertia], [1, -inertia], strain) + drift

    return experiment((7 + 12 * response(0.3, 0.06)).round().clip(6, 20), (75 + 105 * response(0.5, 0.03)).round())


DOSE_STATES, SILENCES = list(product(range(5), range(7))), list(product(range(5), repeat=2))
SHOOTER = Machines(heat_check, [0, 1], [0], [(0.33, 0.33)], subjects=82, trials=20, actions=31, truth_sessions=16384)
PLACEBO = Machines(
    placebo_titration, DOSE_STATES, [(0, 4), (0, 5)], [(1.8, 2.2)], subjects=180, trials=8, actions=5, outcomes=7
)
MARMOSETS = Machines(
    marmoset_calls, SILENCES, [(4, 4)], [(0.08, 0.16)] * 2, 6, 450, simultaneous=True, truth_sessions=1024
)

DESIGNS = {
    "heat-check": Design(one_season, lambda: cached_truth("heat-check", SHOOTER)),
    "placebo-titration": PLACEBO.design("placebo-titration", empowerment=0.0),
    "marmoset-calls": MARMOSETS.design("marmoset-calls"),
    "force-escalation": Design(force_escalation, force_escalation_truth),
    "omission-training": Design(omission_training, omission_training_truth),
    "five-choice": Design(five_choice, five_choice_truth),
    "shared-effort-offers": Design(effort_for_reward, effort_for_reward_truth),
    "shared-exercise-ramps": Design(exercise_ramps, known(plasticity=0.0, empowerment=0.0)),
}
