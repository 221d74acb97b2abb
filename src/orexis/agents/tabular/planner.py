"""The planner of Singh, Lewis, Barto and Sorg 2010: it learns a model by counting, and is told its reward."""

from collections.abc import Callable
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, StrictInt, model_validator

from orexis.agents.tabular.agent import Memory, Planning, PlanningAgent, rows
from orexis.agents.tabular.choosing import Greedy, Softmax, Value, stick_to
from orexis.agents.tabular.planning import MOST_SOLVED, planning_rules
from orexis.core.compiling import inlined
from orexis.core.settings import Number, Probability
from orexis.worlds.world import Sizes

MOST_DEPTH = 1_000
MOST_GAMMA = 0.9999


class ModelLearner(PlanningAgent):
    """Counts where each action led from each observation. An untried action is taken to lead nowhere."""

    derived: ClassVar[tuple[str, ...]] = ("horizon",)

    depth: Annotated[StrictInt, Field(ge=0, le=MOST_DEPTH)] | Literal["full"] = "full"
    tolerance: Annotated[Number, Field(ge=1e-12)] = 0.001

    @model_validator(mode="after")
    def _converges(self) -> Self:
        if self.depth == "full" and self.gamma > MOST_GAMMA:
            raise ValueError(f"a planner of full depth needs a gamma of at most {MOST_GAMMA}")
        return self

    @property
    def horizon(self) -> int:
        return -1 if self.depth == "full" else self.depth

    @staticmethod
    def planning(tracked_reward: Callable[..., float]) -> Planning:
        return planning_rules(tracked_reward)

    def memory(self, sizes: Sizes) -> Memory:
        each, branches = sizes.actions, (sizes.actions, sizes.successors)
        is_solved = self.depth == "full" and sizes.observations <= MOST_SOLVED
        return rows(
            sizes.observations,
            q=(float, each),
            v=float,
            reward=(float, each),  # expected at the coming step
            reached=(np.uint32, branches),
            onward=(float, branches),  # the chance of going on from there, discounted
            chance=(float, branches),
            times=(float, branches),
            endings=(float, branches),
            width=(np.uint32, each),
            visits=(float, each),
            paid=(float, each),  # the mean of the reward's fixed part
            equation=(float, sizes.observations + 1 if is_solved else 1),
            greedy=(
                np.uint32,
                max(self.horizon, 0) // 8 * 8 + 8,
            ),  # by depth; rounded up, so that depths share a kernel
            is_settled=np.uint32,
            chances=(float, each),
            last=int,
        )

    def effort(self, sizes: Sizes) -> float:
        sweeps = 6 if self.depth == "full" else self.depth + 1
        return 2 + sweeps * sizes.observations * sizes.actions * min(sizes.successors, 3) / 10

    def begin(self, memory: Memory, key: np.uint64) -> None:
        for o in range(len(memory)):
            row = memory[o]
            for a in range(len(row["q"])):
                row["reached"][a, 0], row["chance"][a, 0], row["onward"][a, 0], row["width"][a] = o, 1.0, self.gamma, 1


class Planner(ModelLearner, Greedy):
    kind: str = "planner"
    epsilon: Probability = 0.0

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _count(self, memory[o_tm1], a_tm1, r_t, discount_t, o_t)


class SoftmaxPlanner(ModelLearner, Softmax):
    kind: str = "softmax-planner"
    beta: Annotated[Value, Field(ge=0)] = 100.0

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _count(self, memory[o_tm1], a_tm1, r_t, discount_t, o_t)
        stick_to(self, memory, a_tm1)


@inlined
def _count(agent: ModelLearner, row: np.void, a: int, r_t: float, discount_t: float, o_t: int) -> None:
    k, width = 0, row["width"][a] if row["visits"][a] else 0
    while k < width and row["reached"][a, k] != o_t:
        k += 1
    row["reached"][a, k], row["width"][a] = o_t, max(width, k + 1)
    row["times"][a, k] += 1
    row["endings"][a, k] += 1 - discount_t
    row["visits"][a] += 1
    row["paid"][a] = r_t if width == 0 else row["paid"][a] + (r_t - row["paid"][a]) / row["visits"][a]
    for j in range(row["width"][a]):
        row["chance"][a, j] = row["times"][a, j] / row["visits"][a]
        row["onward"][a, j] = agent.gamma * ((row["times"][a, j] - row["endings"][a, j]) / row["visits"][a])
