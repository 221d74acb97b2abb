"""Reward features by name, as specs and the `reward.features` setting give them."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from operator import attrgetter
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from orexis.agents.rewards import trackers
from orexis.agents.rewards.features import (
    MOST_WEIGHTS,
    ByAction,
    EachStep,
    Empowerment,
    Feature,
    Fitness,
    FixedFeature,
    Shaping,
    Table,
)
from orexis.agents.rewards.learned_empowerment import EmpowermentGain, LearnedEmpowerment
from orexis.core.errors import InputError, unknown
from orexis.tasks.specs.formulas import Scope
from orexis.tasks.specs.keys import KeyedError, Section, under
from orexis.tasks.specs.schema import Count, Formula, Names, as_formula
from orexis.tasks.specs.terms import NUMERIC, Expression, Kind, Value
from orexis.worlds.mistakes import shown
from orexis.worlds.world import Family, Percept, part_names

AnyFeature = FixedFeature | trackers.Tracker

_PLAIN: Mapping[str, Callable[[], FixedFeature]] = {"fitness": Fitness, "each-step": EachStep}
_TRACKERS: Mapping[str, Callable[[Sequence[str] | None], trackers.Tracker]] = {
    "recency": trackers.Recency,
    "novelty": trackers.Novelty,
    "visit-recency": trackers.VisitRecency,
    "visit-novelty": trackers.VisitNovelty,
    "surprise": trackers.Surprise,
    "learning-progress": trackers.LearningProgress,
    "learned-empowerment": LearnedEmpowerment,
    "empowerment-gain": EmpowermentGain,
}
_ONLY_SEEN = "A reward reads only what the agent sees. In a spec, world.sees can list a name from [definitions]."


def _by_formula(classes: object) -> object:
    return {as_formula(each): each for each in classes} if isinstance(classes, list) else classes


class Described(Section):
    kind: str

    def features(self, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
        return [_PLAIN[self.kind]()]


class Tracked(Described):
    sees: Names | None = None

    def features(self, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
        known = part_names(family.worlds[0].percepts[0])
        for part in self.sees or ():
            if part not in known:
                raise KeyedError(("sees",), str(unknown("part of the observation", part, known)))
        return [_TRACKERS[self.kind](self.sees)]


class Own(Described):
    def features(self, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
        return own


class TableOver(Described):
    parts: Names | None = None
    classes: Annotated[dict[str, Formula], BeforeValidator(_by_formula)] | None = None
    timing: Literal["after", "before"] | None = None
    by_action: bool = False

    def features(self, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
        return [ByAction(each, family.actions) if self.by_action else each for each in self._tables(family, own)]

    def _tables(self, family: Family, own: Sequence[AnyFeature]) -> list[Table]:
        timing = self.timing or "after"
        if self.classes is not None:
            if self.parts is not None:
                raise InputError("Give a table either parts or classes, not both.")
            scope, tests = _scope_of(family), {}
            for name, formula in self.classes.items():
                with under("classes", name):
                    tests[name] = _where_seen(scope.read(formula, Kind.FLAG))
            return [Table(tuple(tests), lambda seen: next((x for x in tests if tests[x](seen, seen)), ""), timing)]
        if self.parts is not None:
            with under("parts"):
                return [Table.over(family, self.parts, timing)]
        if tables := [each for each in own if isinstance(each, Table)]:
            return [Table(each.classes, each.name_of, self.timing or each.timing) for each in tables]
        if parts := part_names(family.worlds[0].percepts[0]):
            return [Table.over(family, [part for part in parts if part != "cell"] or parts, timing)]
        percepts = list(dict.fromkeys(seen for world in family.worlds for seen in world.percepts))[: MOST_WEIGHTS + 1]
        order = sorted(percepts, key=lambda seen: (float(seen), "") if isinstance(seen, Real) else (0, repr(seen)))
        return [Table(tuple(map("seeing {!r}".format, order)), "seeing {!r}".format, timing)]


class Condition(Described):
    name: str | None = None
    action: Names | None = None
    when: Formula | None = None
    value: Formula | None = None

    def features(self, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
        scope, actions = _scope_of(family), self.action or family.actions
        for action in actions:
            if action not in family.actions:
                raise KeyedError(("action",), str(unknown("action", action, family.actions)))
        with under("when"):
            test = _where_seen(scope.read(self.when or "true", Kind.FLAG))
        with under("value"):
            value = _where_seen(scope.read(self.value or "1", *NUMERIC))
        said = [self.value, self.action and f"taking {' or '.join(self.action)}", self.when]
        if not any(said):
            raise InputError("A condition needs an action, a when or a value.")

        def paid(before: Percept, action: str, after: Percept) -> float:
            return float(value(after, before)) if action in actions and test(after, before) else 0.0

        return [Feature(self.name or " when ".join(str(each) for each in said if each), paid)]


class EmpowermentOver(Described):
    steps: Count = Empowerment.steps

    def features(self, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
        return [Empowerment(self.steps)]


class ShapingOf(Described):
    potential: Any = "table"

    def features(self, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
        with under("potential"):
            return [Shaping(each) for each in _features(self.potential, family, own)]  # type: ignore[arg-type]


KINDS: Mapping[str, type[Described]] = {
    **dict.fromkeys(_PLAIN, Described),
    **dict.fromkeys(_TRACKERS, Tracked),
    "table": TableOver,
    "condition": Condition,
    "empowerment": EmpowermentOver,
    "shaping": ShapingOf,
    "own": Own,
}


def features_of(listed: object, family: Family, own: Sequence[AnyFeature]) -> list[AnyFeature]:
    """Each entry is a feature, the name of a kind, or a table with a `kind`. `own` are those that they replace."""
    found: list[AnyFeature] = []
    for i, entry in enumerate(listed if isinstance(listed, list | tuple) else [listed]):
        with under(i):
            found += _features(entry, family, own)
    return found


def _features(entry: object, family: Family, own: Sequence[AnyFeature]) -> Sequence[AnyFeature]:
    if isinstance(entry, AnyFeature):
        return [entry]
    table = {"kind": entry} if isinstance(entry, str) else entry
    if not isinstance(table, dict) or "kind" not in table:
        raise InputError(
            f'A feature is a name such as "novelty", a table with a kind such as {{ kind = "table", parts = ["cell"] }}'
            f", or in Python an object such as orexis.Novelty(). This is {shown(entry)}."
        )
    kind = str(table["kind"]).casefold().replace("_", "-").replace(" ", "-")
    if kind not in KINDS:
        raise unknown("feature", str(table["kind"]), KINDS)
    return KINDS[kind].of(table | {"kind": kind}).features(family, own)


def _scope_of(family: Family) -> Scope:
    """The parts of an observation, or `seen` if it has no named parts, and the words that they take."""
    percepts = {seen for world in family.worlds for seen in world.percepts}
    parts: dict[str, Callable[[Any], Any]] = {x: attrgetter(x) for x in part_names(family.worlds[0].percepts[0])}
    scope, words = Scope(advice=_ONLY_SEEN), set[str]()
    for name, get in (parts or {"seen": lambda seen: seen}).items():
        values = {get(seen) for seen in percepts if not parts or hasattr(seen, name)}
        kinds = set(map(_kind_of, values))
        if len(kinds) == 1 and (kind := kinds.pop()) is not None:
            scope.names[name] = Expression(name, kind, lambda now, before, get=get: get(now))  # type: ignore[misc]
            words |= values if kind is Kind.WORD else set()
    if "cell" in scope.names and scope.names["cell"].kind is Kind.CELL:
        scope.add_cell(scope.names["cell"])
    for word in sorted(words):
        scope.names.setdefault(word, Expression.constant(word, Kind.WORD, word))
    return scope


def _where_seen(term: Expression) -> Value:
    """It is 0, or false, of an observation that lacks its parts, such as "done" among named tuples."""

    def value(now: Percept, before: Percept) -> Any:
        try:
            return term.value(now, before)
        except AttributeError:
            return 0

    return value


def _kind_of(value: object) -> Kind | None:
    if isinstance(value, tuple):
        return Kind.CELL if list(map(_kind_of, value)) == [Kind.NUMBER] * 2 else None
    if isinstance(value, bool | np.bool_):
        return Kind.FLAG
    return Kind.NUMBER if isinstance(value, Real) else Kind.WORD if isinstance(value, str) else None
