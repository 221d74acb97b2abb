"""`record` for an outside learner."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from orexis.agents.rewards.space import Reward
from orexis.core.errors import InputError, whole_number
from orexis.core.workers import Workers
from orexis.logs.journal import Journal
from orexis.logs.log import Log
from orexis.logs.symbols import Symbols
from orexis.simulation.outside.evaluation import MOST_LIFETIMES, fresh_jobs, with_weights
from orexis.simulation.outside.runner import Runner, all_failed
from orexis.tasks.outside_task import OutsideTask

MOST_RECORDED_STEPS = 10**7


def record_outside(
    task: OutsideTask,
    reward: Reward,
    lifetimes: int,
    seed: int,
    pool: Workers,
    timeout: float | None,
) -> Log:
    """The training of the lives that `evaluate` would score. One that fails is left out, with a note."""
    task, weights = with_weights(task, reward)
    jobs = fresh_jobs(weights, whole_number("lifetimes", lifetimes, 1, MOST_LIFETIMES), seed)
    if (total := len(jobs) * (task.steps or 0)) > MOST_RECORDED_STEPS:
        raise InputError(f"At most {MOST_RECORDED_STEPS:,} steps of an outside learner can be recorded, not {total:,}.")
    with closing(task.source.make()) as env:
        journal = Journal(env.action_space, env.observation_space, "observation")
    with Runner(task, pool, timeout, is_recorded=True) as runner:
        runner.finish(jobs, lambda share: None)
    lives = [runner.outcomes[job] for job in jobs]
    if all(each.error for each in lives):
        raise all_failed(lives)

    life_of, firsts = [], []  # by episode
    earned: list[tuple[float, float]] = []
    for number, life in enumerate(lives):
        for steps in filter(None, life.episodes or ()):
            episode = journal.begin(1, journal.observations.copied(steps[0][0]))
            life_of.append(number)
            firsts.append(len(earned))
            earned.append((np.nan, np.nan))  # the reset's row
            for _, action, seen, paid, fitness in steps:
                journal.add(episode, journal.actions.copied(action), journal.observations.copied(seen), paid)
                earned.append((paid, fitness))

    log = journal.log()
    episodes = log.session.lookup(map(int, log.session.labels), 0)
    paid, fitness = np.array(earned)[np.array(firsts)[episodes] + log.step].T
    return replace(
        log,
        subject=Symbols(np.array(life_of)[episodes], tuple(map(str, range(len(lives)))))[:],
        extras={"reward": paid, "fitness": fitness},
        notes=tuple(f"Life {i} failed, and is left out. {each.error}" for i, each in enumerate(lives) if each.error),
    )
