"""Lives jobs on the calling thread."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from orexis.agents.tabular.agent import PlanningAgent
from orexis.core.arrays import Flags
from orexis.core.compiling import kernel
from orexis.simulation.compiled.kernel import (
    Jobs,
    KernelTables,
    KernelType,
    Lanes,
    Lived,
    Plan,
    Workspace,
    build_loop,
    lane_type,
)
from orexis.simulation.compiled.packed_task import PackedTask, Wanted

LANES = 8
_BYTES_PER_THREAD = 256 * 2**20


def lanes_for(kernel_type: KernelType) -> int:
    """A planner's step is long enough to fill a core by itself."""
    return 1 if issubclass(kernel_type.learner.agent, PlanningAgent) else LANES


def live_here(packed: PackedTask, wanted: Wanted, jobs: Jobs, stop: NDArray[np.bool_]) -> Lived:
    count = max(min(lanes_for(packed.kernel_type), len(jobs.keys), _BYTES_PER_THREAD // packed.bytes_a_life), 1)
    own = Lanes(np.zeros(count, lane_type(lanes_for(packed.kernel_type))), np.zeros(count, jobs.settings.dtype))
    lived = wanted.blank(len(jobs.keys))
    _build_kernel(packed.kernel_type)(packed.tables, wanted.plan, jobs, lived, own, packed.workspace(count), stop)
    return lived


@cache
def _build_kernel(kernel_type: KernelType) -> Callable[..., None]:
    loop = build_loop(kernel_type, lanes_for(kernel_type))

    def live(
        tables: KernelTables, plan: Plan, jobs: Jobs, lived: Lived, own: Lanes, workspace: Workspace, stop: Flags
    ) -> None:
        for first in range(0, len(jobs.keys), len(own.lanes)):
            loop(
                tables, plan, jobs, lived, own, workspace, (first, min(len(own.lanes), len(jobs.keys) - first), 0), stop
            )
            if stop[0]:
                return

    return kernel(live, variant=f"{kernel_type.learner.layout} {kernel_type.actions} {kernel_type.episodic}")
