"""All that living a task's lives needs, as arrays and classes alone, so that it can be sent to another machine."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from orexis.core.fingerprint import fingerprint
from orexis.simulation.compiled.kernel import STEP, Jobs, Lived, Plan, Recipe, Room
from orexis.simulation.compiled.minds import Part, as_words, layout_of, parts_of, size_of
from orexis.simulation.compiled.tables import Tables
from orexis.tasks.task import Task


class Order(NamedTuple):
    """What is wanted of each job: the plan, and how many learned weights and traced steps."""

    plan: Plan
    learned: int = 0
    traced: int = 0

    def blank(self, jobs: int) -> Lived:
        columns = int(self.plan.column.max()) + 1
        return Lived(np.zeros((jobs, columns)), np.zeros((jobs, self.learned)), np.zeros((jobs, self.traced), STEP))


@dataclass(frozen=True, eq=False)
class Kit:
    recipe: Recipe
    tables: tuple[Any, Any]  # the world's, and the features'
    parts: list[Part]

    @classmethod
    def of(cls, task: Task, tables: Tables) -> Self:
        parts, trackers = parts_of(task), tuple(type(tracker) for tracker in task.space.trackers)
        episodic = task.family.life.episode_steps is not None or not tables.events["discount"].all()
        layout = layout_of(task, parts)
        world = tables.offsets, tables.outcomes, tables.seen, tables.events
        features = tables.features, tables.births, np.flatnonzero(task.space.is_tracked)
        return cls(
            Recipe(type(task.agent), trackers, len(task.family.actions), episodic, layout), (world, features), parts
        )

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.recipe[:4], self.tables)

    @property
    def bytes_a_life(self) -> int:
        return size_of(self.parts) + 8 * sum(self._widths)

    def room(self, lives: int, allocate: Callable[..., Any] = np.empty) -> Room:
        memory, *tracked = (allocate((lives, *shape), dtype) for shape, dtype in self.parts)
        rows = (allocate((lives, width), np.float64) for width in self._widths)
        return Room(memory, tuple(tracked), as_words([memory, *tracked]), *rows)

    @property
    def _widths(self) -> tuple[int, int, int]:
        of_events, births, tracked_columns = self.tables[1]
        return len(of_events), len(tracked_columns), births.untried.shape[1]


def no_jobs(task: Task) -> Jobs:
    weights = np.zeros((0, len(task.space.names)))
    return Jobs(weights, task.agent.records(0), np.zeros(0, np.uint64), np.zeros(0, np.int64))
