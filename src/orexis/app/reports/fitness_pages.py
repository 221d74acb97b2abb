"""The page of an evaluation, whose sections a search's page uses too."""

from collections.abc import Mapping

from orexis.app.reports import figures
from orexis.app.reports.page import Page, Row, Section, as_cells
from orexis.app.reports.reuse import ways_to_reuse
from orexis.simulation.evaluation import Evaluation
from orexis.simulation.games.result import Play
from orexis.simulation.outside.results import OutsideEvaluation

_BAND = "The mean over lifetimes, with its 95% interval as a band, which may be thinner than the line."


def evaluation_page(result: Evaluation) -> Page:
    lives = {"reward": result}
    sections = [reward_section("The reward", result), *fitness_sections(lives)]
    return Page(result.summary(), sections, fitness_tables(lives))


def play_page(result: Play) -> Page:
    rows: list[Row] = [
        {"player": name, "step": step} | as_cells(fitness=fitness)
        for name, curve in result.curves.items()
        for step, fitness in curve.items()
    ]
    section = Section("Fitness over the life", [_BAND], ("fitness-over-life", figures.fitness_of_players(result)))
    return Page(result.summary(), [section], {"fitness-over-life": rows})


def in_words(terms: Mapping[str, float]) -> list[str]:
    """A sentence for what is rewarded, and one each for what is penalised and what is ignored."""
    ranked = sorted(terms.items(), key=lambda term: -abs(term[1]))
    groups = {
        "is rewarded for": [f"{name} ({weight:+g})" for name, weight in ranked if weight > 0],
        "is penalised for": [f"{name} ({weight:+g})" for name, weight in ranked if weight < 0],
        "gets nothing for": [name for name, weight in ranked if weight == 0],
    }
    return [f"The learner {verb} {'; '.join(listed)}." for verb, listed in groups.items() if listed]


def reward_section(heading: str, evaluation: Evaluation | OutsideEvaluation) -> Section:
    return Section(heading, in_words(evaluation.terms), code=ways_to_reuse(evaluation))


def fitness_sections(lives: Mapping[str, Evaluation]) -> list[Section]:
    sections = [
        Section(
            "Fitness over the life",
            [_BAND],
            ("fitness-over-life", figures.fitness_over_life(lives)),
        )
    ]
    if len(next(iter(lives.values())).task.family.worlds) > 1:
        sections.append(
            Section(
                "Fitness in each world",
                ["A good mean can hide a trade between the family's worlds. Thin lines are 95% intervals."],
                ("fitness-by-world", figures.fitness_by_world(lives)),
            )
        )
    return sections


def fitness_tables(lives: Mapping[str, Evaluation]) -> dict[str, list[Row]]:
    return {
        stem: [
            {"learner": name, column: key} | as_cells(fitness=fitness)
            for name, evaluation in lives.items()
            for key, fitness in getattr(evaluation, attribute).items()
        ]
        for stem, column, attribute in (("fitness-over-life", "step", "curve"), ("fitness-by-world", "world", "worlds"))
    }
