"""`make_game`: a game from a plain function that lists outcomes."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from orexis.core.errors import InputError
from orexis.simulation.games.game import Game, by_player
from orexis.simulation.games.policies import Player
from orexis.tasks.specs.keys import under
from orexis.worlds.building import MOST_ACTIONS, USUAL_MOST_STATES, action_names, make_world
from orexis.worlds.mistakes import shown
from orexis.worlds.world import Percept, World

# The outcomes of the players' actions in a state, each as (probability, next state, each player's fitness).
GameRules = Callable[[Any, Any], Iterable[tuple[float, Any, Any]]]


def make_game(
    rules: GameRules | Mapping[int, GameRules],
    players: Mapping[str, Iterable[str]],
    start: object,
    *,
    name: str = "game",
    observe: Mapping[str, Callable[[Any], Percept]] | None = None,
    is_terminal: Callable[[Any], bool] | None = None,
    most_states: int = USUAL_MOST_STATES,
) -> Game:
    """A game whose `rules(state, actions)` list the outcomes, each as (probability, next state, each player's fitness).

    `players` maps each name to its actions, and sets the order of both tuples. A player sees `observe[name](state)`,
    by default the whole state. The rest is as for `make_world`.
    """
    actions = _actions(players)
    moves = {", ".join(map("{}: {}".format, actions, each)): each for each in product(*actions.values())}
    views = by_player("observe", observe, actions)
    for player, look in views.items():
        if not callable(look):
            raise InputError(f"observe.{player} must be a function of the state, not {shown(look)}.")
    looks = [views.get(player, _whole) for player in actions]
    payoffs = _Payoffs(len(actions))
    phases = rules if isinstance(rules, Mapping) else {1: rules}
    joint = make_world(
        {first: _as_one_player(each, moves, payoffs) for first, each in phases.items()},
        moves,
        start,
        name=name,
        observe=lambda state: tuple(look(state) for look in looks),
        is_terminal=is_terminal,
        most_states=most_states,
    )
    seated = {player: _player(joint, i, player, actions[player]) for i, player in enumerate(actions)}
    return Game(joint, seated, np.array(list(payoffs), np.float64))


class _Payoffs(dict[tuple[float, ...], int]):
    """Numbers each tuple of the players' fitness. The first is nothing for anyone, as in a terminal state."""

    def __init__(self, players: int) -> None:
        super().__init__({(0.0,) * players: 0})
        self.players = players

    def numbered(self, outcome: Any) -> Any:
        try:
            chance, reached, fitness = outcome
        except (TypeError, ValueError):
            return outcome  # `tabulate` says what is wrong with it
        try:
            return chance, reached, self[fitness]
        except (KeyError, TypeError):
            return chance, reached, self.setdefault(self._checked(fitness), len(self))

    def _checked(self, fitness: object) -> tuple[float, ...]:
        listed = fitness.tolist() if isinstance(fitness, np.ndarray) else fitness
        each = listed if isinstance(listed, tuple | list) else ()
        if len(each) != self.players or not all(isinstance(x, Real | np.bool_) and math.isfinite(x) for x in each):
            raise InputError(
                "an outcome must end with a tuple of one finite fitness for each player, such as "
                f"{(0,) * self.players}, not {shown(fitness)}."
            )
        return tuple(each)


def _as_one_player(rules: GameRules, moves: Mapping[str, tuple[str, ...]], payoffs: _Payoffs) -> Any:
    if not callable(rules):
        raise InputError(f"A game's rules are a function of the state and the players' actions, not {shown(rules)}.")

    def joint_rules(state: object, move: str) -> object:
        given: Any = rules(state, moves[move])
        is_bare = isinstance(given, tuple) and len(given) == 3 and isinstance(given[0], Real)
        is_listed = hasattr(given, "__iter__") and not isinstance(given, dict | str) and not is_bare
        return map(payoffs.numbered, given) if is_listed else given

    return joint_rules


def _actions(players: object) -> dict[str, tuple[str, ...]]:
    if not (isinstance(players, Mapping) and players and all(isinstance(name, str) for name in players)):
        raise InputError(
            "The players are a dict from each one's name to its actions, such as "
            f"{{'cat': ['chase', 'wait'], 'mouse': ['run', 'hide']}}, not {shown(players)}."
        )
    actions = {}
    for name, given in players.items():
        with under("players", name):
            actions[name] = tuple(action_names(given))
    if (count := math.prod(map(len, actions.values()))) > MOST_ACTIONS:
        raise InputError(f"The players' actions combine in {count:,} ways, and the most is {MOST_ACTIONS:,}.")
    return actions


def _player(joint: World, place: int, name: str, actions: tuple[str, ...]) -> Player:
    numbers: dict[Percept, int] = {}
    own = np.array([numbers.setdefault(each[place], len(numbers)) for each in joint.percepts])
    return Player(name, place, actions, tuple(numbers), own[joint.observation], joint.terminal)


def _whole(state: object) -> object:
    return state
