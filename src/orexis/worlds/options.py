"""The options of a built-in world, which users set as `world.NAME`."""

from abc import abstractmethod
from typing import Annotated

from pydantic import Field

from orexis.core.settings import Settings
from orexis.worlds.world import MOST_STEPS, Family

Steps = Annotated[int, Field(ge=1, le=MOST_STEPS)]


class WorldOptions(Settings):
    @abstractmethod
    def family(self) -> Family: ...
