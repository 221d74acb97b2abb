"""`plasticity` and `empowerment` over given intervals, and their maxima over a set of candidates."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from orexis.agents.rewards.space import Reward
from orexis.core.errors import InputError, unknown
from orexis.core.estimate import Estimate
from orexis.core.progress import Progress
from orexis.logs.log import Log
from orexis.measures.profiles.definitions import (
    KINDS,
    Interval,
    Quantity,
    ceiling_of,
    empowerment_of,
    interval,
    plasticity_of,
)
from orexis.measures.profiles.interaction import Interaction, source_of
from orexis.measures.profiles.logged import Logged
from orexis.measures.profiles.results import Information, Potential
from orexis.measures.profiles.sampling import Solved
from orexis.measures.profiles.solving import Solver
from orexis.measures.profiles.source import Profiled
from orexis.tasks.task import TaskLike

PRECISION = 0.025

AgentInWorld = TaskLike | Interaction | Log | ArrayLike
Steps = tuple[int, int] | str


class Options(TypedDict, total=False):
    method: str
    precision: float | None
    particles: int | None
    seed: int
    workers: int | None
    progress: Progress | None


def plasticity(
    source: AgentInWorld,
    observations: Steps,
    actions: Steps,
    *,
    kind: str = "behavioural",
    reward: Reward | None = None,
    settings: Mapping[str, object] | None = None,
    **options: Unpack[Options],
) -> Information:
    """How far the `observations` shape the `actions`, in bits. Each is (first step, last step), counted from 1.

    `source` is a world's name, which `reward` and `settings` apply to; an `Interaction`; a `Log` of many lives; or a
    joint array with axes A1, O1, A2, O2, ...
    `kind` is behavioural, cognitive or reward. `options` are those of `profile`: `method`,
    `precision`, `particles`, `seed`, `workers` and `progress`.
    """
    return Request(source_of(source, reward, settings), observations, actions, Solver(**options)).plasticity(kind)


def empowerment(
    source: AgentInWorld,
    actions: Steps,
    observations: Steps,
    *,
    reward: Reward | None = None,
    settings: Mapping[str, object] | None = None,
    **options: Unpack[Options],
) -> Information:
    """How far the `actions` shape the `observations`, in bits. The arguments are those of `plasticity`."""
    return Request(source_of(source, reward, settings), observations, actions, Solver(**options)).empowerment()[0]


def potential_plasticity(
    sources: Mapping[Any, AgentInWorld] | Iterable[AgentInWorld],
    observations: Steps,
    actions: Steps,
    *,
    kind: str = "behavioural",
    **options: Unpack[Options],
) -> Potential:
    """The most plasticity among `sources`: one agent in each of several worlds, in a list or by name."""
    return _maximum(sources, lambda each, given: plasticity(each, observations, actions, kind=kind, **given), options)


def potential_empowerment(
    sources: Mapping[Any, AgentInWorld] | Iterable[AgentInWorld],
    actions: Steps,
    observations: Steps,
    **options: Unpack[Options],
) -> Potential:
    """The most empowerment among `sources`: each of several agents in one world, in a list or by name."""
    return _maximum(sources, lambda each, given: empowerment(each, actions, observations, **given), options)


class Request:
    """A source and two checked intervals."""

    def __init__(self, source: Profiled, observations: object, actions: object, solver: Solver) -> None:
        self._source, self._solver = source, solver
        self._observations = interval("observations", observations, source.last_step, source.why_last)
        self._actions = interval("actions", actions, source.last_step, source.why_last)

    def plasticity(self, kind: str) -> Information:
        kind = checked_kind(kind, self._source)
        quantity = plasticity_of(self._observations, self._actions, kind)
        solved = self._solver.solve(self._source, [quantity], "plasticity", PRECISION)
        return self._information(plasticity_name(kind), quantity, solved, is_bounded=kind == "behavioural")

    def empowerment(self) -> tuple[Information, Estimate | None]:
        """With its ceiling, which only an agent's own rules can give."""
        intervals: tuple[Interval, Interval] = self._actions, self._observations
        quantities = [empowerment_of(*intervals), ceiling_of(*intervals)][
            : 1 if isinstance(self._source, Logged) else 2
        ]
        solved = self._solver.solve(self._source, quantities, "empowerment", PRECISION)
        information = self._information("Empowerment", quantities[0], solved, is_bounded=True)
        if len(quantities) == 1:
            return information, None
        ceiling = Estimate(*solved.terms[1][-1].tolist())
        return replace(information, estimate=under_ceiling(information.estimate, ceiling)), ceiling

    def _information(self, name: str, quantity: Quantity, solved: Solved, is_bounded: bool) -> Information:
        terms, bound = solved.terms[0], self._source.bound(self._observations, self._actions)
        total = Estimate(*terms[-1]).clipped(0, bound if is_bounded else math.inf)
        asked = self._source.name, self._observations, self._actions
        return Information(name, *asked, total, quantity.steps, terms[:-1], bound, solved.effort)


def under_ceiling(empowerment: Estimate, ceiling: Estimate) -> Estimate:
    """Where filters bracket empowerment loosely, its ceiling is the tighter upper bound."""
    cut = empowerment.clipped(0, ceiling.high)
    return cut if empowerment.value <= ceiling.high else replace(cut, value=(cut.low + cut.high) / 2)


def checked_kind(kind: str, source: Profiled) -> str:
    name = str(kind).casefold().replace("behavioral", "behavioural")
    if name not in KINDS:
        raise unknown("kind of plasticity", str(kind), KINDS)
    source.check_kind(name)
    return name


def plasticity_name(kind: str) -> str:
    return "Plasticity" if kind == "behavioural" else f"{kind.capitalize()} plasticity"


def _maximum(
    sources: Mapping[Any, AgentInWorld] | Iterable[AgentInWorld],
    measure: Callable[[AgentInWorld, Options], Information],
    options: Options,
) -> Potential:
    if isinstance(sources, str | np.ndarray) or not isinstance(sources, Iterable):
        raise InputError("A potential value is a maximum, so it needs a list or a dict of sources.")
    named = dict(sources if isinstance(sources, Mapping) else enumerate(sources))
    if not named:
        raise InputError("A potential value needs at least one source.")
    found = {name: measure(each, options) for name, each in named.items()}
    best = max(found, key=lambda name: found[name].value)
    if found[best].method != "exact":  # luck flatters a winner, so it is measured afresh
        found[best] = measure(named[best], options | {"seed": options.get("seed", 0) ^ 1})
    return Potential(
        Estimate(found[best].value, found[best].low, max(each.high for each in found.values())), best, found
    )
