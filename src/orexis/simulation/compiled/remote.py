"""Lives jobs on an executor's workers. Each keeps the last few kits, so that tables travel only once."""

import threading
from collections import OrderedDict

import numpy as np
from numpy.typing import NDArray

from orexis.core.workers import Workers
from orexis.simulation.compiled.cpu import live_here
from orexis.simulation.compiled.kernel import Jobs, Lived
from orexis.simulation.compiled.kit import Kit, Order

_MOST_KEPT = 8
_kept: OrderedDict[str, Kit] = OrderedDict()
_lock = threading.Lock()


def live_there(workers: Workers, kit: Kit, order: Order, jobs: Jobs, stop: NDArray[np.bool_]) -> Lived:
    name, is_abandoned = f"{kit.digest} {kit.recipe.layout} {kit.parts}", lambda: bool(stop[0])
    lived = workers.call(_live, name, None, order, jobs, is_abandoned=is_abandoned)
    lived = lived or workers.call(_live, name, kit, order, jobs, is_abandoned=is_abandoned)
    assert lived is not None
    return lived


def _live(name: str, kit: Kit | None, order: Order, jobs: Jobs) -> Lived | None:
    """Gives None if it needs the kit."""
    with _lock:
        if (kit := _kept.get(name, kit)) is None:
            return None
        _kept[name] = kit
        _kept.move_to_end(name)
        if len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
    return live_here(kit, order, jobs, np.zeros(1, np.bool_))
