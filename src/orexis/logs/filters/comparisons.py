"""What the comparisons in an expression mean. A blank is false, and equals nothing."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, some, unknown
from orexis.logs import labels
from orexis.logs.columns import Columns
from orexis.logs.symbols import GAP, Symbols, stacked
from orexis.logs.timeline import Mask
from orexis.logs.times import iso_time
from orexis.logs.values import Numbers, equals, read_numbers, read_quantities


class Atom(NamedTuple):
    """A `name` is a column, and a `value` or `text` is none. A bare `word` or a double-quoted `either` may be both."""

    kind: str
    text: str

    @property
    def may_be_column(self) -> bool:
        return self.kind in ("name", "word", "either")


Operand = Atom | NDArray[Any]


class Comparer:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._read: dict[str, Symbols | Numbers] = {}
        self.unseen: list[str] = []

    def flag(self, operand: Operand) -> Mask:
        if not isinstance(operand, Atom):
            if operand.dtype != np.bool_:
                raise InputError("A sum must be compared with something.")
            return operand
        values = self._values(operand)
        held = values.labels if isinstance(values, Symbols) else ["many numbers"]
        if not isinstance(values, Symbols) or any(label.casefold() not in labels.FLAGS for label in held):
            raise InputError(
                f"Column {operand.text!r} holds {some(held)}, so it is no flag of 0 and 1, true and false, or "
                "yes and no. Compare it with a value."
            )
        return values.lookup([labels.FLAGS[label.casefold()] for label in held], False)

    def blank(self, operand: Operand) -> Mask:
        values = self._values(operand)
        return np.asarray(values.codes == GAP if isinstance(values, Symbols) else np.isnan(values))

    def equal(self, left: Operand, right: Operand) -> Mask:
        if isinstance(left, Atom) and not self._is_column(left) and (self._is_column(right) or not left.may_be_column):
            left, right = right, left
        ours = self._values(left)
        if isinstance(right, Atom) and not self._is_column(right):
            return self._holds(left, ours, right)
        theirs = self._values(right)
        if not (isinstance(ours, Symbols) and isinstance(theirs, Symbols)):
            return self.ordered(np.equal, left, right)
        if isinstance(right, Atom) and right.kind != "name" and _matching(ours, right.text).any():
            raise InputError(f"{right.text!r} is a value and a column too. Write '{right.text}' or `{right.text}`.")
        first, second = np.split(stacked([ours, theirs]).relabelled(str).codes, 2)
        return np.asarray((first == second) & (first != GAP))

    def like(self, operand: Operand, pattern: Operand) -> Mask:
        if not isinstance(operand, Atom) or not isinstance(pattern, Atom):
            raise InputError("'like' goes between a column and text such as 'rat%'.")
        written = self._columns.written(self._name(operand)).relabelled(labels.identity)
        first, *others = (re.escape(part).replace("_", ".") for part in pattern.text.split("%"))
        # Atomic groups take each part where it first fits, so that no pattern takes exponential time.
        middle, last = "".join(f"(?>.*?{part})" for part in others[:-1]), "".join(f".*{part}" for part in others[-1:])
        fits = re.compile(first + middle + last, re.IGNORECASE).fullmatch
        return written.lookup([bool(fits(label)) for label in written.labels], False)

    def ordered(self, compare: Callable[[Any, Any], Any], left: Operand, right: Operand) -> Mask:
        result = self.computed(compare, left, right)
        if not result.ndim:
            self._name(left if isinstance(left, Atom) else Atom("value", str(left)))
        return result

    def computed(self, combine: Callable[[Any, Any], Any], left: Operand, right: Operand) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            return np.asarray(combine(self._numbers(left), self._numbers(right)))

    def _holds(self, column: Operand, values: Symbols | Numbers, value: Atom) -> Mask:
        symbol = labels.symbol(value.text)
        if symbol is None:
            return self.blank(column)
        if not isinstance(values, Symbols):
            return equals(values, float(self._numbers(value)))
        if (matching := _matching(values, value.text)).any() or not isinstance(column, Atom):
            return values.lookup(matching, False)
        if not labels.is_number(symbol) and iso_time(value.text) is not None:
            return self.ordered(np.equal, column, value)
        unseen = f"Column {column.text!r} never holds {value.text!r}, only {some(values.labels) or 'blanks'}."
        if value.may_be_column and value.kind != "either" and not labels.is_number(symbol):
            raise InputError(f"{unseen} {unknown('column', value.text, self._columns.names)}")
        self.unseen.append(unseen)
        return np.zeros(len(values), np.bool_)

    def _is_column(self, operand: Operand) -> bool:
        return isinstance(operand, Atom) and operand.may_be_column and self._columns.has(operand.text)

    def _name(self, term: Atom) -> str:
        if not term.may_be_column:
            hint = f" For the column, write `{term.text}`." if self._columns.has(term.text) else ""
            raise InputError(f"{term.text!r} is a value where a column is needed.{hint}")
        return term.text

    def _values(self, operand: Operand) -> Symbols | Numbers:
        if not isinstance(operand, Atom):
            return np.broadcast_to(operand.astype(np.float64), self._columns.rows)
        if (name := self._name(operand)) not in self._read:
            found = read_quantities(self._columns, name)
            self._read[name] = found[0] if found and not found[1] else self._columns.categories(name)
        return self._read[name]

    def _numbers(self, operand: Operand) -> Any:
        """Times are microseconds, and a word among numbers is a blank."""
        if not isinstance(operand, Atom):
            return operand.astype(np.float64)
        if not self._is_column(operand):
            symbol = labels.symbol(operand.text) or ""
            if labels.is_number(symbol) or symbol.isdecimal():
                return float(symbol)
            if (time := iso_time(operand.text)) is not None:
                return time
            if not operand.may_be_column and not self._columns.has(operand.text):
                raise InputError(f"{operand.text!r} is neither a number nor a time such as 2024-01-31.")
        numbers, words = read_numbers(self._columns, self._name(operand))
        if not words or not np.isnan(numbers).all():
            return numbers
        if not min(words)[0].isdigit():
            raise InputError(f"Column {operand.text!r} holds {some(sorted(words))}, which have no size to compare.")
        return self._columns.positions(operand.text)


def _matching(values: Symbols, text: str) -> Mask:
    """The labels that are `text` or, if none is, those that differ only in case."""
    symbol = labels.symbol(text) or ""
    exact = np.array([label == symbol for label in values.labels], np.bool_)
    return exact if exact.any() else np.array([label.casefold() == symbol.casefold() for label in values.labels], bool)
