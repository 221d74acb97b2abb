"""Slopes along a covariate and regressions on a formula, with their fitted curves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from orexis.core.estimate import Estimate
from orexis.logs.symbols import Symbols
from orexis.measures.measurements.statistics.comparisons import Comparison, of_contrasts
from orexis.measures.measurements.statistics.regression import Fit, Regression
from orexis.measures.measurements.statistics.samples import SubjectValues
from orexis.measures.measurements.statistics.significance import Values

if TYPE_CHECKING:
    from orexis.measures.measurements.statistics.model_matrix import ModelMatrix

FEWEST_FOR_A_SLOPE = 4
_POINTS = 40  # on a curve
_MOST_LEVELS = 6  # that get a curve each


@dataclass(frozen=True, eq=False)
class FittedCurve:
    """A measure's fitted mean at each of `grid`, and the subjects' own `x` and raw `y`."""

    measure: str
    source: str  # covariate or formula
    along: str
    level: str | None  # of the category that `along` interacts with
    grid: Values
    fitted: tuple[Estimate, ...]
    x: Values
    y: Values


@dataclass(frozen=True)
class Path:
    """Where a curve runs: the rows that it is drawn among, and the contrast that gives its height along `grid`."""

    along: str
    level: str | None
    rows: np.ndarray
    x: Values
    grid: Values
    contrasts: Values

    def curve(self, measure: str, source: str, fit: Fit, sample: SubjectValues) -> FittedCurve:
        bands, too_weak = (
            [fit.test(contrast)[0] for contrast in self.contrasts],
            float(sample.shortfalls[self.rows].mean()),
        )
        # Where a band reaches 0, it also holds any rate too weak to find.
        fitted = tuple(each.reaching(0, too_weak - each.value) if each.low <= 0 else each for each in bands)
        y = sample.values[self.rows]
        return FittedCurve(measure, source, self.along, self.level, self.grid, fitted, self.x[self.rows], y)


def slope(measure: str, name: str, covariate: Values, sample: SubjectValues) -> tuple[Comparison, FittedCurve] | None:
    """None if too few subjects differ in the covariate. Both it and `sample` are by subject."""
    known = ~np.isnan(covariate)
    x, sample = covariate[known], sample[known]
    if len(x) < FEWEST_FOR_A_SLOPE or np.ptp(x) == 0:
        return None
    regression = Regression(np.column_stack([np.ones(len(x)), x - x.mean()]), np.arange(len(x)))
    if regression.deciding_subject() is not None:
        return None
    fit = regression.fit(sample.values)
    test = of_contrasts(measure, "slope", (name,), fit, np.array([[0.0, 1.0]]), sample)
    assert test is not None
    grid = np.linspace(x.min(), x.max(), _POINTS)
    path = Path(name, None, np.arange(len(x)), x, grid, np.column_stack([np.ones(_POINTS), grid - x.mean()]))
    return replace(test, left_out=int((~known).sum())), path.curve(measure, "covariate", fit, sample)


def formula_tests(measure: str, model: "ModelMatrix", fit: Fit, sample: SubjectValues) -> Iterator[Comparison]:
    """Each coefficient, and then each term of several columns that there are subjects enough to test."""
    identity = np.eye(len(model.names))
    tested = [("coefficient", name, identity[i : i + 1]) for i, name in enumerate(model.names)]
    tested += [("term", name, identity[columns]) for name, columns in model.terms.items() if len(identity[columns]) > 1]
    for kind, name, contrasts in tested:
        if test := of_contrasts(measure, kind, (name,), fit, contrasts, sample):
            yield test


def formula_paths(model: "ModelMatrix") -> Iterator[Path]:
    """One along each column of numbers, or one for each level of the first category that it interacts with.

    A curve's height is the mean of what the formula predicts for all the rows, with their other columns as they are.
    """
    numbers, count = model.numbers(), len(model.regressors.subject)
    for name, x in numbers.items():
        if len(np.unique(x)) < 3:
            continue
        strata: list[tuple[str | None, np.ndarray, dict[str, Symbols]]] = [(None, np.arange(count), {})]
        for other in model.crossed_with(name):
            column = model.regressors.columns[other]
            if other not in numbers and isinstance(column, Symbols) and len(column.labels) <= _MOST_LEVELS:
                strata = [
                    (label, np.flatnonzero(column.codes == i), {other: Symbols(np.full(count, i), column.labels)})
                    for i, label in enumerate(column.labels)
                ]
                break
        for level, rows, fixed in strata:
            grid = np.linspace(x[rows].min(), x[rows].max(), _POINTS)
            contrasts = np.array([model.at({**fixed, name: np.full(count, at)}).mean(axis=0) for at in grid])
            finite = np.isfinite(contrasts).all(axis=1)
            if finite.any():
                yield Path(name, level, rows, x, grid[finite], contrasts[finite])
