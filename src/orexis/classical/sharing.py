"""Shares a quick pass over long sequences between threads."""

from collections.abc import Callable, Iterable

from orexis.core.threads import Item, Outcome, spread

_FEWEST_STEPS = 2**20  # fewer are read in less time than threads take to start


def threads_for(steps: int, workers: int) -> int:
    return workers if steps >= _FEWEST_STEPS else 1


def share(
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int, collect: Callable[[Outcome], None]
) -> None:
    if threads > 1:
        spread(work, items, threads, collect)
    else:
        for item in items:
            collect(work(item))
