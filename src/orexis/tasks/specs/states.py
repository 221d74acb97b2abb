"""One layout's state: the agent's cell and the variables, where they start, and what is seen of them."""

from collections import namedtuple
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from orexis.core.errors import InputError, some, unknown
from orexis.tasks.specs.formulas import Scope
from orexis.tasks.specs.keys import Key, KeyedError, under
from orexis.tasks.specs.layouts import MOST_STATES, Placed
from orexis.tasks.specs.schema import Spec, Variable, as_formula
from orexis.tasks.specs.terms import NUMERIC, SPATIAL, Expression, Kind, Value

MOST_VALUES = 1_000  # of one variable that is a number

_WORDS_ADVICE = 'A variable that holds words lists them, as in { values = ["shut", "ajar"], start = "shut" }.'


class Slot:
    """A part of the state."""

    def __init__(self, name: str, place: int, kind: Kind, allowed: Any = None) -> None:
        self.name, self.place, self.kind, self.allowed = name, place, kind, allowed
        self._met: set[object] = set()

    def choices(self, term: Expression) -> Value:
        """The equally likely values that setting it to `term` gives: one, or each cell of a place."""
        kinds = {Kind.CELL: SPATIAL, Kind.NUMBER: NUMERIC}.get(self.kind, (self.kind,))
        value, is_place = term.of_kind(*kinds).value, term.kind is Kind.PLACE

        def listed(now: Any, before: Any) -> list[Any]:
            found = value(now, before)
            if is_place and not found:
                raise InputError(f"{self.name} can't be set to {term.text!r}, which has no cells.")
            return [self._checked(each) for each in sorted(found)] if is_place else [self._checked(found)]

        return listed

    def _checked(self, value: Any) -> Any:
        if self.allowed is not None and value not in self.allowed:
            why = "a cell of floor" if self.kind is Kind.CELL else f"one of {some([str(x) for x in self.allowed])}"
            raise InputError(f"{self.name} can't be {value}, which isn't {why}.")
        if self.kind is Kind.NUMBER:
            self._met.add(value := value + 0)
            if len(self._met) > MOST_VALUES:
                raise InputError(
                    f"{self.name} takes more than {MOST_VALUES:,} values. Bound it, as in min({self.name} + 1, 10)."
                )
        return value


class States:
    """While a step is worked out, a state is a list of its slots' values, with whether the episode has ended last."""

    def __init__(self, spec: Spec, layout: Placed) -> None:
        self.scope = scope = Scope(grid=layout.grid)
        scope.add("floor", Expression.constant("floor", Kind.PLACE, frozenset(layout.grid)))
        scope.add_cell(Expression.part("cell", Kind.CELL, 0))
        for name, cells in layout.places.items():
            with under("objects", name):
                scope.add(name, Expression.constant(name, Kind.PLACE, cells))
        self.slots = {"cell": Slot("cell", 0, Kind.CELL, layout.grid)}
        self._starts: list[tuple[list[Any], float]] = [([], 1.0)]
        self._undefined = dict(spec.definitions)
        self._define(is_last=False)
        with under("world", "start"):
            marked = "start" if layout.places.get("start") else "floor"
            start = scope.read(marked if spec.world.start is None else spec.world.start)
            if not start.is_constant:
                raise InputError("Where the agent starts can't depend on the state.")
            scope.names["start"] = start.as_place()
            self._begin(self.slots["cell"].choices(start))
        for name, variable in spec.variables.items():
            with under("variables", name):
                self._declare(name, variable)
        self._define(is_last=True)

        self.state = _record("State", (*self.slots, "ended"))
        self.start = {self.state(*values, False): chance for values, chance in self._starts}
        is_mapless = spec.world.map is None and not spec.layouts
        self.observe = self._observer(list(self.slots)[is_mapless:] if spec.world.sees is None else spec.world.sees)

    def _define(self, is_last: bool) -> None:
        """Definitions that need no variable come first, so that a variable's start may use them."""
        for name, formula in list(self._undefined.items()):
            try:
                with under("definitions", name):
                    term = self.scope.read(formula)
                    if is_last or term.is_constant:
                        self.scope.add(name, term)
                        del self._undefined[name]
            except KeyedError:
                if is_last:
                    raise

    def _declare(self, name: str, variable: Variable) -> None:
        scope = self.scope
        if name == "ended":
            raise InputError("The name 'ended' is already in use.")
        for word in variable.values or ():
            if isinstance(word, str) and (word not in scope.names or scope.names[word].kind is not Kind.WORD):
                scope.add(word, Expression.constant(word, Kind.WORD, word))
        values = [scope.read(as_formula(each)) for each in variable.values or ()]
        scope.advice = "" if values else _WORDS_ADVICE
        starts = values if variable.start is None else [scope.read(variable.start)]
        scope.advice = ""
        if not starts:
            raise InputError("Give it a start, or its values.")
        kind = Kind.CELL if starts[0].kind in SPATIAL else starts[0].kind
        allowed = [each.of_kind(kind).value(None, None) for each in values if each.is_constant]
        slot = Slot(name, len(self.slots), kind, allowed or (scope.grid if kind is Kind.CELL else None))
        scope.add(name, Expression.part(name, kind, slot.place))
        self.slots[name] = slot
        choices = [slot.choices(each) for each in starts]
        self._begin(lambda now, before: list(dict.fromkeys(x for each in choices for x in each(now, before))))

    def _begin(self, choices: Value) -> None:
        starts: list[tuple[list[Any], float]] = []
        for values, chance in self._starts:
            listed = choices(values, values)
            starts += [([*values, each], chance / len(listed)) for each in listed]
            if len(starts) > MOST_STATES:
                raise InputError(f"A life could start in more than {MOST_STATES:,} states.")
        self._starts = starts

    def _observer(self, names: Sequence[str]) -> Callable[[Any], Any]:
        key: Key = "world", "sees"
        for name in names:
            if name not in self.scope.names:
                raise KeyedError(key, f"{unknown('name', name, self.scope.names)} Name a formula under [definitions].")
        parts = {name: _as_seen(self.scope.names[name]) for name in names}
        seen = _record("Seen", tuple(parts))
        return lambda state: seen(*[each(state, state) for each in parts.values()])


def _as_seen(term: Expression) -> Value:
    if term.kind is not Kind.PLACE:
        return term.value
    return lambda now, before: cells[0] if len(cells := sorted(term.value(now, before))) == 1 else tuple(cells)


@cache
def _record(name: str, parts: tuple[str, ...]) -> Any:
    return namedtuple(name, parts)
