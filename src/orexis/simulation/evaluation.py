"""`evaluate`: how much fitness a learner earns under one reward."""

import time
from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orexis.agents.rewards.space import Reward
from orexis.agents.tabular.agent import Agent
from orexis.core.errors import InputError, some, whole_number
from orexis.core.estimate import Estimate, mean_of, stratified_mean
from orexis.core.progress import Meter, Progress
from orexis.core.result import Result, Summary, counted
from orexis.core.workers import worker_pool
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.chance import allowing_for_luck, stake_of
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.outside.evaluation import check_compiled, evaluate_outside
from orexis.tasks.builtin import load_any_task
from orexis.tasks.outside_task import OutsideTask
from orexis.tasks.task import Task, TaskLike

MOST_LIFETIMES = 10**8
_USUAL_LIFETIMES = 1_000
_DEAR = 600  # times a step of Q-learning; a dearer agent lives fewer lifetimes by default
_MOST_LISTED = 30  # worlds in the summary
_CURVE_POINTS = 100
_CURVE_NUMBERS = 5_000_000  # over all lifetimes; a huge run gets a coarser curve


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """`worlds` has the worlds that some lifetime was born into, and `curve` the fitness earned by each step."""

    task: Task
    seed: int
    reward: tuple[float, ...]
    can_fire: tuple[bool, ...]
    agent: Agent
    fitness: Estimate
    worlds: Mapping[str, Estimate]
    curve: Mapping[int, Estimate]
    earned: NDArray[np.float64]  # by lifetime and step of the curve
    born_in: NDArray[np.int64]
    seconds: float

    @property
    def fitness_by_lifetime(self) -> NDArray[np.float64]:
        return self.earned[:, -1]

    def rate(self, after: int = 0) -> Estimate:
        """Fitness a step over the rest of the life, after 0 or one of the steps of `curve`."""
        *steps, last = self.curve
        if after and after not in steps:
            raise InputError(f"A rate starts after 0 or a step of the curve: {some([*map(str, steps)])}.")
        gained = self.earned[:, -1] - (self.earned[:, steps.index(after)] if after else 0)
        mean = stratified_mean(gained / (last - after), self.born_in, self.task.family.probabilities)
        return allowing_for_luck(mean, self.lifetimes, stake_of(self.task.family, self.agent) / (last - after))

    @property
    def lifetimes(self) -> int:
        return len(self.fitness_by_lifetime)

    @property
    def steps(self) -> int:
        """Learning steps, over all lifetimes."""
        return self.lifetimes * self.task.family.life.steps

    @property
    def terms(self) -> dict[str, float]:
        """The reward's weights by name, without those that can never be paid."""
        named = zip(self.task.space.names, self.reward, self.can_fire, strict=True)
        return {name: weight for name, weight, fires in named if fires}

    def outcome_to_dict(self) -> dict[str, Any]:
        """The part of `to_dict` that a search gives for its winner and its baseline."""
        return {
            "reward": list(self.reward),
            "agent": self.agent.model_dump(mode="json"),
            "fitness": self.fitness.to_dict(),
            "worlds": [{"name": name, "fitness": each.to_dict()} for name, each in self.worlds.items()],
            "curve": [{"step": step, "fitness": each.to_dict()} for step, each in self.curve.items()],
        }

    def to_dict(self) -> dict[str, Any]:
        run = {"lifetimes": self.lifetimes, "steps": self.steps, "seconds": self.seconds, "seed": self.seed}
        return self.task.to_dict() | run | self.outcome_to_dict()

    def summary(self) -> Summary:
        by_world = list(self.worlds.items()) if len(self.task.family.worlds) > 1 else []
        unlisted = len(by_world[_MOST_LISTED:])
        settings = ", ".join([self.agent.kind, *(f"{x} {getattr(self.agent, x):g}" for x in self.agent.tunable)])
        return Summary(
            f"Fitness in {self.task.name}",
            [
                ["World", "Fitness [95% interval]"],
                ["all" if by_world else self.task.name, str(self.fitness)],
                *([name, str(fitness)] for name, fitness in by_world[:_MOST_LISTED]),
            ],
            [
                f"The learner earns {self.fitness}, over {counted(self.lifetimes, 'lifetime')} of "
                f"{counted(self.task.family.life.steps, 'step')}.",
                f"Reward {', '.join(f'{weight:g}' for weight in self.reward)}; {settings}; seed {self.seed}.",
                *[f"The JSON and the report's table have {counted(unlisted, 'more world')}."] * bool(unlisted),
            ],
        )


def evaluate(
    world: TaskLike,
    reward: Reward = "fitness",
    *,
    lifetimes: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    device: str = "cpu",
    timeout: float | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress | None = None,
) -> Evaluation | Any:
    """The mean fitness of `world`'s learner under `reward`: a name, or a list of weights.

    `settings` takes dotted keys, such as `{"agent.alpha": 0.5, "world.steps": 30_000}`. An outside learner gives an
    `OutsideEvaluation`, by default of 20 lifetimes in place of 1,000, each stopped after `timeout` seconds.
    """
    task = load_any_task(world, settings)
    with worker_pool(workers, executor, cluster, device) as pool:
        if isinstance(task, OutsideTask):
            return evaluate_outside(task, reward, lifetimes, seed, pool, timeout, progress)
        check_compiled(timeout=timeout)
        usual = int(np.clip(_USUAL_LIFETIMES * _DEAR / task.agent.effort(task.sizes), 20, _USUAL_LIFETIMES))
        lifetimes = whole_number("lifetimes", usual if lifetimes is None else lifetimes, 1, MOST_LIFETIMES)
        candidate = Candidates.one(task.space.weights(reward), task.agent)
        return assess(Engine(task, seed, pool), candidate, lifetimes, Meter(progress, "Living", lifetimes))


def curve_steps(steps: int, lifetimes: int) -> list[int]:
    points = max(min(_CURVE_POINTS, _CURVE_NUMBERS // lifetimes, steps), 1)
    return [steps * point // points for point in range(1, points + 1)]


def assess(engine: Engine, candidate: Candidates, lifetimes: int, meter: Meter) -> Evaluation:
    """Evaluates one candidate on the lifetimes that count up from 0, which no search chooses on."""
    family = engine.task.family
    checkpoints = curve_steps(family.life.steps, lifetimes)

    started = time.perf_counter()
    earned = engine.live(candidate, range(lifetimes), checkpoints, meter.advance)[0]
    seconds = time.perf_counter() - started

    born_in, final = engine.worlds(range(lifetimes)), earned[:, -1]
    stake = stake_of(family, agent := candidate.agent(0, engine.task.agent))
    bounds = {step: engine.fitness_bounds(step) for step in checkpoints}

    def stated(mean: Estimate, lives: int, step: int = family.life.steps) -> Estimate:
        return allowing_for_luck(mean, lives, stake).clipped(*bounds[step])

    curve = {
        step: stated(stratified_mean(so_far, born_in, family.probabilities), lifetimes, step)
        for step, so_far in zip(checkpoints, earned.T, strict=True)
    }
    by_world = {family.worlds[i].name: final[born_in == i] for i in np.unique(born_in)}
    return Evaluation(
        task=engine.task,
        seed=engine.seed,
        reward=tuple(candidate.weights[0].tolist()),
        can_fire=tuple(engine.can_fire.tolist()),
        agent=agent,
        fitness=curve[family.life.steps],
        worlds={name: stated(mean_of(each), len(each)) for name, each in by_world.items()},
        curve=curve,
        earned=earned,
        born_in=born_in,
        seconds=seconds,
    )
