"""Designs in which one stream alone gives only a dim view of a state that matters."""

from functools import cache
from itertools import product

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformObservation
from scipy.signal import lfilter
from scipy.special import expit, ndtr

from designs.design import Design, bernoulli, binary_entropy, entropy, experiment, known, midpoints
from designs.environments import CLIFF, CLIFF_START, Agent
from designs.machines import Machines, cached_truth
from designs.markets_and_wells import innovation_bits


def rounded_normal(mean, spread, levels):
    """The chances, along a new last axis, of a normal draw that is rounded and clipped to the levels."""
    below = ndtr((levels[:-1] + 0.5 - np.expand_dims(mean, -1)) / spread)
    return np.diff(below, prepend=0, append=1)


def sugar_factory(output, skill):
    """People set a workforce to hold a factory's output on target, as in Berry and Broadbent. Both have 12 levels.

    The output is twice the workforce less the last output, give or take one. People allow for the last output only in
    part. It is the whole state, so exact filters give both rates.
    """
    target = 8
    chances = rounded_normal(target + skill * (output - target) / 2, 1.2, np.arange(12))
    for (workers, p_workers), error in product(enumerate(chances), (-1, 0, 1)):
        following = min(max(2 * workers - output + error, 0), 11)
        yield p_workers / 3, workers, following, following


def counted_plasticity(actions, chances, memory=5):
    """Each step's plasticity, from many like subjects' actions and the chances that they were drawn with.

    The forecast from actions alone is the mean of the chances that followed the same last few actions.
    """
    kinds = chances.shape[-1]
    contexts = lfilter([0, *(kinds + 1) ** np.arange(memory)], 1, actions + 1.0).astype(int)
    totals = np.transpose([np.bincount(contexts.ravel(), chances[..., kind].ravel()) for kind in range(kinds)])
    doubt = entropy(totals / totals.sum(1, keepdims=True).clip(1))
    return (doubt[contexts] - entropy(chances)).mean(0)


TOLERANCE, OFFERS = (0.0, 2.5), 60


def respond_to_offers(rng, tolerance):
    """Offers, answers and the chances of accepting, for a column of tolerances."""
    offers = rng.integers(1, 11, (len(tolerance), OFFERS))
    norm = 5.5 + lfilter([0, 0.3], [1, -0.7], offers - 5.5)
    p_accept = expit(0.9 * (offers - norm + tolerance))
    return offers, bernoulli(rng, p_accept), p_accept


def ultimatum(seed, people=40):
    """People take or refuse random offers, against a norm that tracks past ones, as in Xiang, Lohrenz and Montague.

    The money shows the answer, so empowerment is the answer's entropy given the offers. Plasticity is what the offers
    take from its entropy given earlier answers, which a long simulation counts.
    """
    rng = np.random.default_rng(seed)
    offers, accepted, _ = respond_to_offers(rng, rng.uniform(*TOLERANCE, (people, 1)))
    return experiment(accepted, offers * accepted, offers)


@cache
def ultimatum_truth():
    rng, plasticity, empowerment = np.random.default_rng(0), [], []
    for tolerance in midpoints(*TOLERANCE, 10):
        _, accepted, p_accept = respond_to_offers(rng, np.full((3000, 1), tolerance))
        plasticity.append(counted_plasticity(accepted, np.stack([1 - p_accept, p_accept], -1)))
        empowerment.append(binary_entropy(p_accept))
    return {"plasticity": float(np.mean(plasticity)), "empowerment": float(np.mean(empowerment))}


LIKING, GOOD_NEWS = (-0.2, 1.0), 0.2
LIGHTS, FOOD_CHANCES = np.array([["yellow", "blue"], ["red", "green"]]), np.array([[0.5, 0.5], [0.0, 1.0]])


def chance_of_gamble(liking, saw_green):
    return expit(liking + 2.2 * saw_green)


def signalled_gamble(seed, pigeons=8, days=5, rounds=30):
    """Pigeons prefer a key whose light foretells rare food to one that pays half the time, as in Stagner and Zentall.

    Each free choice follows a forced trial on each key, in random order, and leans to the gamble if that showed green.
    So plasticity is I(green; choice). The light shows the key, so empowerment is H(choice | green).
    """
    rng, shape = np.random.default_rng(seed), (pigeons, days, rounds, 3)
    keys, rare = rng.integers(2, size=shape), rng.binomial(1, GOOD_NEWS, shape)
    keys[..., 1] = 1 - keys[..., 0]
    saw_green = (keys * rare)[..., :2].sum(-1)
    keys[..., 2] = bernoulli(rng, chance_of_gamble(rng.uniform(*LIKING, (pigeons, 1, 1)), saw_green))
    keys, rare = keys.reshape(pigeons, days, -1), rare.reshape(pigeons, days, -1)
    table, roles = experiment(keys, {"light": LIGHTS[keys, rare], "food": bernoulli(rng, FOOD_CHANCES[keys, rare])})
    return table | {"forced": (table["trial"] % 3 != 0).astype(int)}, roles | {"forced": "forced"}


def signalled_gamble_truth():
    p_gamble, weights = chance_of_gamble(*np.ix_(midpoints(*LIKING), [0, 1])), [1 - GOOD_NEWS, GOOD_NEWS]
    doubt = float((binary_entropy(p_gamble) @ weights).mean())
    return {"plasticity": float(binary_entropy(p_gamble @ weights).mean()) - doubt, "empowerment": doubt}


def pendulum_over_lossy_link(seed):
    """Loses three readings in ten, and shows zeros in their place."""
    env, rng = gymnasium.make("Pendulum-v1"), np.random.default_rng([2, seed])
    return TransformObservation(env, lambda state: state * (rng.random() > 0.3), env.observation_space)


def swing_up_through_losses(observations, actions, rng):
    """Pumps energy into a pendulum and catches it at the top. When a reading is lost, it eases its last torque.

    The logged readings settle every torque, so empowerment is 0, though after a loss the torque tells of a state that
    the last reading doesn't show.
    """
    if not observations[-1].any():
        return (0.8 * actions[-1] if actions else np.float32([0])), None
    cosine, sine, velocity = observations[-1]
    shortfall = 15 * (1 - cosine) - velocity**2 / 2
    torque = -10 * sine - 2 * velocity if cosine > 0.85 else 0.3 * velocity * shortfall
    return np.float32([np.clip(torque, -2, 2)]), None


RUNS, RUN_STEPS, FALL, HABIT = 8, 500, -100, 0.5


def cliff_rewards(seed):
    """A random baseline with sticky actions walks by the slippery cliff, and the log holds only moves and rewards.

    It never looks, so plasticity is 0, though a fall tells of its moves. The cell and the last move are the whole
    state, so an exact filter on the environment's own table gives empowerment. The goal leads back to the start.
    """
    env, rng = gymnasium.make(CLIFF), np.random.default_rng([1, seed])
    env.reset(seed=seed)
    actions, rewards = np.zeros((2, RUNS, RUN_STEPS), int)
    for run, t in np.ndindex(actions.shape):
        if t == 0:
            env.reset()
        actions[run, t] = actions[run, t - 1] if t and rng.random() < HABIT else rng.integers(4)
        _, rewards[run, t], terminated, _, _ = env.step(int(actions[run, t]))
        if terminated:
            env.reset()
    env.close()
    return experiment(actions, rewards)


def cliff_rewards_truth():
    moves = gymnasium.make(CLIFF).unwrapped.P

    def branches(state, habit):
        cell, last = state
        for action in range(4):
            p_action = habit * (action == last) + (1 - habit) / 4
            for p_move, reached, reward, terminated in moves[cell][action]:
                yield p_action * p_move, action, int(reward == FALL), (CLIFF_START if terminated else reached, action)

    states = list(product(range(CLIFF_START + 1), range(4)))
    sizes = {"subjects": RUNS, "trials": RUN_STEPS, "actions": 4, "truth_sessions": 256}
    walker = Machines(branches, states, states[-4:], [(HABIT, HABIT)], **sizes)
    return cached_truth("cliff-rewards-only", walker) | {"plasticity": 0.0}


ADAPTATION, BOUTS, VIGOUR_NOISE = (0.2, 0.5), 120, 0.2


def swim(adaptation, gains, noise):
    """The logs of bouts' durations and of the grating's slides. They are linear in `noise`, 2 × fish × bouts."""
    durations, slides = 0.25 * noise[0], gains + VIGOUR_NOISE * noise[1]
    for t in range(BOUTS):
        if t:
            durations[:, t] += 0.6 * durations[:, t - 1] - adaptation * slides[:, t - 1]
        slides[:, t] += durations[:, t]
    return durations, slides


def shared_swim_gains(seed, fish=24):
    """Larval zebrafish slide a grating by swimming, and shorten bouts after long slides, as in Portugues and Engert.

    The gain is high and low in turn, in shared blocks, and half the fish start low. Given that schedule all logs are
    Gaussian, which gives empowerment. The fish feel the schedule through the slides, so plasticity is left open.
    """
    rng = np.random.default_rng(seed)
    gains = 0.4 * (-1) ** (np.arange(fish)[:, None] + np.arange(BOUTS) // 15)
    durations, slides = np.exp(swim(rng.uniform(*ADAPTATION, fish), gains, rng.normal(size=(2, fish, BOUTS))))
    return experiment((300 * durations).round(), (3 * slides).round(2))


@cache
def shared_swim_gains_truth():
    impulses = np.eye(2 * BOUTS).reshape(-1, 2, BOUTS).swapaxes(0, 1)
    slides = [swim(adaptation, 0, impulses)[1] for adaptation in midpoints(*ADAPTATION, 20)]
    return {"empowerment": float(np.mean([innovation_bits(each.T @ each) for each in slides]) - np.log2(VIGOUR_NOISE))}


FACTORY = Machines(sugar_factory, list(range(12)), [5], [(0.3, 0.9)], subjects=24, trials=60, actions=12, outcomes=12)
LOSSY_LINK = Agent(pendulum_over_lossy_link, swing_up_through_losses, 3000)

DESIGNS = {
    "shared-swim-gains": Design(shared_swim_gains, shared_swim_gains_truth),
    "sugar-factory": FACTORY.design("sugar-factory"),
    "ultimatum-norms": Design(ultimatum, ultimatum_truth),
    "signalled-gamble": Design(signalled_gamble, signalled_gamble_truth),
    "pendulum-lost-readings": Design(LOSSY_LINK.make, known(empowerment=0.0)),
    "cliff-rewards-only": Design(cliff_rewards, cliff_rewards_truth),
}
