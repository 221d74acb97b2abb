"""The two measures over a life, in short windows that are each given the whole past."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, whole_number
from orexis.core.estimate import Estimate, stratified_mean
from orexis.core.result import Result, Summary, counted
from orexis.core.threads import spread, worker_count
from orexis.measures.profiles.definitions import Interval, Quantity, ceiling_of, empowerment_of, interval, plasticity_of
from orexis.measures.profiles.filters import Filters
from orexis.measures.profiles.measures import Steps, plasticity_name, under_ceiling
from orexis.measures.profiles.results import Effort
from orexis.measures.profiles.simulation import MOST_STEPS, Simulation
from orexis.measures.profiles.solving import Solver
from orexis.worlds.channels.feedback import visible_bounds
from orexis.worlds.channels.transitions import Transitions

WINDOW = 10
PRECISION = 0.1
_POINTS = 41
_WINDOWS_IN_STAGE = 10
_MOST_STAGES = 100
_MOST_WINDOW = 10_000
_LISTED = 11
_STEPS_FOR_POTENTIAL = 10**7  # over all its lifetimes, within these limits on their number:
_LIFETIMES_FOR_POTENTIAL = 32, 2_000
_USUAL_EFFORT = 10  # a step that costs more than this many of Q-learning counts as several
_VALUES = ("plasticity", "empowerment", "ceiling", "potential")


@dataclass(frozen=True)
class Window:
    """In bits over steps `first` to `last` or, for a stage, the mean over some `windows` among those steps.

    `ceiling` is the entropy of the agent's actions. `potential` is the empowerment that the best agent would have
    from the states that this one is in, were every state visible.
    """

    first: int
    last: int
    plasticity: Estimate
    empowerment: Estimate
    ceiling: Estimate
    potential: Estimate
    windows: int = 1

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {name: getattr(self, name) for name in _VALUES}

    def cells(self) -> list[str]:
        limits = (f"{each.value:.3g}" for each in (self.ceiling, self.potential))
        return [f"{self.first:,} to {self.last:,}", str(self.plasticity), str(self.empowerment), *limits]

    def to_dict(self) -> dict[str, Any]:
        steps = {"first": self.first, "last": self.last, "windows": self.windows}
        return steps | {name: each.to_dict() for name, each in self.estimates.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Curve(Result):
    main_table = "curve"

    setup: Mapping[str, Any]
    kind: str
    window: int
    bound: float
    curve: tuple[Window, ...]
    efforts: Mapping[str, Effort]

    @property
    def plasticity_name(self) -> str:
        return plasticity_name(self.kind)

    @property
    def has_stages(self) -> bool:
        return any(each.last - each.first >= self.window for each in self.curve)

    @property
    def point_in_words(self) -> str:
        window = f"a window of {counted(self.window, 'step')}, given the whole past before it"
        return f"{window}, on average over a stage of the life" if self.has_stages else window

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.setup,
            "kind": self.kind,
            "window": self.window,
            "bound": self.bound,
            "curve": [each.to_dict() for each in self.curve],
            "details": {name: each.to_dict() for name, each in self.efforts.items()},
        }

    def summary(self) -> Summary:
        last = len(self.curve) - 1
        listed = [self.curve[i] for i in np.linspace(0, last, min(_LISTED, last + 1)).round().astype(int)]
        names = self.plasticity_name, "Empowerment"
        return Summary(
            f"Plasticity and empowerment over a life in {self.setup['world']}",
            [
                ["Steps", *names, "Its ceiling", "Its potential"],
                *(each.cells() for each in listed),
            ],
            [
                f"Values are in bits over {self.point_in_words}. The table has {len(listed)} of the "
                f"{counted(len(self.curve), 'stage' if self.has_stages else 'window')}.",
                "Empowerment can't pass its ceiling, the chance left in the agent's actions. Its potential is what "
                "the best agent would have in the same states.",
                " ".join(effort.in_words(name) for name, effort in zip(names, self.efforts.values(), strict=True)),
            ],
        )


def curve_of(
    source: Simulation,
    kind: str,
    window: int | None,
    solver: Solver,
    whose: str = "",
    stages: Iterable[Steps] | None = None,
) -> Curve:
    steps = source.task.family.life.steps
    if steps > MOST_STEPS:
        raise InputError(f"A curve takes a life of at most {MOST_STEPS:,} steps. Shorten it with world.steps.")
    if solver.method == "exact":
        raise InputError("A curve is found by particles. For exact values, give the observations and the actions.")
    window = whole_number("window", min(WINDOW, steps) if window is None else window, 1, min(steps, _MOST_WINDOW))
    if stages is None:
        firsts = np.linspace(0, steps - window, min(_POINTS, steps // window)).round().astype(int) + 1
        spans = [Interval(first, first + window - 1) for first in firsts.tolist()]
    else:
        spans = _checked_stages(stages, window, source)
    points = [_windows_in(each, window) for each in spans]

    filters, count = solver.filters(source), len(points)
    asked = [_mean(partial(plasticity_of, kind=kind, whole_past=True), each) for each in points]
    plastic = solver.sample(filters, asked, count, f"{whose}plasticity", PRECISION)
    asked = [_mean(measure, each) for measure in (empowerment_of, ceiling_of) for each in points]
    powerful = solver.sample(filters, asked, count, f"{whose}empowerment", PRECISION)

    sums = [Estimate(*each[-1].tolist()) for each in plastic.terms + powerful.terms]
    ceilings = sums[2 * count :]
    columns = (
        sums[:count],
        map(under_ceiling, sums[count : 2 * count], ceilings),
        ceilings,
        _potentials(filters, points, solver, whose),
        map(len, points),
    )
    return Curve(
        setup=source.to_dict() | {"seed": solver.seed},
        kind=kind,
        window=window,
        bound=source.bound(points[0][0], points[0][0]),
        curve=tuple(Window(*steps, *values) for steps, *values in zip(spans, *columns, strict=True)),
        efforts={"plasticity": plastic.effort, "empowerment": powerful.effort},
    )


def _checked_stages(stages: Iterable[Steps], window: int, source: Simulation) -> list[Interval]:
    given = [] if isinstance(stages, str) or not isinstance(stages, Iterable) else [*islice(stages, _MOST_STAGES + 1)]
    if not 1 <= len(given) <= _MOST_STAGES:
        raise InputError(f"Give the stages as a list of 1 to {_MOST_STAGES} intervals, such as [(1, 50), (51, 500)].")
    spans = [interval("steps of a stage", each, source.last_step, source.why_last) for each in given]
    for earlier, later in pairwise(spans):
        if later.first <= earlier.last:
            raise InputError(f"Stages go in order and don't overlap, but {later} begins before {earlier} has ended.")
    for each in spans:
        if len(each.steps) < window:
            raise InputError(f"The stage {each} is shorter than a window of {window:,} steps. Shorten the window.")
    return spans


def _windows_in(span: Interval, window: int) -> list[Interval]:
    """Spread evenly over a stage, each in the middle of its own part, so that the two ends count for no more."""
    count = min(_WINDOWS_IN_STAGE, len(span.steps) // window)
    firsts = span.first + (2 * np.arange(count) * len(span.steps) + len(span.steps) - count * window) // (2 * count)
    return [Interval(first, first + window - 1) for first in firsts.tolist()]


def _mean(measure: Callable[[Interval, Interval], Quantity], windows: list[Interval]) -> Quantity:
    """One quantity, so that its interval takes the life as the unit: windows of one life are far from independent."""
    each = [measure(window, window) for window in windows]
    return Quantity(each[0].steps, {entropy: sign / len(each) for x in each for entropy, sign in x.signs.items()})


def _visited(filters: Filters, steps: list[int], solver: Solver, whose: str) -> list[NDArray[np.int64]]:
    """Some lifetimes' worlds, and their states at `steps`."""
    task, (fewest, most) = filters.simulation.task, _LIFETIMES_FOR_POTENTIAL
    cost = task.family.life.steps * max(task.agent.effort(task.sizes) / _USUAL_EFFORT, 1)
    lifetimes = range(int(np.clip(_STEPS_FOR_POTENTIAL // cost, fewest, most)))
    size, found = len(lifetimes) // fewest, []
    batches = [lifetimes[first : first + size] for first in lifetimes[::size]]

    def collect(batch: tuple[NDArray[np.int64], NDArray[np.int64]]) -> None:
        found.append(batch)
        solver.teller(f"{whose}potential")(len(found) / len(batches))

    workers = worker_count(solver.workers)
    spread(partial(filters.states, steps), batches, workers, collect, lambda: filters.stop.fill(True))
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def _potentials(filters: Filters, points: list[list[Interval]], solver: Solver, whose: str) -> list[Estimate]:
    family, windows = filters.simulation.task.family, [window for each in points for window in each]
    born_in, states = _visited(filters, [each.first for each in windows], solver, whose)
    values = np.empty(states.shape)
    for i, world in enumerate(family.worlds):
        phases = [world.phase_at(each.first) for each in windows]
        by_state = {each: visible_bounds(Transitions(world, each), len(windows[0].steps))[:, 0] for each in set(phases)}
        for column, phase in enumerate(phases):
            values[born_in == i, column] = by_state[phase][states[born_in == i, column]]
    by_point = np.hsplit(values, np.cumsum([len(each) for each in points[:-1]], dtype=int))
    return [stratified_mean(x.mean(axis=1), born_in, family.probabilities).clipped(0, math.inf) for x in by_point]
