"""Agents in Gymnasium with late or noisy motors, coarse sensors, or no use for their sensors."""

from functools import cache
from itertools import product

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformAction, TransformObservation
from scipy.special import expit

from designs.control import TAXI
from designs.design import Design, experiment, known
from designs.environments import Agent, registered
from designs.machines import Machines, cached_truth


class LateActions(gymnasium.Wrapper):
    """Applies each action one step late. An episode's first step applies action 0."""

    def reset(self, **options):
        self.waiting = 0
        return super().reset(**options)

    def step(self, action):
        applied, self.waiting = self.waiting, action
        return super().step(applied)


def chance_of_right(observation):
    _, velocity, angle, angular_velocity = observation.tolist()
    return expit(20 * angle + 4 * angular_velocity + velocity)


def balance_with_late_motor(observations, actions, rng):
    """A logistic policy balances a pole through a motor that is one step late. The log holds the commands.

    Each state shows the command before the latest, which no earlier state did. So empowerment is the entropy of that
    command given the state it was chosen in, and 0 on an episode's first step.
    """
    p_applied = chance_of_right(observations[-2]) if actions else 0.0
    return int(rng.random() < chance_of_right(observations[-1])), p_applied


EXPLORATION, DISTURBANCE = 0.25, 0.2


def pendulum_with_noisy_motor(seed):
    rng, env = np.random.default_rng([2, seed]), gymnasium.make("Pendulum-v1")
    return TransformAction(env, lambda torque: np.float32(torque + rng.normal(0, DISTURBANCE)), env.action_space)


def swing_with_gaussian_policy(observations, actions, rng):
    """A Gaussian policy, as in PPO, keeps a pendulum swinging to the horizontal through a motor that adds noise.

    The next state shows the sum of the command and that noise, since the limits on torque and speed are almost never
    reached. So empowerment is that of a Gaussian channel, with the policy's own noise as its signal.
    """
    cosine, _, angular_velocity = observations[-1].tolist()
    energy = angular_velocity**2 / 2 + 15 * cosine  # 0 at rest in the horizontal
    return np.float32([rng.normal(-0.7 * np.tanh(energy * angular_velocity / 5), EXPLORATION)]), None


BOX_EDGES = [-0.8, 0.8], [-0.5, 0.5], np.radians([-6, -1, 0, 1, 6]), np.radians([-50, 50])
BOXES = list(product(*(range(len(edges) + 1) for edges in BOX_EDGES)))


def cartpole_in_boxes(seed):
    """Shows only which of Barto, Sutton and Anderson's 162 boxes the state is in."""

    def box(state):
        return BOXES.index(tuple(sum(x > edge for edge in edges) for x, edges in zip(state, BOX_EDGES, strict=True)))

    return TransformObservation(gymnasium.make("CartPole-v1"), box, gymnasium.spaces.Discrete(len(BOXES)))


def balance_from_boxes(observations, actions, rng):
    """Pushes under a pole that leans or falls fast, and repeats its last push while the pole is within a degree.

    The episode's boxes settle every action, so empowerment is 0. Yet the last box alone doesn't, and it hides the
    velocities that the pushes have built up, so actions help a predictor with a short memory.
    """
    _, _, angle, falling = BOXES[observations[-1]]
    if falling != 1:
        return int(falling == 2), None
    if angle in (2, 3) and actions:
        return actions[-1], None
    return int(angle > 2), None


def rock_by_the_clock(observations, actions, rng):
    """A blind driver pushes a mountain car each way in turn, for 30 to 45 steps, near the valley's own rhythm.

    The length of each push is uniform, and the driver never looks, so plasticity is 0. Yet the car's place in its
    swing tells how long the push has lasted, and so when it will turn.
    """
    if not actions:
        return int(rng.choice([0, 2])), None
    lasted = next((i for i, action in enumerate(reversed(actions)) if action != actions[-1]), len(actions))
    turns = lasted >= 30 and rng.random() < 1 / (46 - lasted)
    return (2 - actions[-1] if turns else actions[-1]), None


CELLS, HEADINGS, EPISODES, EPISODE_STEPS, WANDERING = range(25), range(4), 25, 200, 0.3
STATES_IN_CELL = 20  # Taxi numbers its states by cell, then by passenger and destination


def next_heading_chances(heading, bumped, wandering):
    same = np.eye(len(HEADINGS))[heading]
    return (1 - same) / 3 if bumped else (1 - wandering) * same + wandering / 4


def bumper_taxi(seed):
    """A taxi drives like a robot vacuum cleaner: mostly straight on, and another way after it hits a wall.

    It observes only whether it bumped. Its cell and heading are the whole state, and each episode starts anywhere with
    equal chances, so exact filters on the environment's own table give both rates.
    """
    env, rng = gymnasium.make(TAXI), np.random.default_rng([1, seed])
    headings, bumps = np.zeros((2, 1, EPISODES, EPISODE_STEPS), int)
    for episode in range(EPISODES):
        (state, _), heading = env.reset(seed=int(rng.integers(2**32))), int(rng.integers(4))
        for t in range(EPISODE_STEPS):
            reached, *_ = env.step(heading)
            bumped, state = int(reached == state), reached
            headings[0, episode, t], bumps[0, episode, t] = heading, bumped
            heading = int(next_heading_chances(heading, bumped, WANDERING).cumsum().searchsorted(rng.random()))
    env.close()
    return experiment(headings, bumps)


@cache
def bumper_taxi_truth():
    moves, states = gymnasium.make(TAXI).unwrapped.P, list(product(CELLS, HEADINGS))

    @cache
    def branches(state, wandering):
        cell, heading = state
        reached = moves[cell * STATES_IN_CELL][heading][0][1] // STATES_IN_CELL
        bumped = int(reached == cell)
        chances = next_heading_chances(heading, bumped, wandering)
        return [(chances[following], heading, bumped, (reached, following)) for following in HEADINGS]

    sizes = {"subjects": EPISODES, "trials": EPISODE_STEPS, "actions": len(HEADINGS), "truth_sessions": 4096}
    return cached_truth("taxi-bumper", Machines(branches, states, states, [(WANDERING, WANDERING)], **sizes))


LATE_MOTOR = Agent(lambda seed: LateActions(gymnasium.make("CartPole-v1")), balance_with_late_motor, 4000)
NOISY_MOTOR = Agent(pendulum_with_noisy_motor, swing_with_gaussian_policy, 2400)
IN_BOXES = Agent(cartpole_in_boxes, balance_from_boxes, 3000)
BY_THE_CLOCK = Agent(registered("MountainCar-v0"), rock_by_the_clock, 4000)
GAUSSIAN_CHANNEL = float(np.log2(1 + (EXPLORATION / DISTURBANCE) ** 2) / 2)

DESIGNS = {
    "cartpole-late-motor": Design(LATE_MOTOR.make, lambda: cached_truth("cartpole-late-motor", LATE_MOTOR)),
    "pendulum-noisy-motor": Design(NOISY_MOTOR.make, known(empowerment=GAUSSIAN_CHANNEL)),
    "cartpole-boxes": Design(IN_BOXES.make, known(empowerment=0.0)),
    "mountaincar-by-the-clock": Design(BY_THE_CLOCK.make, known(plasticity=0.0)),
    "taxi-bumper": Design(bumper_taxi, bumper_taxi_truth, is_known_to_fail=True),
}
