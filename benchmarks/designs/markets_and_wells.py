"""Experiments on timing, markets, cheating and conditioning."""

from functools import cache
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, ndtr

from designs.design import Design, binary_entropy, entropy, experiment, known, midpoints
from designs.machines import Machines, coin

CUE_WEIGHT, CARRY_OVER, CUE_SPREAD, TIMING_NOISE, HIT_WINDOW, TIMED_TRIALS = 0.7, 0.2, 0.25, (0.08, 0.16), 0.12, 120


def ready_set_go(seed, people=16):
    """People reproduce an interval, as in Jazayeri and Shadlen, and see a green light if they came close.

    Answers shrink to the mean and lean to the last interval. Their logs are Gaussian, which gives plasticity. Given the
    intervals, hits are independent and the answer settles each, so empowerment is a hit's entropy.
    """
    rng = np.random.default_rng(seed)
    shown = rng.normal(0, CUE_SPREAD, (people, TIMED_TRIALS))
    noise = rng.uniform(*TIMING_NOISE, (people, 1)) * rng.normal(size=shown.shape)
    made = lfilter([CUE_WEIGHT, CARRY_OVER], 1, shown) + noise
    return experiment(800 * np.exp(made), (abs(made - shown) < HIT_WINDOW).astype(int), 800 * np.exp(shown))


def innovation_bits(covariance):
    """The log of each Gaussian variable's spread, given those before it."""
    return np.log2(np.diag(np.linalg.cholesky(covariance)))


@cache
def ready_set_go_truth():
    same, last = np.eye(TIMED_TRIALS), np.eye(TIMED_TRIALS, k=-1)
    signal = CUE_SPREAD * (CUE_WEIGHT * same + CARRY_OVER * last)
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    errors = np.linalg.norm(signal - CUE_SPREAD * same, axis=1)[:, None] * nodes
    plasticity, empowerment = [], []
    for noise in midpoints(*TIMING_NOISE, 40):
        plasticity.append(innovation_bits(signal @ signal.T + noise**2 * same) - np.log2(noise))
        p_hit = ndtr((HIT_WINDOW - errors) / noise) - ndtr((-HIT_WINDOW - errors) / noise)
        empowerment.append(binary_entropy(p_hit) @ weights / weights.sum())
    return {"plasticity": float(np.mean(plasticity)), "empowerment": float(np.mean(empowerment))}


def lag_schedule(last_keys, habit):
    """Pigeons are fed for a key that differs from their last two, as in Neuringer's studies of variability.

    A bird repeats its key, moves one along or picks any, whatever it gets. So plasticity is 0, though food reflects
    its past pecks. The last two keys are the whole state, so an exact filter gives empowerment.
    """
    _, last = last_keys
    for key in range(4):
        chance = habit * (0.6 * (key == last) + 0.4 * (key == (last + 1) % 4)) + (1 - habit) / 4
        yield chance, key, int(key not in last_keys), (last, key)


LIGHT_FILTER = (-0.6, -1.5, -1.0, 0.5, 0.9)  # the latest bin first


def flickered_larva(lights, gain):
    """Fly larvae crawl under a random flicker, as in Gepner et al., and now and then turn, mostly after it dims.

    The light ignores them, so empowerment is 0. Its last five bins are the whole state, so an exact filter gives
    plasticity, which is spread over those lags.
    """
    drive = sum(weight * (light - 0.5) for weight, light in zip(LIGHT_FILTER, lights, strict=True))
    for (turn, p_turn), light in product(coin(expit(gain * drive - 2.3)), (0, 1)):
        yield p_turn / 2, turn, light, (light, *lights[:-1])


def tutored_student(mastered, aptitude):
    """Many students each try ten problems, as in Bayesian knowledge tracing. The action is being right or wrong.

    The tutor mostly shows a worked example after an error, and sometimes after a success. Examples speed up mastery,
    which is the only hidden state, so exact filters give both rates.
    """
    for right, p_right in coin(0.92 if mastered else 0.2):
        for example, p_example in coin(0.15 if right else 0.6):
            for following, p_following in coin(1.0 if mastered else aptitude if example else 0.03):
                yield p_right * p_example * p_following, right, example, following


ADJUSTMENT, ROUNDS = (0.4, 0.8), 30


def cournot_quantities(adjustment, noise):
    """Both firms' quantities, less the equilibrium. They are linear in `noise`, which is 2 × markets × rounds."""
    quantities = noise * np.where(np.arange(ROUNDS) == 0, 12.0, 5.0)
    for t in range(1, ROUNDS):
        own, rival = quantities[:, :, t - 1]
        quantities[0, :, t] += (1 - adjustment) * own - adjustment * rival / 2
        quantities[1, :, t] += 0.4 * rival + 0.5 * own
    return quantities


def cournot(seed, markets=48):
    """Two people set quantities at once in a Cournot duopoly, as in Huck, Normann and Oechssler.

    The first moves towards a best reply, and the second imitates the first. All is Gaussian, so each rate is the log
    ratio of two forecasts' spreads.
    """
    rng = np.random.default_rng(seed)
    quantities = cournot_quantities(rng.uniform(*ADJUSTMENT, markets), rng.normal(size=(2, markets, ROUNDS)))
    table, roles = experiment(*(40 + quantities).round(1))
    return table, roles | {"simultaneous": True}


@cache
def cournot_truth():
    impulses = np.eye(2 * ROUNDS).reshape(-1, 2, ROUNDS).swapaxes(0, 1)
    bits = [
        [innovation_bits(firm.T @ firm)[1:] - np.log2(5.0) for firm in cournot_quantities(adjustment, impulses)]
        for adjustment in midpoints(*ADJUSTMENT, 40)
    ]
    plasticity, empowerment = np.mean(bits, axis=(0, 2)).tolist()
    return {"plasticity": plasticity, "empowerment": empowerment}


CLIP_INTENSITIES = np.array([0.2, 1.6, -0.8, 0.9, -1.2, 2.0, -0.3, 0.6])


def film_clips(seed, people=24):
    """People turn an arousal dial through eight film clips, while their skin conductance is recorded.

    Half see the clips in reverse order. Both streams follow the clips, each with its own gain, delay and drifting
    noise. Neither acts on the other, so given the shared schedule both rates are 0.
    """
    rng = np.random.default_rng(seed)
    film = np.repeat([CLIP_INTENSITIES, CLIP_INTENSITIES[::-1]] * (people // 2), 15, axis=1)

    def response(inertia):
        driven = rng.uniform(0.6, 1.4, (people, 1)) * lfilter([1 - inertia], [1, -inertia], film)
        return rng.normal(0, 0.5, (people, 1)) + driven + lfilter([0.3], [1, -0.7], rng.normal(size=film.shape))

    return experiment((50 + 10 * response(0.7)).round(), (8 + response(0.4)).round(2))


DROPS, DROP_CHANCES, SENSITIVITY = np.array([0, 1, 2, 4]), np.array([0.35, 0.3, 0.2, 0.15]), (0.5, 1.2)


def chance_of_return(sensitivity, drops):
    return expit(sensitivity * (drops - 1) + 0.3)


def equal_wells(seed, rats=6, days=4, trials=120):
    """Rats choose between two wells that pay alike, from none to four drops. Every third trial is forced at random.

    The side changes nothing, so empowerment is 0. A rat returns more often after more drops, and drops are
    independent, so plasticity on free trials is the information between the last drops and returning.
    """
    rng, shape = np.random.default_rng(seed), (rats, days, trials)
    drops, wells = rng.choice(DROPS, shape, p=DROP_CHANCES), rng.integers(2, size=shape)
    leaves = rng.random(shape) > chance_of_return(rng.uniform(*SENSITIVITY, (rats, 1, 1)), drops)
    for t in range(trials):
        if t % 3:
            wells[..., t] = wells[..., t - 1] ^ leaves[..., t - 1]
    table, roles = experiment(wells, drops)
    return table | {"forced": (table["trial"] % 3 == 1).astype(int)}, roles | {"forced": "forced"}


def equal_wells_truth():
    returns = chance_of_return(midpoints(*SENSITIVITY)[:, None], DROPS)
    bits = binary_entropy(returns @ DROP_CHANCES) - binary_entropy(returns) @ DROP_CHANCES
    return {"plasticity": float(bits.mean()), "empowerment": 0.0}


DISHONESTY, FACES = (0.0, 0.7), np.arange(1, 7)


def die_under_cup(seed, people=40, rolls=60):
    """People see a die and report it for pay, and some claim the better of it and a second roll, as in Shalvi et al.

    Half the reports are paid, and one in twenty is missed at random. Trials are independent, so plasticity is
    I(die; report). A payment shows the report, so empowerment is half of H(report | die).
    """
    rng, shape = np.random.default_rng(seed), (people, rolls)
    die, second = rng.choice(FACES, (2, *shape))
    report = np.where(rng.random(shape) < rng.uniform(*DISHONESTY, (people, 1)), np.maximum(die, second), die)
    report[rng.random(shape) < 0.05] = -1
    table, roles = experiment(report, report.clip(0) * rng.integers(2, size=shape), die)
    return table, roles | {"missing": -1}


def die_under_cup_truth():
    better = (np.triu(np.ones((6, 6)), 1) + np.diag(FACES)) / 6
    dishonesty = midpoints(*DISHONESTY)[:, None, None]
    reports = (1 - dishonesty) * np.eye(6) + dishonesty * better
    doubt = float(entropy(reports).mean())
    return {"plasticity": float(entropy(reports.mean(1)).mean()) - doubt, "empowerment": doubt / 2}


KEY_PAIRS, FLICKERS = list(product(range(4), repeat=2)), list(product((0, 1), repeat=5))
LAG = Machines(lag_schedule, KEY_PAIRS, [(0, 0)], [(0.4, 0.8)], subjects=6, trials=480, actions=4, truth_sessions=1024)
LARVAE = Machines(flickered_larva, FLICKERS, FLICKERS, [(0.8, 1.6)], subjects=12, trials=240, truth_sessions=1024)
TUTOR = Machines(tutored_student, [0, 1], [0], [(0.3, 0.6)], subjects=280, trials=10, truth_sessions=32768)

DESIGNS = {
    "ready-set-go": Design(ready_set_go, ready_set_go_truth),
    "lag-schedule": LAG.design("lag-schedule", plasticity=0.0),
    "larva-flicker": LARVAE.design("larva-flicker", empowerment=0.0),
    "knowledge-tracing": TUTOR.design("knowledge-tracing"),
    "cournot": Design(cournot, cournot_truth),
    "shared-film-clips": Design(film_clips, known(plasticity=0.0, empowerment=0.0)),
    "equal-wells": Design(equal_wells, equal_wells_truth),
    "die-under-cup": Design(die_under_cup, die_under_cup_truth),
}
