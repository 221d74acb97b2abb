"""Held-out experiments. They were written without sight of the estimator, and must not be tuned on."""

from functools import cache
from itertools import product

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, softmax
from scipy.stats import norm

from designs.design import Design, bernoulli, binary_entropy, entropy, experiment, known, midpoints
from designs.machines import Machines, cached_truth, coin


def draw(rng, weights):
    """An index along the last axis, with chances in proportion to the weights."""
    totals = weights.cumsum(-1)
    return (totals < rng.random((*weights.shape[:-1], 1)) * totals[..., -1:]).sum(-1)


TURNS, FORGETTING, VISITS = np.array([0.1, 2, 4, 2, 1, 1, 1, 0.5]), (0.05, 0.25), 10


def visit_arms(rng, forgetting):
    """The arms and the food, with a last axis of visits added to the shape of `forgetting`."""
    baited, weights, visits = np.ones((*forgetting.shape, 8), bool), np.ones(8), []
    for _ in range(VISITS):
        arm = draw(rng, weights * np.where(baited, 1, forgetting[..., None]))
        turn = (np.arange(8) - arm[..., None]) % 8
        visits.append((arm, (baited & (turn == 0)).sum(-1)))
        baited, weights = baited & (turn != 0), TURNS[turn]
    return np.moveaxis(visits, 0, -1)


def radial_maze(seed, rats=12, days=20):
    """Rats make ten visits a day in a maze whose eight arms are each baited once, as in Olton and Samuelson.

    They like to turn two arms along, and mostly shun arms that they have been in. The visits settle the food, so
    plasticity is 0, and empowerment is the entropy of a day's pattern of food, which a long simulation counts.
    """
    rng = np.random.default_rng(seed)
    return experiment(*visit_arms(rng, rng.uniform(*FORGETTING, (rats, 1)).repeat(days, 1)))


@cache
def radial_maze_truth(days=30_000):
    rng, bits = np.random.default_rng(0), []
    for forgetting in midpoints(*FORGETTING, 10):
        _, food = visit_arms(rng, np.full(days, forgetting))
        bits.append(entropy(np.bincount(food @ 2 ** np.arange(VISITS)) / days) / VISITS)
    return {"plasticity": 0.0, "empowerment": float(np.mean(bits))}


EXPLORATION = (1.8, 3.2)


def exploring_reaches(seed, people=12, trials=240):
    """People reach for a hidden target, and half their reaches are rewarded at random, as in van Mastrigt et al.

    So empowerment is 0. After a failure the next angle has the same mean but a wider spread. Rewards are independent,
    so plasticity is the entropy of a mixture of two normals, less the mean of their own.
    """
    rng = np.random.default_rng(seed)
    rewards = rng.integers(2, size=(people, trials))
    spreads = np.where(np.roll(rewards, 1, axis=1), 1, rng.uniform(*EXPLORATION, (people, 1)))
    spreads[:, 0] = 1
    return experiment(lfilter([1.5], [1, -0.85], rng.normal(0, spreads)).round(2), rewards)


def exploring_reaches_truth():
    changes, spreads = midpoints(-25, 25), midpoints(*EXPLORATION, 50)[:, None]
    narrow, wide = softmax(norm.logpdf(changes)), softmax(norm.logpdf(changes, 0, spreads), axis=1)
    bits = entropy((narrow + wide) / 2) - (entropy(narrow) + entropy(wide)) / 2
    return {"plasticity": float(bits.mean()), "empowerment": 0.0}


def click_buttons(state, liking, recency):
    """An outcome is twice the choice, plus whether the gamble won."""
    last, won, won_before = state
    p_gamble = expit(liking + 1.3 * (2 * last - 1) + recency * (won + 0.5 * won_before))
    for (gamble, p_choice), (wins, p_wins) in product(coin(p_gamble), coin(0.1)):
        yield p_choice * p_wins, gamble, 2 * gamble + wins, (gamble, wins, won)


def forgone_payoffs(seed):
    """People click for a sure 0, or for 10 one time in ten and otherwise −1, and see both payoffs, as in Nevo and Erev.

    They tend to repeat, and gamble more for two trials after the rare prize, won or forgone. The last choice and two
    draws are the whole state, so exact filters give both rates.
    """
    table, roles = CLICKERS.make(seed)
    outcome = table.pop("outcome")
    payoffs = {"obtained": np.take([0, 0, -1, 10], outcome), "forgone": np.take([-1, 10, 0, 0], outcome)}
    return table | payoffs, roles | {"observation": list(payoffs)}


def shared_priming_lists(seed, people=48, items=48):
    """People describe pictures in turn with a confederate, and often copy her syntax, as in Branigan et al.

    Each picture has its own pull, and all meet them in one order. The confederate reads one of two counterbalanced
    scripts, whatever she hears, so empowerment is 0. People respond to a shared script, so plasticity is left open.
    """
    rng, forms = np.random.default_rng(seed), np.array(["prepositional", "double object"])
    primes = (rng.permutation(items) + np.arange(people)[:, None]) % 2
    primed = lfilter([0, 0.9], [1, -0.3], 2 * primes - 1)
    leaning = rng.normal(-0.4, 0.7, (people, 1)) + rng.normal(0, 0.8, items)
    return experiment(forms[bernoulli(rng, expit(leaning + primed))], forms[primes])


DELAYS, CONFIDENCE = np.array([12.5, 25, 50, 100, 200]), (-0.3, 0.9)


def chance_of_test(confidence, delays):
    return expit(confidence - 0.9 * np.log2(delays / 50))


def declined_tests(seed, monkeys=6, days=5, trials=96):
    """After a delay, monkeys take a memory test for a peanut or decline it for a pellet, as in Hampton.

    A third of the tests are forced at random. Trials are independent, so plasticity is I(delay; choice). The food
    shows the choice, so empowerment is H(choice | delay).
    """
    rng, shape = np.random.default_rng(seed), (monkeys, days, trials)
    delays, forced = rng.choice(DELAYS, shape), rng.random(shape) < 1 / 3
    tested = forced | (rng.random(shape) < chance_of_test(rng.uniform(*CONFIDENCE, (monkeys, 1, 1)), delays))
    right = rng.random(shape) < 0.25 + 0.7 * np.exp(-delays / 150)
    food = np.where(tested, np.where(right, "peanut", "nothing"), "pellet")
    table, roles = experiment(np.where(tested, "test", "decline"), food, delays)
    return table | {"forced": forced.ravel().astype(int)}, roles | {"forced": "forced"}


def declined_tests_truth():
    p_test = chance_of_test(midpoints(*CONFIDENCE)[:, None], DELAYS)
    doubt = float(binary_entropy(p_test).mean())
    return {"plasticity": float(binary_entropy(p_test.mean(1)).mean()) - doubt, "empowerment": doubt}


FELT_STRESS = np.array([0, 0, 0.6, 1, 0.8, 0.3, 0.1, 0, 0, 0])
CORTISOL_RISE = np.array([0.1, 0, 0, 0.3, 0.7, 1, 0.8, 0.5, 0.2, 0])


def shared_stress_test(seed, people=120):
    """People rate their stress and give saliva ten times in the Trier Social Stress Test of Kirschbaum et al.

    Ratings peak in the speech and cortisol two samples later, each with its own level, gain and drifting noise.
    Neither acts on the other, so given the shared protocol both rates are 0.
    """
    rng = np.random.default_rng(seed)

    def response(course):
        drift = lfilter([0.2], [1, -0.5], rng.normal(size=(people, len(course))))
        return rng.normal(0, 0.25, (people, 1)) + rng.uniform(0.5, 1.3, (people, 1)) * course + drift

    ratings = (28 + 40 * response(FELT_STRESS)).round().clip(0, 100)
    return experiment(ratings, (7 * np.exp(response(CORTISOL_RISE))).round(2))


SONGS, SLOWING, ATTENTION, SONG_BINS = np.array(["quiet", "pulse", "sine"]), np.array([0, -1.4, -0.7]), (0.7, 1.3), 180


def song_chances(attention, speeds):
    """The chance of each pair × last song × next song."""
    return softmax(1.5 * np.eye(3) + (attention * (speeds + 0.7))[..., None, None] * [0, 1, -1], axis=-1)


def court(rng, attention):
    """Songs and standardised log speeds, as pairs × bins."""
    speeds = rng.normal(size=(len(attention), SONG_BINS))
    songs, pairs = np.zeros(speeds.shape, int), np.arange(len(attention))
    for t in range(1, SONG_BINS):
        songs[:, t] = draw(rng, song_chances(attention, speeds[:, t - 1])[pairs, songs[:, t - 1]])
        speeds[:, t] += SLOWING[songs[:, t - 1]]
    return songs, speeds


def courtship_song(seed, pairs=16):
    """A male fly sings pulses to a fast female and sine song to a slow one, and song slows her, as in Coen et al.

    Both are logged at once, and each follows the other's last bin. So songs alone are a chain of order two, and speeds
    alone have a hidden state of three values. Exact forecasts of both give the rates.
    """
    rng = np.random.default_rng(seed)
    songs, speeds = court(rng, rng.uniform(*ATTENTION, pairs))
    table, roles = experiment(SONGS[songs], (5 * np.exp(0.5 * speeds)).round(2))
    return table, roles | {"simultaneous": True}


@cache
def courtship_song_truth(count=4000):
    attention, pairs = midpoints(*ATTENTION, count), np.arange(count)
    songs, speeds = court(np.random.default_rng(0), attention)
    quantiles = norm.ppf(midpoints(0, 1, 100))[:, None, None]
    blind = song_chances(attention, quantiles + SLOWING[:, None]).mean(0)  # song before last × pair × last × next
    belief, plasticity, empowerment = np.eye(3)[songs[:, 0]], [], []
    for t in range(1, SONG_BINS):
        last, chances = songs[:, t - 1], song_chances(attention, speeds[:, t - 1])
        plasticity.append(entropy(blind[songs[:, max(t - 2, 0)], pairs, last]) - entropy(chances[pairs, last]))
        likelihoods = norm.pdf(speeds[:, t, None] - SLOWING)
        forecast = (belief * likelihoods).sum(1)
        empowerment.append(np.log2(likelihoods[pairs, last] / forecast))
        belief = np.einsum("pl,pln->pn", belief * likelihoods, chances) / forecast[:, None]
    return {"plasticity": float(np.mean(plasticity)), "empowerment": float(np.mean(empowerment))}


CLICK_STATES, CLICK_STARTS = list(product((0, 1), repeat=3)), [(0, 0, 0), (1, 0, 0)]
CLICKERS = Machines(click_buttons, CLICK_STATES, CLICK_STARTS, [(-1, 0), (2, 4)], subjects=28, trials=100, outcomes=4)

DESIGNS = {
    "radial-maze": Design(radial_maze, radial_maze_truth),
    "exploring-reaches": Design(exploring_reaches, exploring_reaches_truth),
    "forgone-payoffs": Design(forgone_payoffs, lambda: cached_truth("forgone-payoffs", CLICKERS)),
    "shared-priming-lists": Design(shared_priming_lists, known(empowerment=0.0)),
    "declined-tests": Design(declined_tests, declined_tests_truth),
    "shared-stress-test": Design(shared_stress_test, known(plasticity=0.0, empowerment=0.0)),
    "courtship-song": Design(courtship_song, courtship_song_truth),
}
