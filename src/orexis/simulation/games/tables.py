"""A game and its fixed policies, packed into the flat arrays that the kernel reads.

Everything that is drawn is a row of one alias table: first each phase's transitions, then the start, and then each
policy's choice on each observation.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from orexis.core.arrays import Doubles, Flags, Integers, Records, Unsigned
from orexis.core.compiling import record
from orexis.simulation.compiled.alias import fill_aliases
from orexis.simulation.games.game import Game
from orexis.simulation.games.policies import Player, Schedule, in_force

# `value` is a state, or a policy's action.
OUTCOME = record(*((name, np.uint32) for name in ("threshold", "alias", "value", "payoff")))


class Tables(NamedTuple):
    offsets: Any  # by row, into outcomes
    outcomes: Records
    payoffs: Doubles  # by payoff and player
    terminal: Flags  # by state
    shape: Unsigned  # by player, its number of actions
    start: np.uint64  # the start's row
    places: Unsigned  # of the players with fixed policies
    seen: Unsigned  # by such player and state


class Stages(NamedTuple):
    """Life is cut at each change of rules or of policy, and wherever fitness is to be noted."""

    ends: Integers  # by stage, the number of steps lived at its end
    rules: Unsigned  # by stage, the first row of the phase in force
    policies: Unsigned  # by stage and fixed player, the first row of its policy


def pack(game: Game, schedules: Mapping[Player, Schedule], checkpoints: Sequence[int]) -> tuple[Tables, Stages]:
    """The last of the rising `checkpoints` is the end of life."""
    blocks: list[tuple[Integers, Doubles, Integers, Doubles]] = []

    def add(widths: Integers, probability: Doubles, value: Integers, payoff: Doubles | int = 0) -> int:
        blocks.append((widths, probability, value, np.broadcast_to(payoff, len(value))))
        return sum(len(each[0]) for each in blocks[:-1])

    def add_matrix(chances: Doubles) -> int:
        return add(np.count_nonzero(chances, axis=1), chances[chances > 0], chances.nonzero()[1])

    phases = {x.first_step: add(np.diff(x.offsets), x.probability, x.next_state, x.fitness) for x in game.joint.phases}
    start = add_matrix(game.joint.start[np.newaxis])
    policies = [{first: add_matrix(chances) for first, chances in each.items()} for each in schedules.values()]
    widths, probability, value, payoff = map(np.concatenate, zip(*blocks, strict=True))
    offsets, outcomes = np.append(0, widths.cumsum()).astype(np.uint64), np.zeros(len(value), OUTCOME)
    outcomes["value"], outcomes["payoff"] = value, payoff
    fill_aliases(offsets.astype(np.int64), outcomes, probability)

    places = np.array([each.place for each in schedules], np.uint64)
    seen = np.array([each.observation for each in schedules], np.uint64).reshape(len(places), len(game.joint.start))
    shape = np.array(game.shape, np.uint64)
    changes = {first - 1 for each in (phases, *policies) for first in each if 1 < first <= checkpoints[-1]}
    ends = sorted(changes.union(checkpoints))
    stages = Stages(
        np.array(ends, np.int64),
        np.array([in_force(phases, end) for end in ends], np.uint64),
        np.array([[in_force(each, end) for each in policies] for end in ends], np.uint64),
    )
    return Tables(offsets, outcomes, game.payoffs, game.joint.terminal, shape, np.uint64(start), places, seen), stages
