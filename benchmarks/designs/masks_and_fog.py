"""Agents in Gymnasium with held or masked actions, and with coarse or foggy sensors."""

from functools import cache

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformAction, TransformObservation

import orexis
from designs import filters
from designs.control import TAXI, epsilon_greedy, transition_tables
from designs.design import Design, entropy, known
from designs.environments import Agent
from designs.machines import log_ratios

HOLD, HOLD_EPSILON = 3, 0.4


def acrobot_in_angles(seed):
    """Shows both angles and their velocities. Episodes are cut to 45 frames, too few to reach the goal."""

    def angles(state):
        return np.float32([*np.arctan2(state[[1, 3]], state[[0, 2]]), *state[4:]])

    space = gymnasium.spaces.Box(-np.inf, np.inf, (4,))
    return TransformObservation(gymnasium.make("Acrobot-v1", max_episode_steps=15 * HOLD), angles, space)


def decide_every_third_frame(observations, actions, rng):
    """An ε-greedy agent pumps an acrobot and holds each torque for three frames, but every frame is logged.

    Each state shows the torque that led to it, so empowerment is the ε-greedy choice's entropy on one frame in three,
    and 0 on the other two.
    """
    if len(actions) % HOLD:
        return actions[-1], None
    greedy = 2 if observations[-1][3] > 0 else 0
    return (int(rng.integers(3)) if rng.random() < HOLD_EPSILON else greedy), None


def held_torque_truth():
    return {"empowerment": float(entropy((1 - HOLD_EPSILON) * np.eye(3)[0] + HOLD_EPSILON / 3)) / HOLD}


TICK, SET_POINT = 2 * np.pi / 1024, 0.2


def pendulum_with_encoder(seed):
    """Shows only the angle from the bottom, to the nearest tick of an encoder. Gusts add to the torque."""
    rng, env = np.random.default_rng([2, seed]), gymnasium.make("Pendulum-v1")
    env = TransformAction(env, lambda torque: np.float32(torque + rng.normal(0, 0.3)), env.action_space)

    def reading(state):
        return np.float32([TICK * round(np.arctan2(-state[1], -state[0]) / TICK)])

    return TransformObservation(env, reading, gymnasium.spaces.Box(-4, 4, (1,)))


def hold_by_pid(observations, actions, rng):
    """A PID controller in velocity form, with a limited torque, holds a pendulum a little off the bottom.

    The episode's readings settle every torque, so empowerment is 0. Yet the torque sums all the earlier errors, and
    tells a predictor with a short memory where the pendulum will go.
    """
    oldest, older, error = (SET_POINT - float(each[0]) for each in ([observations[0]] * 2 + observations[-3:])[-3:])
    change = 2 * (error - older) + 0.15 * error + 16 * (error - 2 * older + oldest)
    return np.float32([min(2, max(-2, (actions[-1][0] if actions else 0) + change))]), None


def masked_taxi(seed, steps=4000):
    """A taxi picks at random among the actions that the environment's mask allows, as masked PPO does at first.

    The state is seen and the policy reads nothing else, so empowerment is I(action; next state | state), with each
    state weighted by its expected visits in an episode.
    """
    env, rng = orexis.Recorder(gymnasium.make(TAXI)), np.random.default_rng([1, seed])
    _, info = env.reset(seed=seed)
    ended = False
    for _ in range(steps):
        if ended:
            _, info = env.reset()
        allowed = np.flatnonzero(info["action_mask"])
        _, _, terminated, truncated, info = env.step(int(allowed[rng.integers(len(allowed))]))
        ended = terminated or truncated
    env.close()
    return env.log, {}


@cache
def masked_taxi_truth():
    env, (transitions, continuing, _) = gymnasium.make(TAXI), transition_tables(TAXI)
    masks = np.array([env.unwrapped.action_mask(state) for state in range(len(transitions))])
    policy = masks / masks.sum(1, keepdims=True)
    information = entropy(np.einsum("sa,san->sn", policy, transitions))  # moves are deterministic
    step, occupancy, visits = np.einsum("sa,san->sn", policy, continuing), env.unwrapped.initial_state_distrib, 0
    for _ in range(env.spec.max_episode_steps):
        visits, occupancy = visits + occupancy, occupancy @ step
    return {"empowerment": float(np.average(information, weights=visits))}


LAKE, LAKE_STEPS, LAKE_EPSILON, MISREADING = "FrozenLake-v1", 4000, 0.15, 0.2


def foggy_lake(seed):
    """An ε-greedy skater trusts a sensor that shows a random cell a fifth of the time.

    The log is one stream of readings, in which a hole or the goal puts the skater back at the start. The true cell
    and the coming move are the whole state, so exact filters on the environment's own table give both rates.
    """
    env, rng = gymnasium.make(LAKE, max_episode_steps=LAKE_STEPS + 1), np.random.default_rng([1, seed])
    (reading, _), table = env.reset(seed=seed), {"action": [], "reading": []}
    thresholds = epsilon_greedy(LAKE, LAKE_EPSILON).cumsum(1)[:, :-1]
    for _ in range(LAKE_STEPS):
        action = int(thresholds[reading].searchsorted(rng.random()))
        cell, _, terminated, _, _ = env.step(action)
        if terminated:
            cell, _ = env.reset()
        reading = int(rng.integers(16)) if rng.random() < MISREADING else cell
        table["action"].append(action)
        table["reading"].append(reading)
    env.close()
    return table, {"action": "action", "observation": "reading", "categorical": "reading"}


@cache
def foggy_lake_truth(sessions=300):
    (_, continuing, _), policy = transition_tables(LAKE), epsilon_greedy(LAKE, LAKE_EPSILON)
    moves, sensor = continuing.copy(), (1 - MISREADING) * np.eye(16) + MISREADING / 16
    moves[:, :, 0] += (1 - continuing.sum(2)).clip(0)
    ice = np.flatnonzero(moves.any((0, 1)))
    kernel = np.einsum("am,cmn,nr,rb->camrnb", np.eye(4), moves[ice][:, :, ice], sensor[ice], policy)
    kernel = np.ascontiguousarray(kernel.reshape(4 * len(ice), 4, 16, 4 * len(ice)))
    start = np.outer(ice == 0, policy[0]).ravel()
    filters.seed_numba(0)
    ratios = np.array([log_ratios(kernel, start, LAKE_STEPS) for _ in range(sessions)])
    return {"plasticity": float(ratios[:, 0, 1:].mean()), "empowerment": float(ratios[:, 1].mean())}


DESIGNS = {
    "acrobot-held-torque": Design(Agent(acrobot_in_angles, decide_every_third_frame, 1350).make, held_torque_truth),
    "pendulum-pid": Design(Agent(pendulum_with_encoder, hold_by_pid, 1600).make, known(empowerment=0.0)),
    "taxi-masked": Design(masked_taxi, masked_taxi_truth),
    "frozenlake-foggy": Design(foggy_lake, foggy_lake_truth),
}
