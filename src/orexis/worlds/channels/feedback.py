"""Capdepuy's feedback empowerment: the most directed information from n actions, each chosen on what was seen."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.core.numbering import Indices, number_rows
from orexis.core.threads import spread
from orexis.worlds.channels.solver import Array, negative_entropy, solve_batch
from orexis.worlds.channels.transitions import Transitions

MOST_HISTORIES = 2_000_000
_USUAL_WIDTH = 16  # outcomes of an action
_ENTRIES_AT_A_TIME = 100_000  # so that the solver works in the processor's cache
_TREE_TOLERANCE = 1e-6  # nats
_TREE_STEPS = 5_000


def feedback_bounds(
    moves: Transitions, states: Indices, steps: int, workers: int, on_done: Callable[[float], None]
) -> NDArray[np.float64]:
    """The lower and the upper bound for each of `states`, in bits."""
    every = moves.outcomes(np.arange(len(moves.world.start)))
    by_state = number_rows(every.origin, every.reached)[1]
    if len(by_state) == len(number_rows(every.origin, moves.world.observation[every.reached])[1]):
        return visible_bounds(moves, steps, lambda: on_done(len(states) / steps))[states]

    found: list[tuple[float, float]] = []
    stop = np.zeros(1, np.bool_)

    def collect(bounds: tuple[float, float]) -> None:
        found.append(bounds)
        on_done(1)

    spread(lambda s: _tree_bounds(_tree(moves, s, steps), stop), states, workers, collect, lambda: stop.fill(True))
    return np.array(found)


def visible_bounds(moves: Transitions, steps: int, on_step: Callable[[], None] = lambda: None) -> NDArray[np.float64]:
    """For every state, if observations reveal the next state. If they don't, these are upper bounds.

    By dynamic programming: Vₙ(s) = max over p(a) of I(A; next state | s) + E Vₙ₋₁(next state).
    """
    groups = [_Group(moves, states) for states in _by_width(moves)]
    value, gap = np.zeros(len(moves.world.start)), 0.0
    for _ in range(steps):
        later, value = value, np.empty_like(value)
        gap += max(group.back_up(later, value) for group in groups)
        on_step()
    return np.column_stack([value, value + gap])


def _by_width(moves: Transitions) -> list[Indices]:
    """States with about as many outcomes, so that one that can lead anywhere doesn't widen every other's channel."""
    outcomes = np.diff(moves.phase.offsets[:: moves.actions])
    scale = np.frexp(outcomes // (_USUAL_WIDTH * moves.actions))[1]
    return [np.flatnonzero(scale == each) for each in np.unique(scale)]


class _Group:
    """The channels of some states, from the action to the next state."""

    def __init__(self, moves: Transitions, states: Indices) -> None:
        every = moves.outcomes(states)
        pair, first = number_rows(every.origin, every.reached)
        place = pair - np.searchsorted(every.origin[first], every.origin)
        self._states, self._channels = states, moves.matrices(every, place)
        self._reached = np.zeros(self._channels.shape[::2], np.int64)
        self._reached[every.origin, place] = every.reached
        self._kind, example = number_rows(self._channels.reshape(len(states), -1))
        self._gains = negative_entropy(self._channels[example])

    def back_up(self, later: Array, value: Array) -> float:
        """Fills in its states' `value`, from that with one step fewer. Gives the widest gap to an upper bound."""
        worth = (self._channels @ later[self._reached][..., None])[..., 0] * math.log(2)
        best = worth.max(axis=1, keepdims=True)
        same, example = number_rows(self._kind, np.round(worth - best, 13) + 0.0)
        parts = np.array_split(
            example, min(len(example) * self._channels[0].size // _ENTRIES_AT_A_TIME + 1, len(example))
        )
        solved = [solve_batch(self._channels[x], self._gains[self._kind[x]] + worth[x] - best[x])[:2] for x in parts]
        low, high = np.hstack(solved)
        value[self._states] = low[same] + best[:, 0] / math.log(2)
        return float((high - low).max())


class _Tree(NamedTuple):
    """The histories from one state. At each step, history `h` and action `a` make choice `h * actions + a`."""

    actions: int
    choice: list[Indices]  # by step and history: the choice that it follows
    chance: list[Array]  # by step and history: of its last observation, given the rest
    seen: Indices  # by whole history: a number for its observations
    likelihood: Array  # by whole history: the product of its chances


def _tree(moves: Transitions, start: int, steps: int) -> _Tree:
    history, state, belief = np.zeros(1, np.int64), np.array([start]), np.ones(1)
    seen, likelihood, choices, chances = history, belief, [], []
    for step in range(steps):
        outcomes = moves.outcomes(state)
        choice = history[outcomes.origin] * moves.actions + outcomes.action
        observation, weight = moves.world.observation[outcomes.reached], belief[outcomes.origin] * outcomes.probability
        history, first = number_rows(choice, observation)
        growth = math.log(len(first) / len(seen))
        room = math.floor(math.log(MOST_HISTORIES / len(first)) / growth) if growth else steps
        if len(first) > MOST_HISTORIES // 50 and step + 1 + room < steps:  # by when the growth has settled
            raise InputError(
                f"This world has hidden state, and {steps} steps with feedback make more than {MOST_HISTORIES:,} "
                f"histories. Use at most {step + 1 + room}."
            )
        choices.append(choice[first])
        chances.append(chance := np.bincount(history, weight).astype(np.float64))
        parent = choice[first] // moves.actions
        seen, likelihood = number_rows(seen[parent], observation[first])[0], likelihood[parent] * chance
        pair, first = number_rows(history, outcomes.reached)
        history, state = history[first], outcomes.reached[first]
        belief = np.bincount(pair, weight) / chance[history]
    return _Tree(moves.actions, choices, chances, seen, likelihood)


def _tree_bounds(tree: _Tree, stop: NDArray[np.bool_]) -> tuple[float, float]:
    """Blahut–Arimoto with feedback (Naiss and Permuter 2013), with Nesterov's momentum, restarted when it fails."""
    low, high = 0.0, math.inf
    scores = previous = np.zeros(len(tree.seen))
    run, last = 0, -math.inf
    for _ in range(_TREE_STEPS):
        log_policy = _best_policy(tree, scores)
        joint = np.exp(log_policy) * tree.likelihood
        gain = np.log(tree.likelihood / np.maximum(np.bincount(tree.seen, joint), 1e-300)[tree.seen])
        value = float(joint @ gain)
        low, high = max(low, value), min(high, _best_mean(tree, gain))
        if high - low <= _TREE_TOLERANCE or stop[0]:
            break
        run, last = (run + 1 if value >= last else 0), value
        improved = log_policy + gain
        scores, previous = improved + run / (run + 3) * (improved - previous), improved
    return low / math.log(2), high / math.log(2)


def _by_action(tree: _Tree, step: int, values: Array) -> Array:
    """The mean of each next history's value, by history and action."""
    return (
        np.bincount(tree.choice[step], tree.chance[step] * values)
        .astype(np.float64, copy=False)
        .reshape(-1, tree.actions)
    )


def _best_policy(tree: _Tree, scores: Array) -> Array:
    """Of the policy that maximises its entropy plus the mean score: each history's log-probability of its actions."""
    logs = []
    for step in reversed(range(len(tree.choice))):
        values = _by_action(tree, step, scores)
        scores = np.logaddexp.reduce(values, axis=1)
        logs.append(values - scores[:, None])
    total = np.zeros(1)
    for choice, log in zip(tree.choice, reversed(logs), strict=True):
        total = (total[:, None] + log).ravel()[choice]
    return total


def _best_mean(tree: _Tree, scores: Array) -> float:
    for step in reversed(range(len(tree.choice))):
        scores = _by_action(tree, step, scores).max(axis=1)
    return float(scores[0])
