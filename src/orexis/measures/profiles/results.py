"""The two measures over given intervals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.estimate import Estimate
from orexis.core.result import Result, Summary, counted
from orexis.measures.profiles.definitions import Interval

_MOST_TERMS_LISTED = 20


@dataclass(frozen=True)
class Effort:
    """How a value was found. An exact one takes no lifetimes, and one from a log no particles."""

    particles: int = 0
    lifetimes: int = 0
    is_precise: bool = True

    @property
    def method(self) -> str:
        return "particles" if self.particles else "log" if self.lifetimes else "exact"

    def to_dict(self) -> dict[str, Any]:
        return {"method": self.method, "particles": self.particles, "lifetimes": self.lifetimes}

    def in_words(self, name: str) -> str:
        if not self.lifetimes:
            return f"{name} is exact."
        if not self.particles:
            return f"{name} is estimated from {self.lifetimes:,} logged lives."
        lifetimes, particles = counted(self.lifetimes, "lifetime"), counted(self.particles, "particle")
        said = f"{name} comes from {lifetimes}, with up to {particles}."
        return said if self.is_precise else f"{said} It fell short of the precision asked for, so quote its interval."


class Estimated:
    estimate: Estimate

    @property
    def value(self) -> float:
        return self.estimate.value

    @property
    def low(self) -> float:
        return self.estimate.low

    @property
    def high(self) -> float:
        return self.estimate.high


@dataclass(frozen=True, eq=False, repr=False)
class Information(Estimated, Result):
    """Plasticity or empowerment, in bits. `low` and `high` equal an exact `value`."""

    name: str
    source: str
    observations: Interval
    actions: Interval
    estimate: Estimate
    steps: range
    by_step: NDArray[np.float64]  # a row (value, low, high) for each of `steps`
    bound: float
    effort: Effort

    @property
    def method(self) -> str:
        return self.effort.method

    @property
    def terms(self) -> dict[int, Estimate]:
        """What each step of the target adds to the value."""
        return {step: Estimate(*row) for step, row in zip(self.steps, self.by_step.tolist(), strict=True)}

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return self.shown(self.estimate)

    def shown(self, estimate: Estimate) -> str:
        return str(estimate) if self.effort.lifetimes else f"{estimate.value:.6f}"

    def details_to_dict(self) -> dict[str, Any]:
        return self.effort.to_dict() | {"terms": [{"step": step} | each.to_dict() for step, each in self.terms.items()]}

    def to_dict(self) -> dict[str, Any]:
        asked = {"observations": list(self.observations), "actions": list(self.actions), "bound": self.bound}
        return self.estimate.to_dict() | asked | self.details_to_dict()

    def summary(self) -> Summary:
        terms = self.terms.items() if 1 < len(self.steps) <= _MOST_TERMS_LISTED else ()
        return Summary(
            f"{self.name} in {self.source}, in bits",
            [["Step", self.name], *([str(step), self.shown(each)] for step, each in terms), ["all", str(self)]],
            [f"Observations {self.observations}, actions {self.actions}. {self.effort.in_words('It')}"],
        )


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Result):
    """`ceiling` is the entropy of the actions given the whole past, which empowerment can't exceed."""

    setup: Mapping[str, Any]
    kind: str
    plasticity: Information
    empowerment: Information
    ceiling: Estimate | None

    @property
    def bound(self) -> float:
        return self.empowerment.bound

    @property
    def mirror(self) -> dict[str, Information]:
        """The world's own two measures. Its empowerment is the agent's behavioural plasticity alone."""
        return {"plasticity": self.empowerment} | (
            {"empowerment": self.plasticity} if self.kind == "behavioural" else {}
        )

    def to_dict(self) -> dict[str, Any]:
        both = {"plasticity": self.plasticity, "empowerment": self.empowerment}
        return {
            **self.setup,
            "kind": self.kind,
            "observations": list(self.plasticity.observations),
            "actions": list(self.plasticity.actions),
            **{name: each.estimate.to_dict() for name, each in both.items()},
            "bound": self.bound,
            "ceiling": self.ceiling and self.ceiling.to_dict(),
            "mirror": {name: each.estimate.to_dict() for name, each in self.mirror.items()},
            "details": {name: each.details_to_dict() for name, each in both.items()},
        }

    def summary(self) -> Summary:
        plasticity, empowerment = self.plasticity, self.empowerment
        ceiling = self.ceiling and f"{empowerment.shown(self.ceiling)}, the chance left in the agent's actions"
        limited = "their sum" if self.kind == "behavioural" else "the sum of empowerment and behavioural plasticity"
        return Summary(
            f"Plasticity and empowerment in {plasticity.source}, in bits",
            [
                ["Measure", "The agent's", "Which is the world's"],
                [plasticity.name, str(plasticity), "empowerment" if "empowerment" in self.mirror else ""],
                [empowerment.name, str(empowerment), "plasticity"],
            ],
            [
                f"Over observations {plasticity.observations} and actions {plasticity.actions}, {limited} can't pass "
                f"{self.bound:,.6g}." + (f" Empowerment can't pass {ceiling}." if ceiling else ""),
                " ".join(each.effort.in_words(each.name) for each in (plasticity, empowerment)),
            ],
        )


@dataclass(frozen=True, eq=False, repr=False)
class Potential(Estimated, Result):
    """The most that any candidate has. `best` names that candidate."""

    estimate: Estimate
    best: Any
    candidates: Mapping[Any, Information]

    def to_dict(self) -> dict[str, Any]:
        listed = [{"name": str(name)} | each.estimate.to_dict() for name, each in self.candidates.items()]
        return self.estimate.to_dict() | {"best": str(self.best), "candidates": listed}

    def summary(self) -> Summary:
        best = self.candidates[self.best]
        return Summary(
            f"Potential {best.name.lower()}, in bits",
            [["Candidate", best.name], *([str(name), str(each)] for name, each in self.candidates.items())],
            [f"The most is {best.shown(self.estimate)}, from {self.best}."],
        )
