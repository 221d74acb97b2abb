"""All that living a task's lives needs, as arrays and classes alone, so that it can be sent to another machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orexis.core.fingerprint import fingerprint
from orexis.simulation.compiled.kernel import (
    STEP,
    FeatureTables,
    Jobs,
    KernelTables,
    KernelType,
    Lived,
    Plan,
    Workspace,
    WorldTables,
)
from orexis.simulation.compiled.learner_states import StateLayout
from orexis.simulation.compiled.tables import Tables
from orexis.tasks.task import Task


class Wanted(NamedTuple):
    """What is wanted of each job: the plan, and how many learned weights and traced steps."""

    plan: Plan
    learned: int = 0
    traced: int = 0

    def blank(self, jobs: int) -> Lived:
        columns = int(self.plan.column.max()) + 1
        return Lived(np.zeros((jobs, columns)), np.zeros((jobs, self.learned)), np.zeros((jobs, self.traced), STEP))


@dataclass(frozen=True, eq=False)
class PackedTask:
    kernel_type: KernelType
    tables: KernelTables
    layout: StateLayout

    @classmethod
    def of(cls, task: Task, tables: Tables) -> Self:
        layout = StateLayout.of(task)
        episodic = task.family.life.episode_steps is not None or not tables.events["discount"].all()
        world = WorldTables(tables.offsets, tables.outcomes, tables.seen, tables.events)
        features = FeatureTables(tables.features, tables.births, np.flatnonzero(task.space.is_tracked))
        return cls(KernelType(layout.type, len(task.family.actions), episodic), KernelTables(world, features), layout)

    @cached_property
    def digest(self) -> str:
        return f"{fingerprint(self.kernel_type, self.tables)} {self.layout.arrays}"

    @property
    def bytes_a_life(self) -> int:
        return self.layout.bytes + 8 * (sum(self._widths) + len(self.layout.type.trackers))

    def workspace(self, lives: int, allocate: Callable[..., NDArray[Any]] = np.empty) -> Workspace:
        rewards, untried = (allocate((lives, width), np.float64) for width in self._widths)
        return Workspace(self.layout.allocate(lives, allocate), rewards, untried)

    @property
    def _widths(self) -> tuple[int, int]:
        return len(self.tables.features.of_events), self.tables.features.births.untried.shape[1]


def no_jobs(task: Task) -> Jobs:
    weights = np.zeros((0, len(task.space.names)))
    return Jobs(weights, task.agent.records(0), np.zeros(0, np.uint64), np.zeros(0, np.int64))
