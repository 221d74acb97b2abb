"""Tasks that tests build for themselves."""

from pathlib import Path

from orexis.agents.rewards.features import Table
from orexis.agents.rewards.space import RewardSpace
from orexis.agents.tabular.q_learning import QLearning
from orexis.tasks.builtin import load_task
from orexis.tasks.task import Task
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import Family

EXAMPLES = Path(__file__).parents[1] / "examples"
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


def booth():
    return load_task(EXAMPLES / "booth2023.toml")
