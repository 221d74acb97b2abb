"""An environment that publishes its transitions in `P`, as a `World` for the compiled engine."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces, wrappers
from scipy.special import bdtr

from orexis.agents.rewards.features import FixedFeature, Steps, Values
from orexis.core.errors import InputError
from orexis.worlds.environments.source import Env, EnvironmentSource, layers
from orexis.worlds.environments.terms import Term, Transition, value_of
from orexis.worlds.tabulate import tabulate
from orexis.worlds.world import World

_HARMLESS = wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.RecordEpisodeStatistics
_RESETS = 2_000
_UNBELIEVABLE = 1e-9


class NotTabledError(Exception):
    """The table doesn't tell all that a task needs. The message says why, to follow "because"."""


class Listed(NamedTuple):
    """What a table says of a transition. A term reads it as it would a `Transition`."""

    observation: int
    action: int
    reward: float
    next_observation: int
    terminated: bool

    @classmethod
    def of(cls, step: Transition) -> "Listed":
        return cls(int(step.observation), int(step.action), step.reward, int(step.next_observation), step.terminated)


@dataclass(frozen=True)
class Ended:
    """In a table it is a transition that ends an episode, so the same observation may also be a live state."""

    observation: int


@dataclass(frozen=True, eq=False, repr=False)
class TableWorld(World):
    listed: tuple[Listed, ...] = ()  # by outcome


@dataclass(frozen=True)
class TermFeature(FixedFeature):
    name: str
    term: Term

    @property
    def names(self) -> Sequence[str]:
        return (self.name,)

    def values(self, steps: Steps) -> Values:
        world = steps.world
        assert isinstance(world, TableWorld)
        listed = world.listed
        if steps.fitness is not steps.phase.fitness:  # steps that stay put, which a planner or a potential asks about
            seen = (world.percepts[each] for each in world.observation[steps.state])
            listed = tuple(Listed(x, a, 0.0, x, False) for x, a in zip(seen, steps.action.tolist(), strict=True))
        return Values.of_numbers(np.array(list(map(self._value, listed, world.terminal[steps.state]))))

    def _value(self, listed: Listed, is_never_taken: bool) -> float:
        try:
            return _value(self.name, self.term, listed)
        except InputError:
            if is_never_taken:
                return 0.0
            raise


def table_world(
    source: EnvironmentSource, terms: Mapping[str, Term], fitness: Term, sample: Sequence[Transition]
) -> TableWorld:
    """Raises `NotTabledError` unless the table agrees with `sample`, some real steps, and serves all the functions."""
    with closing(source.make()) as env, closing(source.make()) as another:
        _check_layers(env)
        rows, start = _rows(env), _start(env)
        if rows != _rows(another):
            raise NotTabledError("each copy of it has a table of its own")
        assert isinstance(env.action_space, spaces.Discrete)
        actions = [str(each) for each in range(env.action_space.n)]
    _check_steps(rows, start, sample)
    for name, term in (*terms.items(), ("fitness", fitness)):
        if any(_value(name, term, Listed.of(each)) != value_of(name, term, each) for each in sample):
            raise NotTabledError(f"the value of {name!r} depends on more than the transition")
        for listed_step in (each for row in rows.values() for each in row):
            with suppress(InputError):  # it may read `info` only on a step that the sample lacks
                _value(name, term, listed_step)

    def rules(state: int | Ended, action: str) -> list[tuple[float, Any, float]]:
        return [
            (chance, Ended(x.next_observation) if x.terminated else x.next_observation, _value("fitness", fitness, x))
            for x, chance in rows[state, int(action)].items()
        ]

    world = tabulate(source.name, actions, start, {1: rules}, _observed, lambda state: isinstance(state, Ended))
    listed = [
        each
        for state in world.states
        for action in range(len(actions))
        for each in rows.get((state, action), [Listed(_observed(state), action, 0.0, _observed(state), True)])
    ]
    return TableWorld(**{each.name: getattr(world, each.name) for each in fields(world)}, listed=tuple(listed))


def _observed(state: int | Ended) -> int:
    return state.observation if isinstance(state, Ended) else state


def _value(name: str, term: Term, listed: Any) -> float:
    try:
        return value_of(name, term, listed)
    except InputError as error:
        if isinstance(cause := error.__cause__, AttributeError) and cause.name in ("info", "truncated"):
            raise NotTabledError(f"{name!r} reads `{cause.name}`, which the table doesn't hold") from None
        raise


def _check_layers(env: Env) -> None:
    *around, inner = layers(env)
    for each in around:
        if type(each) not in _HARMLESS:
            raise NotTabledError(f"its wrapper {type(each).__name__} may change what the table says")
    if not all(isinstance(x, spaces.Discrete) and x.start == 0 for x in (env.observation_space, env.action_space)):
        raise NotTabledError("its observations and actions aren't both numbered from 0")
    if any(sum(rule in vars(kind) for kind in type(inner).__mro__) > 2 for rule in ("step", "reset")):
        raise NotTabledError(f"{type(inner).__name__} changes the rules of the class that it extends")
    if getattr(inner, "fickle_passenger", False):
        raise NotTabledError("the table leaves out the fickle passenger")


def _rows(env: Any) -> dict[tuple[int | Ended, int], dict[Listed, float]]:
    """Outcomes that agree in all but their chance are one."""
    rows: dict[tuple[int | Ended, int], dict[Listed, float]] = {}
    try:
        for state, action in np.ndindex(env.observation_space.n, env.action_space.n):
            row = rows[state, action] = {}
            for chance, reached, reward, terminated in env.unwrapped.P[state][action]:
                if chance:
                    each = Listed(state, action, float(reward), int(reached), bool(terminated))
                    row[each] = row.get(each, 0.0) + float(chance)
            rows[state, action] = _normalised(row)
    except (LookupError, TypeError, ValueError):
        raise NotTabledError("its P doesn't list (probability, next state, reward, terminated) for all") from None
    return rows


def _start(env: Env) -> dict[int, float]:
    given = getattr(env.unwrapped, "initial_state_distrib", getattr(env.unwrapped, "isd", None))
    if given is not None:
        return _normalised({state: float(chance) for state, chance in enumerate(given) if chance})
    starts = {int(env.reset(seed=None if i else 0)[0]) for i in range(_RESETS)}
    if len(starts) > 1:
        raise NotTabledError("it starts at random, and has no initial_state_distrib")
    return {starts.pop(): 1.0}


def _normalised(chances: dict[Any, float]) -> dict[Any, float]:
    """Mends the rounding of single precision, and no more."""
    total = math.fsum(chances.values())
    return {each: chance / total for each, chance in chances.items()} if abs(total - 1) < 1e-5 else chances


def _check_steps(
    rows: Mapping[Any, Mapping[Listed, float]], start: Mapping[int, float], sample: Sequence[Transition]
) -> None:
    taken: dict[tuple[int, int], list[Listed]] = {}
    for each in map(Listed.of, sample):
        taken.setdefault(each[:2], []).append(each)
    if not all(_are_drawn_from(rows.get(row, {}), found) for row, found in taken.items()):
        raise NotTabledError("its real steps don't follow the table")
    ended = (step.terminated or step.truncated for step in sample)
    firsts = [int(step.observation) for step, is_first in zip(sample, [True, *ended], strict=False) if is_first]
    if not _are_drawn_from(start, firsts):
        raise NotTabledError("its episodes don't start where the table says")


def _are_drawn_from(chances: Mapping[Any, float], drawn: Iterable[object]) -> bool:
    """Whether each was possible, and none of the possible is unbelievably scarce."""
    counts = Counter(drawn)
    scarcity = (bdtr(counts[each], counts.total(), min(chance, 1)) for each, chance in chances.items())
    return counts.keys() <= chances.keys() and not any(each < _UNBELIEVABLE for each in scarcity)


def check_time_limit(limit: int | None, sample: Sequence[Transition]) -> None:
    length = 0
    for step in sample:
        length += 1
        if step.truncated and length != limit:
            raise NotTabledError("it truncates its episodes by a rule of its own")
        length *= not (step.terminated or step.truncated)
