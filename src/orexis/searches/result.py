"""What a search found."""

from dataclasses import dataclass
from typing import Any

from orexis.agents.tabular.agent import Agent
from orexis.core.estimate import Estimate
from orexis.core.result import Result, Summary, counted
from orexis.measures.profiles.curve import Curve
from orexis.searches.adaptation import Adaptation
from orexis.searches.explanation.explanation import Explanation
from orexis.searches.explanation.simplest import Simplest
from orexis.simulation.evaluation import Evaluation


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
    """A search's winner, with its `score` on the objective and its `profile` when it explores as the best does."""

    confirmed: Evaluation
    score: Estimate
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
            "score": self.score.to_dict(),
            "progress": progress,
            "profile": self.profile and self.profile.to_dict(),
        }


@dataclass(frozen=True, eq=False, repr=False)
class SearchResult(Result):
    """`baseline` is the best reward of fitness alone. `best` leads it by `difference` in mean fitness, and by
    `advantage` on the objective."""

    method: str
    objective: str
    candidates: int
    best: Contender
    baseline: Contender
    difference: Estimate
    advantage: Estimate
    held_out: tuple[str, ...] = ()
    explanation: Explanation | None = None
    profile_note: str = ""
    adapting: Adaptation | None = None  # from the baseline, after a gradient search
    gave_way: bool = False  # the search's own winner lost to the baseline, so `best` has the baseline's reward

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
        if self.gave_way:
            return "The search found no reward as good as the baseline, so that is the best so far. Raise the budget."
        lead, where = self.advantage, " in the worst world" if self.objective == "worst" else ""
        if lead.low > 0:
            return f"The best reward earns {lead} more fitness{where} than the best reward of fitness alone."
        if lead.high < 0:
            return (
                f"The search found no reward as good as the baseline{where}: the difference is {lead}. "
                "Use the baseline, or raise the budget."
            )
        return f"The best reward and the baseline can't be told apart{where}: the difference is {lead}."

    def to_dict(self) -> dict[str, Any]:
        confirmed = self.best.confirmed
        return confirmed.task.to_dict() | {
            "method": self.method,
            "objective": self.objective,
            "held_out": list(self.held_out),
            "seed": confirmed.seed,
            "candidates": self.candidates,
            "lifetimes": self.lifetimes,
            "confirmation_lifetimes": confirmed.lifetimes,
            "difference": self.difference.to_dict(),
            "advantage": self.advantage.to_dict(),
            "gave_way": self.gave_way,
            "best": self.best.to_dict(),
            "baseline": self.baseline.to_dict(),
            "adapting": self.adapting and self.adapting.outcome_to_dict(),
            "explanation": self.explanation and self.explanation.to_dict(),
        }

    def summary(self) -> Summary:
        confirmed = self.best.confirmed
        held = f", without {counted(len(self.held_out), 'world')} of the family," if self.held_out else ""
        return Summary(
            f"The best reward for {confirmed.task.name}",
            self._rows(),
            [
                self.verdict,
                *([f"From the baseline: {self.adapting.verdict}"] if self.adapting else ()),
                *(self.explanation.verdicts.values() if self.explanation else ()),
                f"The winner was chosen by {self.method}{held} on {counted(self.lifetimes, 'lifetime')}, and the "
                f"baseline on the same budget. Both were confirmed on {confirmed.lifetimes:,} fresh ones, with seed "
                f"{confirmed.seed}. {self.profile_note}".strip(),
            ],
        )

    def _rows(self) -> list[list[str]]:
        both, confirmed = (self.best, self.baseline), self.best.confirmed
        simplest = self.explanation and self.explanation.simplest
        shown: list[Contender | Simplest] = [*both, *([simplest] if simplest and simplest.simpler else [])]
        rows = [["", "Best", "Baseline", "Simplest"], ["Fitness [95% interval]", *(str(each.fitness) for each in both)]]
        if self.objective == "worst":
            rows.append(["In the worst world", *(str(each.score) for each in both)])
        rows[-1] += [str(simplest.fitness)] if simplest else []
        for index, name in enumerate(confirmed.task.space.names):
            if confirmed.can_fire[index]:
                rows.append([f"Reward for {name}", *(f"{each.reward[index]:+g}" for each in shown)])
        for name in confirmed.agent.tunable:
            rows.append([f"Learner's {name}", *(f"{getattr(each.agent, name):g}" for each in shown)])
        last = [each.profile.curve[-1] for each in both if each.profile]
        for name in ("plasticity", "empowerment") if last else ():
            steps = counted(last[0].last - last[0].first + 1, "step")
            rows.append([f"{name.capitalize()}, bits in the last {steps}", *(str(x.estimates[name]) for x in last)])
        return [[*row, ""][: len(shown) + 1] for row in rows]
