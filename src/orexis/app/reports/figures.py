"""The pictures of fitness. Each takes results by the name that its legend should show."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from orexis.app.reports.canvas import COLOURS, columns, legend, one_panel
from orexis.app.reports.page import fitted
from orexis.core.estimate import Estimate
from orexis.simulation.evaluation import Evaluation
from orexis.simulation.games.result import Play

_MOST_NAMED = 30


def fitness_over_life(evaluations: Mapping[str, Evaluation]) -> Figure:
    lifetimes = min(each.lifetimes for each in evaluations.values())
    return _fitness_curves({name: each.curve for name, each in evaluations.items()}, lifetimes)


def fitness_of_players(play: Play) -> Figure:
    return _fitness_curves(play.curves, play.lifetimes)


def _fitness_curves(curves: Mapping[str, Mapping[int, Estimate]], lifetimes: int) -> Figure:
    figure, axes = one_panel(3.8)
    for (name, curve), colour in zip(curves.items(), cycle(COLOURS)):
        steps = [0, *curve]
        value, low, high = columns([Estimate(0, 0, 0), *curve.values()])
        axes.plot(steps, value, color=colour, label=name)
        if lifetimes > 1:
            axes.fill_between(steps, low, high, color=colour, alpha=0.25, linewidth=0)
    axes.set(xlabel="Step", ylabel="Fitness so far")
    axes.xaxis.set_major_formatter("{x:,.12g}")
    axes.margins(x=0)
    legend(axes, curves, "best")
    return figure


def fitness_by_world(evaluations: Mapping[str, Evaluation]) -> Figure:
    worlds = list(next(iter(evaluations.values())).worlds)
    if len(worlds) > _MOST_NAMED:
        return _worlds_in_order(evaluations)
    figure, axes = one_panel(1.3 + 0.4 * len(worlds))
    for i, (name, evaluation) in enumerate(evaluations.items()):
        value, low, high = columns(evaluation.worlds.values())
        height = 0.8 / len(evaluations)
        rows = np.arange(len(worlds)) - 0.4 + (i + 0.5) * height
        axes.barh(rows, value, height, xerr=[value - low, high - value], color=COLOURS[i], label=name)
    axes.set_yticks(range(len(worlds)), map(fitted, worlds))
    axes.invert_yaxis()
    axes.set(xlabel="Fitness")
    if len(evaluations) > 1:
        figure.legend(loc="outside upper right", ncols=2)
    return figure


def _worlds_in_order(evaluations: Mapping[str, Evaluation]) -> Figure:
    figure, axes = one_panel(3.8)
    order = columns(next(iter(evaluations.values())).worlds.values())[0].argsort()
    places = np.arange(1, len(order) + 1)
    for (name, evaluation), colour in zip(evaluations.items(), COLOURS, strict=False):
        value, low, high = columns(evaluation.worlds.values())[:, order]
        axes.vlines(places, low, high, color=colour, alpha=0.3, linewidth=1)
        axes.plot(places, value, ".", color=colour, label=name)
    axes.set(xlabel="World, in order of fitness", ylabel="Fitness")
    if len(evaluations) > 1:
        figure.legend(loc="outside upper right", ncols=2)
    return figure
