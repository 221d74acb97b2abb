"""The page of a search."""

from collections.abc import Iterator

from orexis.app.reports import profile_pages, search_figures
from orexis.app.reports.fitness_pages import fitness_sections, fitness_tables, in_words, reward_section
from orexis.app.reports.page import Page, Row, Section, as_cells, only_first
from orexis.searches.explanation.explanation import Explanation
from orexis.searches.result import SearchResult

_MOST_BARS = 20


def search_page(result: SearchResult) -> Page:
    both = {"Best reward": result.best} | ({} if result.baseline is result.best else {"Baseline": result.baseline})
    lives = {"Best reward": result.best.confirmed, "Baseline": result.baseline.confirmed}
    progress = Section(
        "The search's progress",
        [
            "The reward that led at each point, scored on lifetimes that the search never used. The baseline had the "
            "same method and budget, among rewards that depend on fitness alone."
        ],
        ("search-progress", search_figures.search_progress({name: each.milestones for name, each in both.items()})),
    )
    sections = [reward_section("The winning reward", result.best.confirmed), *fitness_sections(lives)]
    tables = fitness_tables(lives)
    if result.explanation:
        sections += _explaining(result, result.explanation)
        tables |= _explanation_tables(result.explanation)
    sections.append(progress)
    if curves := {name: each.profile for name, each in both.items() if each.profile}:
        sections += profile_pages.curve_sections(curves, result.profile_note)
        tables |= profile_pages.curve_tables(curves)
    return Page(result.summary(), sections, tables)


def _explaining(result: SearchResult, explanation: Explanation) -> Iterator[Section]:
    """The summary above has each part's verdict, so a section gives the evidence."""
    judged = " Fitness here is that in the worst world." if result.objective == "worst" else ""
    if (ablation := explanation.ablation) and ablation.weights:
        how = (
            f"Each weight in turn is set to 0, with all else as in the winner, for the same {ablation.lifetimes:,} "
            f"fresh lifetimes. A bar is grey if no loss was shown.{judged}"
        )
        figure = search_figures.ablation(ablation.weights[:_MOST_BARS])
        yield Section(
            "Which weights matter", [how, *only_first(_MOST_BARS, ablation.weights, "weights")], ("ablation", figure)
        )
    if (simplest := explanation.simplest) and simplest.simpler:
        paid = zip(result.best.confirmed.task.space.names, simplest.reward, strict=True)
        terms = {name: weight for name, weight in paid if name in result.best.confirmed.terms}
        how = (
            f"Weights were dropped and then rounded while that seemed to cost little. On {simplest.lifetimes:,} other "
            f"lifetimes, the outcome earns {simplest.fitness}, and the whole interval of its loss is within "
            f"{simplest.margin:g}.{judged}"
        )
        weights = f"As a list: {','.join(f'{weight:g}' for weight in simplest.reward)}"
        yield Section("The simplest reward that is as good", [how, *in_words(terms), weights])
    if unseen := explanation.unseen:
        which = "held out of the family" if unseen.held_out else "of the same sort as the family's"
        how = (
            f"These worlds, {which}, played no part in choosing either reward. Over {unseen.lifetimes:,} lifetimes in "
            f"them, the winner earns {unseen.best} and the baseline {unseen.baseline}.{judged}"
        )
        rows = [["World", "Best less baseline"], *([name, str(lead)] for name, lead in unseen.worlds.items())]
        yield Section("Worlds that the search never saw", [how], table=rows)
    if divergence := explanation.divergence:
        how = (
            f"The winner's reward and fitness in each stretch of {divergence.lifetimes:,} fresh lives. They come apart "
            "where one rises as the other falls."
        )
        leads = [[name, str(lead)] for name, lead in divergence.worlds.items()]
        yield Section(
            "Reward against fitness",
            [how],
            ("reward-and-fitness", search_figures.reward_and_fitness(divergence.stretches)),
            table=[["World of the family", "Best less baseline"], *leads] if len(leads) > 1 else None,
        )


def _explanation_tables(explanation: Explanation) -> dict[str, list[Row]]:
    removals = explanation.ablation.weights if explanation.ablation else ()
    stretches = explanation.divergence.stretches if explanation.divergence else ()
    return {
        "ablation": [{"name": each.name, "weight": each.weight} | as_cells(loss=each.loss) for each in removals],
        "reward-and-fitness": [
            {"first": each.first, "last": each.last} | as_cells(reward=each.reward, fitness=each.fitness)
            for each in stretches
        ],
    }
