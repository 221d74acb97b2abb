"""Fixed policies in Gymnasium environments.

Each policy reads only the last observation, which the log holds. So a deterministic one has no empowerment: its action
adds nothing to the earlier observations. A random one has I(action; next state | state), which is the entropy of its
action wherever the next state shows which action was taken.
"""

from functools import cache, partial

import gymnasium
import numpy as np

import orexis
from designs.design import Design, entropy, known

TAXI = "Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3"
TORQUES = np.float32([[-1], [0], [1]])


def record(env_id, policy, steps, seed):
    """Logs `policy(observation, rng)`. An episode is a session."""
    env, rng = orexis.Recorder(gymnasium.make(env_id)), np.random.default_rng([1, seed])
    observation, _ = env.reset(seed=seed)
    ended = False
    for _ in range(steps):
        if ended:
            observation, _ = env.reset()
        observation, _, terminated, truncated, _ = env.step(policy(observation, rng))
        ended = terminated or truncated
    env.close()
    return env.log, {}


def recorded(env_id, policy, steps, empowerment=0.0):
    return Design(partial(record, env_id, policy, steps), known(empowerment=float(empowerment)))


def balance_pole(observation, rng):
    _, velocity, angle, angular_velocity = observation
    return int(angle + 0.5 * angular_velocity + 0.05 * velocity > 0)


def balance_pole_with_flips(observation, rng):
    return balance_pole(observation, rng) ^ int(rng.random() < 0.05)


def steer_pendulum(observation, rng):
    _, sine, angular_velocity = observation
    return np.float32([2 * np.tanh(-3 * sine - angular_velocity)])


def swing_pendulum_with_noise(observation, rng):
    """Keeps a swing of about a right angle. That stays below the speed limit, which would hide the torque."""
    if rng.random() < 0.2:
        return TORQUES[rng.integers(3)]
    cosine, _, angular_velocity = observation
    energy = angular_velocity**2 / 2 + 15 * cosine  # 0 at rest in the horizontal
    direction = np.sign(-energy * angular_velocity) if abs(energy) > 1 else 0
    return TORQUES[int(direction) + 1]


def rock_car(observation, rng):
    position, velocity = observation
    push = velocity - 0.004 * np.cos(3 * position)
    return 1 if abs(push) < 0.002 else 2 if push > 0 else 0


def pump_acrobot(observation, rng):
    _, sine_1, cosine_2, _, velocity_1, velocity_2 = observation
    push = velocity_2 - velocity_1 * cosine_2 + 0.5 * sine_1
    return 1 if abs(push) < 0.3 else 2 if push > 0 else 0


def hit_below_17(observation, rng):
    total, _, usable_ace = observation
    return int(total < 17 + usable_ace)


def tanh_network(env_id, scales, to_action):
    """A network of 16 hidden units, drawn afresh for each seed. `scales` are the observations' typical sizes."""

    def make(seed):
        weights = np.random.default_rng([2, seed])
        hidden, output = weights.normal(size=(16, len(scales))) / scales, weights.normal(size=16) / 4
        return record(env_id, lambda observation, rng: to_action(output @ np.tanh(hidden @ observation)), 4000, seed)

    return Design(make, known(empowerment=0.0))


@cache
def transition_tables(env_id):
    """The chance of each state × action × next state, the same for steps that don't end the episode, and rewards."""
    env = gymnasium.make(env_id).unwrapped
    shape = env.observation_space.n, env.action_space.n, env.observation_space.n
    transitions, continuing, rewards = np.zeros(shape), np.zeros(shape), np.zeros(shape[:2])
    for state, action in np.ndindex(rewards.shape):
        for p, next_state, reward, terminated in env.P[state][action]:
            transitions[state, action, next_state] += p
            continuing[state, action, next_state] += p * (not terminated)
            rewards[state, action] += p * reward
    return transitions, continuing, rewards


@cache
def epsilon_greedy(env_id, epsilon):
    """The chance of each state × action, about the optimal policy from value iteration."""
    _, continuing, rewards = transition_tables(env_id)
    q = np.zeros_like(rewards)
    for _ in range(200):
        q = rewards + 0.95 * (continuing @ q.max(1))
    actions = q.shape[1]
    return (1 - epsilon) * np.eye(actions)[q.round(9).argmax(1)] + epsilon / actions


def table_empowerment(env_id, epsilon):
    """I(action; next state | state), with each state weighted by its expected visits in an episode."""
    transitions, continuing, _ = transition_tables(env_id)
    policy, env = epsilon_greedy(env_id, epsilon), gymnasium.make(env_id)
    information = entropy(np.einsum("sa,san->sn", policy, transitions)) - (policy * entropy(transitions)).sum(1)
    step = np.einsum("sa,san->sn", policy, continuing)
    occupancy, visits = env.unwrapped.initial_state_distrib, 0
    for _ in range(env.spec.max_episode_steps):
        visits, occupancy = visits + occupancy, occupancy @ step
    return {"empowerment": float(np.average(information, weights=visits))}


def table_policy(env_id, epsilon, steps):
    def policy(state, rng):
        chances = epsilon_greedy(env_id, epsilon)[state]
        return int(rng.choice(len(chances), p=chances))

    truth = partial(table_empowerment, env_id, epsilon) if epsilon else known(empowerment=0.0)
    return Design(partial(record, env_id, policy, steps), truth)


DESIGNS = {
    "cartpole-rule": recorded("CartPole-v1", balance_pole, 5000),
    "cartpole-flips": recorded("CartPole-v1", balance_pole_with_flips, 5000, entropy([0.95, 0.05])),
    "cartpole-network": tanh_network("CartPole-v1", [0.5, 0.5, 0.1, 0.5], lambda x: int(x > 0)),
    "pendulum-rule": recorded("Pendulum-v1", steer_pendulum, 5000),
    "pendulum-random-torques": recorded(
        "Pendulum-v1", swing_pendulum_with_noise, 4000, entropy([0.8 + 0.2 / 3, 0.2 / 3, 0.2 / 3])
    ),
    "pendulum-network": tanh_network("Pendulum-v1", [1, 1, 4], lambda x: np.float32([2 * np.tanh(x)])),
    "mountaincar-rule": recorded("MountainCar-v0", rock_car, 4000),
    "acrobot-rule": recorded("Acrobot-v1", pump_acrobot, 3000),
    "blackjack-threshold": recorded("Blackjack-v1", hit_below_17, 4000),
    "taxi-greedy": table_policy(TAXI, 0, 5000),
    "taxi-epsilon": table_policy(TAXI, 0.2, 5000),
    "frozenlake-greedy": table_policy("FrozenLake-v1", 0, 4000),
    "frozenlake-epsilon": table_policy("FrozenLake-v1", 0.3, 4000),
}
