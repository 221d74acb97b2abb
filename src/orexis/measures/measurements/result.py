"""What `measure` returns."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from orexis.core.errors import unknown
from orexis.core.result import Result, Summary, counted
from orexis.logs.log import dropped_in_words
from orexis.measures.estimator.influence import OUT_OF_STEP, SCHEDULED
from orexis.measures.estimator.pool_rates import CUE_PARTS, MEASURES
from orexis.measures.measurements.entries import Group, Span, Subject
from orexis.measures.measurements.estimators import Estimator
from orexis.measures.measurements.statistics.comparisons import Comparison
from orexis.measures.measurements.statistics.reliability import Reliability
from orexis.measures.measurements.statistics.samples import UNEVEN
from orexis.measures.measurements.statistics.trends import FittedCurve
from orexis.measures.measurements.summing import Rates
from orexis.measures.measurements.tables import TABLES

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 20
_LONGEST_ALPHABET = 80  # characters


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
        numbers = counted(len(self.numbers), "number")
        if self.labels and self.numbers:
            return f"{labels} that each come with {numbers}"
        return labels if self.labels else f"{numbers} in each {noun}"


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
    formula: str | None = None
    formula_is_by_condition: bool = False  # whether its regression has a row for each subject in each condition

    @property
    def bound(self) -> float:
        return math.log2(min(self.action.alphabet, self.observation.alphabet * (self.cue.alphabet if self.cue else 1)))

    @property
    def limit(self) -> float:
        """Of an estimate. A classical one is left as its method gives it."""
        largest = math.log2(max(self.action.alphabet, self.observation.alphabet))
        return largest if self.estimator.is_classical else self.bound


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Measurement(Result, Rates):
    """Its own rates are the means over subjects, and `bound` limits the sum of the two measures."""

    design: Design
    bound: float
    checks: frozenset[str]  # what the estimator did about sample that may be too high
    shares_a_schedule: bool
    subjects: tuple[Subject, ...]
    too_short: int  # subjects that the mean leaves out
    control: Rates | None
    groups: tuple[Group, ...]
    conditions: tuple[Group, ...]
    comparisons: tuple[Comparison, ...]
    curves: tuple[FittedCurve, ...]
    reliability: tuple[Reliability, ...]
    windows: tuple[Span, ...]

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
            "shares_a_schedule": self.shares_a_schedule,
            "too_short": self.too_short,
            "notes": list(design.notes),
            "control": self.control and self.control.to_dict(),
            "groups": [each.to_dict() for each in self.groups],
            "conditions": [each.to_dict() for each in self.conditions],
            "formula": design.formula,
            "comparisons": [each.to_dict() for each in self.comparisons],
            "reliability": [each.to_dict() for each in self.reliability],
            "windows": [each.to_dict() for each in self.windows],
            "subjects": [each.to_dict() for each in self.subjects],
        }

    def to_frame(self, table: str | None = None) -> "pd.DataFrame":
        """A pandas frame with a row for each subject or, if there are conditions, for each subject in each.

        `table` picks another: subjects, subject-conditions, groups, conditions, group-conditions, windows,
        comparisons, reliability or curves. The report's CSV files hold the same tables.
        """
        import pandas as pd

        name = table or ("subject-conditions" if self.conditions else "subjects")
        if name not in TABLES:
            raise unknown("table", str(name), TABLES)
        return pd.DataFrame(TABLES[name](self))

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

        def outcomes(kind: str, paired: bool = False) -> list[list[str]]:
            alike = [both for both in zip(*tests, strict=True) if (both[0].kind, both[0].paired) == (kind, paired)]
            return [[both[0].label, "", *map(_outcome, both)] for both in alike]

        between, within = outcomes("difference"), outcomes("difference", paired=True)
        listings = (
            [[f"{x.name} ({x.subjects:,})", f"{x.steps:,}", *x.cells()] for x in self.groups],
            between,
            [[f"in {x.name} ({x.subjects:,})", f"{x.steps:,}", *x.cells()] for x in self.conditions],
            within,
            outcomes("coefficient"),
            [[f"{kind} reliability", "", *cells] for kind, _, *cells in self.reliability_rows()],
            [[f"steps {x.first:,} to {x.last:,}", f"{x.steps:,}", *x.cells()] for x in self.windows],
            [[x.subject, f"{x.steps:,}", *x.cells()] for x in self.subjects if self.subjects[1:]],
        )
        rows += [row for listed in listings if len(listed) <= most for row in listed]
        said = [
            f"{named(x.measure)}, {x.label}: {_outcome(x)}."
            for x in chain(*tests)
            if most and x.kind not in ("difference", "coefficient")
        ]
        if any(1 < len(pairs) <= most for pairs in (between, within)):
            said.append("The pairs' p-values are corrected for their number.")
        if most and max(map(len, (between, within, outcomes("coefficient")))) > most:
            said.append("Some tests are too many to list here. They are in the report and the JSON.")
        return Summary("Plasticity and empowerment, in bits a step", rows, [*self._notes(), *said])

    def reliability_rows(self) -> list[list[str]]:
        """For each kind of reliability: its name, its subjects, and its estimate for each of the two measures."""
        found = {(each.kind, each.measure): each for each in self.reliability if each.measure in MEASURES}
        subjects = {kind: each.subjects for (kind, _), each in found.items()}
        return [
            [kind, f"{count:,}", *(str(found[kind, x].estimate) if (kind, x) in found else "none" for x in MEASURES)]
            for kind, count in subjects.items()
        ]

    def _bound_in_words(self) -> str:
        if not self.bound:
            return "One stream never varies, so both rates read 0, though a longer log might show a change."
        if self.bound > self.design.bound:
            return (
                f"The two rates sum to at most {self.bound:.3g}. With these labels it would be "
                f"{self.design.bound:.3g}, but steps that aren't scored can carry information to those that are."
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
                "The control is above zero, so part of these rates may come from something that all the subjects or "
                "sessions share, such as one sequence of outcomes, and not from influence."
            )
        if OUT_OF_STEP in self.checks:
            yield (
                "The actions follow a schedule that subjects or sessions share, but missing rows put them out of step, "
                "so influence can't be told from the schedule. Give a column of trial numbers as the order."
            )
        elif SCHEDULED in self.checks:
            yield (
                "The actions follow a schedule that subjects or sessions share, by some way other than what was seen. "
                "The rates allow for that."
            )
        if self.dropped:
            yield f"Dropped {dropped_in_words(design.dropped)}."
        if design.missed > self.dropped:
            yield f"The order skips numbers, so {counted(design.missed, 'step')} count as missed."
        if design.forced:
            yield f"The forced steps ({design.forced:,}) count as history, but aren't scored."
        if self.too_short:
            yield f"The mean leaves out {counted(self.too_short, 'subject')} with too few steps to predict."
        for noun, means in {"groups": self.groups, "conditions": self.conditions}.items():
            lengths = [each.steps / each.subjects for each in means]
            if lengths and max(lengths) > UNEVEN * min(lengths):
                yield (
                    f"The {noun}' logs differ in length. Compare them over the same steps too, as rates change with "
                    "time."
                )
        yield from design.notes


def shown_p(p_value: float) -> str:
    return "< 0.0001" if p_value < 1e-4 else f"{p_value:.2g}"


def named(measure: str) -> str:
    return measure.replace("_", " ").capitalize()


def _outcome(test: Comparison) -> str:
    found = f"{test.estimate}, " if test.estimate else ""
    return f"{found}p {'= ' * (test.p_value >= 1e-4)}{shown_p(test.p_value)}"
