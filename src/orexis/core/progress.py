"""How long jobs say how far they have come."""

from collections.abc import Callable

# Told what is being done, and the share of it that is finished.
Progress = Callable[[str, float], None]


class Meter:
    """Counts finished work towards a total, and tells a `Progress`."""

    def __init__(self, progress: Progress | None, stage: str, total: int) -> None:
        self._progress, self._stage, self._total, self._done = progress, stage, total, 0.0
        self.advance(0)

    def advance(self, amount: float) -> None:
        self._done += amount
        if self._progress is not None:
            self._progress(self._stage, self._done / self._total)
