"""The pictures of a search."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from orexis.app.reports.canvas import COLOURS, MARKERS, WIDTH, columns, one_panel
from orexis.app.reports.page import fitted
from orexis.searches.explanation.ablation import Removal
from orexis.searches.explanation.divergence import Stretch
from orexis.searches.result import Milestone


def search_progress(searches: Mapping[str, Sequence[Milestone]]) -> Figure:
    figure, axes = one_panel(3.8)
    for (name, milestones), colour, marker in zip(searches.items(), COLOURS, MARKERS, strict=False):
        value, low, high = columns(milestone.fitness for milestone in milestones)
        spent = [each.lifetimes for each in milestones]
        axes.errorbar(spent, value, [value - low, high - value], color=colour, marker=marker, label=name)
    axes.set(xlabel="Lifetimes spent", ylabel="The leader's fitness", xlim=(0, None))
    axes.xaxis.set_major_formatter("{x:,.12g}")
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def ablation(removals: Sequence[Removal]) -> Figure:
    figure, axes = one_panel(1.1 + 0.42 * len(removals))
    value, low, high = columns(each.loss for each in removals)
    colours = [COLOURS[0] if each.matters else "#adb5bd" for each in removals]
    axes.barh(range(len(removals)), value, 0.7, xerr=[value - low, high - value], color=colours)
    labels = [fitted(f"{each.name} ({each.weight:+g})", 40) for each in removals]
    axes.set_yticks(range(len(removals)), labels, fontsize=9)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set(xlabel="Fitness lost without the weight")
    return figure


def reward_and_fitness(stretches: Sequence[Stretch]) -> Figure:
    figure = Figure(figsize=(WIDTH, 4.4))
    panels = figure.subplots(2, sharex=True)
    middles = [(each.first + each.last) / 2 for each in stretches]
    for axes, name, colour in zip(panels, ("reward", "fitness"), (COLOURS[2], COLOURS[0]), strict=True):
        value, low, high = columns(getattr(each, name) for each in stretches)
        axes.errorbar(middles, value, [value - low, high - value], color=colour, marker=MARKERS[0])
        axes.set(ylabel=f"{name.capitalize()} a step")
    panels[1].set(xlabel="Step", xlim=(0, stretches[-1].last + 0.5))
    panels[1].xaxis.set_major_formatter("{x:,.12g}")
    return figure
