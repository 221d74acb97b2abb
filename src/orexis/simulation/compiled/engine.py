"""Runs candidates through lifetimes, in batches: on threads, on an executor or on a GPU."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import whole_number
from orexis.core.store import Store
from orexis.core.threads import spread
from orexis.core.workers import Workers
from orexis.simulation.compiled import lifetime_seeds
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.checking import check_rules, explained
from orexis.simulation.compiled.cpu import lanes_for, live_here
from orexis.simulation.compiled.identity import batch_digest, task_digest
from orexis.simulation.compiled.journal import Journal
from orexis.simulation.compiled.kernel import Jobs, Lived, Plan
from orexis.simulation.compiled.learner_states import step_effort
from orexis.simulation.compiled.packed_task import PackedTask, Wanted, no_jobs
from orexis.simulation.compiled.remote import live_there
from orexis.simulation.compiled.tables import pack
from orexis.tasks.task import Task

# About 30 ms of work: long enough to hide a call's overhead, short enough to keep every thread busy to the end.
_STEPS_PER_CALL = 4_000_000
_STEPS_PER_REMOTE_CALL = 80_000_000
_NUMBERS_PER_CALL = 2_000_000

OnLived = Callable[[int], None]


class Engine:
    def __init__(self, task: Task, seed: int = 0, workers: Workers | int | None = None) -> None:
        self.task = task
        self.seed = whole_number("seed", seed, 0, 2**64 - 1)
        self.workers = Workers.of(workers)
        self.tables = pack(task)
        check_rules(task)
        self.packed = PackedTask.of(task, self.tables)
        self._gpu = None
        if self.workers.device == "cuda":
            from orexis.simulation.compiled.gpu import Gpu

            self._gpu = Gpu(self.packed)
        if self.workers.executor is None:  # loads or compiles the kernel now, outside any timing and any worker thread
            self._call(Wanted(self._plan([1])), no_jobs(task), np.zeros(1, np.bool_))

    @property
    def can_fire(self) -> NDArray[np.bool_]:
        """Which of the reward's weights are paid on some transition."""
        return np.asarray(self.tables.features.any(axis=0) | self.task.space.is_tracked)

    @property
    def effort(self) -> float:
        """Roughly what a life costs, in steps of Q-learning. It depends on the task alone, never on a clock."""
        life = self.task.family.life
        return life.steps * (step_effort(self.task) + life.test_episodes)

    @cached_property
    def _digest(self) -> str:
        return task_digest(self.task)

    def keeping(self, store: Store | None) -> Self:
        """The same engine, which keeps what it lives in `store`, and lives nothing that is already there."""
        other = copy(self)
        other.workers = replace(self.workers, store=store)
        return other

    def fitness_bounds(self, steps: int) -> tuple[float, float]:
        """The least and the most fitness that the first `steps` of a life could earn."""
        life, fitness = self.task.family.life, self.tables.events["fitness"]
        scored = steps * (life.test_episodes * (life.episode_steps or 0) or 1)
        return scored * min(float(fitness.min()), 0.0), scored * max(float(fitness.max()), 0.0)

    def worlds(self, lifetimes: range) -> NDArray[np.int64]:
        return lifetime_seeds.worlds(self.seed, lifetimes, self.task.family.probabilities)

    def live(
        self,
        candidates: Candidates,
        lifetimes: range,
        checkpoints: Sequence[int] | None = None,
        on_lived: OnLived = lambda lifetimes: None,
    ) -> NDArray[np.float64]:
        """Fitness so far, by candidate, lifetime and checkpoint: rising steps, by default the end of life alone."""
        wanted = Wanted(self._plan(checkpoints or [self.task.family.life.steps]))
        return np.asarray(self._run(wanted, candidates, lifetimes, on_lived).fitness)

    def adapt(
        self, candidates: Candidates, lifetimes: range, on_lived: OnLived = lambda lifetimes: None
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """By candidate and lifetime, the fitness earned and the weights that the designer ended with."""
        wanted = Wanted(self._plan([self.task.family.life.steps]), learned=candidates.weights.shape[1])
        lived = self._run(wanted, candidates, lifetimes, on_lived)
        return lived.fitness[:, :, 0], lived.learned

    def trace(self, candidate: Candidates, lifetimes: range, steps: int) -> NDArray[np.void]:
        """The first `steps` learning steps of one candidate's lifetimes, by lifetime and step."""
        wanted = Wanted(self._plan([steps]), traced=steps)
        return np.asarray(self._run(wanted, candidate, lifetimes, lambda lifetimes: None).trace[0])

    def _plan(self, checkpoints: Sequence[int]) -> Plan:
        family = self.task.family
        before = [np.array([phase.first_step - 1 for phase in world.phases]) for world in family.worlds]
        ends = np.union1d(checkpoints, np.concatenate(before))
        ends = ends[(ends > 0) & (ends <= checkpoints[-1])]
        column = np.where(np.isin(ends, checkpoints), np.searchsorted(checkpoints, ends), -1)
        block = [
            np.take(blocks, np.searchsorted(lived, ends) - 1)
            for blocks, lived in zip(self.tables.blocks, before, strict=True)
        ]
        episode_steps = np.uint64(family.life.episode_steps or family.life.steps + 1)
        tests = family.life.test_episodes
        scored = np.uint64(0 if tests else family.life.scored_episodes or family.life.steps)
        return Plan(ends, column, np.array(block, np.uint64), episode_steps, tests, scored)

    def _run(self, wanted: Wanted, candidates: Candidates, lifetimes: range, on_lived: OnLived) -> Lived:
        """Gives arrays by candidate and lifetime."""
        keys, worlds = lifetime_seeds.keys(self.seed, lifetimes), self.worlds(lifetimes)
        total = len(candidates) * len(lifetimes)
        by_world = np.argsort(worlds, kind="stable")  # so that lanes share their tables in the processor's cache
        whole = Lived(*(each.reshape(len(candidates), len(lifetimes), each.shape[1]) for each in wanted.blank(total)))
        stop, done = np.zeros(1, np.bool_), 0

        def places(first: int, count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
            place, candidate = np.divmod(np.arange(first, min(first + count, total)), len(candidates))
            return candidate, by_world[place]

        def live(first: int) -> Lived:
            candidate, lifetime = places(first, size)
            chosen = candidates[candidate]
            return self._call(wanted, Jobs(chosen.weights, chosen.settings, keys[lifetime], worlds[lifetime]), stop)

        def take(lived: Lived) -> None:
            nonlocal done
            where = places(done, len(lived.fitness))
            for every, part in zip(whole, lived, strict=True):
                every[where] = part
            done += len(lived.fitness)
            on_lived(len(lived.fitness))

        def keep(lived: Lived) -> None:
            if journal:
                journal.add(lived)
            take(lived)

        journal = None
        if self.workers.store and not wanted.traced:
            identity = self.seed, lifetimes, wanted.plan.ends[wanted.plan.column >= 0].tolist(), wanted.learned
            batch = batch_digest(self._digest, type(self.task.agent), candidates, *identity)
            journal = Journal(self.workers.store, batch)
            for lived in journal.replay(wanted.blank(0)):
                take(lived)
        size = self._jobs_per_call(wanted, total - done, candidates.weights.shape[1])
        callers = 1 if self._gpu else self.workers.callers
        spread(live, range(done, total, size), callers, keep, abandon=lambda: stop.fill(True))
        if journal:
            journal.flush()
        return whole

    def _jobs_per_call(self, wanted: Wanted, jobs: int, weights: int) -> int:
        numbers = weights + len(wanted.plan.ends) + wanted.learned + 2 * wanted.traced
        if self._gpu:
            return max(min(self._gpu.most_jobs, 50 * _NUMBERS_PER_CALL // numbers), 1)
        workers, lanes = self.workers.count, lanes_for(self.packed.kernel_type)
        effort = jobs * self.effort * int(wanted.plan.ends[-1]) / self.task.family.life.steps
        per_call = _STEPS_PER_CALL if self.workers.executor is None else _STEPS_PER_REMOTE_CALL
        calls = workers * max(math.ceil(max(effort / per_call, jobs * numbers / _NUMBERS_PER_CALL) / workers), 1)
        # Whole groups of lanes, unless that would leave a worker with nothing to do.
        return max(min(lanes * math.ceil(jobs / (calls * lanes)), math.ceil(jobs / workers)), 1)

    def _call(self, wanted: Wanted, jobs: Jobs, stop: NDArray[np.bool_]) -> Lived:
        with explained(self.task):
            if self._gpu:
                return self._gpu.live(wanted, jobs)
            if self.workers.executor is not None:
                return live_there(self.workers, self.packed, wanted, jobs, stop)
            return live_here(self.packed, wanted, jobs, stop)
