"""The true life that filters predict, and what its whole past tells about the world's hidden state."""

import math

import numpy as np

from orexis.core.arrays import Doubles, Index, Integers, Records
from orexis.core.compiling import inlined
from orexis.measures.profiles.dynamics import Tables

u64 = np.uint64

# `believed` counts the states that the past leaves possible.
LIFE = np.dtype([(name, np.int64) for name in ("t", "phase", "state", "age", "believed")], align=True)
# A state, or a symbol, with its probability.
CHANCE = np.dtype([("weight", np.float64), ("of", u64)], align=True)


@inlined
def first_row(world: Tables, phase: int, state: Index, age: int) -> np.uint64:
    """Of the actions in `state`."""
    return u64(world.first_rows[phase] + (age == world.last_age) * world.last_rows + state * world.actions)


@inlined
def be_born(world: Tables, life: np.record, belief: Records, uniform: float) -> None:
    """The first observation, made before any action, counts as given."""
    life.t, life.phase, life.age, life.believed = 0, 0, 0, 0
    for state in range(len(world.start)):
        if world.start[state] > 0 and uniform >= 0:
            life.state, uniform = state, uniform - world.start[state]
    for state in range(len(world.start)):
        if world.start[state] > 0 and world.percept[state] == world.percept[life.state]:
            belief[life.believed].of, belief[life.believed].weight = state, world.start[state]
            life.believed += 1
    normalise(belief, life.believed)


@inlined
def draw_outcome(world: Tables, life: np.record, action: Index, uniform: float) -> np.uint64:
    row = first_row(world, life.phase, life.state, life.age) + u64(action)
    chosen = u64(world.offsets[row])
    for k in range(world.offsets[row], world.offsets[row + u64(1)] - 1):
        uniform -= world.outcomes[k].probability
        chosen += u64(uniform >= 0)
    return chosen


@inlined
def foresee(world: Tables, life: np.record, action: Index, chance: float, foreseen: Records, count: int) -> int:
    """Appends the observations that may follow `action`, taken with this chance, to the `count` in `foreseen`.

    They come from the true state and not the belief, since a guided filter's prediction depends on that state.
    """
    row = first_row(world, life.phase, life.state, life.age) + u64(action)
    for k in range(world.offsets[row], world.offsets[row + u64(1)]):
        foreseen[count].of, foreseen[count].weight = world.outcomes[k].symbol, chance * world.outcomes[k].probability
        count += 1
    return count


@inlined
def expect(world: Tables, life: np.record, belief: Records, action: Index, predicted: Doubles) -> None:
    """Adds each observation's chance, given the whole past and `action`, to `predicted`."""
    for j in range(life.believed):
        row = first_row(world, life.phase, np.int64(belief[j].of), life.age) + u64(action)
        for k in range(world.offsets[row], world.offsets[row + u64(1)]):
            predicted[world.outcomes[k].symbol] += belief[j].weight * world.outcomes[k].probability


@inlined
def move_on(
    world: Tables, life: np.record, belief: Records, outcome: np.record, spare: Records, place: Integers
) -> None:
    """Ends a step. `place` has -1 for each state, before and after."""
    if len(belief) == 1:
        belief[0].of = outcome.state
    else:
        count = 0
        for j in range(life.believed):
            row = first_row(world, life.phase, np.int64(belief[j].of), life.age) + u64(outcome.action)
            for k in range(world.offsets[row], world.offsets[row + u64(1)]):
                other = world.outcomes[k]
                if other.symbol == outcome.symbol:
                    if place[other.state] < 0:
                        place[other.state], spare[count].of, spare[count].weight = count, other.state, 0.0
                        count += 1
                    spare[place[other.state]].weight += belief[j].weight * other.probability
        for j in range(count):
            belief[j], place[spare[j].of] = spare[j], -1
        life.believed = count
        normalise(belief, count)
    life.state, life.age, life.t = outcome.state, (life.age + 1) * outcome.ages, life.t + 1
    life.phase += life.t + 1 == world.first_steps[life.phase + 1]


@inlined
def normalise(weighted: Records, count: int) -> None:
    total = 0.0
    for j in range(count):
        total += weighted[j].weight
    for j in range(count):
        weighted[j].weight /= total


@inlined
def cross_entropy(foreseen: Records, first: int, end: int, predicted: Doubles, total: float) -> float:
    """The expected log-loss of the prediction `predicted / total`. It is infinite if that rules out what can happen."""
    bits = 0.0
    for j in range(first, end):
        if foreseen[j].weight > 0:
            bits -= foreseen[j].weight * math.log2(predicted[foreseen[j].of] / total)
    return bits
