"""The options of a built-in world, which users set as `world.NAME`."""

from abc import abstractmethod
from numbers import Real
from typing import Annotated

from pydantic import BeforeValidator, Field

from orexis.core.settings import Settings
from orexis.worlds.world import MOST_STEPS, Family

# TOML reads 1e6 as a float, so whole floats are let in; `true` and "5" are not.
Steps = Annotated[
    int,
    Field(ge=1, le=MOST_STEPS),
    BeforeValidator(lambda value: value if isinstance(value, Real) and not isinstance(value, bool) else None),
]


class WorldOptions(Settings):
    @abstractmethod
    def family(self) -> Family: ...
