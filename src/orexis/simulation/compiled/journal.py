"""Keeps a batch's results in a store as they come. Jobs finish in order, so what is kept is the batch's first jobs."""

import time
import zlib
from collections.abc import Iterator

import numpy as np

from orexis.core.store import Store
from orexis.simulation.compiled.kernel import Lived

_SECONDS_BETWEEN = 0.5


class Journal:
    """An entry is named by its batch and its first job, and holds rows of little-endian doubles, deflated."""

    def __init__(self, store: Store, batch: str) -> None:
        self._store, self._batch = store, batch
        self._first, self._written = 0, time.monotonic()
        self._rows: list[np.ndarray] = []

    def replay(self, blank: Lived) -> Iterator[Lived]:
        columns = blank.fitness.shape[1]
        while (entry := self._store.get(self._key)) is not None:
            with self._store.reading():
                rows = np.frombuffer(zlib.decompress(entry), "<f8").reshape(-1, columns + blank.learned.shape[1])
            self._first += len(rows)
            yield Lived(rows[:, :columns], rows[:, columns:], np.zeros((len(rows), 0), blank.trace.dtype))

    def add(self, lived: Lived) -> None:
        self._rows.append(np.hstack([lived.fitness, lived.learned]))
        if time.monotonic() > self._written + _SECONDS_BETWEEN:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            rows, self._rows = np.vstack(self._rows), []
            self._store.put(self._key, zlib.compress(rows.astype("<f8").tobytes(), 1))
            self._first, self._written = self._first + len(rows), time.monotonic()

    @property
    def _key(self) -> str:
        return f"lives {self._batch} {self._first}"
