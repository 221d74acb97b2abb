"""`search` for an outside learner, whose lives are costly and may fail."""

import math
import os
from contextlib import suppress

from orexis.agents.outside.tiles import TileCoder
from orexis.core.errors import InputError, whole_number
from orexis.core.fingerprint import fingerprint
from orexis.core.progress import Progress
from orexis.core.store import open_store
from orexis.core.workers import Workers
from orexis.searches.outside.choosing import Chooser
from orexis.simulation.outside.evaluation import MOST_LIFETIMES, USUAL_LIFETIMES, assessed, fresh_jobs, ticker
from orexis.simulation.outside.life import Job
from orexis.simulation.outside.results import OutsideSearch
from orexis.simulation.outside.runner import Runner, positive
from orexis.tasks.outside_task import OutsideTask

USUAL_BUDGET = 200
MOST_BUDGET = 20_000
_CONFIRMING = 0.4  # the most of a time budget that is kept back for it
_FEWEST_CONFIRMING = 3


def check_usual(**options: tuple[object, object]) -> None:
    """Refuses options of the compiled search, each given with its default."""
    for name, (value, usual) in options.items():
        if value != usual:
            raise InputError(f"With an outside learner, {name} can only be {usual!r}, not {value!r}.")


def search_outside(
    task: OutsideTask,
    candidates: int | None,
    budget: int | None,
    minutes: float | None,
    lifetimes: int | None,
    seed: int,
    pool: Workers,
    timeout: float | None,
    folder: str | os.PathLike[str] | None,
    progress: Progress | None,
) -> OutsideSearch:
    """`minutes` covers the confirmation too, which is cut short when they run out, unless `lifetimes` is given."""
    if all(low == high for low, high in task.ranges):
        raise InputError("There is nothing to search: every weight's range is one value.")
    minutes, seed = positive("minutes", minutes), whole_number("seed", seed, 0, 2**64 - 1)
    candidates = None if candidates is None else whole_number("candidates", candidates, 1, MOST_BUDGET // 2)
    scale = 2 if isinstance(task.learner, TileCoder) else 1  # its lives are cheap
    if budget is None:
        budget = 2 * candidates if candidates else MOST_BUDGET if minutes else scale * USUAL_BUDGET
    budget, seconds = whole_number("budget", budget, 1, MOST_BUDGET), 60 * (minutes or math.inf)
    count = whole_number("lifetimes", scale * USUAL_LIFETIMES if lifetimes is None else lifetimes, 2, MOST_LIFETIMES)
    limits = {"candidates": candidates, "budget": budget, "minutes": minutes, "lifetimes": lifetimes and count}

    with (
        open_store(folder, _described(task) | limits | {"seed": seed}) as store,
        Runner(task, pool, timeout, store) as runner,
    ):

        def deadline() -> float:
            return seconds - min(2 * count * runner.pace / runner.workers, _CONFIRMING * seconds)

        # The baseline's lives depend on no decision, so they fill the gaps in which a worker would wait for one.
        native = fresh_jobs(task.native, count, seed)
        runner.spare = native[:_FEWEST_CONFIRMING] if minutes and not lifetimes else native
        tick = ticker(progress, "Searching for the reward")
        chooser = Chooser(task, runner, seed, budget, candidates or math.inf, deadline, tick)
        pairs = list(zip(fresh_jobs(chooser.choose(), count, seed), native, strict=True))
        tried = {job: runner.outcomes[job] for job, _ in chooser.entries if job in runner.outcomes}
        if len(tried) < len(chooser.entries):
            runner.abandon()
        pairs = _confirm(runner, pairs, math.inf if lifetimes else seconds, progress)

    best, baseline = assessed(task, seed, [pair[0] for pair in pairs], runner), None
    with suppress(InputError):  # which mustn't cost the user the search
        baseline = assessed(task, seed, native[: len(pairs)], runner)
    return OutsideSearch(best, baseline, tried, tried | {job: runner.outcomes[job] for x in pairs for job in x})


def _confirm(
    runner: Runner, pairs: list[tuple[Job, Job]], seconds: float, progress: Progress | None
) -> list[tuple[Job, Job]]:
    """Gives the pairs that were lived. They are the first so many, since the quickest lives aren't a fair sample."""

    def lived() -> int:
        return next((i for i, pair in enumerate(pairs) if not all(x in runner.outcomes for x in pair)), len(pairs))

    if (count := runner.recalled("confirmed")) is not None:
        pairs, seconds = pairs[:count], math.inf
    if lived() < len(pairs):
        jobs, tick = [job for pair in pairs for job in pair], ticker(progress, "Confirming it and the baseline")
        runner.finish(jobs, tick, lambda: runner.spent > seconds and lived() >= _FEWEST_CONFIRMING)
    runner.keep("confirmed", lived())
    return pairs[: lived()]


def _described(task: OutsideTask) -> dict[str, object]:
    """Digests are given at length, so that a refusal says only that one changed."""
    parts = {"environment": task.source.identity, "set of terms": task.terms, "fitness": task.fitness}
    digests = {name: fingerprint(each) for name, each in (parts | {"learner": task.learner}).items()}
    return task.to_dict() | digests | {"ranges": task.ranges}
