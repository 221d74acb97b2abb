"""One step of a particle filter over discrete histories.

Each particle is weighed by all its children: the outcomes that fit what the filter is told. While there is room, every
child lives on with its exact weight, so a filter with room for every history is exact. Otherwise tickets are dealt to
the particles by systematic sampling, and each deals its own to its children likewise. One pass over all the children
would fall into step with them, and pick the same outcome for every particle.

A guided filter conditions those draws on the true history surviving. A particle of weight 0 is a free place.
"""

from typing import Any

import numpy as np

from orexis.core.arrays import Doubles, Index, Integers, Records, Unsigned
from orexis.core.compiling import inlined
from orexis.core.random_streams import draw, to_uniform
from orexis.measures.profiles.dynamics import Tables
from orexis.measures.profiles.lives import first_row
from orexis.simulation.compiled.learner_states import copy_state

u64 = np.uint64

FIRST_PARTICLE = u64(2)  # particle `j` has learner `FIRST_PARTICLE + j`
SLACK = 3  # room for the survivors that rounding may add

# `fitting` is the chance of its children, and `bequest` the weight that they are to share.
PARTICLE = np.dtype(
    [(name, np.float64) for name in ("weight", "fitting", "bequest")]
    + [(name, np.uint32) for name in ("state", "age", "outcome")],
    align=True,
)
# Children must have an action in `first:end`, and this `symbol` unless it is -1, and this `reward` unless it is NaN.
# `true` is the particle with the true history, or -1, and `outcome` is what truly happened.
CLUES = np.dtype(
    [(name, u64) for name in ("first", "end", "outcome")]
    + [(name, np.int64) for name in ("phase", "symbol", "true")]
    + [("reward", np.float64)],
    align=True,
)


@inlined
def weigh(
    world: Tables, particles: Records, count: int, chances: Doubles, clues: np.record, predicted: Doubles
) -> tuple[float, np.int64]:
    """Sets each particle's `fitting`. Gives the children's total weight, and their number.

    If the clues include an observation, every outcome's weight is first added to its symbol in `predicted`.
    """
    first, end, phase, symbol, reward = clues.first, clues.end, clues.phase, clues.symbol, clues.reward
    total, children = 0.0, u64(0)
    for j in range(u64(count)):
        particle, fitting = particles[j], 0.0
        if particle.weight > 0:
            row = first_row(world, phase, particle.state, particle.age)
            for a in range(first, end):
                start, stop = u64(world.offsets[row + a]), u64(world.offsets[row + a + u64(1)])
                if symbol < 0 and reward != reward:
                    fitting, children = fitting + chances[j, a], children + (stop - start) * u64(chances[j, a] > 0)
                    continue
                for k in range(start, stop):
                    outcome = world.outcomes[k]
                    if symbol >= 0:
                        predicted[outcome.symbol] += particle.weight * chances[j, a] * outcome.probability
                    chance = _chance(outcome, chances, j, symbol, reward)
                    fitting, children = fitting + chance, children + u64(chance > 0)
        particle.fitting = fitting
        total += particle.weight * fitting
    return total, np.int64(children)


@inlined
def _chance(outcome: np.record, chances: Doubles, j: Index, symbol: int, reward: float) -> float:
    """Of particle `j` having this outcome, if it fits the clues."""
    chance: float = chances[j, outcome.action] * outcome.probability
    if symbol >= 0:
        chance = chance if outcome.symbol == symbol else 0.0
    return 0.0 if reward == reward and outcome.reward != reward else chance


@inlined
def _tickets(before: float, after: float, is_true: bool) -> float:
    """One falls at each whole number. Rounding mustn't lose the true history."""
    return np.float64(max(np.int64(after) - np.int64(before), np.int64(is_true)))


@inlined
def deal(
    particles: Records, count: int, scale: float, thins: bool, true: int, uniform: float, free: Integers
) -> np.int64:
    """Shares out the weight, times `scale`. Lists the places that this frees, and gives their number."""
    position, spare = uniform, u64(0)
    if true >= 0:
        reach = uniform * particles[true].weight * particles[true].fitting
        for j in range(u64(true)):
            reach += particles[j].weight * particles[j].fitting
        position = _short_of_whole(reach * scale)
    for j in range(u64(count)):
        particle = particles[j]
        bequest = particle.weight * particle.fitting * scale
        if thins:
            before, position = position, position + bequest
            bequest = _tickets(before, position, np.int64(j) == true)
        particle.weight, particle.bequest, free[spare] = 0.0, bequest, j
        spare += u64(bequest == 0)
    return np.int64(spare)


@inlined
def breed(
    world: Tables,
    words: tuple[Unsigned, ...],
    particles: Records,
    count: int,
    chances: Doubles,
    clues: np.record,
    thins: bool,
    key: np.uint64,
    free: Integers,
) -> int:
    """Puts the first surviving child of each particle in its place, and the others in `free` places or new ones.

    Each has its parent's learner, state and age, and its own weight and outcome. Gives the new count.
    """
    first, end, phase, symbol, reward = clues.first, clues.end, clues.phase, clues.symbol, clues.reward
    true, grown, used = clues.true, count, 0
    for j in range(u64(count)):
        parent = particles[j]
        if parent.bequest == 0:
            continue
        row = first_row(world, phase, parent.state, parent.age)
        start, stop = u64(world.offsets[row + first]), u64(world.offsets[row + end])
        position, kept = to_uniform(draw(key, j + u64(1))), stop
        if np.int64(j) == true:
            reach, kept = 0.0, clues.outcome
            for k in range(start, kept + u64(1)):
                reach += _chance(world.outcomes[k], chances, j, symbol, reward) * (position if k == kept else 1.0)
            position = _short_of_whole(reach * parent.bequest / parent.fitting)
        elif thins and parent.bequest == 1:  # the usual case, drawn without a branch to mispredict
            left, chosen = position * parent.fitting, start
            for k in range(start, stop - u64(1)):
                left -= _chance(world.outcomes[k], chances, j, symbol, reward)
                chosen += u64(left >= 0)
            parent.weight, parent.outcome = 1.0, chosen
            continue

        share, is_first = parent.bequest / parent.fitting, True
        for k in range(start, stop):
            weight = share * _chance(world.outcomes[k], chances, j, symbol, reward)
            if thins:
                before, position = position, position + weight
                weight = _tickets(before, position, k == kept)
            if weight > 0:
                place: Index = np.int64(j)
                if not is_first:
                    if used < len(free):
                        place, used = np.int64(free[used]), used + 1
                    else:
                        place, grown = grown, grown + 1
                    particles[place].state, particles[place].age = parent.state, parent.age
                    copy_state(words, FIRST_PARTICLE + j, FIRST_PARTICLE + u64(place))
                child, is_first = particles[u64(place)], False
                child.weight, child.outcome = weight, k
                if k == kept:
                    clues.true = place
    return grown


@inlined
def _short_of_whole(reach: float) -> Any:
    """Where a running sum must start, for it to be whole after `reach` more: a ticket then falls just there."""
    return np.ceil(reach) - reach
