"""Keeps an executor busy with lives, and stores each as it finishes."""

import json
import logging
import math
import statistics
import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Real
from queue import Empty, SimpleQueue
from typing import Any, Self

from orexis.core.errors import InputError
from orexis.core.store import Store
from orexis.core.workers import Workers
from orexis.simulation.outside.life import Job, Outcome
from orexis.simulation.outside.watched_workers import RAISE_THE_TIMEOUT, LifeRequest, PickledTask, dismiss, live_apart
from orexis.tasks.outside_task import OutsideTask

HOPELESS = 10  # if the first so many lives fail, the rest aren't tried
_TRIES = 3  # of a life that the executor itself loses
_GLANCE = 0.2


class Runner:
    """`outcomes` has every finished life, stored ones too. `spare` jobs run when a worker would otherwise wait."""

    def __init__(
        self,
        task: OutsideTask,
        pool: Workers,
        timeout: float | None,
        store: Store | None = None,
        is_recorded: bool = False,
    ) -> None:
        if pool.device != "cpu":
            raise InputError(f"{task.name} is stepped by an outside learner, which chooses its own device.")
        self.workers, self._timeout = pool.count, positive("timeout", timeout)
        self._pickled, self._store, self._is_recorded = PickledTask.of(task), store, is_recorded
        self._own = ThreadPoolExecutor(self.workers)
        self._executor, self._run = pool.executor or self._own, uuid.uuid4().hex
        self._running: dict[Future[Outcome], Job] = {}
        self._done: SimpleQueue[Future[Outcome]] = SimpleQueue()
        self._lost: Counter[Job] = Counter()
        self._first: list[Job] = []
        self._unsaved: dict[str, object] = {}
        self.spare: Sequence[Job] = ()

        stored: dict[str, Any] = {}
        if store:
            with store.reading():
                stored = {key: json.loads(value) for key, value in store.starting("").items()}
        lives = [(job_of(x[0]), Outcome(*x[1]), x[2]) for key, x in stored.items() if key.startswith("life ")]
        self.outcomes = {job: x for job, x, timeout in lives if not self._deserves_more_time(job, x, timeout)}
        self._notes, self._began = stored, time.monotonic() - stored.get("spent", 0.0)
        self._paces = [x.seconds / job.share for job, x in self.outcomes.items() if x.error is None]
        self._saved_at = self.spent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.abandon()
        self._own.shutdown()

    @property
    def spent(self) -> float:
        """Seconds, with those of earlier runs in the same folder."""
        return float(time.monotonic() - self._began)

    @property
    def pace(self) -> float:
        """The seconds that a whole life takes, or 0 until one has succeeded."""
        return statistics.median(self._paces[-50:]) if self._paces else 0.0

    @property
    def has_room(self) -> bool:
        return len(self._running) < self.workers

    def recalled(self, key: str) -> Any:
        return self._notes.get(key)

    def keep(self, key: str, value: object) -> None:
        """Nothing is stored until a life succeeds, so that a search that never worked can be mended and run again."""
        self._unsaved[key] = value
        if self._store is not None and self._paces:
            self._saved_at = self._unsaved["spent"] = self.spent
            for each in list(self._unsaved):
                self._store.put(each, json.dumps(self._unsaved.pop(each)).encode())

    def start(self, job: Job) -> None:
        if job in self.outcomes or job in self._running.values():
            return
        request = LifeRequest(
            self._run, self._pickled, job, self._timeout, max(self._paces, default=0.0), self._is_recorded
        )
        try:
            future = self._executor.submit(live_apart, request)
        except Exception as error:
            raise self._broken(error) from error
        self._running[future] = job
        future.add_done_callback(self._done.put)
        if len(self._first) < HOPELESS and job not in self._first and job not in self.spare:
            self._first.append(job)

    def wait(self) -> None:
        """Gives idle workers spare jobs, and returns when a life has finished or a moment has passed."""
        for job in self.spare if self._paces else ():
            if self.has_room:
                self.start(job)
        try:
            self._collect(self._done.get(timeout=_GLANCE))
        except Empty:
            if self.spent > self._saved_at + 5:
                self.keep("spent", self.spent)

    def finish(
        self, jobs: Sequence[Job], tick: Callable[[float], None], is_late: Callable[[], bool] = lambda: False
    ) -> None:
        """Runs the jobs in order, until all are finished or it is late. `tick` is told the share that is finished."""
        left = list(jobs)
        while (left := [job for job in left if job not in self.outcomes]) and not is_late():
            for job in left[: self.workers]:
                if self.has_room:
                    self.start(job)
            self.wait()
            tick(1 - len(left) / len(jobs))

    def abandon(self) -> None:
        """Gives up the lives that haven't finished."""
        for future in self._running:
            future.cancel()
        dismiss(self._run)
        self._running, self._run = {}, uuid.uuid4().hex

    def _collect(self, future: Future[Outcome]) -> None:
        if (job := self._running.pop(future, None)) is None:
            return
        if fault := RuntimeError("it cancelled a life") if future.cancelled() else future.exception():
            self._lost[job] += 1
            if self._lost[job] >= _TRIES:
                raise self._broken(fault) from fault
            return self.start(job)
        outcome = self.outcomes[job] = future.result()
        if outcome.error is None:
            self._paces.append(outcome.seconds / job.share)
        elif self._paces and sum(each.error is not None for each in self.outcomes.values()) <= 3:
            logging.getLogger("orexis").warning("A life failed. %s", outcome.error)
        self.keep(f"life {json.dumps(job)}", [job, outcome, self._timeout])
        if not self._paces and sum(each in self.outcomes for each in self._first) == HOPELESS:
            raise all_failed([self.outcomes[each] for each in self._first], "The first")

    def _deserves_more_time(self, job: Job, outcome: Outcome, timeout: float | None) -> bool:
        """Whether a shorter `timeout` than today's stopped it. Choices rest on all but fresh lives, so those stand."""
        is_raised = self._timeout != timeout and (self._timeout or math.inf) > (timeout or outcome.seconds)
        return is_raised and job.is_fresh and RAISE_THE_TIMEOUT in (outcome.error or "")

    def _broken(self, error: BaseException) -> InputError:
        kept = " The finished lives are stored, so the same call resumes." if self._store else ""
        return InputError(f"The executor stopped working: {type(error).__name__}: {str(error).rstrip('.')}.{kept}")


def job_of(stored: Any) -> Job:
    return Job(tuple(stored[0]), *stored[1:])


def all_failed(outcomes: Sequence[Outcome], which: str = "All") -> InputError:
    errors = [each.error for each in outcomes if each.error]
    count = f"{which} {len(errors):,}" if len(errors) == len(outcomes) else f"{len(errors):,} of {len(outcomes):,}"
    return InputError(f"{count} lives failed. The first error: {errors[0]}")


def positive(name: str, value: float | None) -> float | None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, Real) or not 0 < value < math.inf):
        raise InputError(f"{name} must be a number above 0, not {value!r}.")
    return value and float(value)
