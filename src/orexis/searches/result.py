"""What a search found."""

from dataclasses import dataclass
from typing import Any

from orexis.agents.agent import Agent
from orexis.core.estimate import Estimate
from orexis.core.result import Result, Summary, counted
from orexis.engine.evaluation import Evaluation
from orexis.information.measurement import Measurement


@dataclass(frozen=True)
class Milestone:
    """After a round among `candidates`, with `lifetimes` spent in all: the leader's fitness on fresh lifetimes."""

    candidates: int
    lifetimes: int
    fitness: Estimate

    def to_dict(self) -> dict[str, Any]:
        return {"candidates": self.candidates, "lifetimes": self.lifetimes, "fitness": self.fitness.to_dict()}


@dataclass(frozen=True, eq=False)
class Contender:
    """The winner of one race. `recorded` has the rates from a log of a few of its lives."""

    confirmed: Evaluation
    milestones: tuple[Milestone, ...]
    recorded: Measurement

    @property
    def reward(self) -> tuple[float, ...]:
        return self.confirmed.reward

    @property
    def agent(self) -> Agent:
        return self.confirmed.agent

    @property
    def fitness(self) -> Estimate:
        return self.confirmed.fitness

    def to_dict(self) -> dict[str, Any]:
        progress = [milestone.to_dict() for milestone in self.milestones]
        return self.confirmed.outcome_to_dict() | {"progress": progress, "recorded": self.recorded.to_dict()}


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult(Result):
    """`baseline` is the best reward of fitness alone, and `difference` is `best`'s fitness less its."""

    method: str
    candidates: int
    best: Contender
    baseline: Contender
    difference: Estimate

    @property
    def lifetimes(self) -> int:
        """Those spent on choosing `best`."""
        return self.best.milestones[-1].lifetimes

    @property
    def verdict(self) -> str:
        if not any(each.confirmed.fitness_by_lifetime.any() for each in (self.best, self.baseline)):
            return "Neither winner earned any fitness, so these rewards are arbitrary. Is the life long enough?"
        if self.best is self.baseline:
            return "Every reward in this world depends on fitness alone, so the best is also the baseline."
        if self.difference.low > 0:
            return f"The best reward earns {self.difference} more fitness than the best reward of fitness alone."
        if self.difference.high < 0:
            return (
                f"The search found no reward as good as the baseline: the difference is {self.difference}. "
                "Use the baseline, or search more candidates."
            )
        return f"The best reward and the baseline can't be told apart: the difference is {self.difference}."

    def to_dict(self) -> dict[str, Any]:
        confirmed = self.best.confirmed
        return confirmed.task.to_dict() | {
            "method": self.method,
            "seed": confirmed.seed,
            "candidates": self.candidates,
            "lifetimes": self.lifetimes,
            "confirmation_lifetimes": confirmed.lifetimes,
            "difference": self.difference.to_dict(),
            "best": self.best.to_dict(),
            "baseline": self.baseline.to_dict(),
        }

    def summary(self) -> Summary:
        both, confirmed = (self.best, self.baseline), self.best.confirmed
        return Summary(
            f"The best reward for {confirmed.task.name}",
            [
                ["", "Best", "Baseline"],
                ["Fitness [95% interval]", *(str(each.fitness) for each in both)],
                *(
                    [f"Reward for {name}", *(f"{each.confirmed.terms[name]:+g}" for each in both)]
                    for name in confirmed.terms
                ),
                *(
                    [f"Learner's {name}", *(f"{getattr(each.agent, name):g}" for each in both)]
                    for name in confirmed.agent.tunable
                ),
                ["Plasticity, bits a step", *(str(each.recorded.plasticity) for each in both)],
                ["Empowerment, bits a step", *(str(each.recorded.empowerment) for each in both)],
            ],
            [
                self.verdict,
                f"Each was chosen from {counted(self.candidates, 'candidate')} on {self.lifetimes:,} lifetimes and "
                f"confirmed on {confirmed.lifetimes:,} fresh ones, with seed {confirmed.seed}. The rates come from "
                f"{len(self.best.recorded.subjects)} recorded lives.",
            ],
        )
