"""Spreads independent work over threads. Kernels release the GIL, so threads use every core."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from orexis.core.errors import whole_number

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_QUEUED_PER_WORKER = 16


def worker_count(workers: int | None) -> int:
    """`workers`, or by default the number of cores that this process may use."""
    if workers is not None:
        return whole_number("workers", workers, 1, 4096)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    workers: int,
    collect: Callable[[Outcome], None],
    abandon: Callable[[], None] = lambda: None,
) -> None:
    """Calls `collect(work(item))` in order. On an error or Ctrl-C, `abandon` must make running work return soon."""
    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > _QUEUED_PER_WORKER * workers:
                collect(_wait(pending.popleft()))
        while pending:
            collect(_wait(pending.popleft()))
    except BaseException:
        abandon()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def share(
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int, collect: Callable[[Outcome], None]
) -> None:
    """As `spread`, but one thread is the caller's own. So each piece of work must be short, or stop when abandoned."""
    if threads > 1:
        spread(work, items, threads, collect)
    else:
        for item in items:
            collect(work(item))


def _wait(future: Future[Outcome]) -> Outcome:
    # Wakes now and then, because a blocked thread misses a signal that was delivered to another one.
    while not wait([future], timeout=0.1).done:
        pass
    return future.result()
