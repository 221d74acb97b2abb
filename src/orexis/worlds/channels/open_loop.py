"""Klyubin's n-step empowerment: the capacity of the channel from n actions, chosen ahead, to the last observation."""

import hashlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from orexis.core.arrays import Flags, Integers
from orexis.core.compiling import kernel
from orexis.core.errors import InputError
from orexis.core.numbering import Indices, number_rows
from orexis.core.threads import spread
from orexis.worlds.channels.solver import Array, solve
from orexis.worlds.channels.transitions import Transitions

MOST_ENTRIES = 40_000_000  # of one state's channel
_STATES_AT_A_TIME = 256


def open_loop_bounds(
    moves: Transitions, states: Indices, steps: int, workers: int, on_done: Callable[[int], None]
) -> NDArray[np.float64]:
    """The lower and the upper bound for each of `states`, in bits."""
    reach = _reach(moves, states, steps, workers, on_done if moves.is_deterministic else lambda count: None)
    bounds = np.log2(reach).repeat(2).reshape(-1, 2)
    if moves.is_deterministic:
        return bounds
    solved: dict[bytes, tuple[Array, Array]] = {}

    def work(i: int) -> int:
        layers = _layers(moves, states[i], steps)
        # States whose surroundings look alike, as in the open, have one channel.
        key = hashlib.sha256(b"".join(b"%a%b" % (each.shape, each.tobytes()) for each in layers)).digest()
        if key not in solved:
            solved[key] = solve(_distinct_ends(layers))[:2]
        bounds[i] = solved[key]
        return 1

    # The widest first, so that a channel that is too large is refused at once.
    spread(work, np.argsort(-reach, kind="stable"), workers, on_done)
    return bounds


def _layers(moves: Transitions, state: int, steps: int) -> list[Array]:
    """For each step, the probabilities by state, action and next state. The last leads to observations instead."""
    layers: list[Array] = []
    states = np.array([state])
    for step in range(steps):
        outcomes = moves.outcomes(states)
        reached = moves.world.observation[outcomes.reached] if step == steps - 1 else outcomes.reached
        output, first = number_rows(reached)
        _check_size(sum(each.size for each in layers) + len(states) * moves.actions * len(first), step, steps)
        layers.append(moves.matrices(outcomes, output))
        states = reached[first]
    return layers


def _distinct_ends(layers: list[Array]) -> Array:
    """The distributions that action sequences lead to. Sequences that lead to the same one are followed once."""
    ends = np.ones((1, 1))
    for step, layer in enumerate(layers):
        _check_size(len(ends) * layer[0].size, step, len(layers))
        ends = (ends @ layer.reshape(len(layer), -1)).reshape(-1, layer.shape[2])
        ends = ends[number_rows(ends + 2.0**10)[1]]  # adding rounds them to 13 places
    return ends


def _check_size(entries: int, step: int, steps: int) -> None:
    if entries > MOST_ENTRIES:
        raise InputError(
            f"In this noisy world, {steps} steps make a channel of more than {MOST_ENTRIES:,} entries. "
            f"Use at most {step}, or the feedback capacity, which is quick for any number of steps."
        )


def _reach(moves: Transitions, states: Indices, steps: int, workers: int, on_done: Callable[[int], None]) -> Indices:
    """How many observations can be made after exactly `steps` from each of `states`."""
    world, phase, size = moves.world, moves.phase, len(moves.world.start)
    offsets = phase.offsets[:: moves.actions].copy()
    origin = np.repeat(np.arange(size), np.diff(offsets))
    can_wait = bool(np.bincount(origin[origin == phase.next_state], minlength=size).all())
    counts, stop = np.zeros(len(states), np.int64), np.zeros(1, np.bool_)
    batch = max(_STATES_AT_A_TIME, size // 256)

    def work(first: int) -> int:
        part, marks = slice(first, first + batch), np.zeros((2, size), np.int64)
        tables = offsets, phase.next_state, world.observation
        _count_reachable(tables, states[part], steps, can_wait, marks, np.empty_like(marks), counts[part], stop)
        return len(counts[part])

    spread(work, range(0, len(states), batch), workers, on_done, lambda: stop.fill(True))
    return counts


@kernel
def _count_reachable(
    tables: tuple[Integers, Integers, Integers],
    states: Indices,
    steps: int,
    can_wait: bool,
    marks: Indices,
    lists: Indices,
    counts: Indices,
    stop: Flags,
) -> None:
    """If every state `can_wait`, what is reached stays reached, so each step need only expand the newest states."""
    offsets, next_state, observation = tables
    state_marks, observation_marks, stamp = marks[0], marks[1], 0
    for i in range(len(states)):
        stamp += 1
        old, new = lists[0], lists[0 if can_wait else 1]
        old[0], state_marks[states[i]], first, end = states[i], stamp, 0, 1
        for _ in range(steps):
            count = end if can_wait else 0
            stamp += not can_wait
            for j in range(first, end):
                for k in range(offsets[old[j]], offsets[old[j] + 1]):
                    if state_marks[next_state[k]] != stamp:
                        state_marks[next_state[k]], new[count] = stamp, next_state[k]
                        count += 1
            old, new, first, end = new, old, end if can_wait else 0, count
            if first == end or stop[0]:
                break
        for j in range(end):
            counts[i] += observation_marks[observation[old[j]]] != stamp
            observation_marks[observation[old[j]]] = stamp
