"""Lives jobs on the calling thread."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.tabular.planner import ModelLearner
from orexis.core.compiling import kernel
from orexis.simulation.compiled.kernel import Jobs, Lanes, Lived, Recipe, build_loop, lane_type
from orexis.simulation.compiled.kit import Kit, Order

LANES = 8
_BYTES_PER_THREAD = 256 * 2**20


def lanes_for(recipe: Recipe) -> int:
    """A planner's step is long enough to fill a core by itself."""
    return 1 if issubclass(recipe.agent, ModelLearner) else LANES


def live_here(kit: Kit, order: Order, jobs: Jobs, stop: NDArray[np.bool_]) -> Lived:
    count = max(min(lanes_for(kit.recipe), len(jobs.keys), _BYTES_PER_THREAD // kit.bytes_a_life), 1)
    own = Lanes(np.zeros(count, lane_type(lanes_for(kit.recipe))), np.zeros(count, jobs.settings.dtype))
    lived = order.blank(len(jobs.keys))
    _build_kernel(kit.recipe)(kit.tables, order.plan, jobs, lived, own, kit.room(count), stop)
    return lived


@cache
def _build_kernel(recipe: Recipe) -> Callable[..., None]:
    loop = build_loop(recipe, lanes_for(recipe))

    def live(tables: Any, plan: Any, jobs: Any, lived: Any, own: Any, room: Any, stop: Any) -> None:
        for first in range(0, len(jobs.keys), len(own.lanes)):
            loop(tables, plan, jobs, lived, own, room, (first, min(len(own.lanes), len(jobs.keys) - first), 0), stop)
            if stop[0]:
                return

    return kernel(live, variant=str(recipe[1:]))
