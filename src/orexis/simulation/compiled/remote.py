"""Lives jobs on an executor's workers. Each keeps the last few tasks, so that tables travel only once."""

import threading
from collections import OrderedDict

import numpy as np
from numpy.typing import NDArray

from orexis.core.workers import Workers
from orexis.simulation.compiled.cpu import live_here
from orexis.simulation.compiled.kernel import Jobs, Lived
from orexis.simulation.compiled.packed_task import PackedTask, Wanted

_MOST_KEPT = 8
_kept: OrderedDict[str, PackedTask] = OrderedDict()
_lock = threading.Lock()


def live_there(workers: Workers, packed: PackedTask, wanted: Wanted, jobs: Jobs, stop: NDArray[np.bool_]) -> Lived:
    name, is_abandoned = packed.digest, lambda: bool(stop[0])
    lived = workers.call(_live, name, None, wanted, jobs, is_abandoned=is_abandoned)
    lived = lived or workers.call(_live, name, packed, wanted, jobs, is_abandoned=is_abandoned)
    assert lived is not None
    return lived


def _live(name: str, packed: PackedTask | None, wanted: Wanted, jobs: Jobs) -> Lived | None:
    """Gives None if it needs the task."""
    with _lock:
        if (packed := _kept.get(name, packed)) is None:
            return None
        _kept[name] = packed
        _kept.move_to_end(name)
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return live_here(packed, wanted, jobs, np.zeros(1, np.bool_))
