"""What is allowed in a world, but may not be what its author meant."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from orexis.core.arrays import Doubles
from orexis.core.result import counted
from orexis.worlds.mistakes import FORM, hashing_fault, raised, shown
from orexis.worlds.tabulate import ROUNDING, Rules
from orexis.worlds.world import Definition, Life, Phase, World

_NO_DRAWS = "The rules must list every outcome with its probability, and not draw random numbers or keep state."
_ROWS_AT_A_TIME = 64

Outcome = tuple[float, Any, float]


def doubts_about(world: World, life: Life) -> Iterator[tuple[str, str]]:
    """Each is a kind, and a sentence about this world."""
    where, lived = f"In {world.name!r},", [each for each in world.phases if each.first_step <= life.steps]
    for phase in world.phases[len(lived) :]:
        yield "late", f"{where} the rules from step {phase.first_step:,} never apply: a life ends sooner."
    # The fewest steps to each state, had any phase's rules been in force at any step.
    away = _distances(world, lived, world.start > 0, is_backward=False)
    in_reach = away < min(life.steps, life.episode_steps or life.steps)
    acts = in_reach & ~world.terminal
    paid = np.concatenate([each.fitness[acts[each.row // len(world.actions)]] for each in lived])
    if not paid.any():
        yield "barren", f"{where} no fitness can be reached, so every reward is as good as any other."
    elif paid.max() <= 0 and any(each.fitness.max() > 0 for each in lived):
        yield "far", f"{where} all positive fitness lies further off than an episode or a life lasts."
    can_end = world.definition is not None and world.definition.is_terminal is not None
    if can_end and not (world.terminal & (away <= min(life.steps, life.episode_steps or life.steps))).any():
        yield "endless", f"{where} no terminal state can be reached."
    if life.episode_steps is None and len(traps := np.flatnonzero(in_reach & _is_trap(world, lived[-1]))):
        way_out = "neither earn fitness again nor end its episode" if can_end else "never earn fitness again"
        example = shown(world.states[traps[0]])
        yield "trap", f"{where} the agent can {way_out} from {counted(len(traps), 'state')}, such as {example}."
    if world.definition is not None and world.definition.may_vary and (fault := _asked_again(world, world.definition)):
        yield "unsteady", f"{where} {fault}"


def _distances(world: World, phases: Iterable[Phase], sources: NDArray[np.bool_], is_backward: bool) -> Doubles:
    pairs = np.hstack([(each.row // len(world.actions), each.next_state) for each in phases]).astype(np.int32)
    links = csr_array((np.ones(pairs.shape[1]), tuple(pairs[::-1] if is_backward else pairs)), (len(sources),) * 2)
    return np.asarray(dijkstra(links, indices=np.flatnonzero(sources), unweighted=True, min_only=True))


def _is_trap(world: World, phase: Phase) -> NDArray[np.bool_]:
    """A world with no way out at all has no traps: that is just how it is."""
    ways_out = world.terminal.copy()
    ways_out[phase.row[phase.fitness > 0] // len(world.actions)] = True
    return np.isinf(_distances(world, [phase], ways_out, is_backward=True)) if ways_out.any() else ways_out


def _asked_again(world: World, definition: Definition) -> str | None:
    for i, state in enumerate(world.states):
        if definition.observe is not None and definition.observe(state) != world.percepts[world.observation[i]]:
            return f"observe gave two answers for state {shown(state)}. Put any noise in the state."
        if definition.is_terminal is not None and bool(definition.is_terminal(state)) != world.terminal[i]:
            return f"is_terminal gave two answers for state {shown(state)}. Put any chance in the rules."
    for phase in world.phases:
        rules, tabled = definition.phases[phase.first_step], _outcomes_by_row(world, phase)
        for state, is_terminal in zip(world.states, world.terminal.tolist(), strict=True):
            for action, first in zip(world.actions, tabled, strict=False):
                if not is_terminal and (fault := _differs(rules, state, action, first)):
                    return f"for {action!r} in state {shown(state)}, {fault}"
    return None


def _outcomes_by_row(world: World, phase: Phase) -> Iterator[list[Outcome]]:
    """A few rows at a time, since as Python objects they take ten times the room."""
    for row in range(0, len(phase.offsets) - 1, _ROWS_AT_A_TIME):
        offsets = phase.offsets[row : row + _ROWS_AT_A_TIME + 1]
        part = slice(offsets[0], offsets[-1])
        reached = map(world.states.__getitem__, phase.next_state[part].tolist())
        outcomes = list(zip(phase.probability[part].tolist(), reached, phase.fitness[part].tolist(), strict=True))
        yield from (outcomes[start:end] for start, end in pairwise((offsets - offsets[0]).tolist()))


def _differs(rules: Rules[Hashable], state: Hashable, action: str, first: list[Outcome]) -> str | None:
    try:
        second = [(float(chance), reached, float(paid)) for chance, reached, paid in rules(state, action) if chance > 0]
    except Exception as error:
        return f"{raised('when asked again, the rules', error)} {_NO_DRAWS}"
    if second != first and not _are_alike(first, second):
        return f"the rules gave {shown(first)} and then {shown(second)}. {_NO_DRAWS}"
    for outcome in second if type(state) is int else ():
        if isinstance(outcome[1], float | bool):
            return f"the next state {outcome[1]!r} isn't a whole number as this one is. {FORM}"
    return None


def _are_alike(first: list[Outcome], second: list[Outcome]) -> bool:
    """In any order. Probabilities that were a hair from summing to 1 have been scaled in the tables."""
    gaps: defaultdict[tuple[Hashable, float], float] = defaultdict(float)
    for sign, outcomes in ((1, first), (-1, second)):
        for chance, reached, paid in outcomes:
            if hashing_fault(reached):
                return False
            gaps[reached, paid] += sign * chance
    return all(abs(gap) < ROUNDING for gap in gaps.values())
