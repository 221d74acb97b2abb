"""Lives jobs on a GPU, one to a thread, through Numba's CUDA target."""

import logging
import warnings
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
from numba import cuda

from orexis.core.arrays import Flags
from orexis.core.errors import InputError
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

_THREADS_A_BLOCK = 64
_MOST_LIVES = 2**18  # about as many as the largest GPUs run at once
_SHARE_OF_MEMORY = 0.5


class Gpu:
    """One task's tables, on the device."""

    def __init__(self, packed: PackedTask) -> None:
        if not cuda.is_available():
            raise InputError(
                "No CUDA GPU was found, or its driver isn't installed. Leave out the device to use the CPU."
            )
        self._packed, self._tables = packed, _sent(packed.tables)

    @cached_property
    def most_jobs(self) -> int:
        free = cuda.current_context().get_memory_info()[0]
        return int(max(min(_MOST_LIVES, _SHARE_OF_MEMORY * free / self._packed.bytes_a_life), 1))

    def live(self, wanted: Wanted, jobs: Jobs) -> Lived:
        count = len(jobs.keys)
        plan, given, lived, stop = _sent((wanted.plan, jobs, wanted.blank(count), np.zeros(1, np.bool_)))
        workspace = self._packed.workspace(max(count, 1), cuda.device_array)
        kernel = build_kernel(self._packed.kernel_type, jobs.settings.dtype)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*Grid size")  # a small batch can't fill the device
            kernel[count // _THREADS_A_BLOCK + 1, _THREADS_A_BLOCK](self._tables, plan, given, lived, workspace, stop)
        return Lived(*(each.copy_to_host() for each in lived))


@cache
def build_kernel(kernel_type: KernelType, settings: np.dtype[Any]) -> Any:
    logging.getLogger("orexis").info("Compiling for the GPU.")
    return cuda.jit(device_code(kernel_type, settings))


def device_code(kernel_type: KernelType, settings: np.dtype[Any]) -> Callable[..., None]:
    loop, lane = build_loop(kernel_type, 1), lane_type(1)

    def live(tables: KernelTables, plan: Plan, jobs: Jobs, lived: Lived, workspace: Workspace, stop: Flags) -> None:
        job = cuda.grid(1)
        if job < len(jobs.keys):
            # Local arrays of one entry can stay in registers.
            own = Lanes(cuda.local.array(1, lane), cuda.local.array(1, settings))
            loop(tables, plan, jobs, lived, own, workspace, (job, 1, job), stop)

    return live


def _sent(thing: Any) -> Any:
    """The same tuples, with each array on the device."""
    if isinstance(thing, np.ndarray):
        return cuda.to_device(thing)
    if isinstance(thing, tuple):
        parts = [_sent(each) for each in thing]
        return type(thing)(*parts) if hasattr(thing, "_fields") else tuple(parts)
    return thing
