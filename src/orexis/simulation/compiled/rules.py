"""An agent and its reward's trackers, joined into the rules that kernels call.

A rule takes the agent's settings, some `LearnerStates`, and `i`, which says whose state to use. `act` takes just that
one's memory, since the compiler otherwise doesn't unroll the engine's loop over lanes, and is a tenth slower.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from orexis.agents.rewards.trackers import Tracker
from orexis.agents.tabular.agent import Agent, Memory, PlanningAgent
from orexis.core.arrays import Doubles, Index, Integers
from orexis.core.compiling import compiled, inlined
from orexis.core.fingerprint import is_users
from orexis.simulation.compiled.learner_states import Birth, LearnerStates
from orexis.simulation.compiled.tracking import do_nothing, index_type, tracking_of


class Experience(NamedTuple):
    """Step `t`, as the learner meets it."""

    t: int
    o_tm1: Index
    a_tm1: Index
    fixed_reward: float  # the part that needs no tracker
    discount_t: float
    o_t: Index


class Rules(NamedTuple):
    begin: Callable[..., None]  # with a `Birth` whose features have been weighed
    act: Callable[..., np.uint64]
    learn: Callable[..., float]  # from an `Experience`; gives the whole reward


class Oversight(NamedTuple):
    """What a designer knows of a step, and the learner doesn't."""

    features: Doubles  # the fixed ones, by weight
    tracked_columns: Integers  # which weights are the trackers'
    fitness: float


class Designer(NamedTuple):
    """Changes the reward during a life."""

    adopt: Callable[..., None]  # the first weights, before the learner begins
    oversee: Callable[..., float]  # a step, before it is learned from; gives the reward's fixed part
    report: Callable[..., None]  # the last weights


@inlined
def _leave_reward(settings: Agent, states: LearnerStates, i: Index, step: Experience, truth: Oversight) -> float:
    return step.fixed_reward


NO_DESIGNER = Designer(do_nothing, _leave_reward, do_nothing)


def designer_of(agent: type[Agent], trackers: tuple[type[Tracker], ...]) -> Designer:
    """An agent that is bundled with a designer says how to build it."""
    return getattr(agent, "designer", lambda trackers: NO_DESIGNER)(trackers)


@cache
def rules_of(agent: type[Agent], trackers: tuple[type[Tracker], ...]) -> Rules:
    own_begin: Callable[..., None] = compiled(agent.begin)
    own_act: Callable[..., int] = compiled(agent.act)
    own_learn: Callable[..., None] = compiled(agent.learn)
    (show, add, _, update), count, index = tracking_of(trackers), len(trackers), index_type(agent)
    is_tracked, is_unproven, has_unproven_trackers = bool(trackers), is_users(agent.act), any(map(is_users, trackers))
    may_idle = is_tracked and not has_unproven_trackers and not hasattr(agent, "designer")

    @inlined
    def begin(settings: Agent, states: LearnerStates, i: Index, birth: Birth, key: np.uint64) -> None:
        show(states, i, birth.views)
        own_begin(settings, states.memory[i], key)

    @inlined
    def act(settings: Agent, memory: Memory, o_t: Index, uniform: float, actions: np.uint64) -> np.uint64:
        action = np.uint64(own_act(settings, memory, index(o_t), uniform))
        if is_unproven and action >= actions:
            raise IndexError("act gave an action that the world doesn't have")
        return action

    @inlined
    def reward(states: LearnerStates, i: Index, step: Experience) -> float:
        """It also updates the trackers."""
        t, o_tm1, a_tm1, fixed, _, o_t = step
        if may_idle and not _any_weight(states.weights, i, count):  # as in every life of a baseline
            return fixed
        r_t = add(fixed, states, i, t, o_tm1, a_tm1, o_t)
        if has_unproven_trackers and not abs(r_t) < np.inf:
            raise ValueError("a feature's value wasn't a finite number")
        update(states, i, t, o_tm1, a_tm1, o_t)
        return r_t

    @inlined
    def learn(settings: Agent, states: LearnerStates, i: Index, step: Experience) -> float:
        _, o_tm1, a_tm1, _, discount_t, o_t = step
        r_t = reward(states, i, step)
        own_learn(settings, states.memory[i], index(o_tm1), index(a_tm1), r_t, discount_t, index(o_t))
        return r_t

    if not issubclass(agent, PlanningAgent):
        return Rules(begin, act, learn)

    @inlined
    def tracked_reward(context: tuple[LearnerStates, Index, int], o: Index, a: Index, o_t: Index) -> float:
        states, i, t = context
        return add(0.0, states, i, t, o, a, o_t)

    expect, plan_afresh, plan_locally = agent.planning(tracked_reward)

    @inlined
    def begin_and_plan(settings: Agent, states: LearnerStates, i: Index, birth: Birth, key: np.uint64) -> None:
        begin(settings, states, i, birth, key)
        expect(states.memory[i], birth.untried)
        plan_afresh(settings, states.memory[i], (states, i, 1))

    @inlined
    def learn_and_plan(settings: Agent, states: LearnerStates, i: Index, step: Experience) -> float:
        t, o_tm1, a_tm1, fixed, discount_t, o_t = step
        r_t = reward(states, i, step)
        own_learn(settings, states.memory[i], index(o_tm1), index(a_tm1), fixed, discount_t, index(o_t))
        if is_tracked and _any_weight(states.weights, i, count):
            plan_afresh(settings, states.memory[i], (states, i, t + 1))
        else:
            plan_locally(settings, states.memory[i], o_tm1, a_tm1)
        return r_t

    return Rules(begin_and_plan, act, learn_and_plan)


@inlined
def _any_weight(weights: Doubles, i: Index, count: int) -> bool:
    """`count` is a constant of the kernel, so that no loop is left."""
    found = False
    for k in range(count):
        found |= weights[i, k] != 0
    return found
