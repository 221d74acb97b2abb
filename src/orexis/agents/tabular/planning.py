"""From a planner's model and rewards to its values.

Value iteration alone needs dozens of sweeps after a reward falls, since old values go round in circles and fade only
by γ. So between sweeps, the greedy policy's values are solved for: policy iteration (Howard 1960), from the last plan.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from orexis.agents.tabular.agent import Memory, Planning
from orexis.core.arrays import Doubles, Index
from orexis.core.compiling import inlined
from orexis.core.peak import peak

u64 = np.uint64

MOST_SOLVED = 48  # observations; with more, sweeping the policy is quicker than elimination
_POLICY_SWEEPS = 24
_ROUNDS = 200  # then only plain sweeps follow, which are sure to converge
_ROUNDING = 1e-12  # of a value: what it may move by, however large the rewards
_USUAL_REWARD = 0.5  # where all are smaller, the tolerance shrinks with them
_LEAST_REWARD = 1e-100


def planning_rules(tracked_reward: Callable[..., float]) -> Planning:
    """`tracked_reward` takes a context, which is passed on unread, and an observation, an action and what follows."""

    @inlined
    def plan_afresh(agent: Any, memory: Memory, context: object) -> None:
        for o in range(u64(len(memory))):
            row = memory[o]
            for a in range(u64(len(row["q"]))):
                reward = row["paid"][a]
                for k in range(branches(row, a)):
                    reward += row["chance"][a, k] * tracked_reward(context, o, a, row["reached"][a, k])
                row["reward"][a] = reward
        plan(agent, memory)

    return Planning(_expect, plan_afresh, _plan_locally)


@inlined
def _expect(memory: Memory, untried: Doubles) -> None:
    for o in range(len(memory)):
        paid = memory[o]["paid"]
        for a in range(len(paid)):
            paid[a] = untried[o * len(paid) + a]


@inlined
def plan(agent: Any, memory: Memory) -> None:
    """Leaves Q⁰ = R and Qᵈ = R + γ T max Qᵈ⁻¹ or, at full depth, values that a sweep moves by under the tolerance."""
    if agent.horizon >= 0:
        _look_ahead(memory, agent.horizon)
    else:
        _converge(agent, memory)
    for o in range(u64(len(memory))):
        _restore_ties(memory[o]["q"])


@inlined
def _converge(agent: Any, memory: Memory) -> None:
    rounds, moved, tolerance = 0, _sweep(memory), agent.tolerance * _scale(memory)
    while moved >= tolerance:
        rounds += 1
        if rounds < _ROUNDS and len(memory[0]["equation"]) > 1:
            _solve_policy(memory)
        elif rounds < _ROUNDS:
            _sweep_policy(memory, tolerance / 2)
        moved = _sweep(memory)
    memory[0]["is_settled"] = moved < tolerance * (1 - agent.gamma)


@inlined
def _plan_locally(agent: Any, memory: Memory, o: int, a: int) -> None:
    """`plan`, for when only the model and the fixed reward of action `a` at `o` have changed."""
    memory[o]["reward"][a] = memory[o]["paid"][a]
    if memory[0]["is_settled"]:
        v, memory[o]["greedy"][0] = _back_up(memory, o)
        if v == memory[o]["v"] or abs(v - memory[o]["v"]) < agent.tolerance * _scale(memory) * (1 - agent.gamma):
            _restore_ties(memory[o]["q"])
            return
    plan(agent, memory)


@inlined
def _restore_ties(q: Doubles) -> None:
    """Equally good actions differ by rounding, which would pick one of them every time and stop it exploring."""
    best = peak(q)[0]
    least = best - _ROUNDING * abs(best)
    for a in range(len(q)):
        q[a] = best if q[a] >= least else q[a]


@inlined
def _scale(memory: Memory) -> float:
    """Of the tolerance, so that a reward in small units is planned for as well as any other."""
    largest = 0.0
    for o in range(u64(len(memory))):
        for a in range(len(memory[o]["q"])):
            largest = max(largest, abs(memory[o]["reward"][a]))
        if largest >= _USUAL_REWARD:
            return 1.0
    return largest / _USUAL_REWARD if largest > _LEAST_REWARD else 1.0


@inlined
def _look_ahead(memory: Memory, depth: int) -> None:
    for o in range(u64(len(memory))):
        for a in range(len(memory[o]["q"])):
            memory[o]["q"][a] = memory[o]["reward"][a]
    for level in range(depth):
        for o in range(u64(len(memory))):
            memory[o]["v"], memory[o]["greedy"][level], _ = peak(memory[o]["q"])
        for o in range(u64(len(memory))):
            _back_up(memory, o)


@inlined
def branches(row: np.void, a: Index) -> np.uint64:
    """How many of an action's successors to read. Unused ones add 0, and cost less than a mispredicted jump."""
    room = row["reached"].shape[1]
    return u64(room if room <= 2 else row["width"][a])


@inlined
def _back_up(memory: Memory, o: Index) -> tuple[float, int]:
    """Q = R + γ T V at one observation. Gives the best value, and its action."""
    row, best, greedy = memory[o], -math.inf, 0
    for a in range(len(row["q"])):
        q = row["reward"][a]
        for k in range(branches(row, a)):
            q += row["onward"][a, k] * memory[row["reached"][a, k]]["v"]
        row["q"][a] = q
        greedy, best = a if q > best else greedy, q if q > best else best
    return best, greedy


@inlined
def _sweep(memory: Memory) -> float:
    moved = 0.0
    for o in range(u64(len(memory))):
        v, memory[o]["greedy"][0] = _back_up(memory, o)
        moved, memory[o]["v"] = max(moved, abs(v - memory[o]["v"]) - _ROUNDING * abs(v)), v
    return moved


@inlined
def _solve_policy(memory: Memory) -> None:
    """(I − γ T) V = R by elimination. The diagonal dominates, so no pivoting is needed."""
    size = u64(len(memory[0]["equation"]) - 1)
    for o in range(size):
        row, a = memory[o], memory[o]["greedy"][0]
        equation = row["equation"]
        for j in range(size):
            equation[j] = 0.0
        equation[o], equation[size] = 1.0, row["reward"][a]
        for k in range(branches(row, a)):
            equation[row["reached"][a, k]] -= row["onward"][a, k]
    for o in range(size):
        pivot = memory[o]["equation"]
        pivot[o] = 1 / pivot[o]
        for below in range(o + u64(1), size):
            equation = memory[below]["equation"]
            if equation[o] != 0:
                factor = equation[o] * pivot[o]
                for j in range(size + u64(1)):
                    equation[j] -= factor * pivot[j]
    for back in range(size):
        last = size - u64(1) - u64(back)
        v = memory[last]["v"] = memory[last]["equation"][size] * memory[last]["equation"][last]
        for above in range(last):
            memory[above]["equation"][size] -= memory[above]["equation"][last] * v


@inlined
def _sweep_policy(memory: Memory, tolerance: float) -> None:
    """Brings the values nearer to the greedy policy's, forwards and backwards in turn."""
    size = len(memory)
    for sweep in range(_POLICY_SWEEPS):
        moved = 0.0
        for place in range(size):
            o = u64(place if sweep % 2 else size - 1 - place)
            row, a = memory[o], memory[o]["greedy"][0]
            v, leaves = row["reward"][a], 1.0
            for k in range(branches(row, a)):
                stays = row["reached"][a, k] == o
                leaves -= row["onward"][a, k] if stays else 0.0
                v += 0.0 if stays else row["onward"][a, k] * memory[row["reached"][a, k]]["v"]
            moved, row["v"] = max(moved, abs(v / leaves - row["v"])), v / leaves
        if moved < tolerance:
            break
