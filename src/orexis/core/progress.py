"""How long jobs say how far they have come."""

from collections.abc import Callable

# Told what is being done, and the share of it that is finished.
Progress = Callable[[str, float], None]


def silent(stage: str, done: float) -> None:
    """The `Progress` that shows nothing."""


class Meter:
    """Counts finished work towards a total, and tells a `Progress`."""

    def __init__(self, progress: Progress, stage: str, total: int) -> None:
        self._progress, self._stage, self._total, self._done = progress, stage, total, 0
        progress(stage, 0.0)

    def advance(self, amount: int) -> None:
        self._done += amount
        self._progress(self._stage, self._done / self._total)
