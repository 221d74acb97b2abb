"""Whether the winner holds in worlds that its search never saw."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from orexis.core.errors import InputError, whole_number
from orexis.core.estimate import Estimate, mean_of
from orexis.core.result import counted
from orexis.searches.judge import Judge
from orexis.searches.objectives import Lives, advantage
from orexis.simulation.compiled.candidates import Candidates
from orexis.worlds.world import Family


@dataclass(frozen=True)
class Unseen:
    """Scores over the unseen worlds, which were `held_out` of the family or come with it. `worlds` has differences."""

    held_out: bool
    objective: str
    best: Estimate
    baseline: Estimate
    difference: Estimate
    worlds: Mapping[str, Estimate]
    lifetimes: int

    @property
    def verdict(self) -> str:
        where = f"In {counted(len(self.worlds), 'world')} that the search never saw, the winner earns {self.best}"
        where += " at worst" if self.objective == "worst" else ""
        if self.difference.low > 0:
            return f"{where}, and still beats the baseline, by {self.difference}."
        if self.difference.high < 0:
            return f"{where}, and loses to the baseline: the difference is {self.difference}."
        return f"{where}, and can't be told from the baseline: the difference is {self.difference}."

    def to_dict(self) -> dict[str, Any]:
        scores = {name: getattr(self, name).to_dict() for name in ("best", "baseline", "difference")}
        worlds = [{"name": name, "difference": each.to_dict()} for name, each in self.worlds.items()]
        return {"held_out": self.held_out, **scores, "worlds": worlds, "lifetimes": self.lifetimes}


def split(family: Family, hold_out: int, seed: int) -> tuple[Family, Family | None]:
    """The worlds to search, and `hold_out` others drawn at random."""
    count = len(family.worlds)
    if hold_out and count == 1:
        raise InputError("This family has only one world, so none can be held out.")
    if not whole_number("hold_out", hold_out, 0, count - 1):
        return family, None
    held = np.random.default_rng([seed, 2]).permutation(count) < hold_out
    searched, kept = (
        replace(
            family,
            worlds=tuple(family.worlds[i] for i in np.flatnonzero(part)),
            weights=family.weights and tuple(family.weights[i] for i in np.flatnonzero(part)),
        )
        for part in (~held, held)
    )
    return searched, kept


def try_unseen(
    judge: Judge, winner: Candidates, baseline: Candidates, held_out: Family | None, allowance: float
) -> Unseen | None:
    family = judge.engine.task.family
    worlds = held_out.worlds if held_out else tuple(family.unseen())
    if not worlds:
        return None
    judge = judge.in_family(held_out or Family(worlds, family.life, family.unseen_weights))
    lifetimes = judge.fresh(allowance / 2)
    ours, theirs = judge.live(winner, lifetimes), judge.live(baseline, lifetimes)
    scores = judge.score(ours), judge.score(theirs), advantage(judge.objective, ours, theirs)
    differences = by_world(judge.engine.task.family, ours - theirs)
    return Unseen(held_out is not None, judge.objective, *scores, differences, len(lifetimes))


def by_world(family: Family, lives: Lives) -> dict[str, Estimate]:
    """The mean in each world that has enough lives for an interval."""
    samples = {world.name: lives.fitness[lives.born_in == i] for i, world in enumerate(family.worlds)}
    return {name: mean_of(sample) for name, sample in samples.items() if len(sample) > 1}
