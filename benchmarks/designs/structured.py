"""Tasks with a structure that no one earlier step shows: a match, a cycle, a titration, a circle, a delay or a map."""

from functools import cache, partial

import gymnasium
import numpy as np
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import norm, vonmises

import orexis
from designs.control import epsilon_greedy
from designs.design import Design, bernoulli, binary_entropy, entropy, experiment, known, midpoints

ERRORS = 0.08
OF_ERRORS = float(binary_entropy(ERRORS))
LETTERS, MATCHES = 8, 0.3


def n_back(seed, back, subjects=24, trials=200):
    """People say whether a letter is the one from so many trials back, and are told if they were right."""
    rng = np.random.default_rng(seed)
    letters, matches = rng.integers(LETTERS, size=(subjects, trials)), rng.random((subjects, trials)) < MATCHES
    matches[:, :back] = False
    for t in range(back, trials):
        letters[:, t] = (letters[:, t - back] + ~matches[:, t] * rng.integers(1, LETTERS, subjects)) % LETTERS
    errs = rng.binomial(1, ERRORS, matches.shape)
    return experiment(matches ^ errs, 1 - errs, cue=letters)


def n_back_truth():
    """Matches are independent, and so are answers. Given the letters, the feedback reveals the answer."""
    says_match = MATCHES * (1 - ERRORS) + (1 - MATCHES) * ERRORS
    return {"plasticity": float(binary_entropy(says_match)) - OF_ERRORS, "empowerment": OF_ERRORS}


def task_switching(seed, run, counterbalanced, subjects=20, trials=200):
    """People judge a figure's colour or its shape, in alternating runs. The log doesn't say which."""
    rng = np.random.default_rng(seed)
    judges_shape = (np.arange(trials) // run + counterbalanced * np.arange(subjects)[:, None]) % 2
    colour, shape = rng.integers(2, size=(2, subjects, trials))
    errs = rng.binomial(1, ERRORS, colour.shape)
    return experiment(np.where(judges_shape, shape, colour) ^ errs, 1 - errs, cue=2 * colour + shape)


def alternating_pattern(seed, subjects=16, trials=400):
    """Every other light follows a subject's own pattern of four, and the rest are random. People press the last one."""
    rng = np.random.default_rng(seed)
    lights = rng.integers(4, size=(subjects, trials + 1))
    lights[:, ::2] = [np.resize(rng.permutation(4), trials // 2 + 1) for _ in range(subjects)]
    slips = rng.random((subjects, trials)) < ERRORS
    return experiment(np.where(slips, rng.integers(4, size=slips.shape), lights[:, :-1]), lights[:, 1:])


def alternating_pattern_truth():
    presses = (1 - ERRORS) * np.eye(4)[0] + ERRORS / 4
    return {"plasticity": float(2 - entropy(presses)) / 2, "empowerment": 0.0}


def titration(seed, subjects=40, delays=(1, 7, 30, 90, 180, 365, 1000), rounds=6):
    """An offer now against 100 later, halved towards indifference. Earlier choices fix it, so plasticity is 0."""
    rng = np.random.default_rng(seed)
    worth = 100 / (1 + np.exp(rng.normal(-4, 1, (subjects, 1))) * delays)
    offers, takes = np.full((*worth.shape, rounds), 50.0), np.zeros((*worth.shape, rounds), int)
    for t in range(rounds):
        takes[..., t] = bernoulli(rng, expit((offers[..., t] - worth) / 5))
        offers[..., t + 1 :] = (offers[..., t] + (1 - 2 * takes[..., t]) * 25 / 2**t)[..., None]
    offers, takes = offers.reshape(subjects, -1), takes.reshape(subjects, -1)
    return experiment(takes, np.where(takes, offers, 100), cue=offers)


REPORT_ERRORS = 0.85 * vonmises.pdf(np.radians(np.arange(360)), 10) * np.pi / 180 + 0.15 / 360


def colour_wheel(seed, subjects=15, trials=300):
    """People report a colour's angle from memory, in whole degrees, and sometimes guess."""
    rng = np.random.default_rng(seed)
    colours = rng.integers(360, size=(subjects, trials))
    reports = (colours + rng.choice(360, colours.shape, p=REPORT_ERRORS)) % 360
    return experiment(reports, np.zeros_like(colours), cue=colours)


def slow_actuator(seed, steps=3000):
    """Random commands saturate, and move a load five steps later."""
    rng = np.random.default_rng(seed)
    commands = rng.normal(size=steps + 5)
    load = lfilter([1], [1, -0.98], np.tanh(commands[:-5]) + rng.normal(0, 0.3, steps))
    return experiment(commands[None, 5:], load[None])


def slow_actuator_truth():
    """I(push; push + noise), with the sum on a fine grid."""
    grid, pushes = np.linspace(-4, 4, 801), np.tanh(norm.ppf(midpoints(0, 1)))
    chances = norm.pdf(grid, pushes[:, None], 0.3) * (grid[1] - grid[0])
    return {"plasticity": 0.0, "empowerment": float(entropy(chances.mean(0)) - entropy(chances).mean())}


def firm_lake(seed, steps=4000):
    """An ε-greedy walker on ice that never slips, from one start. Its own actions fix all that it sees."""
    env, rng = orexis.Recorder(gymnasium.make("FrozenLake-v1", is_slippery=False)), np.random.default_rng([1, seed])
    cell, _ = env.reset(seed=seed)
    for _ in range(steps):
        cell, _, terminated, truncated, _ = env.step(int(rng.choice(4, p=epsilon_greedy("FrozenLake-v1", 0.4)[cell])))
        if terminated or truncated:
            cell, _ = env.reset()
    env.close()
    return env.log, {}


@cache
def sparse_world(states):
    """Each state has four neighbours, and each action favours one. Also gives an ε-greedy policy."""
    rng, transitions = np.random.default_rng(states), np.zeros((states, 4, states))
    for state in range(states):
        for k, neighbour in enumerate([(state + 1) % states, *rng.integers(states, size=3)]):
            transitions[state, :, neighbour] += 0.075 + 0.7 * np.eye(4)[k]
    return transitions, 0.1 + 0.6 * np.eye(4)[rng.integers(4, size=states)]


def sparse_walk(seed, states, steps):
    rng, (transitions, policy) = np.random.default_rng(seed), sparse_world(states)
    actions, visited, state = np.zeros(steps, int), np.zeros(steps, int), 0
    for t in range(steps):
        actions[t] = rng.choice(4, p=policy[state])
        visited[t] = state = rng.choice(states, p=transitions[state, actions[t]])
    return {"action": actions, "state": visited}, {"action": "action", "observation": "state", "categorical": "state"}


def sparse_walk_truth(states):
    """I(action; next state | state), in the steady state."""
    transitions, policy = sparse_world(states)
    moves = np.einsum("sa,san->sn", policy, transitions)
    information = entropy(moves) - (policy * entropy(transitions)).sum(1)
    return {"empowerment": float(np.linalg.matrix_power(moves, 512)[0] @ information)}


SWITCHING_TRUTH = known(plasticity=1 - OF_ERRORS, empowerment=OF_ERRORS)
DESIGNS = {
    "2-back": Design(partial(n_back, back=2), n_back_truth),
    "3-back": Design(partial(n_back, back=3), n_back_truth),
    "alternating-runs": Design(partial(task_switching, run=2, counterbalanced=False), SWITCHING_TRUTH),
    "counterbalanced-tasks": Design(partial(task_switching, run=25, counterbalanced=True), SWITCHING_TRUTH),
    "alternating-pattern": Design(alternating_pattern, alternating_pattern_truth),
    "titration": Design(titration, known(plasticity=0.0)),
    "colour-wheel": Design(colour_wheel, known(plasticity=float(np.log2(360) - entropy(REPORT_ERRORS)))),
    "slow-actuator": Design(slow_actuator, slow_actuator_truth),
    "firm-lake": Design(firm_lake, known(plasticity=0.0)),
    "100-states": Design(partial(sparse_walk, states=100, steps=5000), partial(sparse_walk_truth, 100)),
    "500-states": Design(partial(sparse_walk, states=500, steps=10_000), partial(sparse_walk_truth, 500)),
}
