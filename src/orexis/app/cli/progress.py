"""Progress on standard error: a bar on a terminal, and otherwise a line now and then."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from orexis.core.progress import Progress

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def shown_progress() -> Iterator[Progress]:
    logger, notices = logging.getLogger("orexis"), _FirstNotice()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        if sys.stderr.isatty():
            yield from _bar()
        else:
            yield _lines()
    finally:
        logger.removeHandler(notices)


class _FirstNotice(logging.Handler):
    """Says each thing once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            print(message, file=sys.stderr)


def _bar() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True) as bars:
        bar = bars.add_task("Preparing", total=None)

        def show(stage: str, done: float) -> None:
            if done == 0:
                bars.reset(bar, total=1, description=stage)
            bars.update(bar, completed=done)

        yield show


def _lines() -> Callable[[str, float], None]:
    last, begun = 0.0, set()

    def show(stage: str, done: float) -> None:
        nonlocal last
        if stage not in begun or time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            begun.add(stage)
            print(f"{stage}: {done:.0%}" if done else f"{stage}...", file=sys.stderr)

    return show
