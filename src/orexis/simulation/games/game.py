"""A game is a world whose action is all the players' actions at once, and whose fitness is one for each of them."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, some, unknown
from orexis.simulation.games.policies import Player, Policies, in_force
from orexis.worlds.building import make_world
from orexis.worlds.mistakes import shown
from orexis.worlds.tabulate import MOST_STATES
from orexis.worlds.world import Percept, Phase, World


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    """In `joint`, the last player's action varies fastest, and an outcome's fitness is its row of `payoffs`."""

    joint: World
    players: Mapping[str, Player]
    payoffs: NDArray[np.float64]

    def __repr__(self) -> str:
        return f"<Game {self.name!r}: {len(self.states):,} states, played by {some(list(self.players))}>"

    @property
    def name(self) -> str:
        return self.joint.name

    @property
    def states(self) -> list[Any]:
        return list(self.joint.states)

    @property
    def shape(self) -> tuple[int, ...]:
        """How many actions each player has."""
        return tuple(len(each.actions) for each in self.players.values())

    def player(self, name: str) -> Player:
        if not isinstance(name, str) or name not in self.players:
            raise unknown("player", str(name), self.players)
        return self.players[name]

    def action_in(self, rows: NDArray[np.int64], player: Player) -> NDArray[np.int64]:
        """What `player` does in these rows of the joint tables."""
        return rows // math.prod(self.shape[player.place + 1 :]) % len(player.actions)

    def world(
        self, player: str, others: Mapping[str, Policies], *, start: object = None, name: str | None = None
    ) -> World:
        """The ordinary world that `player` lives in while the `others` follow fixed policies.

        It has the states that can be reached from `start`, which is by default the game's own.
        """
        own, given = self.player(player), by_player("others", others, self.players)
        if given.keys() != (rest := self.players.keys() - {player}):
            raise InputError(
                f"The world of {player!r} needs a policy for each other player alone: {some(sorted(rest))}."
            )
        schedules = {self.players[other]: self.players[other].schedule(each) for other, each in given.items()}
        phases = {}
        for first in sorted({each.first_step for each in self.joint.phases}.union(*schedules.values())):
            chances = {other: in_force(schedule, first) for other, schedule in schedules.items()}
            phases[first] = partial(self._outcomes, own, self.joint.phase_at(first), chances)

        def observe(state: object) -> Percept:
            return own.percepts[own.observation[self._number(state)]]

        def is_terminal(state: object) -> bool:
            return bool(self.joint.terminal[self._number(state)])

        if start is None:
            start = dict(zip(self.joint.states, self.joint.start.tolist(), strict=True))
        elif isinstance(start, list) and start == self.states:
            start = [state for state in start if not is_terminal(state)]
        return make_world(
            phases,
            own.actions,
            start,
            name=name or f"{self.name}, for {player}",
            observe=observe,
            is_terminal=is_terminal if self.joint.terminal.any() else None,
            most_states=MOST_STATES,
        )

    def _outcomes(
        self, own: Player, phase: Phase, chances: Mapping[Player, NDArray[np.float64]], state: object, action: str
    ) -> list[tuple[float, Hashable, float]]:
        number = self._number(state)
        choices = [
            [(own.actions.index(action), 1.0)]
            if each is own
            else [(a, p) for a, p in enumerate(chances[each][each.observation[number]].tolist()) if p]
            for each in self.players.values()
        ]
        merged: dict[tuple[int, float], float] = defaultdict(float)
        for chosen in product(*choices):
            row, chance = number, 1.0
            for each, (a, p) in zip(self.players.values(), chosen, strict=True):
                row, chance = row * len(each.actions) + a, chance * p
            for i in range(phase.offsets[row], phase.offsets[row + 1]):
                fitness = self.payoffs.item(int(phase.fitness[i]), own.place)
                merged[phase.next_state.item(i), fitness] += chance * phase.probability.item(i)
        return [(chance, self.joint.states[reached], fitness) for (reached, fitness), chance in merged.items()]

    def _number(self, state: object) -> int:
        if state not in self._numbers:
            raise InputError("a world can't start, since the game never reaches that state.")
        return self._numbers[state]

    @cached_property
    def _numbers(self) -> dict[object, int]:
        return {state: i for i, state in enumerate(self.joint.states)}


def by_player(what: str, given: object, players: Collection[str]) -> dict[str, Any]:
    """An argument that has an entry for some of the players."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{what} must be a dict by player, not {shown(given)}. The players are {some([*players])}.")
    for name in given or {}:
        if name not in players:
            raise unknown("player", str(name), players)
    return dict(given or {})
