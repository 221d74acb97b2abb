"""Chooses a reward on few lives: a ladder of ever longer ones, and then a run-off among the best."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from orexis.core.errors import InputError
from orexis.searches.outside.ladder import TOP, Attempt, Ladder
from orexis.searches.outside.proposing import propose
from orexis.simulation.outside.life import Job, seed_of
from orexis.simulation.outside.runner import Runner, all_failed, job_of
from orexis.tasks.outside_task import OutsideTask, Weights

_RUN_OFF = 0.25  # of the lives, or of the time
_MOST_FINALISTS = 32


@dataclass(eq=False)
class Chooser:
    """It spends at most `budget` lives, and stops at `deadline()` seconds. Either may be infinite. Each decision is
    stored before it is acted on, and a resumed search takes the stored ones."""

    task: OutsideTask
    runner: Runner
    seed: int
    budget: float
    candidates: float
    deadline: Callable[[], float]
    tick: Callable[[float], None]
    entries: list[Attempt] = field(default_factory=list)

    def choose(self) -> Weights:
        while stored := self.runner.recalled(f"entry {len(self.entries)}"):
            self.entries.append(Attempt(job_of(stored[0]), stored[1]))
        return tuple(self._once("winner", self._winner))

    def _winner(self) -> Weights:
        climbed = self._once("climbed", self._climb)
        self._finish(self.entries[:climbed])
        ranked, finalists, lives = self._once("finalists", lambda: self._finalists(climbed))
        return self._run_off(list(map(tuple, ranked)), finalists, lives, climbed)

    def _climb(self) -> int:
        """With a time limit, each decision takes all the results so far. Without, it takes those of all but the last
        few lives to start, so that the search doesn't depend on which worker is quicker."""
        runner, entries = self.runner, self.entries
        lag = math.ceil(2 * math.sqrt(self.budget)) if self.deadline() == math.inf else None
        last = self.budget - (int(self.budget * _RUN_OFF) if self.budget < math.inf else 0)
        unfinished = [i for i, each in enumerate(entries) if each.job not in runner.outcomes]
        for i in unfinished:
            runner.start(entries[i].job)

        while len(entries) < last and (not entries or runner.spent < (1 - _RUN_OFF) * self.deadline()):
            known = max(len(entries) - lag + 1, 0) if lag else len(entries)
            unfinished = [i for i in unfinished if entries[i].job not in runner.outcomes]
            if not runner.has_room or (lag and unfinished and unfinished[0] < known):
                runner.wait()
            elif (chosen := self._next(self._ladder(known))) is None:
                break
            else:
                unfinished.append(len(entries))
                runner.start(self._enter(len(entries), *chosen).job)
            self._report()
        return len(entries)

    def _next(self, ladder: Ladder) -> tuple[Weights, int] | None:
        entered = {(job.weights, rung) for job, rung in self.entries}
        if promoted := ladder.promotion(entered):
            return promoted
        if len({weights for weights, _ in entered}) >= self.candidates:
            return None
        native = zip(self.task.native, self.task.ranges, strict=True)
        if not self.entries and all(low <= weight <= high for weight, (low, high) in native):
            return self.task.native, 0
        return propose(self.task.ranges, ladder.to_model(), self._seed(len(self.entries))), ladder.lowest_rung()

    def _finalists(self, climbed: int) -> tuple[list[Weights], int, int]:
        """The candidates from the best down, how many are in the run-off, and the lives that it has."""
        runner, ladder = self.runner, self._ladder(climbed)
        if not (ranked := [each for each in ladder.ranked() if ladder.standing(each).rung >= 0]):
            if finished := [runner.outcomes[job] for job, _ in self.entries if job in runner.outcomes]:
                raise all_failed(finished)
            raise InputError("No life finished in the time allowed. Give more minutes, or a life of fewer steps.")
        lives = int(max(min(self.budget - climbed, (self.deadline() - runner.spent) * runner.workers / runner.pace), 0))
        count = _MOST_FINALISTS
        while count * math.log2(count) > lives:
            count //= 2
        return ranked, min(count, len(ranked)), lives

    def _run_off(self, ranked: list[Weights], left: int, lives: int, number: int) -> Weights:
        """Halves the first `left` on whole lives, down to one. One that keeps failing gives way to the next."""
        for rounds in range((left - 1).bit_length(), 0, -1):
            each = lives // rounds // left
            self._finish([self._enter(number + i, ranked[i % left], TOP) for i in range(each * left)])
            number, lives = number + each * left, lives - each * left
            standing = self._ladder(number).standing
            ranked[:left] = sorted(ranked[:left], key=standing, reverse=True)
            ranked.sort(key=lambda weights: not standing(weights).is_sound)
            left = (left + 1) // 2
        return ranked[0]

    def _enter(self, number: int, weights: Weights, rung: int) -> Attempt:
        """Each life has a seed of its own, so that one on which a learner fails can't sink a whole rung."""
        if number == len(self.entries):
            self.entries.append(Attempt(Job(weights, self._ladder(0).shares[rung], self._seed(number)), rung))
            self.runner.keep(f"entry {number}", self.entries[number])
        return self.entries[number]

    def _finish(self, entries: list[Attempt]) -> None:
        jobs = [each.job for each in entries]
        self.runner.finish(jobs, lambda _: self._report(), lambda: self.runner.spent > self.deadline())

    def _once(self, name: str, decide: Callable[[], Any]) -> Any:
        if (decided := self.runner.recalled(name)) is None:
            self.runner.keep(name, decided := decide())
        return decided

    def _ladder(self, known: int) -> Ladder:
        return Ladder(self.task, self.entries[:known], self.runner.outcomes)

    def _seed(self, number: int) -> int:
        return seed_of(self.seed, number, is_fresh=False)

    def _report(self) -> None:
        lived = sum(job in self.runner.outcomes for job, _ in self.entries)
        self.tick(min(max(lived / self.budget, self.runner.spent / self.deadline()), 1.0))
