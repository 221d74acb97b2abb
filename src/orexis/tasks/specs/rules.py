"""A step of a spec's world: the agent moves, and then each rule in turn acts on the state as it has become."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from orexis.core.errors import InputError, unknown
from orexis.tasks.specs.keys import Key, KeyedError, under
from orexis.tasks.specs.layouts import MOST_STATES
from orexis.tasks.specs.schema import Effect, Rule, WorldSection
from orexis.tasks.specs.states import States
from orexis.tasks.specs.terms import NUMERIC, Expression, Kind, Value, matching
from orexis.worlds.grid import MOVES, Cell, Grid
from orexis.worlds.world import TOLERANCE

# One way that a step may be going: its chance, the state so far, and the fitness so far.
Branch = tuple[float, list[Any], float]


class Change:
    """A rule's or an outcome's `set`, `fitness` and `end`. Its formulas all read the state before any is set."""

    def __init__(self, effect: Effect, states: States) -> None:
        self._sets: list[tuple[int, Value]] = []
        for name, formula in effect.set.items():
            with under("set", name):
                if name not in states.slots:
                    raise InputError(f"{unknown('variable', name, states.slots)} Declare each under [variables].")
                slot = states.slots[name]
                self._sets.append((slot.place, slot.choices(states.scope.read(formula))))
        with under("fitness"):
            self._fitness = None if effect.fitness is None else states.scope.read(effect.fitness, *NUMERIC).value
        self._ends = effect.end

    def applied(self, chance: float, now: list[Any], fitness: float, before: Any) -> list[Branch]:
        if self._fitness is not None:
            fitness += self._fitness(now, before)
        reached = [[*now[:-1], True] if self._ends else now]
        for place, choices in self._sets:
            listed = choices(now, before)
            _check_count(len(reached) * len(listed))
            reached = [[*each[:place], value, *each[place + 1 :]] for each in reached for value in listed]
        return [(chance / len(reached), each, fitness) for each in reached]


class Law:
    """A rule, made ready for one layout."""

    def __init__(self, key: Key, rule: Rule, states: States, actions: Sequence[str]) -> None:
        self.key, self.rule, self.has_fired, scope = key, rule, False, states.scope
        for action in rule.action or ():
            if action not in actions:
                raise KeyedError(("action",), f"{unknown('action', action, actions)} List each in world.actions.")
        if rule.until_step < rule.from_step:
            raise KeyedError(("until_step",), "It comes before from_step.")
        self.tests: list[Value] = []
        if rule.at is not None:
            with under("at"):
                self.tests.append(matching("at", scope.names["cell"], scope.read(rule.at).as_place()).value)
        if rule.when is not None:
            with under("when"):
                self.tests.append(scope.read(rule.when, Kind.FLAG).value)
        with under("chance"):
            self._chance = _worked_out([scope.read(rule.chance or "1", *NUMERIC)], _check_each)
        self._change, self._outcomes, chances = Change(rule, states), [], []
        for i, outcome in enumerate(rule.outcomes or ()):
            with under("outcomes", i):
                self._outcomes.append(Change(outcome, states))
            with under("outcomes", i, "chance"):
                chances.append(scope.read(outcome.chance, *NUMERIC))
        with under("outcomes"):
            self._chances = _worked_out(chances, _check_each if rule.outcomes is None else _check_sum)

    def applied(self, branch: Branch, before: Any) -> list[Branch]:
        chance, now, fitness = branch
        (share,) = self._chance(now, before)
        if share <= 0:
            return [branch]
        self.has_fired = True
        found = self._change.applied(chance * share, now, fitness, before)
        if self._outcomes:
            found = [
                each
                for p, state, earned in found
                for outcome, q in zip(self._outcomes, self._chances(state, before), strict=True)
                if q > 0
                for each in outcome.applied(p * q, state, earned, before)
            ]
        return found if share >= 1 else [*found, (chance * (1 - share), now, fitness)]


class Step:
    """The rules of one phase, as `make_world` takes them. It adds the cells that moves lead to, to `entered`."""

    def __init__(self, world: WorldSection, grid: Grid, laws: Iterable[Law], state: Any, entered: set[Cell]) -> None:
        self._grid, self._state, self._entered, laws = grid, state, entered, list(laws)
        self._moves = {action: _moves(action, world) for action in world.actions}
        self._laws = {a: [x for x in laws if x.rule.action is None or a in x.rule.action] for a in world.actions}

    def __call__(self, state: Any, action: str) -> list[tuple[float, Any, float]]:
        cell, *others = state
        ways = self._grid[cell]
        cells: dict[Cell, float] = {}
        for move, chance in self._moves[action]:
            reached = ways.get(move, cell)
            cells[reached] = cells.get(reached, 0) + chance
        self._entered.update(cells)
        branches: list[Branch] = [(chance, [reached, *others], 0.0) for reached, chance in cells.items()]
        for law in self._laws[action]:
            try:
                branches = _under(law, branches, state)
            except InputError as error:
                raise KeyedError(law.key, str(error)) from None
        return [(chance, self._state._make(now), fitness) for chance, now, fitness in branches]


def _under(law: Law, branches: list[Branch], before: Any) -> list[Branch]:
    found = []
    for branch in branches:
        for test in law.tests:
            if not test(branch[1], before):
                found.append(branch)
                break
        else:
            found += law.applied(branch, before)
            _check_count(len(found))
    if len(found) == len(branches):
        return found
    merged: dict[tuple[tuple[Any, ...], float], float] = {}
    for chance, now, fitness in found:
        merged[tuple(now), fitness] = merged.get((tuple(now), fitness), 0) + chance
    return [(chance, list(now), fitness) for (now, fitness), chance in merged.items()]


def _moves(action: str, world: WorldSection) -> list[tuple[str, float]]:
    """The moves that an action may turn into, with their chances."""
    if action not in MOVES:
        return [("stay", 1.0)]
    sideways = [move for move, (down, _) in MOVES.items() if bool(down) != bool(MOVES[action][0])]
    astray = {"stay": ["stay"], "sideways": sideways, "any": list(MOVES)}[world.slip_to]
    chances = [(action, 1 - world.slip), *((move, world.slip / len(astray)) for move in astray)]
    return [(move, chance) for move, chance in chances if chance > 0]


def _worked_out(chances: Sequence[Expression], check: Callable[[list[float]], list[float]]) -> Value:
    """Chances that don't depend on the state are checked at once, even in a rule that never fires."""
    if all(each.is_constant for each in chances):
        fixed = check([each.value(None, None) for each in chances])
        return lambda now, before: fixed
    return lambda now, before: check([each.value(now, before) for each in chances])


def _check_each(chances: list[float]) -> list[float]:
    for chance in chances:
        if not 0 <= chance <= 1:
            raise InputError(f"A chance must be from 0 to 1, not {chance:g}.")
    return chances


def _check_sum(chances: list[float]) -> list[float]:
    total = math.fsum(_check_each(chances))
    if abs(total - 1) >= TOLERANCE:
        raise InputError(
            f"The outcomes' chances ({', '.join(f'{each:.12g}' for each in chances)}) sum to {total:.12g}, but must "
            'sum to 1. An outcome may have a chance and nothing else, and a chance may be a formula, such as "1/3".'
        )
    return [each / total for each in chances]


def _check_count(outcomes: int) -> None:
    if outcomes > MOST_STATES:
        raise InputError(f"One step can have at most {MOST_STATES:,} outcomes.")
