"""The subjects' values of one measure, as the tests take them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.measures.measurements.statistics.significance import Values
from orexis.measures.measurements.summing import RateTable

UNEVEN = 2  # the ratio of long logs' steps to short ones'


@dataclass(frozen=True)
class SubjectValues:
    """Raw values, each with its sampling variance, how far it may read low for want of data, and its steps."""

    values: Values
    variances: Values
    shortfalls: Values
    steps: NDArray[np.intp]

    @classmethod
    def stacked(cls, parts: Sequence["SubjectValues"]) -> "SubjectValues":
        """With a column for each part."""
        values = np.column_stack([each.values for each in parts])
        variances = np.column_stack([each.variances for each in parts])
        shortfalls = np.column_stack([each.shortfalls for each in parts])
        return cls(values, variances, shortfalls, np.column_stack([each.steps for each in parts]))

    def __getitem__(self, chosen: Any) -> "SubjectValues":
        return SubjectValues(self.values[chosen], self.variances[chosen], self.shortfalls[chosen], self.steps[chosen])

    @property
    def biases(self) -> Values:
        """The shortfalls that a test must allow for. Logs of like length read low alike, so theirs cancel."""
        short, long = np.quantile(self.steps, [0.1, 0.9])
        return self.shortfalls if long > UNEVEN * short else np.zeros_like(self.shortfalls)

    @property
    def unfound(self) -> Values:
        """How far above each value a rate could lie, and still be too weak to find."""
        return self.shortfalls - self.values


@dataclass(frozen=True)
class Sample:
    """Every subject's rates and steps, over the whole log or in one condition."""

    table: RateTable
    steps: NDArray[np.intp]

    def of_measure(self, measure: str) -> SubjectValues:
        table = self.table
        return SubjectValues(table.values(measure), table.variances(measure), table.shortfalls(measure), self.steps)


def by_condition(conditions: Mapping[str, Sample], measure: str) -> SubjectValues:
    """With a row for each subject, and a column for each condition."""
    return SubjectValues.stacked([each.of_measure(measure) for each in conditions.values()])


def usable_by_condition(conditions: Mapping[str, Sample]) -> NDArray[np.bool_]:
    return np.column_stack([each.table.usable for each in conditions.values()])
