"""The rates of one subject, one group, one condition or one window."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from orexis.measures.measurements.summing import Rates

Trait = float | str | None


@dataclass(frozen=True, kw_only=True)
class SubjectInCondition(Rates):
    name: str
    steps: int
    variables: Mapping[str, Trait]  # the formula's columns that vary within subjects
    is_in_mean: bool

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "steps": self.steps} | super().to_dict() | {"variables": dict(self.variables)}


@dataclass(frozen=True, kw_only=True)
class Subject(Rates):
    subject: str
    steps: int
    sessions: int
    group: str | None
    covariates: Mapping[str, float | None]
    variables: Mapping[str, Trait]  # the formula's other columns
    conditions: tuple[SubjectInCondition, ...]
    is_in_mean: bool

    def to_dict(self) -> dict[str, Any]:
        who = {"subject": self.subject, "steps": self.steps, "sessions": self.sessions}
        traits = {"group": self.group, "covariates": dict(self.covariates), "variables": dict(self.variables)}
        return who | super().to_dict() | traits | {"conditions": [each.to_dict() for each in self.conditions]}


@dataclass(frozen=True, kw_only=True)
class Group(Rates):
    """The mean over a group's subjects, or over those who were in a condition."""

    name: str
    subjects: int
    steps: int
    conditions: tuple["Group", ...] = ()  # a group's mean in each

    def to_dict(self) -> dict[str, Any]:
        found = {"name": self.name, "subjects": self.subjects, "steps": self.steps} | super().to_dict()
        return found | ({"conditions": [each.to_dict() for each in self.conditions]} if self.conditions else {})


@dataclass(frozen=True, kw_only=True)
class Span(Rates):
    """The mean over the subjects who reach steps `first` to `last`."""

    first: int
    last: int
    subjects: int
    steps: int

    def to_dict(self) -> dict[str, Any]:
        where = {"first": self.first, "last": self.last, "subjects": self.subjects, "steps": self.steps}
        return where | super().to_dict()
