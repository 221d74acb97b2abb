"""Which life to live next: asynchronous successive halving (Li et al. 2020), with short lives on the lowest rung."""

from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import mean
from typing import NamedTuple

from orexis.simulation.outside.life import Job, Outcome
from orexis.tasks.outside_task import OutsideTask, Weights

TOP = 2
_SHORT_FIRST, _ALL_WHOLE = (0.25, 0.5, 1.0), (1.0, 1.0, 1.0)
_PROMOTED = 3  # one in so many
_ENOUGH_TIES = 8  # to show that a rung's lives are too short to learn anything in


class Attempt(NamedTuple):
    job: Job
    rung: int


class Standing(NamedTuple):
    """Candidates are ranked in this order. `score` is the mean of the longest lives that succeeded.

    `is_off_the_floor` says that it is above the worst of any life, where learners that learn nothing all tie.
    """

    is_sound: bool
    is_off_the_floor: bool
    rung: int
    score: float


class Ladder:
    """What the `outcomes` of some entries show."""

    def __init__(self, task: OutsideTask, entries: Iterable[Attempt], outcomes: Mapping[Job, Outcome]) -> None:
        self.shares = _ALL_WHOLE if task.steps is None else _SHORT_FIRST
        self._lives: dict[Weights, list[tuple[int, float]]] = {}
        self._failed: Counter[Weights] = Counter()
        for job, rung in entries:
            if job in outcomes:
                lives, fitness = self._lives.setdefault(job.weights, []), outcomes[job].fitness
                if fitness is None:
                    self._failed[job.weights] += 1
                else:
                    lives.append((rung, fitness))
        self._floor = min((fitness for lives in self._lives.values() for _, fitness in lives), default=0.0)

    def standing(self, weights: Weights) -> Standing:
        rung = max((rung for rung, _ in self._lives[weights]), default=-1)
        score = self._score(weights, rung) if rung >= 0 else self._floor
        return Standing(self._is_sound(weights), score > self._floor, rung, score)

    def ranked(self) -> list[Weights]:
        return sorted(self._lives, key=self.standing, reverse=True)

    def to_model(self) -> list[Weights]:
        """`ranked`, with few enough of those that showed nothing for a model's best tenth to hold none of them."""
        ranked = self.ranked()
        return ranked[: 10 * sum(all(self.standing(each)[:2]) for each in ranked)]

    def promotion(self, entered: set[tuple[Weights, int]]) -> tuple[Weights, int] | None:
        """A candidate among the best on its rung that hasn't `entered` the next, and that next rung."""
        for rung in reversed(range(TOP)):
            scores = self._scores(rung)
            ranked = sorted(scores, key=scores.__getitem__, reverse=True)
            for weights in ranked[: len(scores) // _PROMOTED]:
                is_fit = scores[weights] > scores[ranked[-1]] and self._is_sound(weights)
                if is_fit and (weights, rung + 1) not in entered:
                    return weights, rung + 1
        return None

    def lowest_rung(self) -> int:
        """Where new candidates start: with a whole life, while all score alike on short ones."""
        scores = self._scores(0).values()
        return 0 if len(scores) < _ENOUGH_TIES or min(scores) < max(scores) else TOP

    def _is_sound(self, weights: Weights) -> bool:
        """Whether under a third of its lives failed. Were one failure to bar it, chance would bar the most tried."""
        return 2 * self._failed[weights] < len(self._lives[weights])

    def _scores(self, rung: int) -> dict[Weights, float]:
        return {x: self._score(x, rung) for x, lives in self._lives.items() if any(at == rung for at, _ in lives)}

    def _score(self, weights: Weights, rung: int) -> float:
        alike = [x for at, x in self._lives[weights] if at <= rung and self.shares[at] == self.shares[rung]]
        return mean(alike) if alike[1:] else alike[0]  # an exact mean keeps ties, but is slow, and most have one life
