"""The empowerment that an agent has learned that it has, and its gain.

The one-step capacity at an observation is the most, over shares p of the actions, of H(next) − Σₐ pₐ H(next | a). From
plain counts it reads high, since a few tries of a random action look like a rule. So H(next | a) is cross-validated: it
is the mean surprise at each try's outcome, as `Surprise` would predict it from the other tries. For given shares and
numbers of tries, the estimate's mean is then never above the truth, and it converges to it.

Each visit takes one Blahut–Arimoto step from the last shares. The estimate is Blahut's lower bound, log Σₐ pₐ exp Dₐ,
which is exact at once where no two actions share an outcome. It is never below 0.
"""

import math
from typing import Any

from orexis.agents.rewards.trackers import Tracker
from orexis.core.arrays import Doubles
from orexis.core.compiling import inlined
from orexis.worlds.world import Sizes

# Each observation has a table. From column `_FIRST` on, it has a column for each successor met, and then a free one.
_SUCCESSORS, _CHANCES, _ACTIONS = range(3)  # rows: which they are, their chances under p, then each action's counts
_TRIES, _SHARE, _TERM, _FIRST = range(4)  # an action's columns; `_SHARE` is its p over its tries
_BITS, _MET = range(2)  # the first row's columns: the estimate, and how many successors

_LEAST_SHARE = 0.01  # over the visits; it lets an action come back that looked useless at first
_ROUNDING = 1e-12  # a learner would chase even this, were it the only reward


class ControlLearner(Tracker):
    """Learns how many bits of the next observation its action can choose, at each observation."""

    def shape(self, sizes: Sizes) -> tuple[int, ...]:
        successors = min(sizes.observations, sizes.actions * sizes.successors)
        return sizes.observations, _ACTIONS + sizes.actions, _FIRST + successors + 1

    def effort(self, sizes: Sizes, is_foreseen: bool) -> float:
        return 5 * sizes.actions

    @staticmethod
    def update(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> None:
        table, taken = state[o_tm1], _ACTIONS + int(a_tm1)
        column, total = _column(table, o_t), 0.0
        for row in range(_ACTIONS, len(table)):
            table[row, _TERM] = _term(table, row, taken, column, len(state))
            total += table[row, _TERM]
        table[_SUCCESSORS, _BITS], table[_SUCCESSORS, column] = _bits(total), o_t
        table[_SUCCESSORS, _MET] = max(table[_SUCCESSORS, _MET], column - _FIRST + 1)
        table[taken, column] += 1
        table[taken, _TRIES] += 1
        _share_out(table, total)


class LearnedEmpowerment(ControlLearner):
    """The one-step empowerment of the observation arrived at, in bits, as far as its own counts have shown it."""

    name = "learned empowerment"

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        bits: float = state[o_t, _SUCCESSORS, _BITS]
        return bits


class EmpowermentGain(ControlLearner):
    """How far counting this step raises the learned empowerment of the observation that it left. It may be negative."""

    name = "empowerment gain"

    def effort(self, sizes: Sizes, is_foreseen: bool) -> float:
        values = 1 + is_foreseen * sizes.observations * sizes.actions
        return super().effort(sizes, is_foreseen) + 3 * sizes.actions * values

    @staticmethod
    def value(state: Any, t: int, o_tm1: int, a_tm1: int, o_t: int) -> float:
        table, taken = state[o_tm1], _ACTIONS + int(a_tm1)
        column, total = _column(table, o_t), 0.0
        for row in range(_ACTIONS, len(table)):
            total += _term(table, row, taken, column, len(state))
        gain: float = _bits(total) - table[_SUCCESSORS, _BITS]
        return gain


@inlined
def _bits(total: float) -> float:
    return math.log2(total) if total > 1 + _ROUNDING else 0.0


@inlined
def _end(table: Doubles) -> int:
    """The free column."""
    return _FIRST + int(table[_SUCCESSORS, _MET])


@inlined
def _column(table: Doubles, o_t: int) -> int:
    column, end = _FIRST, _end(table)
    while column < end and table[_SUCCESSORS, column] != o_t:
        column += 1
    return column


@inlined
def _term(table: Doubles, row: int, taken: int, column: int, observations: int) -> float:
    """One action's pₐ exp Dₐ, were there one more count in row `taken` of `column`. The scale of p cancels."""
    tries = table[row, _TRIES] + (row == taken)
    if tries == 0:
        return 0.0
    if table[taken, _SHARE] == 0:  # the first visit, which shows no control
        return 1 / observations
    total = 0.0
    for each in range(_FIRST, max(_end(table), column + 1)):
        times = table[row, each] + ((row == taken) & (each == column))
        if times:
            chance = table[_CHANCES, each] + (each == column) * table[taken, _SHARE]
            total += times * math.log((times - 1 + 1 / observations) / chance)
    term: float = table[row, _SHARE] * math.exp(total / tries)
    return term


@inlined
def _share_out(table: Doubles, total: float) -> None:
    """The Blahut–Arimoto step: each action's share becomes its part of the `total` of the terms."""
    visits = 0.0
    for row in range(_ACTIONS, len(table)):
        visits += table[row, _TRIES]
    for row in range(_ACTIONS, len(table)):
        table[row, _SHARE] = (table[row, _TERM] / total + _LEAST_SHARE / visits) / max(table[row, _TRIES], 1.0)
    for column in range(_FIRST, _end(table)):
        chance = 0.0
        for row in range(_ACTIONS, len(table)):
            chance += table[row, _SHARE] * table[row, column]
        table[_CHANCES, column] = chance
