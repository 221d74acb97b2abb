"""What a designer chooses: a reward, and the learner's settings."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orexis.agents.tabular.agent import Agent


@dataclass(frozen=True, eq=False)
class Candidates:
    """A row of `weights` and a record of `settings` for each candidate."""

    weights: NDArray[np.float64]
    settings: NDArray[np.void]

    @classmethod
    def one(cls, weights: NDArray[np.float64], agent: Agent) -> Self:
        return cls(weights[np.newaxis].copy(), agent.records(1))

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, chosen: NDArray[np.int64]) -> Self:
        return type(self)(self.weights[chosen], self.settings[chosen])

    def agent(self, index: int, template: Agent) -> Agent:
        """Candidate `index`'s learner. What isn't a number comes from `template`."""
        record = self.settings[index]
        names = set(record.dtype.names or ()).difference(template.derived)
        return template.changed("agent", {name: record[name].tolist() for name in names})
