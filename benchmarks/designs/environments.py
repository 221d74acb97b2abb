"""Agents in Gymnasium that remember, or that see the world through noise."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformObservation
from scipy.special import expit

import orexis
from designs.control import epsilon_greedy, pump_acrobot
from designs.design import Design, binary_entropy, known
from designs.machines import Machines, cached_truth

CLIFF, CLIFF_START, CLIFF_STEPS, CLIFF_EPSILON = "CliffWalkingSlippery-v1", 36, 5000, 0.2


def play(env, policy, seed):
    """Steps for ever, yielding the bias of the coin that chose each action, or None where no truth needs it.

    `policy(observations, actions, rng)` is given the episode so far, and returns an action and that bias.
    """
    rng = np.random.default_rng([1, seed])
    observations, actions = [env.reset(seed=seed)[0]], []
    while True:
        action, chance = policy(observations, actions, rng)
        observation, _, terminated, truncated, _ = env.step(action)
        yield chance
        observations.append(observation)
        actions.append(action)
        if terminated or truncated:
            observations, actions = [env.reset()[0]], []


@dataclass(frozen=True)
class Agent:
    """A policy that remembers its episode. An episode is a session."""

    environment: Callable  # (seed) -> env
    policy: Callable
    steps: int

    def make(self, seed):
        env = orexis.Recorder(self.environment(seed))
        list(islice(play(env, self.policy, seed), self.steps))
        env.close()
        return env.log, {}

    def sampled_rates(self):
        """The entropy of each action given the past. That is empowerment if observations show every action."""
        chances = np.fromiter(play(self.environment(0), self.policy, 0), float, count=50 * self.steps)
        return {"empowerment": binary_entropy(chances)}


def registered(env_id):
    return lambda seed: gymnasium.make(env_id)


def explore_with_smooth_noise(observations, actions, rng):
    """A warm-up with Ornstein–Uhlenbeck noise. It never looks, so plasticity is 0, though the car sums its pushes."""
    last = actions[-1] if actions else np.zeros(1)
    return np.float32(np.clip(0.85 * last + rng.normal(0, 0.2), -1, 1)), None


def cartpole_with_poor_sensors(seed):
    """Shows the cart's position and the pole's angle with noise, and neither velocity."""
    rng, space = np.random.default_rng([2, seed]), gymnasium.spaces.Box(-np.inf, np.inf, (2,))
    env = gymnasium.make("CartPole-v1")
    return TransformObservation(env, lambda state: np.float32(rng.normal(state[[0, 2]], [0.005, 0.002])), space)


def balance_from_differences(observations, actions, rng):
    """Takes velocities from two readings. The log holds both, so the action adds nothing and empowerment is 0."""
    position, angle = observations[-1]
    velocity, angular_velocity = (observations[-1] - observations[-2:][0]) / 0.02
    return int(angle + 0.2 * angular_velocity + 0.02 * position + 0.04 * velocity > 0), None


def pump_with_sticky_actions(observations, actions, rng):
    """A rule whose last action sticks a quarter of the time. The log holds the torque that was applied.

    Each state shows the torque that led to it, so empowerment is the action's entropy given the past.
    """
    wanted = pump_acrobot(observations[-1], rng)
    p_stuck = 0.25 if actions and actions[-1] != wanted else 0.0
    return (actions[-1] if rng.random() < p_stuck else wanted), p_stuck


def hit_by_softmax(observations, actions, rng):
    """Hits less as the total nears a limit, which is higher against a strong card or with a usable ace.

    A hit always changes the hand and sticking never does, so empowerment is the action's entropy given the hand.
    """
    total, dealer, usable_ace = observations[-1]
    limit = 17.5 if usable_ace else 12.5 if 2 <= dealer <= 6 else 16.5
    p_hit = expit(0.7 * (limit - total))
    return int(rng.random() < p_hit), p_hit


def slippery_cliff(seed):
    """An ε-greedy walker, logged as one stream in which reaching the goal shows the start again."""
    env, rng = gymnasium.make(CLIFF), np.random.default_rng([1, seed])
    (cell, _), table = env.reset(seed=seed), {"action": [], "cell": []}
    for _ in range(CLIFF_STEPS):
        action = int(rng.choice(4, p=epsilon_greedy(CLIFF, CLIFF_EPSILON)[cell]))
        cell, _, terminated, _, _ = env.step(action)
        if terminated:
            cell, _ = env.reset()
        table["action"].append(action)
        table["cell"].append(cell)
    env.close()
    return table, {"action": "action", "observation": "cell", "categorical": "cell"}


def slippery_cliff_truth():
    """The cell is the whole state, so exact filters on the environment's own table give both rates."""
    moves, cells = gymnasium.make(CLIFF).unwrapped.P, list(range(48))

    def branches(cell, epsilon):
        for action, p_action in enumerate(epsilon_greedy(CLIFF, epsilon)[cell]):
            for p_move, reached, _, terminated in moves[cell][action]:
                shown = CLIFF_START if terminated else reached
                yield p_action * p_move, action, shown, shown

    sizes = {"subjects": 1, "trials": CLIFF_STEPS, "actions": 4, "outcomes": len(cells), "truth_sessions": 256}
    walker = Machines(branches, cells, [CLIFF_START], [(CLIFF_EPSILON, CLIFF_EPSILON)], **sizes)
    return cached_truth("cliff-slippery", walker)


WARM_UP = Agent(registered("MountainCarContinuous-v0"), explore_with_smooth_noise, 4000)
POOR_SENSORS = Agent(cartpole_with_poor_sensors, balance_from_differences, 5000)
STICKY = Agent(registered("Acrobot-v1"), pump_with_sticky_actions, 4000)
GAMBLER = Agent(registered("Blackjack-v1"), hit_by_softmax, 4000)

DESIGNS = {
    "mountaincar-warm-up": Design(WARM_UP.make, known(plasticity=0.0)),
    "cartpole-poor-sensors": Design(POOR_SENSORS.make, known(empowerment=0.0)),
    "acrobot-sticky": Design(STICKY.make, lambda: cached_truth("acrobot-sticky", STICKY)),
    "blackjack-softmax": Design(GAMBLER.make, lambda: cached_truth("blackjack-softmax", GAMBLER)),
    "cliff-slippery": Design(slippery_cliff, slippery_cliff_truth),
}
