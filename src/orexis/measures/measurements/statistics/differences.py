"""Tests between groups of subjects, between conditions within subjects, and of the two together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from orexis.logs.symbols import GAP, Symbols
from orexis.measures.measurements.statistics.comparisons import Comparison, of_contrasts
from orexis.measures.measurements.statistics.regression import MOST_COEFFICIENTS, Regression
from orexis.measures.measurements.statistics.samples import SubjectValues
from orexis.measures.measurements.statistics.significance import (
    any_condition_differs,
    any_group_differs,
    holm,
    paired_test,
    welch_test,
)

Mask = NDArray[np.bool_]

MOST_PAIRED = 12  # groups or conditions whose every pair is tested


def between_groups(measure: str, sample: SubjectValues, group: Symbols) -> Iterator[Comparison]:
    """Of the groups that have two subjects or more. `sample` and `group` are by subject."""
    members = {name: group.codes == i for i, name in enumerate(group.labels) if (group.codes == i).sum() > 1}
    if len(members) < 2:
        return
    biases = sample.biases
    values = {name: sample.values[each] for name, each in members.items()}
    bias = {name: float(biases[each].mean()) for name, each in members.items()}
    noise = {name: float(sample.variances[each].mean()) for name, each in members.items()}

    if len(members) > 2:
        # Each group may move up by its bias, and does so if that brings it nearer to the highest.
        top, least = max(each.mean() for each in values.values()), min(bias.values())
        raised = [each + min(bias[name] - least, top - each.mean()) for name, each in values.items()]
        p_value = max(any_group_differs(each, [*noise.values()]) for each in (raised, [*values.values()]))
        found = Comparison(measure, "groups", tuple(members), sum(map(len, raised)), None, p_value)
        yield found.allowing_for(max(bias.values()) - least)

    def difference(first: str, second: str) -> Comparison:
        subjects, gap = len(values[first]) + len(values[second]), bias[first] - bias[second]
        tested = welch_test(values[first], values[second], gap, (noise[first], noise[second]))
        found = Comparison(measure, "difference", (first, second), subjects, *tested)
        below, above = (float(sample.unfound[members[name]].mean()) for name in (second, first))
        return found.allowing_for(gap).blurred(below, above)

    if len(members) <= MOST_PAIRED:
        yield from _corrected([difference(*pair) for pair in combinations(members, 2)])


def between_conditions(measure: str, sample: SubjectValues, usable: Mask, names: Sequence[str]) -> Iterator[Comparison]:
    """`sample` and `usable` have a row for each subject, and a column for each condition."""
    everyone, complete = int(usable.any(axis=1).sum()), usable.all(axis=1)
    if len(names) > 2 and (subjects := int(complete.sum())) > 1:
        values, biases = sample.values[complete], sample[complete].biases.mean(axis=0)
        means = values.mean(axis=0)
        raised = values + np.minimum(biases - biases.min(), means.max() - means)
        p_value = max(any_condition_differs(raised), any_condition_differs(values))
        found = Comparison(measure, "conditions", tuple(names), subjects, None, p_value, True, everyone - subjects)
        yield found.allowing_for(float(np.ptp(biases)))

    pairs = []
    for first, second in combinations(range(len(names)), 2) if len(names) <= MOST_PAIRED else ():
        has_both = usable[:, first] & usable[:, second]
        if (subjects := int(has_both.sum())) < 2:
            continue
        both = sample[has_both][:, [first, second]]
        gap = float((both.biases @ [1, -1]).mean())
        estimate, p_value = paired_test(both.values @ [1, -1], gap, float(both.variances.sum(axis=1).mean()))
        of = names[first], names[second]
        found = Comparison(measure, "difference", of, subjects, estimate, p_value, True, everyone - subjects)
        above, below = both.unfound.mean(axis=0).tolist()
        pairs.append(found.allowing_for(gap).blurred(below, above))
    yield from _corrected(pairs)


def interaction(
    measure: str, sample: SubjectValues, usable: Mask, names: Sequence[str], group: Symbols
) -> Iterator[Comparison]:
    """Whether the conditions' differences differ between groups, among the subjects who have every condition."""
    chosen = usable.all(axis=1) & (group.codes != GAP)
    sizes = np.bincount(group.codes[chosen], minlength=len(group.labels))
    chosen &= np.isin(group.codes, np.flatnonzero(sizes > 1))
    group = group[chosen]
    groups, conditions = len(group.labels), len(names)
    if groups < 2 or groups * conditions > MOST_COEFFICIENTS:
        return

    # A coefficient is the mean of one group in one condition.
    subject, condition = np.nonzero(usable & chosen[:, None])
    cell = np.repeat(group.codes, conditions) * conditions + condition
    rows = sample[subject, condition]
    fit = Regression(np.eye(groups * conditions)[cell], subject).fit(rows.values)
    contrasts = np.kron(np.diff(np.eye(groups), axis=0), np.diff(np.eye(conditions), axis=0)).astype(np.float64)
    if found := of_contrasts(measure, "interaction", (*group.labels, *names), fit, contrasts, rows):
        yield replace(found, paired=True, left_out=int(usable.any(axis=1).sum()) - found.subjects)


def _corrected(pairs: Sequence[Comparison]) -> list[Comparison]:
    p_values = holm([each.p_value for each in pairs]) if pairs else []
    return [replace(each, p_value=p_value) for each, p_value in zip(pairs, p_values, strict=True)]
