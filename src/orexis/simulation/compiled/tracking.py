"""A reward's trackers, joined into rules that kernels call on learner `i` of some `LearnerStates`."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from orexis.agents.rewards.trackers import Tracker
from orexis.core.arrays import Doubles, Index, Integers, Unsigned
from orexis.core.compiling import compiled, inlined
from orexis.core.fingerprint import is_users
from orexis.simulation.compiled.learner_states import LearnerStates


class Tracking(NamedTuple):
    show: Callable[..., None]  # gives them their views, at birth
    add: Callable[..., float]  # their weighted terms, to a reward
    spread: Callable[..., None]  # adds a multiple of each one's value to its column of a vector
    update: Callable[..., None]


def index_type(owner: type) -> type[np.int64 | np.uint64]:
    """What a class's rules get observations and actions as. Unsigned ones index faster, but `o - next_o` would wrap."""
    return np.int64 if is_users(owner) else np.uint64


@inlined
def do_nothing(*anything: object) -> None:
    pass


@inlined
def _add_nothing(r: float, states: LearnerStates, i: Index, t: int, o: Index, a: Index, o_t: Index) -> float:
    return r


@inlined
def _copy_views(states: LearnerStates, i: Index, views: Unsigned) -> None:
    for k in range(views.shape[0]):
        for o in range(views.shape[1]):
            states.tracked[-1][i, k, o] = views[k, o]


@cache
def tracking_of(trackers: tuple[type[Tracker], ...]) -> Tracking:
    """Each rule calls that of the trackers before the last, since a kernel can't loop over functions."""
    if not trackers:
        return Tracking(do_nothing, _add_nothing, do_nothing, do_nothing)
    _, add_others, spread_others, update_others = tracking_of(trackers[:-1])
    last, index = len(trackers) - 1, index_type(trackers[-1])
    own_value: Callable[..., float] = compiled(trackers[-1].value)
    own_update: Callable[..., None] = compiled(trackers[-1].update)

    @inlined
    def value(states: LearnerStates, i: Index, t: int, o: Index, a: Index, o_t: Index) -> float:
        views = states.tracked[-1]
        return own_value(states.tracked[last][i], t, index(views[i, last, o]), index(a), index(views[i, last, o_t]))

    @inlined
    def add(r: float, states: LearnerStates, i: Index, t: int, o: Index, a: Index, o_t: Index) -> float:
        weight: float = states.weights[i, last]
        return add_others(r, states, i, t, o, a, o_t) + weight * value(states, i, t, o, a, o_t)

    @inlined
    def spread(
        times: float,
        out: Doubles,
        columns: Integers,
        states: LearnerStates,
        i: Index,
        t: int,
        o: Index,
        a: Index,
        o_t: Index,
    ) -> None:
        spread_others(times, out, columns, states, i, t, o, a, o_t)
        out[columns[last]] += times * value(states, i, t, o, a, o_t)

    @inlined
    def update(states: LearnerStates, i: Index, t: int, o: Index, a: Index, o_t: Index) -> None:
        update_others(states, i, t, o, a, o_t)
        views = states.tracked[-1]
        own_update(states.tracked[last][i], t, index(views[i, last, o]), index(a), index(views[i, last, o_t]))

    return Tracking(_copy_views, add, spread, update)
