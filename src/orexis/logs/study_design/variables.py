"""Reads the columns that a formula names. Each has one value for a subject, or for a subject in each condition."""

from collections.abc import Collection

import numpy as np

from orexis.core.errors import InputError, some
from orexis.logs.columns import Columns
from orexis.logs.source import folded
from orexis.logs.study_design.formulas import Formula
from orexis.logs.symbols import GAP, Codes, Symbols, joined
from orexis.logs.timeline import Mask
from orexis.logs.values import Numbers, read_numbers

Variable = Symbols | Numbers


def variables_of(
    formula: Formula,
    columns: Columns,
    *,
    subject: Symbols,
    condition: Symbols | None,
    roles: Collection[str],
    as_labels: Collection[str],
    ignored: Mask | None,
) -> dict[str, Variable]:
    """By name, a value for each row. `roles` are the folded names that the log already holds in another way."""
    variables = {}
    for name in formula.names:
        if folded(name) in roles:
            continue
        if folded(name) in ("group", "condition") and not columns.has(name):
            raise InputError(f"The formula names {name!r}, but no column is called that. Give one as --{folded(name)}.")
        is_category = all(each.function == "C" for each in formula.mentions.values() if each.name == name)
        column = _read(columns, name, is_category or folded(name) in as_labels, ignored)
        variables[name] = _filled(column, name, subject, condition, ignored)
    return variables


def _read(columns: Columns, name: str, as_labels: bool, ignored: Mask | None) -> Variable:
    numbers, words = read_numbers(columns, name, ignored=ignored)
    if as_labels or columns.is_categorical(name):
        return columns.categories(name)
    if strays := sorted(words) or (["inf"] if np.isinf(numbers).any() else []):
        if len(np.unique(numbers[np.isfinite(numbers)])) > 2 * len(strays):
            raise InputError(
                f"The formula's column {name!r} holds numbers, but also {some(strays)}. Leave a cell blank where the "
                f"number is unknown. If the numbers are only labels, write C({name})."
            )
        return columns.categories(name)
    return numbers


def _filled(column: Variable, name: str, subject: Symbols, condition: Symbols | None, ignored: Mask | None) -> Variable:
    """Gives each row the one value of its subject or, failing that, of its subject in its condition."""
    values = np.where(column.codes == GAP, np.nan, column.codes) if isinstance(column, Symbols) else column
    values = values if ignored is None else np.where(ignored, np.nan, values)
    for unit in [subject] if condition is None else [subject, joined([subject, condition])]:
        known = ~np.isnan(values) & (unit.codes != GAP)
        by_unit = np.full(len(unit.labels) + 1, np.nan)  # the last is for the rows that have no unit
        by_unit[unit.codes[known]] = values[known]
        filled = by_unit[unit.codes]
        if not (differs := known & (filled != values)).any():
            if not isinstance(column, Symbols):
                return filled
            codes: Codes = np.nan_to_num(filled, nan=GAP).astype(np.int32)
            return Symbols(codes, column.labels)
    raise InputError(
        f"The formula's column {name!r} has more than one value for {unit.labels[unit.codes[differs.argmax()]]!r}. "
        f"It needs one for each subject, or for each subject in each condition. To measure each of its values apart, "
        f"add --condition '{name}'."
    )
