"""What each kind of result puts on its page."""

import json
import shlex
from collections.abc import Mapping
from functools import singledispatch

from orexis.agents.kinds import as_kind
from orexis.capacities.result import Capacity
from orexis.core.errors import InputError
from orexis.core.result import Result
from orexis.engine.evaluation import Evaluation
from orexis.measurements.result import Measurement
from orexis.profiles.curve import Curve
from orexis.profiles.results import Profile
from orexis.reports import figures, log_pages, profile_pages
from orexis.reports.page import Page, Row, Section, as_cells
from orexis.searches.result import SearchResult
from orexis.studies.findings import Study
from orexis.tasks.builtin import BUILT_IN


@singledispatch
def page_of(result: Result) -> Page:
    if not isinstance(result, Result):
        raise InputError(f"A report needs the result of a command, such as search, not a {type(result).__name__}.")
    return Page(result.summary(), [])


page_of.register(Measurement, log_pages.measurement_page)
page_of.register(Profile, profile_pages.profile_page)
page_of.register(Curve, profile_pages.curve_page)
page_of.register(Capacity, profile_pages.capacity_page)
page_of.register(Study, profile_pages.study_page)


@page_of.register
def _(result: Evaluation) -> Page:
    lives = {"reward": result}
    sections = [_reward_section("The reward", result), *_fitness_sections(lives)]
    return Page(result.summary(), sections, _fitness_tables(lives))


@page_of.register
def _(result: SearchResult) -> Page:
    both = {"Best reward": result.best, "Baseline": result.baseline}
    lives = {name: each.confirmed for name, each in both.items()}
    progress = Section(
        "The search's progress",
        [
            "Each round, the remaining candidates live more lifetimes and the best quarter go through. Each round's "
            "leader is scored here on lifetimes that the search never used. The baseline had a race of the same size, "
            "among rewards that depend on fitness alone."
        ],
        ("search-progress", figures.search_progress({name: each.milestones for name, each in both.items()})),
    )
    sections = [_reward_section("The winning reward", result.best.confirmed), *_fitness_sections(lives), progress]
    tables = _fitness_tables(lives)
    if result.best.profile and result.baseline.profile:
        curves = {"Best reward": result.best.profile}
        curves |= {} if result.baseline is result.best else {"Baseline": result.baseline.profile}
        sections += profile_pages.curve_sections(curves, result.profile_note)
        tables |= profile_pages.curve_tables(curves)
    return Page(result.summary(), sections, tables)


def in_words(terms: Mapping[str, float]) -> list[str]:
    """A sentence for what is rewarded, and one each for what is penalised and what is ignored."""
    ranked = sorted(terms.items(), key=lambda term: -abs(term[1]))
    groups = {
        "is rewarded for": [f"{name} ({weight:+g})" for name, weight in ranked if weight > 0],
        "is penalised for": [f"{name} ({weight:+g})" for name, weight in ranked if weight < 0],
        "gets nothing for": [name for name, weight in ranked if weight == 0],
    }
    return [f"The learner {verb} {'; '.join(listed)}." for verb, listed in groups.items() if listed]


def _reward_section(heading: str, evaluation: Evaluation) -> Section:
    if evaluation.task.options is None:  # built in Python, so no command can name it
        return Section(heading, in_words(evaluation.terms))
    lines = [f"orexis evaluate {evaluation.task.name} --lifetimes {evaluation.lifetimes} --seed {evaluation.seed}"]
    lines.append(f"--reward {','.join(str(weight).removesuffix('.0') for weight in evaluation.reward)}")
    options, agent, _ = BUILT_IN[evaluation.task.name]
    if evaluation.agent.kind != agent.kind:
        agent = as_kind(agent, evaluation.agent.kind)
        lines.append(f"--set agent.kind={agent.kind}")
    used = {"world": (evaluation.task.options, options), "agent": (evaluation.agent.model_dump(mode="json"), agent)}
    for section, (settings, defaults) in used.items():
        for name, default in defaults.model_dump(mode="json").items():
            if settings[name] != default:
                lines.append(shlex.join(["--set", f"{section}.{name}={json.dumps(settings[name])}"]))
    paragraphs = [*in_words(evaluation.terms), "This command gives the same fitness again:"]
    return Section(heading, paragraphs, command=" \\\n  ".join(lines))


def _fitness_sections(lives: Mapping[str, Evaluation]) -> list[Section]:
    sections = [
        Section(
            "Fitness over the life",
            ["The mean over lifetimes, with its 95% interval as a band, which may be thinner than the line."],
            ("fitness-over-life", figures.fitness_over_life(lives)),
        )
    ]
    if len(next(iter(lives.values())).task.family.worlds) > 1:
        sections.append(
            Section(
                "Fitness in each world",
                ["A good mean can hide a trade between the family's worlds. Black bars are 95% intervals."],
                ("fitness-by-world", figures.fitness_by_world(lives)),
            )
        )
    return sections


def _fitness_tables(lives: Mapping[str, Evaluation]) -> dict[str, list[Row]]:
    return {
        stem: [
            {"learner": name, column: key} | as_cells(fitness=fitness)
            for name, evaluation in lives.items()
            for key, fitness in getattr(evaluation, attribute).items()
        ]
        for stem, column, attribute in (("fitness-over-life", "step", "curve"), ("fitness-by-world", "world", "worlds"))
    }
