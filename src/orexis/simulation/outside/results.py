"""What an outside learner's lives showed. The JSON has the keys of the compiled engine's results."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.outside.learner import described
from orexis.core.estimate import Estimate, mean_of
from orexis.core.result import Result, Summary, counted
from orexis.simulation.outside.life import Job, Outcome
from orexis.tasks.outside_task import OutsideTask, Weights

Lives = Mapping[Job, Outcome]


@dataclass(frozen=True, eq=False, repr=False)
class OutsideEvaluation(Result):
    """One reward's fresh `lives`, of which at least two succeeded. Its figures are of those that did."""

    task: OutsideTask
    seed: int
    reward: Weights
    lives: Lives

    @property
    def by_seed(self) -> dict[int, float]:
        return {job.seed: each.fitness for job, each in self.lives.items() if each.fitness is not None}

    @property
    def fitness_by_lifetime(self) -> NDArray[np.float64]:
        return np.array(list(self.by_seed.values()))

    @property
    def fitness(self) -> Estimate:
        return mean_of(self.fitness_by_lifetime)

    @property
    def lifetimes(self) -> int:
        return len(self.by_seed)

    @property
    def steps(self) -> int:
        """Learning steps, over all lifetimes."""
        return sum(each.steps for each in self.lives.values())

    @property
    def seconds(self) -> float:
        """Summed over lives, which may have run side by side."""
        return sum(each.seconds for each in self.lives.values())

    @property
    def agent(self) -> dict[str, Any]:
        return described(self.task.learner)

    @property
    def terms(self) -> dict[str, float]:
        return dict(zip(self.task.terms, self.reward, strict=True))

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [each for each in rows_of(self.lives) if each["error"]]

    def outcome_to_dict(self) -> dict[str, Any]:
        found = {"reward": list(self.reward), "agent": self.agent, "fitness": self.fitness.to_dict()}
        return found | {"lifetimes": self.lifetimes, "steps": self.steps, "failures": self.failures}

    def to_dict(self) -> dict[str, Any]:
        return self.task.to_dict() | {"seconds": self.seconds, "seed": self.seed} | self.outcome_to_dict()

    def summary(self) -> Summary:
        return Summary(
            f"Fitness in {self.task.name}",
            [["World", "Fitness [95% interval]"], [self.task.name, str(self.fitness)]],
            [
                f"The learner earns {self.fitness}, over {_lives(self)}.",
                f"Reward {', '.join(f'{weight:g}' for weight in self.reward)}; {self.agent['kind']}; seed {self.seed}.",
                *_notes(self.task, self.lives),
            ],
        )


@dataclass(frozen=True, eq=False, repr=False)
class OutsideSearch(Result):
    """`baseline` is the same learner on the environment's own reward, or None if its lives failed. `tried` has the
    lives spent on choosing `best`, and `lives` all that finished."""

    best: OutsideEvaluation
    baseline: OutsideEvaluation | None
    tried: Lives
    lives: Lives

    method = "auto"

    @property
    def lifetimes(self) -> int:
        return len(self.tried)

    @property
    def candidates(self) -> int:
        return len({job.weights for job in self.tried})

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [each for each in rows_of(self.lives) if each["error"]]

    @property
    def difference(self) -> Estimate | None:
        """`best`'s fitness less the baseline's, seed by seed."""
        best, baseline = self.best.by_seed, self.baseline.by_seed if self.baseline else {}
        paired = np.array([best[seed] - baseline[seed] for seed in best if seed in baseline])
        return mean_of(paired) if len(paired) > 1 else None

    @property
    def verdict(self) -> str:
        if len({each.fitness for each in self.lives.values() if each.fitness is not None}) == 1:
            return "Every life earned the same fitness, so this reward is arbitrary. Is the life long enough?"
        if (difference := self.difference) is None:
            return "Too many lives failed for a comparison with the environment's own reward."
        for name, each in (("best reward", self.best), ("baseline", self.baseline)):
            if each and 3 * len(each.failures) >= len(each.lives):
                return (
                    f"No verdict: {len(each.failures):,} of the {name}'s {len(each.lives):,} fresh lives failed, "
                    "and those that are left may flatter it."
                )
        if self.best.reward == self.best.task.native:
            return (
                "The search found nothing better than the environment's own reward. "
                "A larger budget, or terms of your own, may find more."
            )
        if difference.low > 0:
            return f"The best reward earns {difference} more fitness than the environment's own."
        if difference.high < 0:
            return f"The search found no reward as good as the environment's own: the difference is {difference}."
        return f"The best reward and the environment's own can't be told apart: the difference is {difference}."

    def to_dict(self) -> dict[str, Any]:
        return self.best.task.to_dict() | {
            "method": self.method,
            "seed": self.best.seed,
            "candidates": self.candidates,
            "lifetimes": self.lifetimes,
            "confirmation_lifetimes": len(self.best.lives),
            "difference": self.difference and self.difference.to_dict(),
            "best": self.best.outcome_to_dict(),
            "baseline": self.baseline and self.baseline.outcome_to_dict(),
            "failures": self.failures,
            "tried": rows_of(self.tried),
        }

    def summary(self) -> Summary:
        best, task = self.best, self.best.task
        short = sum(job.share < 1 for job in self.tried)
        return Summary(
            f"The best reward for {task.name}",
            [
                ["", "Best", "Baseline"],
                [
                    "Fitness [95% interval]",
                    str(best.fitness),
                    str(self.baseline.fitness) if self.baseline else "failed",
                ],
                *(
                    [f"Reward for {name}", f"{weight:+g}", f"{native:+g}"]
                    for (name, weight), native in zip(best.terms.items(), task.native, strict=True)
                ),
            ],
            [
                self.verdict,
                f"It was chosen from {counted(self.candidates, 'candidate')} on {counted(self.lifetimes, 'lifetime')}"
                f"{f', {short:,} of them short,' if short else ''} and confirmed on fresh seeds, over {_lives(best)}. "
                f"The seed was {best.seed}.",
                *_notes(task, self.lives),
            ],
        )


def rows_of(lives: Lives) -> list[dict[str, Any]]:
    return [
        {"reward": list(job.weights), "share": job.share, "seed": job.seed, "fitness": x.fitness, "error": x.error}
        for job, x in lives.items()
    ]


def errors_in(lives: Lives) -> Counter[str]:
    return Counter(each.error for each in lives.values() if each.error)


def _lives(evaluation: OutsideEvaluation) -> str:
    length = round(evaluation.steps / evaluation.lifetimes)
    return counted(evaluation.lifetimes, "lifetime") + (f" of {counted(length, 'step')}" if length else "")


def _notes(task: OutsideTask, lives: Lives) -> list[str]:
    notes = [task.note] if task.note else []
    if not any(each.steps for each in lives.values()):
        notes.append("The learner never stepped the env that it was given. Only that and its copies pay the reward.")
    if errors := errors_in(lives):
        notes.append(f"{errors.total():,} of {len(lives):,} lives failed, and are left out of these figures.")
        notes += [f"{count:,} × {error}" for error, count in errors.most_common(3)]
    return notes
