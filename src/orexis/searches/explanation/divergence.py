"""Whether the winner's reward and its fitness come apart: between worlds, between lives, or within a life."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.estimate import Estimate
from orexis.searches.explanation.unseen import by_world
from orexis.searches.judge import Judge
from orexis.searches.objectives import Lives, critical, share
from orexis.simulation.compiled.candidates import Candidates

_STRETCHES = 10
_BARELY_RELATED = 0.4  # of discord
_MOST_NAMED = 6  # worlds
_MOST_STEPS = 10**7  # of a life, to follow
_STEPS_IN_MEMORY = 2 * 10**6
_MOST_LIFETIMES = 600


@dataclass(frozen=True)
class Stretch:
    """Reward and fitness a step, from step `first` to `last`."""

    first: int
    last: int
    reward: Estimate
    fitness: Estimate

    def __str__(self) -> str:
        return f"steps {self.first:,} to {self.last:,}"

    def to_dict(self) -> dict[str, Any]:
        rates = {"reward": self.reward.to_dict(), "fitness": self.fitness.to_dict()}
        return {"first": self.first, "last": self.last, **rates}


@dataclass(frozen=True)
class Divergence:
    """`worlds` has the winner's lead over the baseline in each, and it `loses_in` those where that is surely negative.

    `discord` is the share of pairs of lives, in one world, of which the one with more reward has less fitness.
    A `reversal` is a stretch that collects more reward and less fitness than a second.
    """

    worlds: Mapping[str, Estimate]
    loses_in: tuple[str, ...]
    discord: Estimate | None
    stretches: tuple[Stretch, ...]
    reversal: tuple[Stretch, Stretch] | None
    lifetimes: int

    @property
    def verdict(self) -> str:
        rest = len(self.loses_in) - _MOST_NAMED
        worlds = "; ".join(self.loses_in[:_MOST_NAMED]) + (f"; and {rest:,} more" if rest > 0 else "")
        found = [f"The winner loses to the baseline in: {worlds}."] if self.loses_in else []
        if self.reversal:
            found.append(
                f"The learner collects more reward and less fitness in {' than in '.join(map(str, self.reversal))}."
            )
        if self.discord and self.discord.low > 0.5:
            found.append("Lives with more reward tend to have less fitness.")
        elif self.discord and self.discord.low > _BARELY_RELATED:
            found.append("A life's reward says little of its fitness.")
        found = found or ["No world or stretch of life was found where reward and fitness come apart."]
        if self.discord:
            percent = Estimate(*(100 * x for x in (self.discord.value, self.discord.low, self.discord.high)))
            found.append(f"Of two lives in one world, that with more reward has less fitness {percent}% of the time.")
        return " ".join(found)

    def to_dict(self) -> dict[str, Any]:
        return {
            "worlds": [{"name": name, "difference": each.to_dict()} for name, each in self.worlds.items()],
            "loses_in": list(self.loses_in),
            "discord": self.discord and self.discord.to_dict(),
            "stretches": [each.to_dict() for each in self.stretches],
            "reversal": self.reversal and [each.to_dict() for each in self.reversal],
            "lifetimes": self.lifetimes,
        }


def diverge(judge: Judge, winner: Candidates, lead: Lives, allowance: float) -> Divergence:
    """`lead` is the winner's fitness less the baseline's, as they were confirmed."""
    family = judge.engine.task.family
    means, variances, counts = lead.by_world()
    behind = (counts > 1) & (means + critical(np.maximum(counts - 1, 1), len(counts)) * np.sqrt(variances) < 0)

    lifetimes = judge.fresh(min(allowance / 2, _MOST_LIFETIMES))
    edges, rewards, fitness = _by_stretch(judge, winner, lifetimes)
    born_in, lengths = judge.engine.worlds(lifetimes), np.diff(edges)
    rates = [
        [Lives(each, born_in, family.probabilities) for each in (table / lengths).T] for table in (rewards, fitness)
    ]
    stretches = [
        Stretch(first + 1, last, paid.mean(), earned.mean())
        for first, last, paid, earned in zip(edges, edges[1:], *rates, strict=False)
    ]
    reversal = _reversal(*rates)
    return Divergence(
        by_world(family, lead),
        tuple(family.worlds[i].name for i in np.flatnonzero(behind)),
        _discord(rewards.sum(axis=1), fitness.sum(axis=1), born_in),
        tuple(stretches),
        reversal and (stretches[reversal[0]], stretches[reversal[1]]),
        len(lifetimes),
    )


def _by_stretch(
    judge: Judge, winner: Candidates, lifetimes: range
) -> tuple[list[int], NDArray[np.float64], NDArray[np.float64]]:
    """The stretches' edges, and the reward and the fitness of each lifetime in each."""
    engine, life = judge.engine, judge.engine.task.family.life
    steps = min(life.steps, _MOST_STEPS)
    # Test episodes earn their fitness all at once, so a stretch holds whole episodes.
    grain = min(life.episode_steps or 1, steps) if life.test_episodes else 1
    edges = (np.unique(np.arange(_STRETCHES + 1) * (steps // grain) // _STRETCHES) * grain).tolist()
    block, rewards = max(_STEPS_IN_MEMORY // steps, 1), []
    for first in range(0, len(lifetimes), block):
        trace = engine.trace(winner, lifetimes[first : first + block], edges[-1])
        rewards.append(np.add.reduceat(trace["reward"], edges[:-1], axis=1))
        judge.meter.advance(len(trace))
    earned = engine.live(winner, lifetimes, edges[1:], judge.meter.advance)[0]
    return edges, np.vstack(rewards), np.diff(earned, axis=1, prepend=0)


def _discord(reward: NDArray[np.float64], fitness: NDArray[np.float64], born_in: NDArray[np.int64]) -> Estimate | None:
    """No life is in two pairs, so the pairs are independent."""
    order = np.argsort(born_in, kind="stable")
    one, other = order[: len(order) // 2 * 2].reshape(-1, 2).T
    differ = (born_in[one] == born_in[other]) & ~np.isclose(reward[one], reward[other], rtol=1e-9, atol=0)
    opposed = (reward[one] - reward[other]) * (fitness[one] - fitness[other]) < 0
    return share(int(opposed[differ].sum()), int(differ.sum())) if differ.any() else None


def _reversal(rewards: list[Lives], fitness: list[Lives]) -> tuple[int, int] | None:
    """Of the pairs of stretches that surely disagree, allowing for their number, that with the most fitness between."""
    pairs = list(permutations(range(len(rewards)), 2))
    freedom = max(len(rewards[0].fitness) - len(rewards[0].probabilities), 1)
    widening = float(critical(freedom, max(len(pairs), 1)) / critical(freedom, 1))

    def sure_lead(first: Lives, second: Lives) -> float:
        gap = (first - second).mean()
        return gap.value - widening * (gap.value - gap.low) - 1e-9 * float(np.abs(first.fitness).max())

    costs = {(i, j): sure_lead(fitness[j], fitness[i]) for i, j in pairs if sure_lead(rewards[i], rewards[j]) > 0}
    return max((pair for pair in costs if costs[pair] > 0), key=costs.__getitem__, default=None)
