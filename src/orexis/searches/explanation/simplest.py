"""The simplest reward that is as good as the winner: fewest weights first, then round numbers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.tabular.agent import Agent
from orexis.core.estimate import Estimate
from orexis.core.result import counted
from orexis.searches.explanation.ablation import Ablation
from orexis.searches.judge import Judge, reweighted
from orexis.searches.objectives import advantage
from orexis.searches.space import significant
from orexis.simulation.compiled.candidates import Candidates

_MARGINS = np.array([0.01, 0.1])  # of the winner's score; between these, what the lifetimes can resolve
_MOST_GROUPS = 12  # of weights that are changed together
_CONFIRMING = 0.4  # of the allowance

Weights = NDArray[np.float64]


@dataclass(frozen=True)
class Simplest:
    """Its `loss` to the winner is under `margin`, at 95%. If nothing simpler passed, it is the winner itself."""

    reward: tuple[float, ...]
    agent: Agent
    fitness: Estimate
    loss: Estimate
    margin: float
    simpler: bool
    lifetimes: int

    @property
    def verdict(self) -> str:
        if not self.simpler:
            return f"No simpler reward could be shown to come within {self.margin:g} of the winner."
        gain = Estimate(-self.loss.value, -self.loss.high, -self.loss.low)
        change = f"gains {gain}" if gain.value > 0 else f"loses {self.loss}"
        return (
            f"A simpler reward, with {counted(int(np.count_nonzero(self.reward)), 'weight')}, comes within "
            f"{self.margin:g} of the winner: it {change}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "reward": list(self.reward),
            "agent": self.agent.model_dump(mode="json"),
            "fitness": self.fitness.to_dict(),
            "loss": self.loss.to_dict(),
            "margin": self.margin,
            "simpler": self.simpler,
            "lifetimes": self.lifetimes,
        }


def simplify(
    judge: Judge, winner: Candidates, baseline: Candidates, ablation: Ablation | None, allowance: float
) -> Simplest:
    """Keeps each change that seems to cost under half the margin, then confirms the outcome on other lifetimes."""
    weights = winner.weights[0]
    confirming = judge.fresh(_CONFIRMING * allowance / 3)
    confirmed = judge.live(winner, confirming)
    achieved = judge.score(confirmed)
    # Twice the half-width of a difference between two such scores, so that a true equal usually passes.
    resolvable = math.sqrt(2) * (achieved.high - achieved.low)
    margin = float(f"{np.clip(resolvable, *(_MARGINS * abs(achieved.value))):.2g}")

    losses = {each.index: each.loss for each in ablation.weights} if ablation else {}
    used: list[int] = np.flatnonzero(weights).tolist()
    spare = [index for index in used if index not in losses or losses[index].low <= margin]
    spare.sort(key=lambda index: (losses[index].value if index in losses else -math.inf, abs(weights[index])))
    changes = list(_changes(weights, spare))
    choosing = judge.fresh((1 - _CONFIRMING) * allowance / (len(changes) + 2))
    reference, chain = judge.live(winner, choosing), [winner]

    def keep_if_as_good(rival: Candidates) -> None:
        if judge.loss(reference, rival, choosing).value <= margin / 2:
            chain.append(rival)

    paid = np.where(judge.engine.can_fire, baseline.weights[0], 0)
    if np.count_nonzero(paid) < len(used) - len(spare):
        keep_if_as_good(reweighted(baseline, paid))
    for change in changes:
        changed = change(chain[-1].weights[0])
        if not np.array_equal(changed, chain[-1].weights[0]):
            keep_if_as_good(reweighted(chain[-1], changed))

    # If the simplest fails, one that is halfway there gets a chance.
    found, lives = winner, confirmed
    for place in sorted({len(chain) - 1, len(chain) // 2} - {0}, reverse=True):
        tried = judge.live(chain[place], confirming)
        if advantage(judge.objective, confirmed, tried).high <= margin:
            found, lives = chain[place], tried
            break
    loss = Estimate(0.0, 0.0, 0.0) if found is winner else advantage(judge.objective, confirmed, lives)
    reward, agent = tuple(found.weights[0].tolist()), found.agent(0, judge.engine.task.agent)
    return Simplest(reward, agent, judge.score(lives), loss, margin, found is not winner, len(confirming))


def _changes(weights: Weights, spare: list[int]) -> Iterator[Callable[[Weights], Weights]]:
    """Each `spare` weight to 0; the largest to ±1 and all to two figures; then each to one figure."""
    for group in _groups(spare):
        yield partial(_rounded, group, 0)
    yield lambda now: significant(now / (np.abs(now).max() or 1), 4)
    yield lambda now: significant(now, 2)
    for group in _groups(np.flatnonzero(weights).tolist()):
        yield partial(_rounded, group, 1)


def _groups(indices: list[int]) -> list[NDArray[np.intp]]:
    return np.array_split(np.array(indices), min(len(indices), _MOST_GROUPS)) if indices else []


def _rounded(group: NDArray[np.intp], figures: int, weights: Weights) -> Weights:
    changed = weights.copy()
    changed[group] = significant(weights[group], figures) if figures else 0
    return changed
