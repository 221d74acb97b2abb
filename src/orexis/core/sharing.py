"""Threads only where they are asked for, since starting one takes as long as a small piece of work."""

from collections.abc import Callable, Iterable

from orexis.core.threads import Item, Outcome, spread


def share(
    work: Callable[[Item], Outcome], items: Iterable[Item], threads: int, collect: Callable[[Outcome], None]
) -> None:
    """As `spread`, but one thread is the caller's own. So each piece of work must be short, or stop when abandoned."""
    if threads > 1:
        spread(work, items, threads, collect)
    else:
        for item in items:
            collect(work(item))
