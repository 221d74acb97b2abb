"""A spec's worlds, built by the route that a user's function takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from orexis.core.errors import InputError, some
from orexis.tasks.specs.keys import KeyedError, dotted, under
from orexis.tasks.specs.layouts import MOST_STATES, Placed
from orexis.tasks.specs.rules import Law, Step
from orexis.tasks.specs.schema import Spec
from orexis.tasks.specs.states import MOST_VALUES, States
from orexis.tasks.specs.terms import Kind
from orexis.worlds.building import action_names, make_world
from orexis.worlds.grid import MOVES, Cell
from orexis.worlds.tabulate import TooManyStatesError
from orexis.worlds.world import MOST_STEPS, World


class Built(NamedTuple):
    """`doubts` are about what is allowed, but may not be what was meant."""

    worlds: list[World]
    doubts: list[str]


def worlds_of(spec: Spec, layouts: Sequence[Placed]) -> Built:
    with under("world", "actions"):
        actions = action_names(spec.world.actions)
        sets_cell = any("cell" in each.set for rule in spec.rules for each in (rule, *(rule.outcomes or ())))
        if any(len(each.grid) > 1 for each in layouts) and not sets_cell and not set(actions) & set(MOVES):
            raise InputError(f"None of these moves the agent. The moves are named {', '.join(MOVES)}.")
    worlds, room = [], MOST_STATES
    idle = dict.fromkeys(("rules", i) for i in range(len(spec.rules)))
    cut_off: dict[str, list[str]] = {name: [] for name in spec.objects}
    for layout in layouts:
        states, entered, laws = States(spec, layout), set[Cell](), []
        for i, rule in enumerate(spec.rules):
            with under("rules", i):
                laws.append(Law(("rules", i), rule, states, actions))
        worlds.append(_world(spec, layout, states, laws, entered, room))
        room -= len(worlds[-1].states)
        idle = {key: None for key in idle if not laws[key[1]].has_fired}
        entered.update(state.cell for state in worlds[-1].states)
        for name, names in cut_off.items():
            if layout.places[name] and entered.isdisjoint(layout.places[name]):
                names.append(repr(layout.name))
    doubts = [f"{dotted(key)} never fires." for key in idle]
    doubts += [f"objects.{name} can't be reached in {some(names, 3)}." for name, names in cut_off.items() if names]
    return Built(worlds, doubts)


def _world(spec: Spec, layout: Placed, states: States, laws: list[Law], entered: set[Cell], room: int) -> World:
    changes = {step for rule in spec.rules for step in (rule.from_step, rule.until_step + 1) if step <= MOST_STEPS}
    in_force = {t: [x for x in laws if x.rule.from_step <= t <= x.rule.until_step] for t in {1, *changes}}
    phases = {first: Step(spec.world, layout.grid, each, states.state, entered) for first, each in in_force.items()}
    can_end = any(each.end for rule in spec.rules for each in (rule, *(rule.outcomes or ())))
    if len(layout.grid) * MOST_VALUES > room and any(slot.kind is Kind.NUMBER for slot in states.slots.values()):
        _dive(phases[1], spec.world.actions, next(iter(states.start)))
    try:
        world = make_world(
            phases,
            spec.world.actions,
            states.start,
            name=layout.name,
            observe=states.observe,
            is_terminal=(lambda state: state.ended) if can_end else None,
            most_states=max(room, 1),
        )
    except TooManyStatesError:
        raise InputError(
            f"A spec can have at most {MOST_STATES:,} states over all its layouts, and this has more. Each variable "
            "multiplies the cells by the number of its values."
        ) from None
    except InputError as error:
        if isinstance(cause := error.__cause__, KeyedError):
            where = str(error).removesuffix(str(cause)).rstrip(", ")
            raise KeyedError(cause.key, f"{cause.problem} This is {where[0].lower()}{where[1:]}.") from None
        raise
    return replace(world, definition=world.definition and world.definition._replace(may_vary=False))


def _dive(step: Step, actions: Sequence[str], start: Any) -> None:
    """Depth first, a count that has no bound gives itself away long before a large map has been covered."""
    waiting, met = [start], {start}
    while waiting and len(met) < 10 * MOST_VALUES:
        state = waiting.pop()
        for action in () if state.ended else actions:
            fresh = [reached for _, reached, _ in step(state, action) if reached not in met]
            waiting += fresh
            met.update(fresh)
