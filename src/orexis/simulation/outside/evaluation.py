"""`evaluate` for an outside learner."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from orexis.agents.rewards.features import Feature
from orexis.agents.rewards.space import Reward, RewardSpace
from orexis.core.errors import InputError, whole_number
from orexis.core.progress import Progress
from orexis.core.workers import Workers
from orexis.simulation.outside.life import Job, seed_of
from orexis.simulation.outside.results import OutsideEvaluation
from orexis.simulation.outside.runner import Runner, all_failed
from orexis.tasks.outside_task import OutsideTask, Weights
from orexis.worlds.environments.terms import native

USUAL_LIFETIMES = 20
MOST_LIFETIMES = 100_000


def evaluate_outside(
    task: OutsideTask,
    reward: Reward,
    lifetimes: int | None,
    seed: int,
    pool: Workers,
    timeout: float | None,
    progress: Progress | None,
) -> OutsideEvaluation:
    task, weights = with_weights(task, reward)
    count = whole_number("lifetimes", USUAL_LIFETIMES if lifetimes is None else lifetimes, 2, MOST_LIFETIMES)
    jobs = fresh_jobs(weights, count, seed)
    with Runner(task, pool, timeout) as runner:
        runner.finish(jobs, ticker(progress, "Living"))
    return assessed(task, int(seed), jobs, runner)


def check_compiled(**options: object) -> None:
    """Refuses options that only an outside learner takes."""
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{name} is for outside learners. This task runs on the compiled engine.")


def with_weights(task: OutsideTask, reward: Reward) -> tuple[OutsideTask, Weights]:
    """A fitness of the user's own is no term of the reward, unless they ask for it to be paid."""
    if task.fitness is not native and isinstance(reward, str) and reward.strip().casefold() == "fitness":
        task = replace(task, terms={**task.terms, "fitness": task.fitness}, pays_fitness=True)
        return task, tuple(float(name == "fitness") for name in task.terms)
    names = tuple(Feature(name, lambda *_: 0.0) for name in task.terms)
    space = RewardSpace(names, [task.native], {"fitness": task.native, "native": task.native})
    return task, tuple(space.weights(reward).tolist())


def fresh_jobs(weights: Weights, count: int, seed: int) -> list[Job]:
    """Whole lives on seeds that no search chooses on."""
    seed = whole_number("seed", seed, 0, 2**64 - 1)
    return [Job(weights, 1.0, seed_of(seed, number, is_fresh=True)) for number in range(count)]


def assessed(task: OutsideTask, seed: int, jobs: Sequence[Job], runner: Runner) -> OutsideEvaluation:
    found = OutsideEvaluation(task, seed, jobs[0].weights, {job: runner.outcomes[job] for job in jobs})
    if found.lifetimes < 2:
        raise all_failed(list(found.lives.values()))
    return found


def ticker(progress: Progress | None, stage: str) -> Callable[[float], None]:
    """Announces the stage, and gives a function that reports how much of it is finished."""
    if progress is None:
        return lambda share: None
    progress(stage, 0)
    return lambda share: progress(stage, share) if share else None
