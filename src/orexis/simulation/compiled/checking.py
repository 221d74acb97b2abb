"""Tries a user's own agent and trackers in plain Python first, where a mistake gives an error and not a crash."""

import linecache
import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numba.core.errors import NumbaError

from orexis.agents.rewards.features import Shaping
from orexis.agents.tabular.fixed import Random
from orexis.core.errors import InputError
from orexis.core.fingerprint import is_users, is_users_file
from orexis.core.freezing import Frozen
from orexis.core.ranges import Range
from orexis.simulation.compiled.learner_states import StateLayout, birth_in
from orexis.simulation.compiled.rules import Experience, rules_of
from orexis.tasks.task import Task

_STEPS, _FEWEST_STEPS = 300, 2
_MOST_EFFORT = 30_000  # in steps of Q-learning, since plain Python plans slowly
_DRAWS = 200
_ALLOWED = (
    "Rules may use numbers, loops, math, plain functions, their memory and the agent's numeric settings. "
    "They can't make arrays or lists, or call methods of self. Write max(row) for row.max()."
)
_RULES = ("begin", "act", "probabilities", "learn", "policy", "value", "update")
_as_first_used: WeakKeyDictionary[type, list[str]] = WeakKeyDictionary()


def has_users_rules(task: Task) -> bool:
    return any(is_users(type(each)) for each in (task.agent, *task.space.trackers))


def check_rules(task: Task) -> None:
    """Lives a short life, which jumps about the first world so as to meet its first and last observations."""
    if has_users_rules(task):
        for each in (task.agent, *task.space.trackers):
            _check_unchanged(type(each))
        with explained(task), np.errstate(over="ignore"):  # the random draws wrap around by design
            if _live(task) != _live(task):
                raise InputError(
                    "The agent or a feature gave two answers in the same life, so no result could be repeated. Its "
                    "rules can't draw random numbers, other than by `uniform`, or keep state outside its memory."
                )
            for name, values in task.tunable.items():
                _check_tunable(task, name, values)


@contextmanager
def explained(task: Task) -> Iterator[None]:
    """Turns an error in running or compiling a user's rules into one that says where it is."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if not has_users_rules(task):
            raise
        if isinstance(error, NumbaError):
            raise InputError(_why_not_compiled(error)) from error
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__) if is_users(frame)]
        place = f"{frames[-1].f_code.co_qualname}, line {frames[-1].f_lineno}," if frames else "An agent or a feature"
        advice = f". {_ALLOWED}" if isinstance(error, AttributeError) else ""
        raise InputError(f"{place} raised {type(error).__name__}: {error}{advice}") from error


def _check_unchanged(kind: type) -> None:
    """A class's rules are compiled once in a process, with the values that they read then."""
    digests = [Frozen(getattr(kind, name, None)).digest for name in _RULES]
    for name, first, now in zip(_RULES, _as_first_used.setdefault(kind, digests), digests, strict=True):
        if first != now:
            raise InputError(
                f"{kind.__name__}.{name}, or a value or function that it reads, has changed since it was first used. "
                "Define the class again, so that it is compiled again. An agent's settings can change without that."
            )


def _check_tunable(task: Task, name: str, values: object) -> None:
    """A search changes only the number that the rules read, so nothing else may follow from it."""
    agent, where = task.agent, f"{type(task.agent).__name__}.tunable has {name!r}"
    record = agent.records(1)
    if name not in type(agent).model_fields or name not in (record.dtype.names or ()) or record[name].ndim > 1:
        raise InputError(f"{where}, which isn't a numeric setting.")
    if not (isinstance(values, Range) and (0 if values.log else -np.inf) < values.low <= values.high < np.inf):
        raise InputError(f"{where}, which needs an orexis.Range(low, high), with low above 0 if it is log.")
    if name == "gamma" and any(isinstance(each, Shaping) for each in task.space.features):
        raise InputError(f"{where}, but shaping needs it fixed. Set agent.gamma.")
    for end in (values.low, values.high):
        record[name] = end
        other = agent.changed("agent", {name: record[name].item()})
        first, second = (each.memory(task.sizes) for each in (agent, other))
        is_derived = any(not np.array_equal(getattr(agent, x), getattr(other, x)) for x in agent.derived)
        if is_derived or (first.shape, first.dtype) != (second.shape, second.dtype):
            raise InputError(f"{where}, which a search can't change, since the memory or another setting follows it.")


def _why_not_compiled(error: Exception) -> str:
    """Numba's message runs to pages. This keeps the user's own line, and the first reason."""
    text = str(error)
    quoted = re.findall(r'File "(.+)", line (\d+)', text) + re.findall(r"During: .* at (.+) \((\d+)\)", text)
    places = ((os.path.abspath(file), int(line)) for file, line in quoted)  # noqa: PTH100
    file, line = next(((file, line) for file, line in places if is_users_file(file)), ("", 0))
    place = f'File "{file}", line {line}: {linecache.getline(file, line).strip()}' if file else ""
    reason = re.search(r".*(NRT|Unknown attribute|Untyped|not found).*", text)
    said = "An agent's or a feature's rules can't be compiled.", place, reason[0].strip() if reason else "", _ALLOWED
    return " ".join(filter(None, said))


def _live(task: Task) -> list[object]:
    """Gives all that the rules did."""
    if not any(is_users(getattr(type(task.agent), rule, None)) for rule in ("memory", *_RULES)):
        task = replace(task, agent=Random(sees=task.agent.sees))
    length = int(np.clip(_MOST_EFFORT // task.agent.effort(task.sizes), _FEWEST_STEPS, _STEPS))
    agent, world, rng = task.agent, task.family.worlds[0], np.random.default_rng(0)
    name, seen, steps = type(agent).__name__, task.seen[world], task.steps(world, world.phases[0])
    layout = StateLayout.of(task)
    shape, dtype = layout.arrays[0]
    if len(shape) != 1 or not dtype.names or dtype.itemsize % 8 or dtype.hasobject:
        raise InputError(f"{name}.memory must give orexis.rows(...), with fields that are numbers.")
    states = layout.allocate(1)
    states = states._replace(memory=states.memory.view(np.recarray), weights=states.weights + 0.1)
    memory, birth = states.memory[0], birth_in(task, world)
    begin, _, learn = rules_of(type(agent), layout.type.trackers)
    record = agent.records(1)[0]
    own: Any = SimpleNamespace(**{each: record[each] for each in record.dtype.names})  # all that compiled rules have
    begin(own, states, 0, birth._replace(untried=birth.untried.sum(axis=1)), np.uint64(0))

    state, done = int(world.start.argmax()), list[object]()
    for t in range(1, length + 1):
        o, chances = int(seen[state]), np.full(len(world.actions), np.nan)
        type(agent).probabilities(own, memory, o, chances)
        uniforms = (np.arange(_DRAWS) + 0.5) / _DRAWS if t % 100 == 2 else [0.0, 1 - 2.0**-32, rng.random()]
        before = memory.tobytes()
        actions = [type(agent).act(own, memory, o, uniform) for uniform in uniforms]
        _check_actions(name, actions, len(chances))
        if agent.states_probabilities():
            _check_chances(name, chances, actions)
        if memory.tobytes() != before:
            raise InputError(f"{name}.act changed the memory. Only begin and learn may.")
        action = int(actions[-1])
        taken = rng.choice(np.arange(*steps.phase.offsets[state * len(chances) + action :][:2]))
        step = Experience(t, o, action, float(steps.fitness[taken]), 1.0, int(seen[steps.next_state[taken]]))
        done += [actions, repr(learn(own, states, 0, step))]
        jumps = {0: seen.argmax(), 1: seen.argmin(), 2: rng.integers(len(seen))}
        state = int(jumps.get(t % 10, steps.next_state[taken]))
    return [*done, *(each.tobytes() for each in (memory, *states.tracked))]


def _check_actions(name: str, actions: list[int], count: int) -> None:
    for action in actions:
        if not (isinstance(action, int | np.integer) and 0 <= action < count):
            raise InputError(f"{name}.act gave {action!r}, but actions are whole numbers from 0 to {count - 1}.")


def _check_chances(name: str, chances: np.ndarray, actions: list[int]) -> None:
    if not (chances.min() >= 0 and abs(chances.sum() - 1) < 1e-6):
        raise InputError(f"{name}.probabilities gave {chances.tolist()}, but must set every chance, to a sum of 1.")
    shares = np.bincount(actions, minlength=len(chances)) / len(actions)
    if len(actions) == _DRAWS and np.abs(shares - chances).max() > 0.15:
        raise InputError(f"{name}.act takes the actions with chances {shares.tolist()}, but states {chances.tolist()}.")
