"""Formulas such as `has_key and count < 3`. Python parses them, and only the forms listed here have any meaning."""

import ast
import keyword
import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any

from orexis.core.errors import InputError, unknown
from orexis.tasks.specs.terms import NUMERIC, SPATIAL, Expression, Kind, applied, called, matching
from orexis.worlds.grid import Grid

_LONGEST = 1_000
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_AXES = "row", "column"
_ADVICE = "A formula has names, numbers, and, or, not, ==, !=, <, >, in, +, -, * and /."


@dataclass
class Scope:
    """The names that formulas may use. `advice` follows the message for any other."""

    names: dict[str, Expression] = field(default_factory=dict)
    grid: Grid | None = None
    advice: str = ""

    def add(self, name: str, term: Expression) -> None:
        if not name.isidentifier() or keyword.iskeyword(name) or name.startswith("_") or name in ("true", "false"):
            raise InputError(f"{name!r} can't be a name. Use letters, digits and _, beginning with a letter.")
        if name in self.names or name == "before":
            raise InputError(f"The name {name!r} is already in use.")
        self.names[name] = term._replace(text=name)

    def add_cell(self, term: Expression) -> None:
        self.names["cell"] = term
        for axis, name in enumerate(_AXES):
            self.names.setdefault(name, applied(name, Kind.NUMBER, operator.itemgetter(axis), [term]))

    def read(self, formula: str, *kinds: Kind) -> Expression:
        try:
            term = self._term(_parsed(formula))
        except RecursionError:
            raise InputError("This formula is nested too deeply.") from None
        return term.of_kind(*kinds) if kinds else term

    def _term(self, node: ast.expr) -> Expression:
        text = _text(node)
        match node:
            case ast.Constant(bool() as flag):
                return Expression.constant(text, Kind.FLAG, flag)
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return Expression.constant(text, Kind.NUMBER, number)
            case ast.Name("true" | "false"):
                return Expression.constant(text, Kind.FLAG, text == "true")
            case ast.Name(name) | ast.Constant(str() as name):
                if name not in self.names:
                    raise InputError(f"{unknown('name', name, self.names)} {self.advice}".strip())
                return self.names[name]
            case ast.Attribute(ast.Name("before"), name):
                term = self._term(ast.Name(name))
                return term._replace(text=text, value=lambda now, before: term.value(before, before))
            case ast.Attribute(cell, axis) if axis in _AXES:
                along = operator.itemgetter(_AXES.index(axis))
                return applied(text, Kind.NUMBER, along, [self._term(cell).of_kind(Kind.CELL)])
            case ast.UnaryOp(ast.Not(), operand):
                return _negated(text, self._term(operand).of_kind(Kind.FLAG))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                signed = operator.neg if isinstance(sign, ast.USub) else operator.pos
                return applied(text, Kind.NUMBER, signed, [self._term(operand).of_kind(*NUMERIC)])
            case ast.BoolOp(op, values):
                return _joined(text, [self._term(each).of_kind(Kind.FLAG) for each in values], isinstance(op, ast.And))
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return _combined(text, self._term(left), op, self._term(right))
            case ast.Compare(left, ops, others):
                pairs = zip(ops, pairwise([left, *others]), strict=True)
                return _joined(text, [self._compared(text, op, *pair) for op, pair in pairs], True)
            case ast.IfExp(test, body, orelse):
                return _either(text, self._term(test).of_kind(Kind.FLAG), self._term(body), self._term(orelse))
            case ast.Tuple(parts) | ast.List(parts):
                return _gathered(text, [self._term(each) for each in parts])
            case ast.Call(ast.Name(name), arguments, []):
                return called(text, name, [self._term(each) for each in arguments], self.grid)
        raise InputError(f"Can't work out {text!r}. {_ADVICE}")

    def _compared(self, text: str, op: ast.cmpop, first: ast.expr, second: ast.expr) -> Expression:
        left = self._term(first)
        if type(op) in _ORDERS:
            sides = [left.of_kind(*NUMERIC), self._term(second).of_kind(*NUMERIC)]
            return applied(text, Kind.FLAG, _ORDERS[type(op)], sides)
        is_among = isinstance(op, ast.In | ast.NotIn) and left.kind not in SPATIAL
        choices = second.elts if is_among and isinstance(second, ast.Tuple | ast.List) and second.elts else [second]
        found = _joined(text, [matching(text, left, self._term(each)) for each in choices], False)
        return _negated(text, found) if isinstance(op, ast.NotEq | ast.NotIn | ast.IsNot) else found


_text = lru_cache(4096)(ast.unparse)  # each layout reads the same formulas


@lru_cache(4096)
def _parsed(formula: str) -> ast.expr:
    if len(formula) > _LONGEST:
        raise InputError(f"A formula can have at most {_LONGEST:,} characters. Name its parts under [definitions].")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(" ".join(formula.replace("−", "-").split()), mode="eval").body
    except (SyntaxError, ValueError):
        raise InputError(f"Can't read the formula {formula!r}. {_ADVICE}") from None


def _negated(text: str, term: Expression) -> Expression:
    value = term.value
    return Expression(text, Kind.FLAG, lambda now, before: not value(now, before), term.is_constant)


def _joined(text: str, terms: list[Expression], needs_all: bool) -> Expression:
    def join(first: Expression, second: Expression) -> Expression:
        left, right, is_constant = first.value, second.value, first.is_constant and second.is_constant
        if needs_all:
            return Expression(
                text, Kind.FLAG, lambda now, before: left(now, before) and right(now, before), is_constant
            )
        return Expression(text, Kind.FLAG, lambda now, before: left(now, before) or right(now, before), is_constant)

    return reduce(join, terms)


def _combined(text: str, left: Expression, op: ast.operator, right: Expression) -> Expression:
    if left.kind in SPATIAL and isinstance(op, ast.Add | ast.Sub):
        merge = operator.or_ if isinstance(op, ast.Add) else operator.sub
        return applied(text, Kind.PLACE, merge, [left.as_place(), right.as_place()])
    function = _ARITHMETIC[type(op)]

    def result(first: float, second: float) -> float:
        try:
            found: float = function(first, second)
        except ArithmeticError:
            raise InputError(f"{text!r} divides by zero.") from None
        if not abs(found) < 1e300:
            raise InputError(f"{text!r} is too large a number.")
        return round(found, 12)  # so that 0.1 + 0.2 == 0.3

    return applied(text, Kind.NUMBER, result, [left.of_kind(*NUMERIC), right.of_kind(*NUMERIC)])


def _either(text: str, test: Expression, first: Expression, second: Expression) -> Expression:
    if first.kind is not second.kind and first.kind in SPATIAL:
        first, second = first.as_place(), second.as_place()
    asked, yes, no = test.value, first.value, second.of_kind(first.kind).value
    is_constant = test.is_constant and first.is_constant and second.is_constant
    return Expression(
        text, first.kind, lambda now, before: (yes if asked(now, before) else no)(now, before), is_constant
    )


def _gathered(text: str, terms: list[Expression]) -> Expression:
    """Two numbers are a cell, and places in a list are one place."""
    if [each.kind for each in terms] == [Kind.NUMBER] * 2:
        return applied(text, Kind.CELL, lambda row, column: (row, column), terms)
    return applied(text, Kind.PLACE, frozenset().union, [each.as_place() for each in terms])
