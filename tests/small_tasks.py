"""Tasks that tests build for themselves."""

from typing import NamedTuple

from orexis.agents.q_learning import QLearning
from orexis.rewards.features import Table
from orexis.rewards.space import RewardSpace
from orexis.tasks.task import Task
from orexis.worlds.grid import MOVES, read_grid
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Family, Life

LEARNER = QLearning(alpha=0.5, epsilon=0.2, gamma=0.9)


def task_of(worlds, life, weights=None, agent=LEARNER, trackers=()):
    """Its reward is on whether the state arrived in is odd."""
    parity = Table(("even", "odd"), lambda state: ("even", "odd")[state % 2])
    space = RewardSpace((parity, *trackers), [[1, 1] + [0] * len(trackers)])
    return Task("small", Family(tuple(worlds), life, weights), agent, space)


def corridor(length=3):
    """`go` advances and `stay` doesn't. Reaching the end earns 1 and ends the episode."""

    def rules(state, action):
        reached = state + (action == "go")
        return [(1.0, reached, float(reached == length))]

    return tabulate("corridor", ["go", "stay"], {0: 1.0}, {1: rules}, is_terminal=lambda state: state == length)


def steady(name, fitness_from):
    """Cycles through three states, and pays `fitness_from[step]` a step from that step on."""
    phases = {
        step: lambda state, action, paid=paid: [(1.0, (state + 1) % 3, paid)] for step, paid in fitness_from.items()
    }
    return tabulate(name, ["a", "b"], {0: 1.0}, phases)


class Needs(NamedTuple):
    cell: tuple[int, int]
    hungry: bool
    thirsty: bool


def booth():
    """Hungry-Thirsty under the protocol of Booth et al. 2023, "The Perils of Trial-and-Error Reward Design"."""
    grid = read_grid("""
        #########
        #. . . .#
        #       #
        #. .#. .#
        ####### #
        #. . . .#
        #       #
        #. .#. .#
        #########
    """)

    def rules(state, action):
        cell = grid[state.cell].get(action, state.cell)
        eats = action == "eat" and cell == (0, 0) and not state.thirsty
        thirst = 0.0 if action == "drink" and cell == (0, 3) else 1.0 if state.thirsty else 0.1
        chances = {True: thirst, False: 1 - thirst}
        return [(chance, Needs(cell, not eats, thirsty), not state.hungry) for thirsty, chance in chances.items()]

    start = {Needs(cell, False, False): 1 / 16 for cell in grid}
    world = tabulate("booth", [*MOVES, "eat", "drink"], start, {1: rules})
    names = ("hungry and thirsty", "hungry", "thirsty", "neither")
    table = Table(names, lambda seen: names[2 * (not seen.hungry) + (not seen.thirsty)], timing="before")
    return Task(
        "booth",
        Family((world,), Life(steps=200 * 200, episode_steps=200, test_episodes=1)),
        QLearning(alpha=0.05, epsilon=0.15, gamma=0.99, random_ties=False),
        RewardSpace((table,), [[1, 1, 0, 0], [0, 0, 1, 1]]),
    )
