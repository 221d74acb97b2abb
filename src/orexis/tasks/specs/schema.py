"""The keys of a spec."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from orexis.core.errors import InputError
from orexis.core.settings import Probability
from orexis.tasks.specs.keys import Section
from orexis.worlds.grid import MOVES
from orexis.worlds.world import MOST_STEPS


def as_formula(value: object) -> str:
    """Any value can stand for a formula. A table says that each of its keys has the given value."""
    if isinstance(value, dict):
        return " and ".join(f"({name}) == ({as_formula(each)})" for name, each in value.items()) or "true"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_formula, value))}]"
    if not isinstance(value, str | int | float | np.number | np.bool_) or not str(value).strip():
        raise InputError(f"It should be a number, true, false or a formula in quotes, not {str(value)!r}.")
    return str(value)


def _as_lines(value: object) -> object:
    return "\n".join(value) if isinstance(value, list) and all(isinstance(each, str) for each in value) else value


def _as_whole(value: object) -> object:
    """TOML reads 1e6 as a float."""
    return int(value) if isinstance(value, np.integer) or (isinstance(value, float) and value.is_integer()) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else list(value) if isinstance(value, tuple) else value


def _as_table(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: value if isinstance(value, dict) else {key: value})


Formula = Annotated[str, BeforeValidator(as_formula)]
Drawing = Annotated[str, BeforeValidator(_as_lines)]
Count = Annotated[int, Field(ge=1, le=MOST_STEPS), BeforeValidator(_as_whole)]
Names = Annotated[list[str], BeforeValidator(_as_list)]


class WorldSection(Section):
    map: Drawing | None = None
    actions: Names = Field(default=list(MOVES))
    start: Formula | None = None
    slip: Probability = 0.0
    slip_to: Literal["stay", "sideways", "any"] = "stay"
    sees: Names | None = None
    steps: Count | None = None
    episodes: Count | None = None
    episode_steps: Count | None = None
    test_episodes: Annotated[int, Field(ge=0, le=MOST_STEPS)] = 0


class Layout(Section):
    map: Drawing
    name: str | None = None
    weight: Annotated[float, Field(gt=0)] = 1.0


class Object(Section):
    """It fills every cell with one of the marks in `mark`, or is dealt to `count` of those marked as in `among`."""

    mark: str = ""
    among: str = ""
    count: Count = 1


class Variable(Section):
    start: Formula | None = None
    values: Annotated[list[Any], Field(min_length=1)] | None = None


class Effect(Section):
    set: dict[str, Formula] = Field(default={})
    fitness: Formula | None = None
    end: bool = False


class Outcome(Effect):
    chance: Formula


class Rule(Effect):
    action: Names | None = None
    at: Formula | None = None
    when: Formula | None = None
    from_step: Count = 1
    until_step: Count = MOST_STEPS
    chance: Formula | None = None
    outcomes: list[Outcome] | None = None


class RewardSection(Section):
    features: Annotated[list[Any], BeforeValidator(_as_list)] | None = None
    named: dict[str, list[float]] = Field(default={})


class Spec(Section):
    elsewhere: ClassVar[Mapping[str, str]] = {
        **dict.fromkeys(WorldSection.model_fields, "[world]"),
        **dict.fromkeys(RewardSection.model_fields, "[reward]"),
    }

    name: str | None = None
    world: WorldSection = Field(default_factory=WorldSection)
    layouts: list[Layout] = Field(default=[])
    unseen: list[Layout] = Field(default=[])
    objects: dict[str, Annotated[Object, _as_table("mark")]] = Field(default={})
    variables: dict[str, Annotated[Variable, _as_table("start")]] = Field(default={})
    definitions: dict[str, Formula] = Field(default={})
    rules: list[Rule] = Field(default=[])
    agent: dict[str, Any] = Field(default={})
    reward: RewardSection = Field(default_factory=RewardSection)
