"""Runs the estimator's jobs on threads or on an executor's workers."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar, cast

from threadpoolctl import ThreadpoolController

from orexis.core.threads import spread
from orexis.core.workers import Workers

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
CheckIn = Callable[[], None]  # called now and then; it raises once the work is abandoned
Work = Callable[[CheckIn], Outcome]


def run_jobs(
    prepare: Callable[[Job], Work[Outcome]], jobs: Iterable[Job], workers: Workers, collect: Callable[[Outcome], None]
) -> None:
    """Each job is prepared on this machine, and the work that gives is done wherever `workers` are."""
    abandoned = threading.Event()

    def check_in() -> None:
        if abandoned.is_set():
            raise CancelledError

    def do(job: Job) -> Outcome:
        if workers.executor is None:
            return prepare(job)(check_in)
        outcome: Outcome = workers.call(_alone, prepare(job), is_abandoned=abandoned.is_set)
        return outcome

    with one_blas_thread():
        spread(do, jobs, workers.callers, collect, abandoned.set)


def one_blas_thread() -> AbstractContextManager[object]:
    """That is faster here, and keeps every sum in the same order."""
    return cast(AbstractContextManager[object], _blas().limit(limits=1))


@cache
def _blas() -> ThreadpoolController:
    """Found once, since that takes longer than measuring a short window. Only NumPy's is used, and it is loaded."""
    return ThreadpoolController().select(user_api="blas")


def _alone(work: Work[Outcome]) -> Outcome:
    _blas().limit(limits=1)  # for good, since a worker's other threads may be in a job too
    return work(lambda: None)
