"""The most fitness that a life could earn on average: that of an agent who knows the rules and sees the whole state.

It is backward induction over the steps of a life. Once each stretch of steps adds the same as the last, the rest of a
phase is added at that rate.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from orexis.worlds.world import Family, Life, Phase, World

_MOST_WORK = 500_000_000  # in outcomes looked at: a second or two
_WORK_OF_A_STEP = 5_000
_STRETCH = 120  # a multiple of most short cycles
_NEARLY_STEADY = 0.1  # the most that a rate may still be changing by, to be extended

# By state and by the steps that the episode has lasted.
Worth = NDArray[np.float64]


class Ceiling(NamedTuple):
    """It is not exact if the rate was still changing when it was extended."""

    value: float
    is_exact: bool


def ceiling(family: Family) -> Ceiling | None:
    """None if it would take too long."""
    share = _MOST_WORK // sum(len(world.phases) for world in family.worlds)
    found = []
    for world in family.worlds:
        if (each := _of_world(world, family.life, share)) is None:
            return None
        found.append(each)
    return Ceiling(float(family.probabilities @ [each.value for each in found]), all(each.is_exact for each in found))


def _of_world(world: World, life: Life, work: int) -> Ceiling | None:
    if life.scored_episodes:
        return None
    limit = life.episode_steps if life.episode_steps and life.episode_steps <= life.steps else None
    stretch = _STRETCH if limit is None else limit * math.ceil(_STRETCH / limit)
    worth, is_exact, last = None, True, life.steps
    for phase in reversed([each for each in world.phases if each.first_step <= life.steps]):
        steps, last = last - phase.first_step + 1, phase.first_step - 1
        affordable = work // (len(phase.fitness) * (limit or 1) + _WORK_OF_A_STEP)
        if min(steps, 3 * stretch) > affordable or (life.test_episodes and (life.episode_steps or 0) > 10 * affordable):
            return None
        back = _Backup(world, phase, life, limit is not None)
        worth = back.steps(np.zeros((len(world.start), limit or 1)) if worth is None else worth, steps % stretch)
        gain = np.full(worth.shape, np.inf)
        for done in range(1, steps // stretch + 1):
            later, worth = worth, back.steps(worth, stretch)
            former, gain = gain, worth - later
            is_steady, is_last = np.allclose(gain, former, 1e-9, 1e-12), done == steps // stretch
            if is_steady or is_last or (done + 2) * stretch > affordable:
                if not is_last and np.abs(gain - former).max() > _NEARLY_STEADY * np.abs(gain).max() + 1e-12:
                    return None  # fitness is still spreading to distant states
                is_exact &= is_steady or is_last
                worth = worth + (steps // stretch - done) * gain
                break
    assert worth is not None
    return Ceiling(float(world.start @ worth[:, 0]), bool(is_exact))


class _Backup:
    def __init__(self, world: World, phase: Phase, life: Life, is_limited: bool) -> None:
        self._world, self._is_limited = world, is_limited
        state, action = np.divmod(phase.row, len(world.actions))
        row = action * len(world.start) + state  # NumPy finds the best of a few long rows far sooner than of many short
        shape = len(phase.offsets) - 1, len(world.start)
        self._moves = csr_array((phase.probability, (row, phase.next_state)), shape)
        self._paid = np.bincount(row, phase.probability * phase.fitness)[:, np.newaxis]
        self._after_an_episode = 0.0
        if life.test_episodes:  # only they earn fitness, as each training episode ends
            worth = np.zeros((len(world.start), 1))
            for _ in range(life.episode_steps or 0):
                worth = self._best(worth)
            self._after_an_episode = life.test_episodes * float(world.start @ worth[:, 0])
            self._paid = np.zeros_like(self._paid)

    def steps(self, worth: Worth, count: int) -> Worth:
        for _ in range(count):
            afresh = self._after_an_episode + self._world.start @ worth[:, 0]
            onward = np.roll(worth, -1, axis=1) if self._is_limited else worth.copy()
            onward[self._world.terminal] = afresh
            if self._is_limited:
                onward[:, -1] = afresh
            worth = self._best(onward)
        return worth

    def _best(self, onward: Worth) -> Worth:
        by_action = (self._paid + self._moves @ onward).reshape(len(self._world.actions), len(onward), -1)
        return np.asarray(by_action.max(axis=0))
