"""What `measure` returns."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from orexis.core.result import Result, Summary, counted
from orexis.information.subject_rates import CUE_PARTS, MEASURES
from orexis.logs.log import dropped_in_words
from orexis.measurements.comparisons import Comparison
from orexis.measurements.estimators import Estimator
from orexis.measurements.summing import Rates

_MOST_LISTED = 20
_LONGEST_ALPHABET = 80  # characters
_UNEVEN = 2  # the ratio of two groups' steps a subject


@dataclass(frozen=True)
class Role:
    """`alphabet` counts what a step can be told apart as: the `labels`, and the levels of its columns of `numbers`."""

    name: str
    alphabet: int
    labels: tuple[str, ...]
    numbers: tuple[str, ...]

    def in_words(self, noun: str) -> str:
        """Lists a few labels, so that a miss code or a typo among them is noticed."""
        listed = ", ".join(self.labels)
        labels = counted(len(self.labels), noun) + (f" ({listed})" if len(listed) <= _LONGEST_ALPHABET else "")
        numbers = f"{counted(len(self.numbers), 'number')} in each {noun}"
        return " with ".join([labels] * bool(self.labels) + [numbers] * bool(self.numbers))


@dataclass(frozen=True)
class Design:
    """How a log was read and measured. `missed` counts the steps between usable ones."""

    action: Role
    observation: Role
    cue: Role | None
    estimator: Estimator
    simultaneous: bool
    within_sessions: bool
    dropped: Mapping[str, int]
    missed: int
    forced: int
    notes: tuple[str, ...]

    @property
    def bound(self) -> float:
        return math.log2(min(self.action.alphabet, self.observation.alphabet * (self.cue.alphabet if self.cue else 1)))

    @property
    def limit(self) -> float:
        """Of an estimate. A classical one is left as its method gives it."""
        largest = math.log2(max(self.action.alphabet, self.observation.alphabet))
        return largest if self.estimator.is_classical else self.bound


@dataclass(frozen=True, kw_only=True)
class Subject(Rates):
    subject: str
    steps: int
    sessions: int
    group: str | None
    covariates: Mapping[str, float | None]
    is_in_mean: bool

    def to_dict(self) -> dict[str, Any]:
        who = {"subject": self.subject, "steps": self.steps, "sessions": self.sessions}
        return who | super().to_dict() | {"group": self.group, "covariates": dict(self.covariates)}


@dataclass(frozen=True, kw_only=True)
class Group(Rates):
    name: str
    subjects: int
    steps: int

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "subjects": self.subjects, "steps": self.steps} | super().to_dict()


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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Measurement(Result, Rates):
    """Its own rates are the means over subjects, and `bound` limits the sum of the two measures."""

    design: Design
    subjects: tuple[Subject, ...]
    too_short: int  # subjects that the mean leaves out
    control: Rates | None
    groups: tuple[Group, ...]
    comparisons: tuple[Comparison, ...]
    windows: tuple[Span, ...]

    @property
    def bound(self) -> float:
        return self.design.bound

    @property
    def steps(self) -> int:
        return sum(subject.steps for subject in self.subjects)

    @property
    def dropped(self) -> int:
        return sum(self.design.dropped.values())

    def to_dict(self) -> dict[str, Any]:
        design = self.design
        return {
            **Rates.to_dict(self),
            "bound": self.bound,
            "actions": design.action.alphabet,
            "observations": design.observation.alphabet,
            "estimator": design.estimator.name,
            "simultaneous": design.simultaneous,
            "steps": self.steps,
            "dropped": self.dropped,
            "dropped_by_reason": dict(design.dropped),
            "missed": design.missed,
            "forced": design.forced,
            "too_short": self.too_short,
            "notes": list(design.notes),
            "control": self.control and self.control.to_dict(),
            "groups": [each.to_dict() for each in self.groups],
            "comparisons": [each.to_dict() for each in self.comparisons],
            "windows": [each.to_dict() for each in self.windows],
            "subjects": [each.to_dict() for each in self.subjects],
        }

    def summary(self, most: int = _MOST_LISTED) -> Summary:
        """Lists the subjects, windows and comparisons too, if there are at most `most` of each."""
        whom = f"mean of {len(self.subjects) - self.too_short:,}" if self.subjects[1:] else self.subjects[0].subject
        rows = [["Subject", "Steps", "Plasticity [95% interval]", "Empowerment [95% interval]"]]
        rows.append([whom, f"{self.steps:,}", *self.cells()])
        if self.design.cue:
            parts = zip(("from the cue", "from outcomes"), CUE_PARTS, strict=True)
            rows += [[label, "", str(self.estimates[name]), ""] for label, name in parts]
        if not self.design.estimator.is_classical:
            rows.append(["p, against none", "", *(shown_p(self.p_values[name]) for name in MEASURES)])
        if self.control:
            rows.append(["mismatched control", "", *self.control.cells()])
        tests = [[each for each in self.comparisons if each.measure == name] for name in MEASURES]
        pairs = [both for both in zip(*tests, strict=True) if both[0].kind == "difference"]
        listings = (
            [[f"{x.name} ({x.subjects:,})", f"{x.steps:,}", *x.cells()] for x in self.groups],
            [[both[0].label, "", *map(_outcome, both)] for both in pairs],
            [[f"steps {x.first:,} to {x.last:,}", f"{x.steps:,}", *x.cells()] for x in self.windows],
            [[x.subject, f"{x.steps:,}", *x.cells()] for x in self.subjects if self.subjects[1:]],
        )
        rows += [row for listed in listings if len(listed) <= most for row in listed]
        said = [
            f"{named(x.measure)}, {x.label}: {_outcome(x)}." for x in chain(*tests) if most and x.kind != "difference"
        ]
        said += ["The pairs' p-values are corrected for their number."] * (1 < len(pairs) <= most)
        return Summary("Plasticity and empowerment, in bits a step", rows, [*self._notes(), *said])

    def _bound_in_words(self) -> str:
        if not self.bound:
            return "One stream never varies, so both rates read 0, though a longer log might show a change."
        if self.plasticity.low + self.empowerment.low > self.bound:
            return (
                f"With these labels, the two rates sum to at most {self.bound:.3g} if every step is scored. "
                "Here they pass that, as they can with forced steps, gaps or short sessions."
            )
        return f"With these labels, the two rates sum to at most {self.bound:.3g}."

    def _notes(self) -> Iterator[str]:
        design = self.design
        roles = (design.cue, "cue"), (design.action, "action"), (design.observation, "observation")
        held = [counted(len(self.subjects), "subject"), counted(self.steps, "step")]
        held += [role.in_words(noun) for role, noun in roles if role]
        yield f"{', '.join(held[:-1])} and {held[-1]}. {self._bound_in_words()}"
        if design.estimator.is_classical:
            yield f"These are from {design.estimator}, whose bias no interval here allows for."
        elif self.too_little_data:
            yield "There is too little data to pin the rates down: quote the intervals, not the values."
        if design.simultaneous:
            first, second = design.action.name, design.observation.name
            yield f"Plasticity is the influence of {second} on {first}, and empowerment that of {first} on {second}."
        if self.control and not design.estimator.is_classical and min(self.control.p_values.values()) < 0.05:
            yield (
                "The control is above zero, so part of these rates comes from something that all the subjects or "
                "sessions share, such as a fixed schedule, and not from influence."
            )
        if self.dropped:
            yield f"Dropped {dropped_in_words(design.dropped)}."
        if design.missed > self.dropped:
            yield f"The order skips numbers, so {counted(design.missed, 'step')} count as missed."
        if design.forced:
            yield f"The forced steps ({design.forced:,}) count as history, but aren't scored."
        if self.too_short:
            yield f"The mean leaves out {counted(self.too_short, 'subject')} with too few steps to predict."
        if len(lengths := [each.steps / each.subjects for each in self.groups]) and max(lengths) > _UNEVEN * min(
            lengths
        ):
            yield "The groups' logs differ in length. Compare them over the same steps too, as rates change with time."
        tested = {each.of[0] if each.kind == "slope" else None for each in self.comparisons}
        if self.groups and None not in tested:
            yield "The groups aren't compared: that needs two of them, with at least two subjects each."
        for name in sorted(set(self.subjects[0].covariates) - tested):
            yield f"There is no slope along {name}: that needs at least four subjects, who differ in it."
        yield from design.notes


def shown_p(p_value: float) -> str:
    return "< 0.0001" if p_value < 1e-4 else f"{p_value:.2g}"


def named(measure: str) -> str:
    return measure.replace("_", " ").capitalize()


def _outcome(test: Comparison) -> str:
    found = f"{test.estimate}, " if test.estimate else ""
    return f"{found}p {'= ' * (test.p_value >= 1e-4)}{shown_p(test.p_value)}"
