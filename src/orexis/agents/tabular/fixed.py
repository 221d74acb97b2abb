"""Agents that follow one rule all their lives, to compare learners with."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, StrictInt

from orexis.agents.tabular.agent import Agent, Memory, rows
from orexis.agents.tabular.choosing import draw_action
from orexis.core.compiling import inlined
from orexis.core.errors import InputError
from orexis.core.settings import Number, Probability
from orexis.worlds.world import Sizes

ActionNumber = Annotated[StrictInt, Field(ge=0)]


class FixedRule(Agent):
    """Its memory holds the chances of its next action, which a subclass sets. They start out even."""

    def memory(self, sizes: Sizes) -> Memory:
        return rows(1, chances=(float, sizes.actions), place=int)

    def begin(self, memory: Memory, key: np.uint64) -> None:
        _lean(memory, 0, 1 / len(memory[0]["chances"]))

    def act(self, memory: Memory, o_t: int, uniform: float) -> int:
        return draw_action(memory[0]["chances"], uniform)

    def probabilities(self, memory: Memory, o_t: int, out: Any) -> None:
        for a in range(len(memory[0]["chances"])):
            out[a] = memory[0]["chances"][a]

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        pass

    def policy(self, memory: Memory) -> np.uint64:
        return np.uint64(0)


class Random(FixedRule):
    kind: str = "random"


class Constant(FixedRule):
    kind: str = "constant"
    action: ActionNumber = 0

    def memory(self, sizes: Sizes) -> Memory:
        _check_action("agent.action", self.action, sizes.actions)
        return super().memory(sizes)

    def begin(self, memory: Memory, key: np.uint64) -> None:
        _lean(memory, self.action, 1.0)


class OpenLoop(FixedRule):
    """Repeats `plan` whatever it sees. With chance `epsilon`, a step's action is drawn from all of them instead."""

    exploration: ClassVar[str | None] = "epsilon"

    kind: str = "open-loop"
    plan: Annotated[tuple[ActionNumber, ...], Field(min_length=1)] = (0, 1)
    epsilon: Probability = 0.0

    def memory(self, sizes: Sizes) -> Memory:
        _check_action("agent.plan", max(self.plan), sizes.actions)
        return super().memory(sizes)

    def begin(self, memory: Memory, key: np.uint64) -> None:
        _follow_plan(self, memory, 0)

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _follow_plan(self, memory, (memory[0]["place"] + 1) % len(self.plan))


class WinStayLoseShift(FixedRule):
    """Repeats an action whose reward was above `aspiration`, and else takes another. A `lapse` does the opposite."""

    exploration: ClassVar[str | None] = "lapse"

    kind: str = "win-stay-lose-shift"
    aspiration: Number = 0.0
    lapse: Probability = 0.0

    def learn(self, memory: Memory, o_tm1: int, a_tm1: int, r_t: float, discount_t: float, o_t: int) -> None:
        _lean(memory, a_tm1, 1 - self.lapse if r_t > self.aspiration else self.lapse)


@inlined
def _lean(memory: Memory, action: int, chance: float) -> None:
    """Gives `action` this chance, and the others equal shares of the rest."""
    chances = memory[0]["chances"]
    for a in range(len(chances)):
        chances[a] = (1 - chance) / max(len(chances) - 1, 1)
    chances[action] = chance if len(chances) > 1 else 1.0


@inlined
def _follow_plan(agent: OpenLoop, memory: Memory, place: int) -> None:
    memory[0]["place"] = place
    _lean(memory, agent.plan[place], 1 - agent.epsilon + agent.epsilon / len(memory[0]["chances"]))


def _check_action(setting: str, action: int, actions: int) -> None:
    if action >= actions:
        raise InputError(f"{setting} can't have {action}: this world's actions are numbered from 0 to {actions - 1}.")
