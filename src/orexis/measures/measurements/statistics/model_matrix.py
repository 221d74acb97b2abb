"""A formula's design matrix, built by Patsy and checked so that every coefficient can be tested."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import patsy
from patsy import builtins

from orexis.core.errors import InputError, some
from orexis.core.result import counted
from orexis.logs import labels
from orexis.logs.study_design.formulas import FUNCTIONS, NUMERIC_FUNCTIONS, Formula, Mention
from orexis.logs.study_design.variables import Variable
from orexis.logs.symbols import Symbols
from orexis.measures.measurements.statistics.regression import MOST_COEFFICIENTS, Regression, first_dependent_column
from orexis.measures.measurements.statistics.regressors import Regressors
from orexis.measures.measurements.statistics.significance import Values

_FUNCTIONS = {name: getattr(builtins, name, None) or getattr(np, name) for name in FUNCTIONS}
_KEEP_BLANKS = patsy.NAAction(NA_types=[])  # so that the check below can name the term that has one
_SPARE_ROWS = 2  # beyond one for each coefficient
_FEWEST_SUBJECTS = 3


class ModelMatrix:
    """`names` has one entry for each column, and `terms` gives each term's columns."""

    def __init__(self, formula: Formula, regressors: Regressors, subject_names: Sequence[str]) -> None:
        self._formula, self.regressors = formula, regressors[~regressors.has_blank]
        try:
            self._check_columns(regressors)
            self._design = self._designed()
            self.names = [formula.spelt(name) for name in self._design.column_names]
            self.terms = {formula.spelt(name): columns for name, columns in self._design.term_name_slices.items()}
            self.regression = self._checked(self.at({}), subject_names)
        except InputError as error:
            raise InputError(f"Can't fit the formula {formula.text!r}. {error}") from None
        except SyntaxError:
            raise InputError(
                f"Can't read the formula {formula.text!r}. Join its terms with +, * or :, and put a name that has "
                "spaces in backticks."
            ) from None
        except (patsy.PatsyError, ArithmeticError, TypeError, ValueError) as error:
            cause = formula.spelt(getattr(error, "message", str(error))).rstrip(".")
            raise InputError(f"Can't fit the formula {formula.text!r}: {cause}.") from None

    def at(self, changed: Mapping[str, Variable]) -> Values:
        """The matrix with other values in some columns. Knots and centres stay where they were."""
        with np.errstate(all="ignore"):
            (matrix,) = patsy.build_design_matrices([self._design], self._data(changed), NA_action=_KEEP_BLANKS)
        return np.asarray(matrix)

    def numbers(self) -> dict[str, Values]:
        """The columns that are only ever used as numbers."""
        data, mentions = self._data({}), self._formula.mentions
        categories = {mentions[key].name for key, each in data.items() if isinstance(each, pd.Categorical)}
        return {mentions[key].name: each for key, each in data.items() if mentions[key].name not in categories}

    def crossed_with(self, name: str) -> list[str]:
        """The other columns that share a term with this one."""
        terms = [self._formula.names_in(term) for term in self._design.term_names]
        return [other for other in self._formula.names if other != name and any({name, other} <= x for x in terms)]

    def _data(self, changed: Mapping[str, Variable]) -> dict[str, Any]:
        columns = {**self.regressors.columns, **changed}
        return {key: _as_used(columns[each.name], each) for key, each in self._formula.mentions.items()}

    def _check_columns(self, regressors: Regressors) -> None:
        if not len(self.regressors.subject):
            raise InputError(f"No subject has a value for {' and '.join(map(repr, regressors.columns))}.")
        for name, column in self.regressors.columns.items():
            if len(np.unique(column.codes if isinstance(column, Symbols) else column)) < 2:
                raise InputError(f"{name!r} is the same for all the subjects who have every column.")

    def _designed(self) -> Any:
        data, environment = self._data({}), patsy.EvalEnvironment([_FUNCTIONS, dict(self._formula.constants)])
        with np.errstate(all="ignore"):
            design = patsy.incr_dbuilder(self._formula.code, lambda: iter([data]), environment, _KEEP_BLANKS)
        if not any(self._formula.names_in(term) for term in design.term_names):
            raise InputError("It leaves no column to regress on.")
        if len(design.column_names) > MOST_COEFFICIENTS:
            raise InputError(f"It has {len(design.column_names):,} coefficients, and the most is {MOST_COEFFICIENTS}.")
        return design

    def _checked(self, matrix: Values, subject_names: Sequence[str]) -> Regression:
        subject = self.regressors.subject
        for row, column in np.argwhere(~np.isfinite(matrix)):
            raise InputError(f"{self.names[column]} is no finite number for subject {subject_names[subject[row]]!r}.")
        subjects, coefficients = len(np.unique(subject)), matrix.shape[1]
        if len(matrix) < coefficients + _SPARE_ROWS or subjects < _FEWEST_SUBJECTS:
            raise InputError(
                f"It has {counted(coefficients, 'coefficient')}, which is too many for the "
                f"{counted(subjects, 'subject')} with a value in every column. Use fewer terms."
            )
        if (dependent := first_dependent_column(matrix)) is not None:
            raise InputError(
                f"The effect of {self.names[dependent]} can't be told apart from those of "
                f"{some(self.names[:dependent]) or 'the rest'}. Either they determine it, or no subject has that "
                "combination of values. Leave out a term."
            )
        regression = Regression(matrix, subject)
        if (alone := regression.deciding_subject()) is not None:
            raise InputError(
                f"Subject {subject_names[alone]!r} alone decides a coefficient, as the only one in a category does, so "
                "its error can't be known. Merge categories, use fewer terms, or leave the subject out with --where."
            )
        return regression


def _as_used(column: Variable, mention: Mention) -> Any:
    """Numbers become categories in C(), and labels that are all numbers become numbers in any other function."""
    if not isinstance(column, Symbols):
        if mention.function != "C":
            return column
        levels, codes = np.unique(column, return_inverse=True)
        return pd.Categorical.from_codes(codes, [np.format_float_positional(each, trim="-") for each in levels])
    if mention.function not in ("", "C") and all(map(labels.is_number, column.labels)):
        return column.lookup(map(float, column.labels), np.nan)
    if mention.function in NUMERIC_FUNCTIONS:
        raise InputError(f"{mention.function}() needs numbers, but {mention.name!r} holds {some(column.labels)}.")
    return pd.Categorical.from_codes(column.codes, column.labels)
