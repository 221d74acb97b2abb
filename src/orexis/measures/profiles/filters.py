"""Runs filters over a batch of lifetimes, and reruns with more particles those that collapse."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError
from orexis.measures.profiles.definitions import ACTION, OBSERVATION, Entropy
from orexis.measures.profiles.dynamics import Dynamics
from orexis.measures.profiles.filtering import CLUES, FIRST_PARTICLE, PARTICLE, SLACK
from orexis.measures.profiles.kernel import JOB, Output, Space, build_kernel
from orexis.measures.profiles.lives import CHANCE, LIFE
from orexis.measures.profiles.simulation import Simulation
from orexis.simulation.compiled import lifetime_seeds

GROWTH = 4  # from one number of particles to the next
MOST_PARTICLES = GROWTH**10
_BYTES_PER_THREAD = 2**30
_MOST_WORK_AGAIN = 10**9  # on rerunning one life: some seconds
# A mixture of the filter and its larger reserves is a fair predictor. This is the cost, in bits, of a switch in it.
_SWITCH = 20.0


class Filter(NamedTuple):
    entropy: Entropy
    particles: int
    guided: bool


class Scores(NamedTuple):
    losses: dict[Filter, NDArray[np.float64]]  # each by lifetime and step
    work: int


class Filters:
    """`particles` fixes their number, so that no collapsed filter is rerun."""

    def __init__(self, simulation: Simulation, seed: int, particles: int | None) -> None:
        self.simulation, self.seed, self.fixed = simulation, seed, particles
        self.stop = np.zeros(1, np.bool_)
        size = 8 * (simulation.agent.words + len(simulation.task.family.actions)) + PARTICLE.itemsize
        self.most = min(_BYTES_PER_THREAD // size, MOST_PARTICLES)
        needed = max(each.most_alike for each in simulation.dynamics) + (particles or GROWTH)
        if needed > self.most + GROWTH * (particles is not None):
            raise InputError(f"This needs {needed:,} particles, but at most {self.most:,} of this agent fit in memory.")
        self._kernel = build_kernel(simulation.agent.layout.type)
        self._call(simulation.dynamics[0], [], np.zeros(0, np.uint64))  # compiles, outside any worker thread

    def score(self, filters: Sequence[Filter], lifetimes: range) -> Scores:
        keys, born_in = self._keys_and_worlds(lifetimes)
        columns = np.cumsum([len(each.entropy.steps) for each in filters])
        losses, work = np.empty((len(keys), columns[-1])), 0
        for world in np.unique(born_in):
            dynamics, here = self.simulation.dynamics[world], born_in == world
            found, _, (spent,) = self._call(dynamics, filters, keys[here])
            if np.isnan(found).any():
                for each, part in zip(filters, np.hsplit(found, columns[:-1]), strict=True):
                    spent += self._recover(dynamics, each, keys[here], part)
            losses[here], work = found, work + spent
        return Scores(dict(zip(filters, np.hsplit(losses, columns[:-1]), strict=True)), int(work))

    def states(self, steps: Sequence[int], lifetimes: range) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Each lifetime's world, and its state as each of the rising `steps` begins."""
        keys, born_in = self._keys_and_worlds(lifetimes)
        filters = [Filter(Entropy(ACTION, OBSERVATION, range(t, t + 1), t, t), 0, True) for t in steps]
        states = np.empty((len(keys), len(steps)), np.int64)
        for world in np.unique(born_in):
            here = born_in == world
            states[here] = self._call(self.simulation.dynamics[world], filters, keys[here]).states
        return born_in, states

    def _keys_and_worlds(self, lifetimes: range) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        probabilities = self.simulation.task.family.probabilities
        return lifetime_seeds.keys(self.seed, lifetimes), lifetime_seeds.worlds(self.seed, lifetimes, probabilities)

    def _recover(self, dynamics: Dynamics, lost: Filter, keys: NDArray[np.uint64], losses: NDArray[np.float64]) -> int:
        """Fills in `losses` from where the filter collapsed."""
        work = 0
        while (collapsed := np.flatnonzero(np.isnan(losses[:, -1]))).size and not self.stop[0]:
            missing = np.isnan(losses[collapsed])
            steps, words = lost.entropy.steps.stop - lost.entropy.all_until, self.simulation.agent.words
            is_hopeless = GROWTH * lost.particles * steps * (2 + words // 64) > _MOST_WORK_AGAIN
            if self.fixed or lost.particles >= self.most or is_hopeless:
                raise self._collapse(lost, lost.entropy.steps[int(missing[0].argmax())])
            lost = lost._replace(particles=min(GROWTH * lost.particles, self.most))
            again, _, (spent,) = self._call(dynamics, [lost], keys[collapsed])
            again[np.arange(len(again)), missing.argmax(axis=1)] += _SWITCH
            losses[collapsed], work = np.where(missing, again, losses[collapsed]), work + spent
        return work

    def _collapse(self, lost: Filter, step: int) -> InputError:
        remedy = "Leave the number of particles out, so that it can grow." if self.fixed else ""
        return InputError(
            f"The filter collapsed by step {step:,}: none of its {lost.particles:,} particles could explain a life, so "
            f"there is no estimate. {remedy or 'Use shorter intervals, or the curve over the life.'}"
        )

    def _call(self, dynamics: Dynamics, filters: Sequence[Filter], keys: NDArray[np.uint64]) -> Output:
        jobs, column = np.zeros(len(filters), JOB), 0
        for i, ((target, source, steps, source_until, all_until), particles, guided) in enumerate(filters):
            lived = min(all_until, steps[0] - 1)
            jobs[i] = target, source, source_until, all_until, lived, steps[0], steps[-1], column, particles, guided
            column += len(steps)
        tables, alike = dynamics.tables, dynamics.most_alike
        room = int(jobs["particles"].max(initial=0)) + SLACK + alike
        space = Space(
            lives=np.zeros(2, LIFE),
            beliefs=np.zeros((3, alike), CHANCE),
            place=np.full(len(tables.start), -1),
            own_chances=np.zeros(tables.actions),
            foreseen=np.zeros(dynamics.fan, CHANCE),
            predicted=np.zeros(max(dynamics.symbols, tables.actions) + 1),
            clues=np.zeros(1, CLUES),
            particles=np.zeros(room, PARTICLE),
            chances=np.zeros((room, tables.actions)),
            free=np.zeros(room + 1, np.uint32),
        )
        out = Output(
            np.full((len(keys), column), np.nan), np.zeros((len(keys), len(jobs)), np.int64), np.zeros(1, np.int64)
        )
        learners = self.simulation.agent.learners(int(FIRST_PARTICLE) + room)
        self._kernel(tables, learners, space, jobs[np.argsort(jobs["lived"], kind="stable")], keys, out, self.stop)
        return out
