"""What an executor is given to run: one life, in a worker that is watched.

A learner never runs in the executor's own thread or process, so its hanging or dying can't harm any executor.
"""

import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from orexis.core.fingerprint import is_users
from orexis.simulation.outside.life import Job, Outcome
from orexis.simulation.outside.worker import BEGUN, GoneError, Worker
from orexis.tasks.outside_task import OutsideTask
from orexis.worlds.environments.copies import pickled

# With no timeout given, a life may take this many times the slowest so far, but never less than the least.
_PATIENCE, _LEAST_SECONDS = 20, 60.0
_FIRST_SECONDS = 3_600.0  # until some life has finished
_STARTING_SECONDS = 600.0
_IDLE_SECONDS = 20.0  # after which a worker ends: one on a cluster isn't told that the search is over
_GLANCE = 0.05
RAISE_THE_TIMEOUT = "If a life needs longer, raise the timeout"


class PickledTask(NamedTuple):
    """A task as it travels, with the folders of the user's own modules."""

    task: bytes
    folders: tuple[str, ...]

    @classmethod
    def of(cls, task: OutsideTask) -> "PickledTask":
        folders: dict[str, None] = {}
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
            if isinstance(file, str) and "." not in name and is_users(module):
                folders[str(Path(file).absolute().parents[Path(file).stem == "__init__"])] = None
        return cls(pickled(task, "The task's learner, environment or terms"), tuple(folders))


class LifeRequest(NamedTuple):
    """`run` names the pool of workers. `slowest` is the most seconds that a whole life is known to take."""

    run: str
    pickled_task: PickledTask
    job: Job
    timeout: float | None
    slowest: float
    is_recorded: bool


@dataclass
class _WorkerPool:
    """One run's workers in this process."""

    idle: dict[Worker, threading.Timer] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    slowest: float = 0.0
    is_dismissed: bool = False

    def take(self, request: LifeRequest) -> Worker:
        for worker in list(self.idle):
            if self._claim(worker):
                if worker.is_alive:
                    return worker
                worker.end()
        return Worker(request.pickled_task.folders)

    def put_back(self, worker: Worker) -> None:
        with self.lock:
            timer = self.idle[worker] = threading.Timer(_IDLE_SECONDS, self.retire, [worker])
            timer.daemon = True
            timer.start()
        if self.is_dismissed:
            self.retire(worker)

    def retire(self, worker: Worker) -> None:
        if self._claim(worker):
            worker.end()

    def limit(self, request: LifeRequest) -> float:
        slowest = max(self.slowest, request.slowest)
        return request.timeout or (max(_PATIENCE * slowest, _LEAST_SECONDS) if slowest else _FIRST_SECONDS)

    def _claim(self, worker: Worker) -> bool:
        with self.lock:
            if timer := self.idle.pop(worker, None):
                timer.cancel()
        return timer is not None


_POOLS: dict[str, _WorkerPool] = {}


def live_apart(request: LifeRequest) -> Outcome:
    pool = _POOLS.setdefault(request.run, _WorkerPool())
    worker, started, has_begun = pool.take(request), time.monotonic(), False
    try:
        worker.send((request.pickled_task.task, request.job, request.is_recorded))
        while not isinstance(answer := worker.receive(_GLANCE), Outcome):
            if answer == BEGUN:
                started, has_begun = time.monotonic(), True
            limit = pool.limit(request) if has_begun else _STARTING_SECONDS
            if pool.is_dismissed or time.monotonic() - started > limit:
                raise GoneError(f"was stopped after {limit:g} s. {RAISE_THE_TIMEOUT}")
    except BaseException as error:
        worker.end()
        if not isinstance(error, GoneError):
            raise
        return Outcome(None, f"The learner's process {error}.", seconds=time.monotonic() - started)
    if answer.error is None:
        pool.slowest = max(pool.slowest, answer.seconds / request.job.share)
    pool.put_back(worker)
    return answer


def dismiss(run: str) -> None:
    """Ends the run's workers in this process. Those that are busy end within a moment."""
    pool = _POOLS.setdefault(run, _WorkerPool())
    pool.is_dismissed = True
    for worker in list(pool.idle):
        pool.retire(worker)
