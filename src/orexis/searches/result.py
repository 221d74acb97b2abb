"""What a search found."""

from dataclasses import dataclass
from typing import Any

from orexis.agents.agent import Agent
from orexis.core.estimate import Estimate
from orexis.core.result import Result, Summary, counted
from orexis.engine.evaluation import Evaluation
from orexis.profiles.curve import Curve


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
    """The winner of one race. `profile` is its curve over a life, when it explores as the best does."""

    confirmed: Evaluation
    milestones: tuple[Milestone, ...]
    profile: Curve | None = None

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
        return self.confirmed.outcome_to_dict() | {
            "progress": progress,
            "profile": self.profile and self.profile.to_dict(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult(Result):
    """`baseline` is the best reward of fitness alone, and `difference` is `best`'s fitness less its."""

    method: str
    candidates: int
    best: Contender
    baseline: Contender
    difference: Estimate
    profile_note: str = ""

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
        last = [each.profile.curve[-1] for each in both if each.profile]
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
                *(
                    [f"{name.capitalize()}, bits in the last {counted(last[0].last - last[0].first + 1, 'step')}"]
                    + [str(each.estimates[name]) for each in last]
                    for name in ("plasticity", "empowerment")
                    if last
                ),
            ],
            [
                self.verdict,
                f"Each was chosen from {counted(self.candidates, 'candidate')} on {self.lifetimes:,} lifetimes and "
                f"confirmed on {confirmed.lifetimes:,} fresh ones, with seed {confirmed.seed}. {self.profile_note}",
            ],
        )
