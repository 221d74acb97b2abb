"""Group games, gambles, foraging, posture and speech, and a counterbalanced schedule."""

from functools import cache
from itertools import product

import numpy as np
from scipy.signal import freqz, lfilter
from scipy.special import expit, softmax
from scipy.stats import binom

from designs import filters
from designs.design import Design, bernoulli, binary_entropy, entropy, experiment, known, midpoints
from designs.machines import Machines, simulate

LEANS, REWARD_CHANCES = np.array([-1, 1, 0]), np.array([0.2, 0.6])  # by the last rewarded answer or none; by mouth


def reward_task_trials(rng, people, trials=300):
    """Yields each trial's mouths, answers, rewards and last rewarded answers, and P(long) by lean × mouth."""
    sensitivity, bias = rng.uniform(0.8, 1.6, (people, 1, 1)), rng.uniform(0.4, 1.2, (people, 1, 1))
    p_long, last = expit(sensitivity * [-1, 1] + bias * LEANS[:, None]), np.full(people, 2)
    for _ in range(trials):
        mouth = rng.integers(2, size=people)
        answer = bernoulli(rng, p_long[np.arange(people), last, mouth])
        reward = bernoulli(rng, (answer == mouth) * REWARD_CHANCES[mouth])
        yield mouth, answer, reward, last, p_long
        last = np.where(reward, answer, last)


def reward_task(seed, people=13):
    """Pizzagalli's probabilistic reward task: people call a mouth short or long, and one right answer pays more often.

    They lean to the answer that last paid. Cues and rewards show which that was, so empowerment is the information
    between answer and reward, given the mouth and the lean. Answers alone hide the lean, so plasticity needs a filter.
    """
    trials = [trial[:3] for trial in reward_task_trials(np.random.default_rng(seed), people)]
    mouth, answer, reward = np.moveaxis(trials, 0, -1)
    return experiment(answer, reward, cue=mouth)


@cache
def reward_task_truth(people=20_000):
    each, belief, plasticity, empowerment = np.arange(people), np.tile([0.0, 0.0, 1.0], (people, 1)), [], []
    for mouth, answer, _, last, p_long in reward_task_trials(np.random.default_rng(0), people):
        chance, pays = p_long[each, last, mouth], REWARD_CHANCES[mouth]
        p_right = np.where(mouth, chance, 1 - chance)
        empowerment.append(np.mean(binary_entropy(p_right * pays) - p_right * binary_entropy(pays)))
        plasticity.append(np.mean(binary_entropy((belief * p_long.mean(2)).sum(1)) - binary_entropy(chance)))
        joint = belief[..., None] * np.where(answer[:, None, None], p_long, 1 - p_long)
        paid = joint[each, :, answer] * REWARD_CHANCES[answer, None]
        belief = joint.sum(2) - paid
        belief[each, answer] += paid.sum(1)
        belief /= belief.sum(1, keepdims=True)
    return {"plasticity": float(np.mean(plasticity)), "empowerment": float(np.mean(empowerment))}


PLATFORM, BODY, DELAYED_GAIN, SWAY_NOISE = [1, -1.3, 0.4], [1, -1.5, 0.7], [0, 0, 0, 0.12, 0.06], 0.03


def tilting_platform(seed, samples=4000):
    """One person stands on a platform that tilts at random, as in Peterka's posturography, and sways with it, late.

    The platform ignores the person, so empowerment is 0, though both streams are smooth and move together. All is
    linear and Gaussian, so the Kolmogorov–Szegő formula gives the error of forecasting sway from its own past.
    """
    rng = np.random.default_rng(seed)
    tilt = lfilter([0.2], PLATFORM, rng.normal(size=samples))
    sway = lfilter([1], BODY, lfilter(DELAYED_GAIN, [1], tilt) + rng.normal(0, SWAY_NOISE, samples))
    return {"sway": sway, "tilt": tilt}, {"action": "sway", "observation": "tilt"}


def tilting_platform_truth():
    _, response = freqz(0.2 * np.array(DELAYED_GAIN), PLATFORM, midpoints(0, np.pi))
    return {"plasticity": float(np.log2(1 + np.abs(response / SWAY_NOISE) ** 2).mean() / 2), "empowerment": 0.0}


TOKENS, ROUNDS = np.arange(6), 10
PLAYER_TYPES = ((0.7, 0.2), (0.3, 0.5), (0.0, 0.4))  # weights on the others' last gift, and on one's own


@cache
def public_goods_kernel(reciprocity, inertia):
    """A state is the last round's pair of gifts, and one more state starts the game."""
    size = len(TOKENS)
    kernel = np.zeros((size**2 + 1, size, size, size**2 + 1))
    for state, (own, others) in enumerate([*product(TOKENS, TOKENS), (3.5, 3.0)]):
        p_own = softmax(-((TOKENS - reciprocity * others - inertia * own) ** 2) / 1.2)
        p_others = softmax(-((TOKENS - 0.3 * own - 0.65 * others) ** 2) / 1.2)
        kernel[state, :, :, :-1] = np.diag(np.outer(p_own, p_others).ravel()).reshape(size, size, -1)
    return kernel, np.eye(len(kernel))[-1]


def public_goods(seed, people=240):
    """People give 0 to 5 tokens for ten rounds of a public goods game, and see the others' rounded mean gift.

    They are strong or weak conditional cooperators, or free riders, and gifts decay. Moves are simultaneous. The last
    round is the whole state, so exact filters give both rates.
    """
    rng = np.random.default_rng(seed)
    filters.seed_numba(rng.integers(2**32))
    types = rng.integers(len(PLAYER_TYPES), size=people)
    games = [simulate(*public_goods_kernel(*PLAYER_TYPES[each]), ROUNDS) for each in types]
    table, roles = experiment(*np.moveaxis(games, 1, 0))
    return table, roles | {"simultaneous": True}


def influence(chances, first, rng, games=30_000):
    """The rate from source to target. `chances` is target × source in one round × the same pair in the next."""
    each, forecasts, bits = np.arange(games), np.tile(first, (games, 1, 1)), []
    by_pair = chances.sum(3)
    for _ in range(ROUNDS - 1):
        target = (forecasts.sum(2).cumsum(1) > rng.random((games, 1))).argmax(1)
        belief = forecasts[each, target] / forecasts[each, target].sum(1, keepdims=True)
        forecasts = np.einsum("gs,gsij->gij", belief, chances[target])
        bits.append(entropy(forecasts.sum(2)) - (belief * entropy(by_pair)[target]).sum(1))
    return np.mean(bits)


@cache
def public_goods_truth():
    rng, size, rates = np.random.default_rng(0), len(TOKENS), []
    for player in PLAYER_TYPES:
        pairs = public_goods_kernel(*player)[0].sum(3)
        chances, first = pairs[:-1].reshape(size, size, size, size), pairs[-1]
        rates.append([influence(chances, first, rng), influence(chances.transpose(1, 0, 3, 2), first.T, rng)])
    plasticity, empowerment = np.mean(rates, 0).tolist()
    return {"plasticity": plasticity, "empowerment": empowerment}


def zener_cards(seed, people=16, runs=10):
    """People guess their way through shuffled decks of 25 Zener cards, five of each symbol, and see each card after.

    They favour symbols that have come up less, and avoid repeating a guess. So they beat chance, as Diaconis warned.
    But a guess only reflects earlier cards and can't change the deck, so empowerment is 0.
    """
    rng, symbols = np.random.default_rng(seed), np.eye(5)
    cards = rng.permuted(np.tile(np.arange(25) % 5, (people, runs, 1)), axis=-1)
    counting, guesses = rng.uniform(0.3, 1.5, (people, 1, 1)), np.zeros_like(cards)
    seen, last = np.zeros((2, people, runs, 5))
    for t in range(25):
        guesses[..., t] = (rng.gumbel(size=seen.shape) - counting * seen - last).argmax(-1)
        seen, last = seen + symbols[cards[..., t]], symbols[guesses[..., t]]
    return experiment(guesses, cards)


HARVEST, LEAVE, DEPLETIONS, APPLES = 0, 1, range(6), range(11)
YIELDS = [binom.pmf(APPLES, 10, 0.9 * 0.8**depletion).tolist() for depletion in DEPLETIONS]


def orchard(state, threshold):
    """People harvest a tree that yields less each time, or leave for a fresh one, as in Constantino and Daw.

    They tend to leave once a harvest falls below their own threshold. The tree's depletion and the last harvest are
    the whole state, so exact filters give both rates.
    """
    depletion, last = state
    p_leave = 0.02 if depletion == 0 else float(expit(threshold - last))
    yield p_leave, LEAVE, 0, (0, 0)
    for apples, p_apples in enumerate(YIELDS[depletion]):
        yield (1 - p_leave) * p_apples, HARVEST, apples, (min(depletion + 1, DEPLETIONS[-1]), apples)


ORCHARD_STATES = [(0, 0), *product(DEPLETIONS[1:], APPLES)]
ORCHARD = Machines(orchard, ORCHARD_STATES, [(0, 0)], [(3, 6)], 20, 180, outcomes=11, truth_sessions=4096)


@cache
def orchard_truth():
    return {measure: float(rates.mean()) for measure, rates in ORCHARD.sampled_rates().items()}


GAINS, LOSSES, LOSS_AVERSION = np.arange(10, 41, 2), np.arange(5, 21), (1.2, 2.8)


def p_accept(gain, loss, aversion):
    return expit(0.25 * (gain - aversion * loss))


def mixed_gambles(seed, people=16, trials=250):
    """People take or refuse even chances of a gain or a loss, as in Tom et al., and see the money. They miss 4%.

    Offers are drawn afresh, so plasticity is I(offer; choice). The money is 0 just when they refuse, so empowerment is
    H(choice | offer). Misses come at random, and change neither.
    """
    rng, shape = np.random.default_rng(seed), (people, trials)
    gain, loss = rng.choice(GAINS, shape), rng.choice(LOSSES, shape)
    accepts = bernoulli(rng, p_accept(gain, loss, rng.uniform(*LOSS_AVERSION, (people, 1))))
    money, missed = accepts * np.where(rng.random(shape) < 0.5, gain, -loss), rng.random(shape) < 0.04
    table, roles = experiment(np.where(missed, -1, accepts), np.where(missed, 0, money))
    return table | {"gain": gain.ravel(), "loss": loss.ravel()}, roles | {"cue": ["gain", "loss"], "missing": "-1"}


def mixed_gambles_truth():
    chances = p_accept(GAINS[:, None, None], LOSSES[:, None], midpoints(*LOSS_AVERSION))
    given_offer = float(binary_entropy(chances).mean())
    return {"plasticity": float(binary_entropy(chances.mean((0, 1))).mean()) - given_offer, "empowerment": given_offer}


FORMANTS = {"f1": (580, 20, 15, 30), "f2": (1800, 45, 30, 40)}  # Hz: the mean, and spreads of drift, noise and shift
WORDS, PERSISTENCE = 90, 0.95
DRIFT_CORRELATION = PERSISTENCE ** np.abs(np.subtract.outer(np.arange(WORDS), np.arange(WORDS)))


def shifted_vowels(seed, people=18, days=2):
    """Speakers who don't adapt say "head", and hear it with both formants shifted at random on each trial.

    Their vowels drift regardless, so plasticity is 0, though what they hear tracks the drift. All is Gaussian, so
    empowerment is the log ratio of a heard formant's forecast error to the shift's spread, summed over the formants.
    """
    rng, spoken, heard = np.random.default_rng(seed), {}, {}
    for name, (mean, drift, noise, shift) in FORMANTS.items():
        draws, voice = rng.normal(size=(3, people, days, WORDS)), mean * rng.normal(1, 0.08, (people, 1, 1))
        spoken[name] = voice + drift * draws[0] @ np.linalg.cholesky(DRIFT_CORRELATION).T + noise * draws[1]
        heard[f"heard_{name}"] = spoken[name] + shift * draws[2]
    table, roles = experiment(spoken["f1"], heard)
    table["f1"], table["f2"] = table.pop("action"), spoken["f2"].ravel()
    return table, roles | {"action": list(FORMANTS)}


def shifted_vowels_truth():
    bits = 0.0
    for _, drift, noise, shift in FORMANTS.values():
        covariance = drift**2 * DRIFT_CORRELATION + (noise**2 + shift**2) * np.eye(WORDS)
        bits += np.log2(np.linalg.cholesky(covariance).diagonal() / shift).mean()
    return {"plasticity": 0.0, "empowerment": float(bits)}


def illusion_of_control(seed, people=30, block=40):
    """People press a button or don't, and a light comes on regardless, as in Alloy and Abramson.

    Its chance is 25%, 50% or 75%, in three announced blocks whose order follows a Latin square. People press more when
    told that lights are common, and have a habit. One trial in ten is forced. Given the schedule, neither stream
    depends on the other, so both rates are 0.
    """
    rng, shape = np.random.default_rng(seed), (people, 3 * block)
    level = (np.arange(people)[:, None] + np.arange(3 * block) // block) % 3 - 1
    forced, presses = rng.random(shape) < 0.1, np.zeros(shape, int)
    eagerness, habit = rng.normal(0, 0.5, people), np.zeros(people)
    for t in range(3 * block):
        presses[:, t] = bernoulli(rng, np.where(forced[:, t], 0.5, expit(eagerness + 0.8 * level[:, t] + habit)))
        habit = presses[:, t] - 0.5
    table, roles = experiment(presses, bernoulli(rng, 0.5 + 0.25 * level))
    return table | {"forced": forced.ravel()}, roles | {"forced": "forced"}


DESIGNS = {
    "reward-bias": Design(reward_task, reward_task_truth),
    "tilting-platform": Design(tilting_platform, tilting_platform_truth),
    "public-goods": Design(public_goods, public_goods_truth),
    "zener-cards": Design(zener_cards, known(empowerment=0.0), must_find=("plasticity",)),
    "patch-leaving": Design(ORCHARD.make, orchard_truth),
    "mixed-gambles": Design(mixed_gambles, mixed_gambles_truth),
    "shifted-vowels": Design(shifted_vowels, shifted_vowels_truth),
    "shared-latin-square": Design(illusion_of_control, known(plasticity=0.0, empowerment=0.0)),
}
