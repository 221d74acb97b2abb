"""Agents in Gymnasium that are shielded, only advise, drive in the rain or act on stale news."""

from functools import cache

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformObservation
from scipy.special import softmax

from designs.control import TAXI, epsilon_greedy, transition_tables
from designs.design import Design, entropy, known
from designs.environments import Agent
from designs.machines import Machines, cached_truth

REPEAT, SHIELD_GAINS, POLE_COLUMNS = 0.7, np.array([0.03, 0.08, 1.0, 0.25]), ["x", "speed", "angle", "spin"]


def shielded_cartpole(seed, steps=2000):
    """A blind explorer mostly repeats the last push, and a shield takes over near a fall, as in Alshiekh et al.

    The shield's steps are marked as forced. On the others plasticity is 0, though the whole log looks like control.
    Each state shows the push, so empowerment is the entropy of repeating.
    """
    env, rng = gymnasium.make("CartPole-v1"), np.random.default_rng([1, seed])
    (state, _), episode, push, rows = env.reset(seed=seed), 0, 0, []
    for _ in range(steps):
        danger = state @ SHIELD_GAINS
        shielded = abs(danger) > 0.12
        push = int(danger > 0) if shielded else push ^ int(rng.random() > REPEAT)
        state, _, terminated, truncated, _ = env.step(push)
        rows.append((episode, int(shielded), push, *state.tolist()))
        if terminated or truncated:
            (state, _), episode, push = env.reset(), episode + 1, 0
    env.close()
    table = dict(zip(["episode", "shielded", "push", *POLE_COLUMNS], np.transpose(rows), strict=True))
    return table, {"session": "episode", "forced": "shielded", "action": "push", "observation": POLE_COLUMNS}


def swing_up_torque(state):
    cosine, sine, velocity = state
    shortfall = 15 * (1 - cosine) - velocity**2 / 2
    return np.clip(-10 * sine - 2 * velocity if cosine > 0.85 else 0.3 * velocity * shortfall, -2, 2)


class DrivenByNovice(gymnasium.Wrapper):
    """Ignores the action that it is given, and applies a weak and noisy copy of the expert's rule."""

    def __init__(self, seed):
        super().__init__(gymnasium.make("Pendulum-v1"))
        self.rng = np.random.default_rng([2, seed])

    def step(self, action):
        angle, velocity = self.unwrapped.state
        torque = self.rng.normal(0.7 * swing_up_torque((np.cos(angle), np.sin(angle), velocity)), 0.5)
        return self.env.step(np.float32([np.clip(torque, -2, 2)]))


def label_for_dagger(observations, actions, rng):
    """DAgger's data set, after Ross et al.: a novice swings a pendulum, and the log holds a noisy expert's labels.

    No label is applied, so empowerment is 0, though labels are random and close to the torques that were.
    """
    return np.float32([np.clip(rng.normal(swing_up_torque(observations[-1]), 0.2), -2, 2)]), None


RAINY = "RainyTaxi-v0"
gymnasium.register(RAINY, gymnasium.spec(TAXI).entry_point, max_episode_steps=200, kwargs={"is_rainy": True})


def rainy_taxi(seed):
    """Shows the row, the column, the passenger's place and the destination, in place of one state number."""
    env, space = gymnasium.make(RAINY), gymnasium.spaces.MultiDiscrete([5, 5, 5, 4])
    return TransformObservation(env, lambda state: np.array(list(env.unwrapped.decode(state))), space)


@cache
def rainy_tables():
    """The chances of each state × action × next state, the same for steps that go on, and a softmax policy."""
    transitions, continuing, rewards = transition_tables(RAINY)
    q = np.zeros_like(rewards)
    for _ in range(100):
        q = rewards + 0.95 * (continuing @ q.max(1))
    return transitions, continuing, softmax(q / 0.6, axis=1)


def drive_by_softmax(observations, actions, rng):
    """A Boltzmann policy on the optimal values drives a taxi in the rain, where a fifth of its moves slide sideways.

    The log holds the whole state, so empowerment is I(action; next state | state) from the environment's own table,
    with each state weighted by its expected visits.
    """
    state = np.ravel_multi_index(observations[-1], (5, 5, 5, 4))
    return int(rng.choice(6, p=rainy_tables()[2][state])), None


@cache
def rainy_taxi_truth():
    (transitions, continuing, policy), env = rainy_tables(), rainy_taxi(0)
    information = entropy(np.einsum("sa,san->sn", policy, transitions)) - (policy * entropy(transitions)).sum(1)
    step, occupancy, visits = np.einsum("sa,san->sn", policy, continuing), env.unwrapped.initial_state_distrib, 0
    for _ in range(env.spec.max_episode_steps):
        visits, occupancy = visits + occupancy, occupancy @ step
    return {"empowerment": float(np.average(information, weights=visits))}


LAKE, LAKE_STEPS, LAKE_EPSILON = "FrozenLake-v1", 3000, 0.2


def stale_lake(seed):
    """An ε-greedy skater acts on the cell before last, as the memoryless baseline does in Walsh et al.'s delayed tasks.

    The log holds the true cells as one stream, in which a hole or the goal shows the start again. The last two cells
    are the whole state, so exact filters on the environment's own table give both rates.
    """
    env, rng = gymnasium.make(LAKE).unwrapped, np.random.default_rng([1, seed])
    actions, cells = [], [env.reset(seed=seed)[0]] * 2
    for _ in range(LAKE_STEPS):
        actions.append(int(rng.choice(4, p=epsilon_greedy(LAKE, LAKE_EPSILON)[cells[-2]])))
        cell, _, terminated, _, _ = env.step(actions[-1])
        cells.append(env.reset()[0] if terminated else cell)
    env.close()
    return {"action": actions, "cell": cells[2:]}, {"action": "action", "observation": "cell", "categorical": "cell"}


def stale_lake_truth():
    moves = gymnasium.make(LAKE).unwrapped.P

    def branches(state, epsilon):
        stale, cell = state
        for action, p_action in enumerate(epsilon_greedy(LAKE, epsilon)[stale]):
            for p_move, reached, _, terminated in moves[cell][action]:
                shown = 0 if terminated else reached
                yield p_action * p_move, action, shown, (cell, shown)

    states = sorted({state for cell in moves for *_, state in branches((0, cell), LAKE_EPSILON)})
    sizes = {"subjects": 1, "trials": LAKE_STEPS, "actions": 4, "outcomes": 16, "truth_sessions": 256}
    return cached_truth("frozenlake-stale", Machines(branches, states, [(0, 0)], [(LAKE_EPSILON,) * 2], **sizes))


DAGGER = Agent(DrivenByNovice, label_for_dagger, 2000)
RAINY_TAXI = Agent(rainy_taxi, drive_by_softmax, 3000)

DESIGNS = {
    "cartpole-shielded": Design(
        shielded_cartpole, known(plasticity=0.0, empowerment=float(entropy([REPEAT, 1 - REPEAT])))
    ),
    "pendulum-dagger-labels": Design(DAGGER.make, known(empowerment=0.0)),
    "taxi-rainy": Design(RAINY_TAXI.make, rainy_taxi_truth),
    "frozenlake-stale": Design(stale_lake, stale_lake_truth),
}
