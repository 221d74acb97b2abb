"""What follows the choice of a winner and a baseline, however they were chosen: confirming, explaining, profiling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from orexis.core.progress import Meter, Progress
from orexis.measures.profiles.curve import curve_of
from orexis.measures.profiles.simulation import Simulation
from orexis.measures.profiles.solving import Solver
from orexis.searches.explanation.explanation import explanation_of
from orexis.searches.judge import Judge, engine_for, judged_on
from orexis.searches.objectives import Lives, advantage, score
from orexis.searches.result import Contender, Milestone, SearchResult
from orexis.searches.sizes import explanation_allowance
from orexis.simulation.compiled.candidates import Candidates
from orexis.simulation.compiled.engine import Engine
from orexis.simulation.compiled.learner_states import StateLayout
from orexis.simulation.evaluation import assess
from orexis.worlds.world import Family

_MOST_MILESTONES = 9
_MILESTONE_SHARE = 0.048  # of the confirmation, for each
_LEAST_MILESTONE_LIFETIMES = 12
_PROFILE_PRECISION = 0.15
_MOST_PROFILED = 2**22  # bytes of a learner's memory, which each particle copies


class Stage(NamedTuple):
    """The `leader` of a round among `candidates`, after `spent` lifetimes in all. The last stage has the winner."""

    leader: Candidates
    candidates: int
    spent: int


@dataclass(frozen=True, eq=False)
class Choice:
    """`baseline` is `best` itself if every reward depends on fitness alone. No choice was made on `held_out`."""

    method: str
    objective: str
    candidates: int
    best: Sequence[Stage]
    baseline: Sequence[Stage]
    held_out: Family | None = None
    gave_way: bool = False


def conclude(engine: Engine, choice: Choice, lifetimes: int, explain: bool, progress: Progress | None) -> SearchResult:
    """Confirms on `lifetimes` of `engine`'s whole family. Without `explain`, it neither explains nor profiles."""
    judging, objective = engine_for(judged_on(engine.task, choice.objective), engine), choice.objective
    best, ours = baseline, theirs = _confirm(engine, judging, objective, choice.best, lifetimes, progress, "reward")
    if choice.baseline is not choice.best:
        baseline, theirs = _confirm(engine, judging, objective, choice.baseline, lifetimes, progress, "baseline")
    paired = best.confirmed.fitness_by_lifetime - baseline.confirmed.fitness_by_lifetime
    difference = Lives(paired, engine.worlds(range(lifetimes)), engine.task.family.probabilities).mean()
    held = tuple(world.name for world in choice.held_out.worlds) if choice.held_out else ()
    result = SearchResult(
        choice.method,
        objective,
        choice.candidates,
        best,
        baseline,
        difference,
        advantage(objective, ours, theirs),
        held,
        gave_way=choice.gave_way,
    )
    if not explain:
        return result

    allowance = explanation_allowance(result.lifetimes, lifetimes)
    judge = Judge(judging, objective, Meter(_capped(progress), "Explaining the winner", max(allowance, 1)))
    winners = choice.best[-1].leader, choice.baseline[-1].leader
    result = replace(result, explanation=explanation_of(judge, *winners, ours - theirs, choice.held_out, allowance))
    solver = Solver(precision=_PROFILE_PRECISION, seed=engine.seed, workers=engine.workers.threads, progress=progress)
    return _profiled(result, solver)


def _confirm(
    engine: Engine,
    judging: Engine,
    objective: str,
    stages: Sequence[Stage],
    lifetimes: int,
    progress: Progress | None,
    name: str,
) -> tuple[Contender, Lives]:
    """A leader's score in the search is flattered by the luck that made it the leader, so it is scored afresh."""
    *earlier, last = _thinned(stages)
    glance = min(max(round(_MILESTONE_SHARE * lifetimes), _LEAST_MILESTONE_LIFETIMES), lifetimes)
    meter = Meter(progress, f"Confirming the {name}", glance * len(earlier) + lifetimes * (1 + (judging is not engine)))
    milestones = [
        Milestone(each.candidates, each.spent, assess(engine, each.leader, glance, meter).fitness) for each in earlier
    ]
    confirmed = assess(engine, last.leader, lifetimes, meter)
    milestones.append(Milestone(last.candidates, last.spent, confirmed.fitness))

    judged = confirmed if judging is engine else assess(judging, last.leader, lifetimes, meter)
    lives = Lives(judged.fitness_by_lifetime, judging.worlds(range(lifetimes)), judging.task.family.probabilities)
    bounds = engine.fitness_bounds(engine.task.family.life.steps)
    return Contender(confirmed, score(objective, lives).clipped(*bounds), tuple(milestones)), lives


def _thinned(stages: Sequence[Stage]) -> list[Stage]:
    """The first and the last, and others evenly spaced in spending."""
    if len(stages) <= _MOST_MILESTONES:
        return list(stages)
    spent = [each.spent for each in stages]
    marks = np.searchsorted(spent, np.linspace(spent[0], spent[-1], _MOST_MILESTONES), side="right") - 1
    return [stages[mark] for mark in np.unique(marks)]


def _capped(progress: Progress | None) -> Progress | None:
    """A tiny allowance is overspent, since every interval needs a few lifetimes."""
    return progress and (lambda stage, done: progress(stage, min(done, 1.0)))


def _profiled(result: SearchResult, solver: Solver) -> SearchResult:
    """Both learners explore as the winner does, since exploration alone sets the ceiling on empowerment."""
    if (size := StateLayout.of(result.best.confirmed.task).bytes) > _MOST_PROFILED:
        note = f"A learner of {size / 2**20:,.1f} MB is slow to profile, so that is left to `orexis profile`."
        return replace(result, profile_note=note)
    setting = result.best.agent.exploration
    shared = {setting: getattr(result.best.agent, setting)} if setting else {}

    def with_curve(contender: Contender, whose: str) -> Contender:
        task = replace(contender.confirmed.task, agent=contender.agent.changed("agent", shared))
        curve = curve_of(Simulation(task, np.array(contender.reward)), "behavioural", None, solver, whose)
        return replace(contender, profile=curve)

    try:
        best = with_curve(result.best, "the winner's ")
        baseline = best if result.baseline is result.best else with_curve(result.baseline, "the baseline's ")
    except Exception as error:  # whatever it is, it mustn't cost the user the search
        return replace(result, profile_note=f"The learners could not be profiled. {error}")
    held = "".join(f", with both learners at the winner's {name} of {value:g}" for name, value in shared.items())
    return replace(
        result, best=best, baseline=baseline, profile_note=f"Plasticity and empowerment come from the rules{held}."
    )
