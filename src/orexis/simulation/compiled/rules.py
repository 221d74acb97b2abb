"""An agent and its reward's trackers, joined into the rules that kernels call.

`tracked` is a tuple with each tracker's state and then their views, and `weights` has their weights. All are indexed by
`i`, since one kernel runs many lives.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.agent import Agent
from orexis.agents.tabular.planner import ModelLearner
from orexis.agents.tabular.planning import branches, plan, revise
from orexis.core.compiling import compiled, inlined
from orexis.core.fingerprint import is_users


class Tracking(NamedTuple):
    show: Callable[..., None]  # gives them their views, at birth
    add: Callable[..., float]  # their weighted terms, to a reward
    spread: Callable[..., None]  # adds a multiple of each one's value to its column of a vector
    update: Callable[..., None]


class Learner(NamedTuple):
    act: Callable[..., Any]
    begin: Callable[..., None]  # on zeroed memory and trackers, with a `Birth` whose features have been weighed
    learn: Callable[..., float]  # from the reward's fixed part; gives the whole reward


class Designer(NamedTuple):
    """Changes the reward during a life. Unlike the learner, it sees fitness."""

    adopt: Callable[..., None]  # the first weights, before the learner begins
    oversee: Callable[..., float]  # a step, before it is learned from; gives the reward's fixed part
    report: Callable[..., None]  # the last weights


@inlined
def _do_nothing(*anything: Any) -> None:
    pass


@inlined
def _leave_reward(settings: Any, memory: Any, tracked: Any, weights: Any, i: Any, step: Any, truth: Any) -> Any:
    return step[3]


NO_DESIGNER = Designer(_do_nothing, _leave_reward, _do_nothing)


def designer_of(agent: type[Agent], trackers: tuple[type[Tracker], ...]) -> Designer:
    """An agent that is bundled with a designer says how to build it."""
    return getattr(agent, "designer", lambda trackers: NO_DESIGNER)(trackers)


def index_type(owner: type) -> Any:
    """What a class's rules get observations and actions as. Unsigned ones index faster, but `o - next_o` would wrap."""
    return np.int64 if is_users(owner) else np.uint64


@cache
def learner_of(agent: type[Agent], trackers: tuple[type[Tracker], ...]) -> Learner:
    own_begin, own_learn, is_tracked = compiled(agent.begin), compiled(agent.learn), bool(trackers)
    (show, add, _, update), count = tracking_of(trackers), len(trackers)
    own_act, is_unproven = compiled(agent.act), is_users(agent.act)
    has_unproven_trackers, index = any(map(is_users, trackers)), index_type(agent)
    may_idle = is_tracked and not has_unproven_trackers and not hasattr(agent, "designer")

    @inlined
    def act(settings: Any, memory: Any, o_t: Any, luck: float, actions: Any) -> Any:
        action = np.uint64(own_act(settings, memory, index(o_t), luck))
        if is_unproven and action >= actions:
            raise IndexError("act gave an action that the world doesn't have")
        return action

    @inlined
    def feel(tracked: Any, weights: Any, i: Any, step: Any) -> Any:
        t, o_tm1, a_tm1, fixed, _, o_t = step
        if may_idle and not _any_weight(weights, i, count):  # as in every life of a baseline
            return fixed
        r_t = add(fixed, tracked, weights, i, t, o_tm1, a_tm1, o_t)
        if has_unproven_trackers and not abs(r_t) < np.inf:
            raise ValueError("a feature's value wasn't a finite number")
        update(tracked, i, t, o_tm1, a_tm1, o_t)
        return r_t

    @inlined
    def begin(settings: Any, memory: Any, tracked: Any, weights: Any, i: Any, birth: Any, key: Any) -> None:
        show(tracked, i, birth.views)
        own_begin(settings, memory, key)

    @inlined
    def learn(settings: Any, memory: Any, tracked: Any, weights: Any, i: Any, step: Any) -> Any:
        _, o_tm1, a_tm1, _, discount_t, o_t = step
        r_t = feel(tracked, weights, i, step)
        own_learn(settings, memory, index(o_tm1), index(a_tm1), r_t, discount_t, index(o_t))
        return r_t

    if not issubclass(agent, ModelLearner):
        return Learner(act, begin, learn)

    @inlined
    def foresee(settings: Any, memory: Any, tracked: Any, weights: Any, i: Any, t: int) -> None:
        """Plans for step `t`, on the reward that the model expects of each action then."""
        for o in range(np.uint64(len(memory))):
            row = memory[o]
            for a in range(np.uint64(len(row["q"]))):
                reward = row["paid"][a]
                for k in range(branches(row, a)):
                    reward += row["chance"][a, k] * add(0.0, tracked, weights, i, t, o, a, row["reached"][a, k])
                row["reward"][a] = reward
        plan(settings, memory)

    @inlined
    def begin_planner(settings: Any, memory: Any, tracked: Any, weights: Any, i: Any, birth: Any, key: Any) -> None:
        begin(settings, memory, tracked, weights, i, birth, key)
        for o in range(len(memory)):
            paid = memory[o]["paid"]
            for a in range(len(paid)):
                paid[a] = birth.untried[o * len(paid) + a]
        foresee(settings, memory, tracked, weights, i, 1)

    @inlined
    def learn_and_plan(settings: Any, memory: Any, tracked: Any, weights: Any, i: Any, step: Any) -> Any:
        t, o_tm1, a_tm1, fixed, discount_t, o_t = step
        r_t = feel(tracked, weights, i, step)
        own_learn(settings, memory, index(o_tm1), index(a_tm1), fixed, discount_t, index(o_t))
        if is_tracked and _any_weight(weights, i, count):
            foresee(settings, memory, tracked, weights, i, t + 1)
        else:
            memory[o_tm1]["reward"][a_tm1] = memory[o_tm1]["paid"][a_tm1]
            revise(settings, memory, o_tm1)
        return r_t

    return Learner(act, begin_planner, learn_and_plan)


@inlined
def _any_weight(weights: Any, i: Any, count: int) -> bool:
    """`count` is a constant of the kernel, so that no loop is left."""
    found = False
    for k in range(count):
        found |= weights[i, k] != 0
    return found


@inlined
def wipe(words: Any, i: Any) -> None:
    """Zeroes life `i` in each of some arrays of rows of integers."""
    for part in words:
        for k in range(np.uint64(part.shape[1])):
            part[i, k] = 0


@inlined
def _add_nothing(r: float, tracked: Any, weights: Any, i: int, t: int, o: int, a: int, o_t: int) -> float:
    return r


@inlined
def _copy_views(tracked: Any, i: Any, views: Any) -> None:
    for k in range(views.shape[0]):
        for o in range(views.shape[1]):
            tracked[-1][i, k, o] = views[k, o]


@cache
def tracking_of(trackers: tuple[type[Tracker], ...]) -> Tracking:
    if not trackers:
        return Tracking(_do_nothing, _add_nothing, _do_nothing, _do_nothing)
    _, add_others, spread_others, update_others = tracking_of(trackers[:-1])
    last, own_value, own_update = len(trackers) - 1, compiled(trackers[-1].value), compiled(trackers[-1].update)
    index = index_type(trackers[-1])

    @inlined
    def value(tracked: Any, i: int, t: int, o: int, a: int, o_t: int) -> Any:
        views = tracked[-1]
        return own_value(tracked[last][i], t, index(views[i, last, o]), index(a), index(views[i, last, o_t]))

    @inlined
    def add(r: Any, tracked: Any, weights: Any, i: int, t: int, o: int, a: int, o_t: int) -> Any:
        return add_others(r, tracked, weights, i, t, o, a, o_t) + weights[i, last] * value(tracked, i, t, o, a, o_t)

    @inlined
    def spread(times: float, out: Any, columns: Any, tracked: Any, i: int, t: int, o: int, a: int, o_t: int) -> None:
        spread_others(times, out, columns, tracked, i, t, o, a, o_t)
        out[columns[last]] += times * value(tracked, i, t, o, a, o_t)

    @inlined
    def update(tracked: Any, i: int, t: int, o: int, a: int, o_t: int) -> None:
        update_others(tracked, i, t, o, a, o_t)
        views = tracked[-1]
        own_update(tracked[last][i], t, index(views[i, last, o]), index(a), index(views[i, last, o_t]))

    return Tracking(_copy_views, add, spread, update)
