"""Agents in Gymnasium that explore in bursts, by a softmax or blindly, and one that smooths its actions."""

from functools import cache
from itertools import islice

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformAction

from designs.control import transition_tables
from designs.design import Design, binary_entropy, entropy, known
from designs.environments import Agent, play, registered

RULE = 2  # Modes 0 and 1 are bursts of that action.
FRESH_MODE = np.array([0.06, 0.06, 0.88])
NEXT_MODE = np.array([0.6 * np.eye(3)[0] + 0.4 * FRESH_MODE, 0.6 * np.eye(3)[1] + 0.4 * FRESH_MODE, FRESH_MODE])


class ExploreInBursts:
    """εz-greedy, after Dabney et al. 2021: a rule balances a pole, and now and then one random push is held a while.

    Each state shows the push that led to it, so empowerment is the entropy of a push given the past. The log doesn't
    say when a burst is on, so that entropy comes from an exact filter over the three modes.
    """

    def __call__(self, observations, actions, rng):
        if not actions:
            self.mode, self.belief = RULE, FRESH_MODE
        position, velocity, angle, angular_velocity = observations[-1].tolist()
        pushes = np.array([0, 1, angle + 0.3 * angular_velocity + 0.02 * position + 0.05 * velocity > 0])
        self.mode = NEXT_MODE[self.mode].cumsum().searchsorted(rng.random())
        action, p_right = int(pushes[self.mode]), float(self.belief @ pushes)
        fitting = self.belief * (pushes == action)
        self.belief = fitting @ NEXT_MODE / fitting.sum()
        return action, p_right


TORQUES = np.linspace(-1, 1, 5, dtype=np.float32)


def pendulum_with_five_torques(seed):
    return TransformAction(gymnasium.make("Pendulum-v1"), lambda i: TORQUES[[i]], gymnasium.spaces.Discrete(5))


def swing_by_boltzmann(observations, actions, rng):
    """A Boltzmann policy over five torques, as in a discretised DQN, keeps a pendulum swinging below the horizontal.

    The speed limit is almost never reached, so each state shows the torque that led to it. Empowerment is then the
    entropy of the policy, averaged over the states that it visits.
    """
    cosine, _, angular_velocity = observations[-1].tolist()
    excess_energy = angular_velocity**2 / 2 + 15 * cosine + 4
    weights = np.exp(-4 * np.tanh(excess_energy * angular_velocity / 4) * TORQUES - 1.5 * TORQUES**2)
    chances = weights / weights.sum()
    return int(chances[:-1].cumsum().searchsorted(rng.random())), chances


@cache
def boltzmann_truth(steps=240_000):
    chances = list(islice(play(pendulum_with_five_torques(0), swing_by_boltzmann, 0), steps))
    return {"empowerment": float(entropy(chances).mean())}


class RepeatActions(gymnasium.Wrapper):
    """Holds each action for three frames, and shows only the last."""

    def step(self, action):
        total = 0.0
        for _ in range(3):
            observation, reward, terminated, truncated, info = super().step(action)
            total += reward
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


def drive_with_smoothed_throttle(observations, actions, rng):
    """A deterministic driver rocks a mountain car through a low-pass filter, as on real robots, and skips frames.

    The episode's states settle every throttle, so empowerment is 0. Yet the last state alone doesn't, and the throttle
    explains what a predictor with a short memory gets wrong.
    """
    _, velocity = observations[-1].tolist()
    last = actions[-1][0] if actions else 0.0
    return np.float32([0.7 * last + 0.3 * 0.6 * np.tanh(150 * velocity + 0.2)]), None


LAKE, LAKE_STEP_LIMIT = "FrozenLake-v1", 100
FIRST_MOVE = np.array([0.1, 0.4, 0.4, 0.1])  # left, down, right, up
NEXT_MOVE = 0.7 * np.eye(4) + 0.3 * FIRST_MOVE


def skate_blind(observations, actions, rng):
    """A baseline that never looks crosses the slippery lake. It favours down and right, and mostly repeats its move.

    Plasticity is 0, though the cell tells which way it has been heading. Episodes last only a few steps. The move is
    the only state that the cells hide, so an exact filter on the environment's own table gives empowerment.
    """
    chances = NEXT_MOVE[actions[-1]] if actions else FIRST_MOVE
    return int(chances[:-1].cumsum().searchsorted(rng.random())), None


@cache
def blind_skater_truth(episodes=100_000):
    """The mean over all steps of I(move; next cell | cells so far), with the episodes run side by side."""
    rng, (transitions, continuing, _) = np.random.default_rng(0), transition_tables(LAKE)
    cells, beliefs, information = np.zeros(episodes, int), np.tile(FIRST_MOVE, (episodes, 1)), []
    noise, goes_on = entropy(transitions), continuing.any((0, 1))
    for _ in range(LAKE_STEP_LIMIT):
        forecasts = np.einsum("em,emc->ec", beliefs, transitions[cells])
        information.append(entropy(forecasts) - (beliefs * noise[cells]).sum(1))
        reached = (forecasts.cumsum(1) > rng.random((len(cells), 1))).argmax(1)
        beliefs = (beliefs * transitions[cells, :, reached]) @ NEXT_MOVE
        cells, beliefs = reached[goes_on[reached]], (beliefs / beliefs.sum(1, keepdims=True))[goes_on[reached]]
    return {"plasticity": 0.0, "empowerment": float(np.concatenate(information).mean())}


@cache
def bursts_truth(steps=120_000):
    chances = np.fromiter(play(BURSTS.environment(0), ExploreInBursts(), 0), float, count=steps)
    return {"empowerment": float(binary_entropy(chances.clip(0, 1)).mean())}


BURSTS = Agent(registered("CartPole-v1"), ExploreInBursts(), 2000)
BOLTZMANN = Agent(pendulum_with_five_torques, swing_by_boltzmann, 1400)
SMOOTHED = Agent(
    lambda seed: RepeatActions(gymnasium.make("MountainCarContinuous-v0")), drive_with_smoothed_throttle, 1500
)
BLIND_SKATER = Agent(registered(LAKE), skate_blind, 3000)

DESIGNS = {
    "cartpole-bursts": Design(BURSTS.make, bursts_truth),
    "pendulum-boltzmann": Design(BOLTZMANN.make, boltzmann_truth),
    "mountaincar-smoothed": Design(SMOOTHED.make, known(empowerment=0.0)),
    "frozenlake-blind": Design(BLIND_SKATER.make, blind_skater_truth),
}
