"""Agents in Gymnasium with a faulty motor, a trigger, a counter or a coarse view."""

from functools import cache

import gymnasium
import numpy as np
from gymnasium.wrappers import TransformAction, TransformObservation
from scipy.special import expit

from designs.design import Design, binary_entropy, known
from designs.environments import Agent, registered
from designs.machines import Machines, cached_truth

FAULT, BALANCE_GAINS = 0.25, np.array([0.5, 1.5, 30.0, 8.0])


def cartpole_with_faulty_relay(seed):
    rng = np.random.default_rng([2, seed])
    env = gymnasium.make("CartPole-v1")
    return TransformAction(env, lambda push: int(push and rng.random() > FAULT), env.action_space)


def balance_through_fault(observations, actions, rng):
    """A logistic policy balances a pole, but a quarter of its commands to push right come out as pushes left.

    The log holds the commands. Each state shows the push that was applied, so empowerment is the information through
    a Z-channel, averaged over the states that the policy visits.
    """
    p_right = expit(observations[-1] @ BALANCE_GAINS + 0.5)
    return int(rng.random() < p_right), p_right


def relay_information(p_right):
    return binary_entropy(p_right * (1 - FAULT)) - p_right * binary_entropy(FAULT)


@cache
def faulty_relay_truth(carts=300, steps=4000):
    """The carts run side by side in Gymnasium's vector environment, which spends a step on each reset."""
    env, rng = gymnasium.make_vec("CartPole-v1", carts, "vector_entry_point"), np.random.default_rng(0)
    (states, _), ended, bits = env.reset(seed=0), np.zeros(carts, bool), []
    for _ in range(steps):
        p_right = expit(states @ BALANCE_GAINS + 0.5)
        bits.append(relay_information(p_right[~ended]))
        states, _, terminated, truncated, _ = env.step((rng.random(carts) < p_right * (1 - FAULT)).astype(int))
        ended = terminated | truncated
    env.close()
    return {"empowerment": float(np.concatenate(bits).mean())}


def pendulum_with_tachometer(seed):
    space = gymnasium.spaces.Box(-8, 8, (1,))
    return TransformObservation(gymnasium.make("Pendulum-v1"), lambda state: state[2:], space)


def regulate_with_hysteresis(observations, actions, rng):
    """A Schmitt trigger drives a pendulum, and switches when its last four velocities' mean passes a threshold.

    Inside the dead band it keeps its torque, so the last velocity doesn't settle the action. The episode's velocities
    do, so empowerment is 0, though the torque helps a predictor that can't see the angle.
    """
    velocity = sum(each.item() for each in observations[-4:]) / 4
    if abs(velocity) > 0.6:
        return np.float32([0.8 if velocity > 0 else -0.8]), None
    return (actions[-1] if actions else np.float32([0.8])), None


HIT_CHANCES = (0.8, 0.5, 0.15)  # by the number of hits so far; the last holds from then on


def hit_by_count(observations, actions, rng):
    """A blackjack baseline never looks at its cards, and hits less the more it has hit. Most hands last a step or two.

    Plasticity is 0, though high totals go with sticking. A hit always changes the hand and sticking never does, so
    empowerment is the mean entropy of the action.
    """
    p_hit = HIT_CHANCES[min(len(actions), 2)]
    return int(rng.random() < p_hit), p_hit


@cache
def hit_by_count_truth():
    """Weighs each step by the chance that a hand reaches it. With aces as 1, a hand goes bust above 21."""
    card = np.bincount([*range(1, 11), 10, 10, 10]) / 13
    totals, chances, visits = np.convolve(card, card), np.array([HIT_CHANCES[min(t, 2)] for t in range(20)]), []
    for p_hit in chances:
        visits.append(totals.sum())
        totals = p_hit * np.convolve(totals, card)[:22]
    return {"plasticity": 0.0, "empowerment": float(np.average(binary_entropy(chances), weights=visits))}


LAKE_STEPS = 3000
MOVES_BY_ROW = np.array(  # left, down, right, up
    [[0.1, 0.6, 0.1, 0.2], [0.65, 0.15, 0.1, 0.1], [0.05, 0.25, 0.1, 0.6], [0.05, 0.2, 0.7, 0.05]]
)


def lake_by_rows(seed):
    """A skater on the slippery 4 × 4 lake sees only its row, and draws a move for it.

    It is logged as one stream, in which a hole or the goal shows the top row again. The cell is the whole state, so
    exact filters on the environment's own table give both rates.
    """
    env, rng = gymnasium.make("FrozenLake-v1").unwrapped, np.random.default_rng([1, seed])
    moves = np.transpose([rng.choice(4, LAKE_STEPS, p=chances) for chances in MOVES_BY_ROW])
    (cell, _), table = env.reset(seed=seed), {"action": [], "row": []}
    for move_by_row in moves.tolist():
        action = move_by_row[cell // 4]
        cell, _, terminated, _, _ = env.step(action)
        if terminated:
            cell, _ = env.reset()
        table["action"].append(action)
        table["row"].append(cell // 4)
    env.close()
    return table, {"action": "action", "observation": "row"}


def lake_by_rows_truth():
    moves = gymnasium.make("FrozenLake-v1").unwrapped.P

    def branches(cell, _):
        for action, p_action in enumerate(MOVES_BY_ROW[cell // 4]):
            for p_move, reached, _reward, terminated in moves[cell][action]:
                following = 0 if terminated else reached
                yield p_action * p_move, action, following // 4, following

    sizes = {"subjects": 1, "trials": LAKE_STEPS, "actions": 4, "outcomes": 4, "truth_sessions": 256}
    return cached_truth("frozenlake-rows", Machines(branches, list(range(16)), [0], [(0, 0)], **sizes))


FAULTY_RELAY = Agent(cartpole_with_faulty_relay, balance_through_fault, 1500)
HYSTERESIS = Agent(pendulum_with_tachometer, regulate_with_hysteresis, 1000)
HIT_COUNTER = Agent(registered("Blackjack-v1"), hit_by_count, 700)

DESIGNS = {
    "cartpole-faulty-relay": Design(FAULTY_RELAY.make, faulty_relay_truth),
    "pendulum-hysteresis": Design(HYSTERESIS.make, known(empowerment=0.0)),
    "blackjack-blind": Design(HIT_COUNTER.make, hit_by_count_truth),
    "frozenlake-rows": Design(lake_by_rows, lake_by_rows_truth),
}
