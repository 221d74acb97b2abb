"""`Searcher`: the strategies of `search`, by ask and tell, for a simulator of the user's own."""

import math
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from orexis.core.errors import InputError, whole_number
from orexis.core.ranges import Range
from orexis.searches.run import Asking, Problem, Run
from orexis.searches.strategies.methods import STRATEGIES, check_budget, check_names, checked_candidates
from orexis.simulation.compiled.lifetime_seeds import keys

_MOST_WORLDS = 10**5


@dataclass(frozen=True, eq=False)
class Trial:
    """One lifetime to live: with these `params`, in this `world`, seeded by `seed`. Trials share seeds on purpose."""

    number: int
    params: dict[str, float]
    world: int
    seed: int


class Searcher:
    """Maximises a noisy fitness over named `parameters`, in exactly `budget` trials.

    A parameter is `(low, high)` or `(low, high, "log")`. `worlds` is how many kinds of world your simulator has, or a
    list of their weights. A fitness that is NaN or infinite marks a failed trial, whose parameters can't win.
    """

    def __init__(
        self,
        parameters: Mapping[str, tuple[float, float] | tuple[float, float, str]],
        budget: int,
        *,
        method: str = "auto",
        objective: str = "mean",
        worlds: int | list[float] = 1,
        candidates: int | None = None,
        seed: int = 0,
    ) -> None:
        check_names(method, objective)
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError("A Searcher needs its parameters by name, such as {'bonus': (-1, 1)}.")
        self._ranges = {name: _range(name, given) for name, given in parameters.items()}
        signed = np.array([each.low == -each.high for each in self._ranges.values()])
        seed = whole_number("seed", seed, 0, 2**64 - 1)
        problem = Problem(signed, _probabilities(worlds), objective, budget, seed, checked_candidates(candidates))
        check_budget(problem, method)
        self._run, self._threads = Run(problem), ThreadpoolController()
        self._requests = self._whole_budget(method)
        self._waiting: deque[int] = deque()  # places in the request, not yet asked for
        self._out: dict[Trial, int] = {}
        self._failed: set[bytes] = set()
        self._luckiest: tuple[float, NDArray[np.float64] | None] = -math.inf, None
        self._asked = 0
        self._advance(None)

    @property
    def done(self) -> bool:
        return not (self._waiting or self._out)

    @property
    def best(self) -> dict[str, float]:
        """The parameters recommended so far. Measure their fitness afresh: the trials that chose them flatter them."""
        points = [self._luckiest[1], *(leader.point for leader in self._run.leaders)]
        for point in reversed(points):
            if point is not None and point.tobytes() not in self._failed:
                return self._params(point)
        raise InputError("There is no best yet. Tell the Searcher the fitness of a trial that didn't fail.")

    def ask(self) -> Trial:
        if self.done:
            raise InputError(f"The budget of {self._run.problem.budget:,} trials is spent. The answer is in `best`.")
        if not self._waiting:
            raise InputError(
                f"The next trial depends on {len(self._out):,} that you have asked for and not told. "
                "Tell them first, with NaN for any that failed."
            )
        place = self._waiting.popleft()
        point, lifetime = divmod(place, len(self._seeds))
        trial = Trial(self._asked, self._params(self._points[point]), self._worlds[lifetime], self._seeds[lifetime])
        self._asked, self._out[trial] = self._asked + 1, place
        return trial

    def ask_all(self) -> list[Trial]:
        """Every trial that can run now, side by side: at least one."""
        return [self.ask() for _ in range(len(self._waiting) or 1)]

    def tell(self, trial: Trial, fitness: float) -> None:
        """Trials may be told in any order."""
        if not isinstance(trial, Trial) or trial not in self._out:
            raise InputError("tell takes a trial that this Searcher's ask gave, and that hasn't been told yet.")
        if not isinstance(fitness, Real | np.bool_):
            raise InputError(f"A fitness must be a number, or NaN for a trial that failed, not {fitness!r}.")
        place = self._out.pop(trial)
        self._fitness.flat[place], point = fitness, self._points[place // len(self._seeds)]
        if not math.isfinite(fitness):
            self._failed.add(point.tobytes())
        elif float(fitness) > self._luckiest[0] and point.tobytes() not in self._failed:
            self._luckiest = float(fitness), point
        if self.done:
            self._advance(self._fitness)

    def __iter__(self) -> Iterator[Trial]:
        while not self.done:
            yield self.ask()

    def _whole_budget(self, method: str) -> Asking[None]:
        """What a strategy leaves over goes to its winner, so that a loop over `range(budget)` works."""
        run = self._run
        yield from STRATEGIES[method](run)
        run.unfold = np.copy  # leaders are in the plain cube already
        if run.left:
            last = run.leaders[-1].point if run.leaders else run.rng.random(run.problem.dimensions)
            yield from run.live(last[np.newaxis], run.left)

    def _advance(self, fitness: NDArray[np.float64] | None) -> None:
        try:
            with self._threads.limit(limits=1, user_api="blas"):
                self._points, lifetimes = next(self._requests) if fitness is None else self._requests.send(fitness)
        except StopIteration:
            return
        self._worlds: list[int] = self._run.worlds(lifetimes).tolist()
        self._seeds: list[int] = (keys(self._run.problem.seed, lifetimes) >> np.uint64(33)).tolist()
        self._fitness = np.zeros((len(self._points), len(lifetimes)))
        self._waiting.extend(range(self._fitness.size))

    def _params(self, point: NDArray[np.float64]) -> dict[str, float]:
        named = zip(self._ranges.items(), point, strict=True)
        return {name: min(max(float(each.at(position)), each.low), each.high) for (name, each), position in named}


def _range(name: str, given: object) -> Range:
    match given:
        case [Real() as low, Real() as high, *scale] if scale in ([], ["log"]):
            found = Range(float(low), float(high), bool(scale))
            if 0 < found.high - found.low < math.inf and (found.low > 0 or not found.log):
                return found
    raise InputError(
        f"Parameter {name!r} needs (low, high), finite and with low < high, or (low, high, 'log') with low > 0, "
        f"not {given!r}."
    )


def _probabilities(worlds: object) -> NDArray[np.float64]:
    if not isinstance(worlds, list | tuple):
        worlds = [1] * whole_number("worlds", worlds, 1, _MOST_WORLDS)
    if not worlds or not all(isinstance(each, Real) and 0 < float(each) < math.inf for each in worlds):
        raise InputError(f"The weights of worlds must be positive numbers, not {worlds!r}.")
    weights = np.array(worlds, np.float64)
    return np.asarray(weights / weights.sum())
