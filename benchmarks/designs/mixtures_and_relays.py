"""Agents in Gymnasium with mixed policies, a relay, late sensors or a script."""

from functools import cache

import gymnasium
import numpy as np
from gymnasium.wrappers import DelayObservation, TransformAction
from scipy.special import ndtr

from designs.design import Design, binary_entropy, entropy, known
from designs.environments import Agent, registered

ERROR_RATES = np.array([0.02, 0.15, 0.4])


class MixedCheckpoints:
    """An offline data set, as in D4RL: each episode of pole balancing comes from an expert, a medium or a poor policy.

    The log doesn't say which. Each state shows the push that led to it, so empowerment is the entropy of a push given
    the episode so far, which Bayes' rule over the three policies gives.
    """

    def __call__(self, observations, actions, rng):
        if not actions:
            self.error_rate, self.belief = rng.choice(ERROR_RATES), np.full(3, 1 / 3)
        position, velocity, angle, angular_velocity = observations[-1].tolist()
        best = angle + 0.25 * angular_velocity + 0.01 * position + 0.04 * velocity > 0
        errs, p_error = bool(rng.random() < self.error_rate), float(self.belief @ ERROR_RATES)
        self.belief = self.belief * (ERROR_RATES / p_error if errs else (1 - ERROR_RATES) / (1 - p_error))
        return int(best != errs), p_error


def short_cartpole(seed):
    return gymnasium.make("CartPole-v1", max_episode_steps=100)


@cache
def checkpoints_truth(episodes=30_000):
    """Episodes differ so much that many are needed, so they run side by side in Gymnasium's vector environment."""
    env = gymnasium.make_vec("CartPole-v1", episodes, vectorization_mode="vector_entry_point", max_episode_steps=100)
    rng, (states, _) = np.random.default_rng(1), env.reset(seed=0)
    error_rate, belief = np.resize(ERROR_RATES, episodes), np.full((episodes, 3), 1 / 3)
    running, bits = np.ones(episodes, bool), []
    for _ in range(100):
        bits.append(binary_entropy(belief[running] @ ERROR_RATES))
        errs = rng.random(episodes) < error_rate
        belief *= np.where(errs[:, None], ERROR_RATES, 1 - ERROR_RATES)
        belief /= belief.sum(1, keepdims=True)
        states, _, terminated, _, _ = env.step(((states @ [0.01, 0.04, 1, 0.25] > 0) != errs).astype(int))
        running &= ~terminated
    env.close()
    return {"empowerment": float(np.concatenate(bits).mean())}


DEAD_BAND, COMMAND_NOISE = 0.5, 0.5


def pendulum_with_relay(seed):
    """The motor is off for small commands, and otherwise gives a fixed torque."""
    env = gymnasium.make("Pendulum-v1", max_episode_steps=100)
    commands = gymnasium.spaces.Box(-np.inf, np.inf, (1,))
    return TransformAction(env, lambda command: np.sign(command) * (np.abs(command) > DEAD_BAND), commands)


def damp_with_gaussian_noise(observations, actions, rng):
    """A Gaussian policy damps a pendulum's swing through a relay. The log holds the continuous commands.

    The next state shows which of the relay's three positions was taken, and no more, since the speed limit is almost
    never reached. So empowerment is the entropy of that position, given the state.
    """
    cosine, _, angular_velocity = observations[-1].tolist()
    excess_energy = angular_velocity**2 / 2 + 15 * cosine + 8
    mean = -1.2 * np.tanh(excess_energy * angular_velocity / 6)
    return np.float32([rng.normal(mean, COMMAND_NOISE)]), mean


@cache
def relay_truth(episodes=20_000):
    """The same policy on Pendulum's equations, with the episodes side by side."""
    rng, bits = np.random.default_rng(0), []
    angle, speed = rng.uniform(-np.pi, np.pi, episodes), rng.uniform(-1, 1, episodes)
    for _ in range(100):
        mean = -1.2 * np.tanh((speed**2 / 2 + 15 * np.cos(angle) + 8) * speed / 6)
        below, above = ndtr((-DEAD_BAND - mean) / COMMAND_NOISE), ndtr((mean - DEAD_BAND) / COMMAND_NOISE)
        bits.append(entropy(np.stack([below, 1 - below - above, above], -1)).mean())
        command = rng.normal(mean, COMMAND_NOISE)
        torque = np.sign(command) * (np.abs(command) > DEAD_BAND)
        speed = np.clip(speed + 0.05 * (15 * np.sin(angle) + 3 * torque), -8, 8)
        angle = angle + 0.05 * speed
    return {"empowerment": float(np.mean(bits))}


DELAY, CAR_STEPS, P_KEEP = 2, 200, 0.7


def car_with_late_sensors(seed):
    return DelayObservation(gymnasium.make("MountainCar-v0"), DELAY)


def push_from_habit(observations, actions, rng):
    """A blind driver mostly keeps its last push, and the mountain car's sensors report two steps late.

    Plasticity is 0. Each reading shows the push of two steps before, as the car seldom reaches wall or goal. So
    empowerment is the entropy of the habit, except in an episode's first three steps.
    """
    keeps = actions and rng.random() < P_KEEP
    return (actions[-1] if keeps else int(rng.integers(3))), None


def late_sensors_truth():
    habit = entropy(P_KEEP * np.eye(3)[0] + (1 - P_KEEP) / 3)
    return {"plasticity": 0.0, "empowerment": float(np.log2(3) + (CAR_STEPS - DELAY - 1) * habit) / CAR_STEPS}


LEFT, DOWN, RIGHT, UP = range(4)


def zigzag_and_back_off(observations, actions, rng):
    """A scripted skater on the slippery 8 × 8 lake goes right and down in turn, and reverses a move that got nowhere.

    Its last move and last two cells settle each action, so empowerment is 0. The last cell alone doesn't, so the action
    seems to tell a predictor with a short memory where the skater will go.
    """
    if not actions:
        return RIGHT, None
    if observations[-1] == observations[-2]:
        return (actions[-1] + 2) % 4, None
    return (DOWN if actions[-1] in (LEFT, RIGHT) else RIGHT), None


CHECKPOINTS = Agent(short_cartpole, MixedCheckpoints(), 3000)
RELAY = Agent(pendulum_with_relay, damp_with_gaussian_noise, 1200)
LATE_SENSORS = Agent(car_with_late_sensors, push_from_habit, 10 * CAR_STEPS)
ZIGZAG = Agent(registered("FrozenLake8x8-v1"), zigzag_and_back_off, 3000)

DESIGNS = {
    "cartpole-checkpoints": Design(CHECKPOINTS.make, checkpoints_truth),
    "pendulum-relay": Design(RELAY.make, relay_truth),
    "mountaincar-late-sensors": Design(LATE_SENSORS.make, late_sensors_truth),
    "frozenlake-zigzag": Design(ZIGZAG.make, known(empowerment=0.0), must_find=("plasticity",)),
}
