"""The built-in tasks: each is a world's options, a learner and a space of rewards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement

from orexis.agents.rewards.features import Feature, Table
from orexis.agents.rewards.space import RewardSpace
from orexis.agents.rewards.trackers import Recency
from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.planner import Planner
from orexis.agents.tabular.q_learning import QLearning
from orexis.worlds.builtin import boxes
from orexis.worlds.builtin.bandit import Bandit
from orexis.worlds.builtin.foraging import Foraging
from orexis.worlds.builtin.hungry_thirsty import HungryThirsty
from orexis.worlds.builtin.options import WorldOptions

_PAYOFFS = ("no payoff", "a payoff")
_BANDIT_REWARDS = RewardSpace(
    features=(Table(_PAYOFFS, lambda seen: _PAYOFFS[seen.payoff]),),
    fitness_only=[[1, 0], [0, 1]],
    named={"fitness": [0, 1]},
)


def _boxes_situation(satiated: bool, lids: tuple[str, str]) -> str:
    first, second = sorted(lids, key=boxes.LIDS.index)
    both = f"both boxes {first}" if first == second else f"one box {first} and one {second}"
    return f"being {'satiated' if satiated else 'hungry'} with {both}"


_HUNGRY, _SATIATED = [1] * 6 + [0] * 6, [0] * 6 + [1] * 6
_BOXES_REWARDS = RewardSpace(
    features=(
        Table(
            tuple(
                _boxes_situation(satiated, lids)
                for satiated in (False, True)
                for lids in combinations_with_replacement(boxes.LIDS, 2)
            ),
            lambda seen: _boxes_situation(seen.satiated, seen.lids),
        ),
    ),
    fitness_only=[_HUNGRY, _SATIATED],
    named={"fitness": _SATIATED},
)
# The three rewards that Singh et al. 2010 compare.
_PUBLISHED: Mapping[str, Sequence[float]] = {
    "simple": _SATIATED,
    "fitness-based": [-0.05] * 6 + [0.7] * 6,
    "paper": [-0.05, -0.01, -0.05, -0.01, -0.01, -0.05, 0.3, 0.3, 0.3, 0.3, 0.3, 0.5],
}
_BOXES_LEARNER = QLearning(alpha=0.3, epsilon=0.01, gamma=0.99, initial_spread=0.001)

_FORAGING_REWARDS = RewardSpace(
    features=(Feature("being satiated", lambda before, action, after: before.satiated), Recency()),
    fitness_only=[[1, 0]],
    named={"fitness": [1, 0], "random": [0, 0], "paper": [0.147, 0.989]},
)

_NEEDS = "being hungry and thirsty", "being hungry only", "being thirsty only", "being neither hungry nor thirsty"
_NEEDS_REWARDS = RewardSpace(
    features=(Table(_NEEDS, lambda seen: _NEEDS[2 * (not seen.hungry) + (not seen.thirsty)]),),
    fitness_only=[[1, 1, 0, 0], [0, 0, 1, 1]],
    named={"fitness": [0, 0, 1, 1], "paper": [-0.05, -0.01, 1.0, 0.5]},
)

BUILT_IN: Mapping[str, tuple[WorldOptions, Agent, RewardSpace]] = {
    "bandit": (Bandit(), QLearning(alpha=0.1, epsilon=0.1, gamma=0.0, sees=()), _BANDIT_REWARDS),
    "boxes": (
        boxes.Boxes(),
        _BOXES_LEARNER,
        replace(_BOXES_REWARDS, named={**_BOXES_REWARDS.named, **_PUBLISHED}),
    ),
    "boxes-constant": (boxes.Boxes(steps=10_000, food_from=1), _BOXES_LEARNER, _BOXES_REWARDS),
    "foraging": (Foraging(), Planner(), _FORAGING_REWARDS),
    "hungry-thirsty": (HungryThirsty(), _BOXES_LEARNER, _NEEDS_REWARDS),
}
