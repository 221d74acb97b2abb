"""Which of the winner's weights matter: what is lost when each alone is set to 0."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from orexis.core.estimate import Estimate
from orexis.searches.judge import Judge, reweighted
from orexis.simulation.compiled.candidates import Candidates

_ALWAYS_AFFORDABLE = 12  # weights
_FEWEST_LIFETIMES = 24


@dataclass(frozen=True)
class Removal:
    name: str
    index: int
    weight: float
    loss: Estimate

    @property
    def matters(self) -> bool:
        return self.loss.low > 0

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "weight": self.weight, "loss": self.loss.to_dict(), "matters": self.matters}


@dataclass(frozen=True)
class Ablation:
    """`weights` runs from the greatest loss down. The smallest are `untested` if there are too many to afford."""

    weights: tuple[Removal, ...]
    untested: int
    lifetimes: int

    @property
    def verdict(self) -> str:
        if not self.weights:
            return "Every weight of the winner is 0."
        count = sum(each.matters for each in self.weights)
        rest = f" The {self.untested:,} smallest weren't tested." if self.untested else ""
        if not count:
            return f"No weight measurably matters alone, on {self.lifetimes:,} lifetimes each.{rest}"
        first = next(each for each in self.weights if each.matters)
        return (
            f"{count} of {len(self.weights)} weights measurably {'matters' if count == 1 else 'matter'}. The most is "
            f"lost without that for {first.name}: {first.loss}.{rest}"
        )

    def to_dict(self) -> dict[str, Any]:
        weights = [each.to_dict() for each in self.weights]
        return {"weights": weights, "untested": self.untested, "lifetimes": self.lifetimes}


def ablate(judge: Judge, winner: Candidates, allowance: float) -> Ablation:
    weights, names = winner.weights[0], judge.engine.task.space.names
    used = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
    tested = used[: max(int(allowance / _FEWEST_LIFETIMES), _ALWAYS_AFFORDABLE)].tolist()
    lifetimes = judge.fresh(allowance / (len(tested) + 1))
    whole, removals = judge.live(winner, lifetimes), []
    for index in tested:
        without = reweighted(winner, np.where(np.arange(len(weights)) == index, 0, weights))
        removals.append(Removal(names[index], index, float(weights[index]), judge.loss(whole, without, lifetimes)))
    return Ablation(tuple(sorted(removals, key=lambda each: -each.loss.value)), len(used) - len(tested), len(lifetimes))
