"""Makes every test that a log's roles ask for, and says which of them couldn't be made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from orexis.core.errors import InputError, some
from orexis.core.result import counted
from orexis.logs.log import Log
from orexis.logs.study_design.formulas import Formula
from orexis.measures.measurements.statistics import differences, trends
from orexis.measures.measurements.statistics.comparisons import Comparison
from orexis.measures.measurements.statistics.regression import MOST_COEFFICIENTS
from orexis.measures.measurements.statistics.regressors import Regressors
from orexis.measures.measurements.statistics.samples import Sample, by_condition, usable_by_condition
from orexis.measures.measurements.statistics.trends import FittedCurve
from orexis.measures.measurements.summing import Rates

if TYPE_CHECKING:
    from orexis.measures.measurements.statistics.model_matrix import ModelMatrix


def model_of(log: Log, formula: Formula, regressors: Regressors) -> "ModelMatrix":
    """Refuses a formula that can't be fitted to these rows."""
    from orexis.measures.measurements.statistics.model_matrix import ModelMatrix  # pandas and Patsy are slow to import

    return ModelMatrix(formula, regressors, log.subject.labels)


class Analysis:
    """Holds `comparisons`, by measure; the `curves` of slopes and of the formula; and `notes`.

    `means` are those of all subjects, of groups and of conditions, if the estimator can test them against 0.
    """

    def __init__(self, log: Log, whole: Sample, conditions: Mapping[str, Sample], means: Sequence[Rates]) -> None:
        self._log, self._whole, self._conditions = log, whole, conditions
        self._measures, self._usable = list(whole.table.names), whole.table.usable
        self.comparisons: list[Comparison] = []
        self.curves: list[FittedCurve] = []
        self.notes: list[str] = []

        self._compare_groups()
        self._compare_conditions()
        self._cross_groups_and_conditions()
        for name in log.covariates:
            self._fit_slope(name)
        if log.formula:
            self._fit_formula(log.formula)
        self.comparisons.sort(key=lambda test: self._measures.index(test.measure))
        if means:
            # Subjects share fitted predictors, whose small errors then look like a steady difference between zeros.
            least = {name: min(each.p_values[name] for each in means) for name in self._measures}
            self.comparisons = [test.no_surer_than(least[test.measure]) for test in self.comparisons]

    def _add(self, tests: Iterable[Comparison]) -> list[Comparison]:
        """Gives those of the first measure. Every measure has the same tests, of the same subjects."""
        added = list(tests)
        self.comparisons += added
        return [test for test in added if test.measure == self._measures[0]]

    def _compare_groups(self) -> None:
        if self._log.group is None:
            return
        group = self._log.group[self._usable]
        if not self._add(
            test
            for measure in self._measures
            for test in differences.between_groups(measure, self._whole.of_measure(measure)[self._usable], group)
        ):
            self.notes.append("The groups aren't compared: that needs two of them, with at least two subjects each.")

    def _compare_conditions(self) -> None:
        if not self._conditions:
            return
        names, usable = list(self._conditions), usable_by_condition(self._conditions)
        tests = self._add(
            test
            for measure in self._measures
            for test in differences.between_conditions(measure, by_condition(self._conditions, measure), usable, names)
        )
        pairs = sum(test.kind == "difference" for test in tests)
        if not tests:
            self.notes.append("The conditions aren't compared: that needs at least two subjects who share them.")
            return
        if len(names) > 2 and pairs == len(tests):
            self.notes.append("There is no test of all the conditions at once: that needs two subjects with them all.")
        if len(names) <= differences.MOST_PAIRED and (untested := len(names) * (len(names) - 1) // 2 - pairs):
            self.notes.append(
                f"No test is made of {counted(untested, 'pair')} of conditions that no two subjects share."
            )
        if lacking := [f"{test.left_out:,} from {_brief(test)}" for test in tests if test.left_out]:
            self.notes.append(f"Subjects who lack a condition are left out of its tests: {some(lacking)}.")

    def _cross_groups_and_conditions(self) -> None:
        if self._log.group is None or not self._conditions:
            return
        design = usable_by_condition(self._conditions), list(self._conditions), self._log.group
        tests = self._add(
            test
            for measure in self._measures
            for test in differences.interaction(measure, by_condition(self._conditions, measure), *design)
        )
        if not tests:
            self.notes.append(
                "The group × condition interaction isn't tested: that needs two groups with enough subjects who have "
                f"every condition, and at most {MOST_COEFFICIENTS} combinations of the two."
            )
        elif left_out := tests[0].left_out:
            self.notes.append(
                f"The interaction leaves out {counted(left_out, 'subject')}, for lack of a condition or of a group of "
                "at least two."
            )

    def _fit_slope(self, name: str) -> None:
        covariate = self._log.covariates[name][self._usable]
        for measure in self._measures:
            if not (found := trends.slope(measure, name, covariate, self._whole.of_measure(measure)[self._usable])):
                self.notes.append(
                    f"There is no slope along {name}: that needs at least four subjects, of whom more than one "
                    "differs from the rest in it."
                )
                return
            self.comparisons.append(found[0])
            self.curves.append(found[1])

    def _fit_formula(self, formula: Formula) -> None:
        rows = Regressors.of(self._log, formula)
        if rows.condition is None:
            rows = rows[self._usable[rows.subject]]
        else:
            rows = rows[usable_by_condition(self._conditions)[rows.subject, rows.condition]]
        try:
            model = model_of(self._log, formula, rows)
        except InputError as error:  # it held for all the subjects, and the rates are still worth having
            self.notes.append(f"Some subjects have too few steps to count. {error}")
            return
        used, paths = model.regressors, list(trends.formula_paths(model))
        left_out = int(self._usable.sum()) - model.regression.subjects
        for measure in self._measures:
            if used.condition is None:
                sample = self._whole.of_measure(measure)[used.subject]
            else:
                sample = by_condition(self._conditions, measure)[used.subject, used.condition]
            fit = model.regression.fit(sample.values)
            tests = list(trends.formula_tests(measure, model, fit, sample))
            self.comparisons += [replace(test, left_out=left_out) for test in tests]
            self.curves += [path.curve(measure, "formula", fit, sample) for path in paths]

        if blanks := len(np.unique(rows.subject[rows.has_blank])):
            whom = counted(blanks, "subject")
            where = "" if used.condition is None else ", in the conditions where it is blank"
            self.notes.append(f"The regression leaves out {whom} with a blank in one of its columns{where}.")
        tested = {test.of[0] for test in tests if test.kind == "term"}
        if untested := [name for name, at in model.terms.items() if at.stop - at.start > 1 and name not in tested]:
            self.notes.append(f"There are too few subjects for a joint test of {some(untested)}.")


def _brief(test: Comparison) -> str:
    return " − ".join(test.of) if test.kind == "difference" else "the test of them all"
