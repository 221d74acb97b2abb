"""The pages of an outside learner's evaluation and search."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from orexis.app.reports.canvas import COLOURS, one_panel
from orexis.app.reports.fitness_pages import reward_section
from orexis.app.reports.page import Page, Row, Section
from orexis.simulation.outside.results import Lives, OutsideEvaluation, OutsideSearch, errors_in, rows_of


def evaluation_page(result: OutsideEvaluation) -> Page:
    sections = [reward_section("The reward", result), _fresh({"Reward": result}), *_failures(result.lives)]
    return Page(result.summary(), sections, {"lives": _rows(result, result.lives)})


def search_page(result: OutsideSearch) -> Page:
    best, fresh = result.best, {job: x for job, x in result.lives.items() if job not in result.tried}
    progress = Section(
        "The search's progress",
        [
            "Each point is one life that the search chose on. New candidates live short lives, where the learner can "
            "be told a length, and the best third move up. The last lives are a run-off among the best. These scores "
            "flatter the winner, which is why it was confirmed afresh."
        ],
        ("search-progress", _progress(result)),
    )
    both = {"Best reward": best} | ({"Baseline": result.baseline} if result.baseline else {})
    sections = [reward_section("The winning reward", best), _fresh(both), progress, *_failures(result.lives)]
    return Page(result.summary(), sections, {"lives": _rows(best, fresh), "tried": _rows(best, result.tried)})


def _fresh(evaluations: Mapping[str, OutsideEvaluation]) -> Section:
    figure, axes = one_panel(1.2 + 0.9 * len(evaluations))
    for row, (each, colour) in enumerate(zip(evaluations.values(), COLOURS, strict=False)):
        mean, lives = each.fitness, each.fitness_by_lifetime
        axes.scatter(lives, row + np.linspace(-0.25, 0.25, len(lives)), color=colour, alpha=0.6, linewidths=0)
        axes.errorbar(mean.value, row, xerr=mean.high - mean.value, color="black", marker="D", capsize=5)
    axes.set_yticks(range(len(evaluations)), evaluations)
    axes.set(xlabel="Fitness", ylim=(len(evaluations) - 0.5, -0.5))
    words = "Each dot is a whole life, on a seed that no search chooses on. Black bars are the mean's 95% interval."
    return Section("Fitness on fresh seeds", [words], ("fitness-by-life", figure))


def _progress(result: OutsideSearch) -> Figure:
    figure, axes = one_panel(4.2)
    groups: dict[str, list[tuple[int, float]]] = {}
    names = {0.25: "A quarter of a life", 0.5: "Half a life", 1.0: "A whole life"}
    for number, (job, outcome) in enumerate(result.tried.items(), 1):
        if outcome.fitness is not None:
            name = "The winner's lives" if job.weights == result.best.reward else names[job.share]
            groups.setdefault(name, []).append((number, outcome.fitness))
    for name, colour, marker in zip(["The winner's lives", *names.values()], COLOURS, "*.s^", strict=False):
        if name in groups:
            axes.plot(*zip(*groups[name], strict=True), marker, color=colour, label=name, zorder=2 + (marker == "*"))
    axes.set(xlabel="Life", ylabel="Fitness")
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1, handletextpad=0.1)
    return figure


def _failures(lives: Lives) -> list[Section]:
    if not (errors := errors_in(lives)):
        return []
    table = [["Lives", "Error"], *([f"{count:,}", error] for error, count in errors.most_common(20))]
    return [Section("Lives that failed", ["The tables give each one's reward and seed."], table=table)]


def _rows(evaluation: OutsideEvaluation, lives: Lives) -> list[Row]:
    names = [f"reward for {name}" for name in evaluation.terms]
    return [dict(zip(names, row.pop("reward"), strict=True)) | row for row in rows_of(lives)]
