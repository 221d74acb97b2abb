"""Held-out agents in Gymnasium. They were written without sight of the estimator, and must not be tuned on."""

from functools import cache
from itertools import product

import gymnasium
import numpy as np
from gymnasium.wrappers import StickyAction

import orexis
from designs.control import TAXI
from designs.design import Design, experiment, known
from designs.environments import Agent
from designs.machines import Machines, cached_truth
from designs.markets_and_wells import innovation_bits


def cliff_sarsa(seed, steps=3000):
    """The training log of ε-greedy Sarsa on the firm cliff, as in Sutton and Barto's Example 6.6.

    It learns from all that it sees. But every episode has one start and nothing slips, so its own moves settle each
    cell, and plasticity is 0.
    """
    env, rng, q = orexis.Recorder(gymnasium.make("CliffWalking-v1")), np.random.default_rng(seed), np.zeros((48, 4))

    def choose(cell):
        return int(rng.choice(4 if rng.random() < 0.1 else np.flatnonzero(q[cell] == q[cell].max())))

    ended = True
    for _ in range(steps):
        if ended:
            cell, _ = env.reset(seed=seed)
            action = choose(cell)
        reached, reward, ended, _, _ = env.step(action)
        following = choose(reached)
        q[cell, action] += 0.5 * (reward + q[reached, following] - q[cell, action])
        cell, action = reached, following
    env.close()
    return env.log, {}


def sticky_mountain_car(seed):
    return StickyAction(gymnasium.make("MountainCar-v0"), 0.25)


def drive_between_curves(observations, actions, rng):
    """Xiao's closed-form mountain car policy, evaluated with the sticky actions of Machado et al.

    The log holds the commands, which the car ignores a quarter of the time. The last state settles each command, so
    empowerment is 0, though commands foretell the changes in speed.
    """
    position, velocity = observations[-1]
    low = min(0.03 - 0.09 * (position + 0.25) ** 2, 0.3 * (position + 0.9) ** 4 - 0.008)
    return (2 if low < velocity < 0.07 - 0.07 * (position + 0.38) ** 2 else 0), None


FEEDBACK, NOISES, FRAMES = np.array([-10.0, -2.0]), np.array([0.2, 0.1, 0.01, 0.03]), 200  # dither, gust, two sensors


def balance(step, noise):
    """Frames × (torque, angle, velocity), for standard normal `noise` of frames × 4. `step(torque)` gives a state."""
    reading, rows = np.zeros(2), []
    for dither, gust, *errors in noise * NOISES:
        torque = FEEDBACK @ reading + dither
        reading = step(torque + gust) + errors
        rows.append([torque, *reading])
    return np.array(rows)


def pendulum_identification(seed, episodes=12):
    """Data for fitting a model, as in Dean et al.: a linear controller with dither holds a pendulum up in gusts.

    The log holds its torques and noisy readings. The pendulum stays within a few degrees of the top, where it is linear
    and all is Gaussian, so each rate is the log ratio of two forecasts' spreads.
    """
    env, rng, runs = gymnasium.make("Pendulum-v1"), np.random.default_rng(seed), []

    def step(torque):
        (cosine, sine, velocity), *_ = env.step(np.float32([torque]))
        return np.array([np.arctan2(sine, cosine), velocity], float)

    for _ in range(episodes):
        env.reset(seed=seed, options={"x_init": 0, "y_init": 0})
        runs.append(balance(step, rng.normal(size=(FRAMES, 4))))
    env.close()
    torques, angles, velocities = np.moveaxis(runs, -1, 0)[:, None]
    return experiment(torques, {"angle": angles, "velocity": velocities})


def linear_pendulum():
    state = np.zeros(2)

    def step(torque):
        state[1] += 0.05 * (15 * state[0] + 3 * torque)
        state[0] += 0.05 * state[1]
        return state

    return step


@cache
def pendulum_identification_truth():
    responses = np.array([balance(linear_pendulum(), each.reshape(FRAMES, 4)) for each in np.eye(4 * FRAMES)])

    def bits(columns):
        streams = responses[..., columns].reshape(len(responses), -1)
        return innovation_bits(streams.T @ streams).reshape(FRAMES, -1)

    joint = bits([0, 1, 2])
    plasticity, empowerment = bits([0]) - joint[:, :1], bits([1, 2]) - joint[:, 1:]
    return {"plasticity": float(plasticity[1:].mean()), "empowerment": float(empowerment.sum(1).mean())}


DEPOTS, TAXI_STEPS, TAXI_EPSILON = (0, 4, 20, 23), 2500, 0.15  # a cell is five times the row, plus the column


@cache
def taxi_moves():
    """The chance of each cell × move × next cell in the rain. A state is 20 times the cell, plus the passenger's."""
    table, moves = gymnasium.make(TAXI, is_rainy=True).unwrapped.P, np.zeros((25, 4, 25))
    for cell, move in np.ndindex(25, 4):
        for chance, reached, _, _ in table[20 * cell + 1][move]:
            moves[cell, move, reached // 20] += chance
    return moves


@cache
def option(depot):
    """The chance of each cell × move, about the quickest way to a depot."""
    q, arrived = np.zeros((25, 4)), np.arange(25) == depot
    for _ in range(100):
        q = taxi_moves() @ np.where(arrived, 0, q.max(1)) - 1
    return (1 - TAXI_EPSILON) * np.eye(4)[q.round(6).argmax(1)] + TAXI_EPSILON / 4


def next_depots(cell, depot):
    return [other for other in DEPOTS if other != depot] if cell == depot else [depot]


def taxi_options(seed):
    """A rainy taxi explores with Dietterich's navigation options: it drives to a random depot, and then to another.

    It is logged as one stream of moves, rows and columns, without the option. The cell and the depot are the whole
    state, so exact filters on the environment's own table give both rates.
    """
    env, rng = gymnasium.make(TAXI, is_rainy=True).unwrapped, np.random.default_rng([1, seed])
    cell, depot, steps = env.reset(seed=seed)[0] // 20, rng.choice(DEPOTS), []
    for _ in range(TAXI_STEPS):
        move = int(rng.choice(4, p=option(depot)[cell]))
        cell = env.step(move)[0] // 20
        depot = rng.choice(next_depots(cell, depot))
        steps.append((move, *divmod(cell, 5)))
    env.close()
    moves, rows, columns = np.transpose(steps)[:, None]
    return experiment(moves, {"row": rows, "column": columns})


def taxi_options_truth():
    def branches(state, _):
        cell, depot = state
        chances = option(depot)[cell, :, None] * taxi_moves()[cell]
        for move, reached in np.argwhere(chances):
            depots = next_depots(reached, depot)
            for following in depots:
                yield chances[move, reached] / len(depots), move, reached, (reached, following)

    states = list(product(range(25), DEPOTS))
    sizes = {"subjects": 1, "trials": TAXI_STEPS, "actions": 4, "outcomes": 25, "truth_sessions": 256}
    return cached_truth("taxi-options", Machines(branches, states, states, [(0, 0)], **sizes))


STICKY_DRIVER = Agent(sticky_mountain_car, drive_between_curves, 2500)

DESIGNS = {
    "cliff-sarsa": Design(cliff_sarsa, known(plasticity=0.0)),
    "mountaincar-sticky-commands": Design(STICKY_DRIVER.make, known(empowerment=0.0)),
    "pendulum-identification": Design(pendulum_identification, pendulum_identification_truth),
    "taxi-options": Design(taxi_options, taxi_options_truth),
}
