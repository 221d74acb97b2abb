"""The candidates that a search may try, as points of the unit cube."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.tasks.task import Task

_PRINTED = 4  # significant figures, so that the candidate a user copies from a report is the one that was confirmed
_DROWNING, _DWARFING = 10, 100  # how much more than fitness a feature may pay, and fitness than any feature


@dataclass(frozen=True, eq=False)
class SearchSpace:
    """A coordinate for each row of `directions`, which a reward mixes from −1 to 1, then one for each setting."""

    task: Task
    directions: NDArray[np.float64]

    @classmethod
    def of_all_rewards(cls, engine: Engine) -> Self:
        """Weights that can never be paid stay at 0."""
        return cls(engine.task, np.diag(_reaches(engine))[engine.can_fire])

    @classmethod
    def of_fitness_rewards(cls, engine: Engine) -> Self:
        return cls(engine.task, np.array(engine.task.space.fitness_only, np.float64))

    @property
    def dimensions(self) -> int:
        return len(self.directions) + len(self.task.tunable)

    @property
    def signed(self) -> NDArray[np.bool_]:
        return np.arange(self.dimensions) < len(self.directions)

    def point_of(self, weights: NDArray[np.float64], positions: NDArray[np.float64]) -> NDArray[np.float64]:
        """The nearest point to each row of `weights`, with the learner's settings at `positions`."""
        mixes = (weights @ np.linalg.pinv(self.directions)).round(12).clip(-1, 1)
        return np.hstack([(mixes + 1) / 2, np.tile(positions, (len(mixes), 1))])

    def at(self, points: NDArray[np.float64]) -> Candidates:
        mixes, positions = np.hsplit(points, [len(self.directions)])
        settings = self.task.agent.records(len(points))
        for (name, values), position in zip(self.task.tunable.items(), positions.T, strict=True):
            settings[name] = significant(values.at(position), _PRINTED)
        return Candidates(significant((2 * mixes - 1) @ self.directions, _PRINTED), settings)


def _reaches(engine: Engine) -> NDArray[np.float64]:
    """How far each weight may go. That is 1, unless its unit would let it drown the others, as in fitness of 0.001."""
    space, features = engine.task.space, engine.tables.features
    sizes, itself = np.where(space.is_tracked, 1, np.abs(features).max(axis=0)), np.array(space.named.get("fitness", 0))
    if not itself.any() or not (others := sizes[(itself == 0) & (sizes > 0)]).size:
        return np.ones(len(sizes))
    from_fitness = np.abs(features @ itself).max() / np.abs(itself).max()
    most = np.where(
        itself == 0, np.where(sizes > _DROWNING * from_fitness, from_fitness, np.inf), _DWARFING * others.max()
    )
    return np.asarray(np.minimum(most / np.where(sizes > 0, sizes, 1), 1)) if from_fitness else np.ones(len(sizes))


def significant(values: NDArray[np.float64], figures: int) -> NDArray[np.float64]:
    scale = 10.0 ** np.clip(figures - 1 - np.floor(np.log10(np.where(values == 0, 1, np.abs(values)))), 0, 22)
    return np.asarray(np.round(values * scale) / scale + 0.0)
