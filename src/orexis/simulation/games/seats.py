"""A learner in a game: its task, and all that the kernel reads and writes for it."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.space import Reward
from orexis.agents.tabular.agent import Agent
from orexis.core.arrays import Doubles, Records, Unsigned
from orexis.simulation.compiled.checking import check_rules
from orexis.simulation.compiled.learner_states import Birth, LearnerStates, StateLayout, birth_in
from orexis.simulation.games.game import Game
from orexis.simulation.games.policies import Player
from orexis.tasks.building import make_task
from orexis.tasks.spaces import Features
from orexis.tasks.task import Task
from orexis.worlds.world import Phase, World


class Brief(NamedTuple):
    """What is the same in every life."""

    place: np.uint64
    actions: np.uint64
    settings: Records  # one
    seen: Unsigned  # by state
    rewards: Doubles  # by outcome, the part that is fixed
    birth: Birth


class Seated(NamedTuple):
    """A brief, with the state for one life at a time."""

    brief: Brief
    states: LearnerStates


@dataclass(frozen=True, eq=False)
class Seat:
    task: Task
    reward: tuple[float, ...]
    brief: Brief
    layout: StateLayout

    @classmethod
    def of(cls, game: Game, player: Player, agent: Agent | str, features: Features | None, reward: Reward) -> Self:
        world, orders = _among_random_players(game, player)
        is_plain = features is None and isinstance(reward, str) and reward == "fitness"
        task = make_task(world, agent=agent, features=["fitness"] if is_plain else features)
        weights = task.space.weights(reward)
        check_rules(task)
        rewards = []
        for phase, order in zip(world.phases, orders, strict=True):
            vectors, index = task.space.values([task.steps(world, phase)])
            rewards.append((vectors @ weights)[index[order.argsort()]])
        untried, views = birth_in(task, world)
        brief = Brief(
            np.uint64(player.place),
            np.uint64(len(player.actions)),
            task.agent.records(1),
            task.seen[world].astype(np.uint64),
            np.concatenate(rewards),
            Birth(untried @ weights, views),
        )
        return cls(task, tuple(weights.tolist()), brief, StateLayout.of(task))

    def seated(self) -> Seated:
        states = self.layout.allocate(1, np.empty)
        states.weights[0] = np.array(self.reward)[self.task.space.is_tracked]
        return Seated(self.brief, states)


def _among_random_players(game: Game, player: Player) -> tuple[World, list[NDArray[np.intp]]]:
    """A world with all that could happen to `player`. By phase, the order in which it lists the game's outcomes."""
    joint, width, phases, orders = game.joint, len(player.actions), [], []
    for phase in joint.phases:
        rows = phase.row // len(joint.actions) * width + game.action_in(phase.row, player)
        orders.append(order := rows.argsort(kind="stable"))
        offsets = np.append(0, np.bincount(rows).cumsum())
        probability = phase.probability[order] * width / math.prod(game.shape)
        fitness = game.payoffs[phase.fitness[order].astype(np.int64), player.place]
        phases.append(Phase(phase.first_step, offsets, probability, phase.next_state[order], fitness))
    view = player.actions, player.percepts, player.observation
    return World(
        f"{game.name}, for {player.name}", *view, joint.start, joint.terminal, (*phases,), joint.states
    ), orders
