"""Finds quantities by the method asked for, or by the one that suits them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from orexis.core.errors import InputError, unknown, whole_number
from orexis.core.progress import Progress
from orexis.core.threads import worker_count
from orexis.measures.profiles.definitions import Quantity
from orexis.measures.profiles.exact import TooLargeError
from orexis.measures.profiles.filters import MOST_PARTICLES, Filters
from orexis.measures.profiles.logged import Logged
from orexis.measures.profiles.results import Effort
from orexis.measures.profiles.sampling import Sampler, Solved
from orexis.measures.profiles.simulation import Simulation
from orexis.measures.profiles.source import Profiled

METHODS = ("auto", "exact", "particles")
MOST_FILTERED_STEPS = 10**6
_ROUNDING = 1e-12


@dataclass
class Solver:
    method: str = "auto"
    precision: float | None = None
    particles: int | None = None
    seed: int = 0
    workers: int | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", str(self.method), METHODS)
        if self.precision is not None and not (isinstance(self.precision, Real) and 1e-4 <= self.precision < 1):
            raise InputError(f"precision is a share of the value, from 0.0001 to under 1, not {self.precision!r}.")
        if self.particles is not None:
            self.particles = whole_number("particles", self.particles, 1, MOST_PARTICLES)
            if self.method == "exact":
                raise InputError("The exact method takes no particles. Leave out one of the two.")
        self.seed = whole_number("seed", self.seed, 0, 2**64 - 1)
        worker_count(self.workers)

    def solve(self, source: Profiled, quantities: Sequence[Quantity], name: str, precision: float) -> Solved:
        """Only the first quantity needs to reach the precision."""
        if not any(each.steps for each in quantities):
            return _nothing(quantities)
        is_sampled = self.method == "particles" or self.particles is not None
        if isinstance(source, Logged) and self.method != "exact":
            if is_sampled or self.precision:
                raise InputError("A log is as precise as its lives allow. It takes no particles or precision.")
            return source.estimate(quantities[0], worker_count(self.workers), self.teller(name))
        if not isinstance(source, Simulation):
            if is_sampled:
                raise InputError("Particles need a built-in agent in a built-in world. This source can be exact.")
            return _exactly(source, quantities, "Shorten the intervals, or log many steps and use orexis.measure.")
        if self.method == "exact":
            return _exactly(source, quantities, "Shorten the intervals, or use the method 'particles' or 'auto'.")
        if not is_sampled and not source.is_born_at_random:
            try:
                return _exactly(source, quantities, None)
            except TooLargeError:
                pass
        return self.sample(self.filters(source), quantities, 1, name, precision)

    def filters(self, source: Simulation) -> Filters:
        return Filters(source, self.seed, self.particles)

    def sample(
        self, filters: Filters, quantities: Sequence[Quantity], judged: int, name: str, precision: float
    ) -> Solved:
        if not any(each.steps for each in quantities):
            return _nothing(quantities)
        for entropy in (entropy for each in quantities for entropy in each.signs):
            if entropy.steps.stop - min(entropy.all_until + 1, entropy.steps.start) > MOST_FILTERED_STEPS:
                raise InputError(f"A filter can follow at most {MOST_FILTERED_STEPS:,} steps. Use shorter intervals.")
        sampler = Sampler(filters, quantities, judged, worker_count(self.workers), self.teller(name))
        terms, effort = sampler.run(self.precision or precision)
        return Solved([_cleaned(each) for each in terms], effort)

    def teller(self, name: str) -> Callable[[float], None]:
        return partial(self.progress or (lambda stage, share: None), f"Estimating {name}")


def _exactly(source: Profiled, quantities: Sequence[Quantity], remedy: str | None) -> Solved:
    """Without a `remedy` to offer, it gives up early and leaves `TooLargeError` to the caller."""
    entropies = list(dict.fromkeys(entropy for each in quantities for entropy in each.signs))
    try:
        values = dict(zip(entropies, source.exactly(entropies, thorough=remedy is not None), strict=True))
    except TooLargeError as error:
        if remedy is None:
            raise
        last = max(each.steps[-1] for each in entropies)
        raise InputError(
            f"There are too many histories to enumerate up to step {last:,}, as was clear by step {error}. {remedy}"
        ) from None
    terms = (
        sum((sign * values[entropy] for entropy, sign in each.signs.items()), np.zeros(len(each.steps)))
        for each in quantities
    )
    return Solved([_cleaned(np.append(each, math.fsum(each)).repeat(3).reshape(-1, 3)) for each in terms], Effort())


def _nothing(quantities: Sequence[Quantity]) -> Solved:
    """No source comes before its target."""
    return Solved([np.zeros((1, 3)) for _ in quantities], Effort())


def _cleaned(bits: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(bits > _ROUNDING, bits, 0.0)
