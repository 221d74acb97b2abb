"""What a formula becomes: a function of the state, with the kind of value that it gives."""

import operator
from collections.abc import Callable, Sequence
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from orexis.core.arrays import Doubles
from orexis.core.errors import InputError
from orexis.worlds.grid import MOVES, Cell, Grid

# Of the state as it now is, and as it was before the step.
Value = Callable[[Any, Any], Any]


class Kind(Enum):
    FLAG = "true or false"
    NUMBER = "a number"
    WORD = "a word"
    CELL = "a cell"
    PLACE = "a place"  # a frozenset of cells


NUMERIC, SPATIAL = (Kind.FLAG, Kind.NUMBER), (Kind.CELL, Kind.PLACE)


class Expression(NamedTuple):
    """`text` is for messages."""

    text: str
    kind: Kind
    value: Value
    is_constant: bool = False

    @classmethod
    def constant(cls, text: str, kind: Kind, value: object) -> Self:
        return cls(text, kind, lambda now, before: value, True)

    @classmethod
    def part(cls, text: str, kind: Kind, slot: int) -> Self:
        return cls(text, kind, lambda now, before: now[slot])

    def of_kind(self, *kinds: Kind) -> Self:
        if self.kind not in kinds:
            raise InputError(f"{self.text!r} is {self.kind.value}, where {kinds[-1].value} is needed.")
        return self

    def as_place(self) -> "Expression":
        if self.of_kind(*SPATIAL).kind is Kind.PLACE:
            return self
        return applied(self.text, Kind.PLACE, lambda cell: frozenset([cell]), [self])


def applied(text: str, kind: Kind, function: Callable[..., Any], terms: Sequence[Expression]) -> Expression:
    values = [term.value for term in terms]
    if all(term.is_constant for term in terms):
        return Expression.constant(text, kind, function(*(each(None, None) for each in values)))
    if len(values) == 2:  # the usual case, spelled out for speed
        left, right = values
        return Expression(text, kind, lambda now, before: function(left(now, before), right(now, before)))
    return Expression(text, kind, lambda now, before: function(*[each(now, before) for each in values]))


def matching(text: str, left: Expression, right: Expression) -> Expression:
    """A cell matches a place that it lies in."""
    if {left.kind, right.kind} == set(SPATIAL):
        return applied(text, Kind.FLAG, operator.contains, [left, right] if left.kind is Kind.PLACE else [right, left])
    right.of_kind(*(NUMERIC if left.kind in NUMERIC else ()), left.kind)
    return applied(text, Kind.FLAG, operator.eq, [left, right])


def called(text: str, name: str, terms: Sequence[Expression], grid: Grid | None) -> Expression:
    if name in MOVES and grid is not None and len(terms) == 1:
        step = [terms[0].of_kind(Kind.CELL)]
        return applied(text, Kind.CELL, lambda cell: grid[cell][name] if cell in grid else cell, step)
    if name == "distance" and len(terms) == 2:
        return applied(text, Kind.NUMBER, _distance, [each.as_place() for each in terms])
    if (name == "abs" and len(terms) == 1) or (name in ("min", "max") and len(terms) > 1):
        functions: dict[str, Callable[..., Any]] = {"abs": abs, "min": min, "max": max}
        return applied(text, Kind.NUMBER, functions[name], [each.of_kind(*NUMERIC) for each in terms])
    moves = "" if grid is None else ", up(cell), down(cell), left(cell), right(cell)"
    raise InputError(f"Can't work out {text!r}. The functions are abs(x), min(x, y), max(x, y){moves}, distance(a, b).")


@lru_cache(4096)  # each action asks again
def _distance(first: frozenset[Cell], second: frozenset[Cell]) -> float:
    if not (first and second):
        raise InputError("There is no distance to a place without cells.")
    fewer, more = sorted((first, second), key=len)
    rows, columns = _coordinates(more)
    least = min(float((abs(rows - row) + abs(columns - column)).min()) for row, column in fewer)
    return int(least) if least.is_integer() else least


@lru_cache(64)
def _coordinates(place: frozenset[Cell]) -> Doubles:
    return np.array(list(place), np.float64).T.copy()
