"""The pictures. Each takes results by the name that its legend should show."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from orexis.core.estimate import Estimate
from orexis.engine.evaluation import Evaluation
from orexis.information.measurement import Measurement
from orexis.searches.result import Milestone

STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "legend.frameon": False,
    "svg.hashsalt": "orexis",
    "text.parse_math": False,
}
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00")
_MARKERS = ("o", "s")
_MOST_WITH_BARS = 30
_MOST_AS_VECTORS = 2_000


def fitness_over_life(evaluations: Mapping[str, Evaluation]) -> Figure:
    figure, axes = _figure(3.8)
    for (name, evaluation), colour in zip(evaluations.items(), _COLOURS, strict=False):
        steps = [0, *evaluation.curve]
        value, low, high = _columns([Estimate(0, 0, 0), *evaluation.curve.values()])
        axes.plot(steps, value, color=colour, label=name)
        if evaluation.lifetimes > 1:
            axes.fill_between(steps, low, high, color=colour, alpha=0.25, linewidth=0)
    axes.set(xlabel="Step", ylabel="Fitness so far")
    axes.xaxis.set_major_formatter("{x:,.12g}")
    axes.margins(x=0)
    _legend(axes, evaluations, "upper left")
    return figure


def fitness_by_world(evaluations: Mapping[str, Evaluation]) -> Figure:
    worlds = list(next(iter(evaluations.values())).worlds)
    figure, axes = _figure(min(1.3 + 0.4 * len(worlds), 30))
    for i, (name, evaluation) in enumerate(evaluations.items()):
        value, low, high = _columns(evaluation.worlds.values())
        height = 0.8 / len(evaluations)
        rows = np.arange(len(worlds)) - 0.4 + (i + 0.5) * height
        axes.barh(rows, value, height, xerr=[value - low, high - value], color=_COLOURS[i], label=name)
    axes.set_yticks(range(len(worlds)), worlds)
    axes.invert_yaxis()
    axes.set(xlabel="Fitness")
    if len(evaluations) > 1:
        figure.legend(loc="outside upper right", ncols=2)
    return figure


def search_progress(races: Mapping[str, Sequence[Milestone]]) -> Figure:
    figure, axes = _figure(3.8)
    for (name, milestones), colour, marker in zip(races.items(), _COLOURS, _MARKERS, strict=False):
        value, low, high = _columns(milestone.fitness for milestone in milestones)
        rounds = range(len(milestones))
        axes.errorbar(rounds, value, [value - low, high - value], color=colour, marker=marker, label=name)
        axes.set_xticks(rounds, [f"{each.candidates:,}\n{each.lifetimes:,}" for each in milestones], fontsize=9)
    axes.set(xlabel="Candidates in the round, and lifetimes spent by its end", ylabel="The leader's fitness")
    _legend(axes, races, "best")
    return figure


def triangle(measurements: Mapping[str, Measurement]) -> Figure:
    """The whole triangle, and beside it the part where the subjects are."""
    figure = Figure(figsize=(7.6, 4.3))
    whole, zoomed = figure.subplots(1, 2)
    bound = max(each.bound for each in measurements.values()) or 1.0
    for axes in (whole, zoomed):
        axes.fill([0, bound, 0], [0, 0, bound], facecolor="#f1f3f5", edgecolor="#868e96", zorder=0)
        axes.set(xlabel="Plasticity (bits a step)", ylabel="Empowerment (bits a step)", box_aspect=1)

    reached = []
    for (name, measured), colour in zip(measurements.items(), _COLOURS, strict=False):
        x = _columns(subject.plasticity for subject in measured.subjects)
        y = _columns(subject.empowerment for subject in measured.subjects)
        has_bars = len(measured.subjects) <= _MOST_WITH_BARS
        dots: dict[str, Any] = {"color": colour, "linewidths": 0, "alpha": 0.75 if has_bars else 0.4}
        dots["rasterized"] = len(measured.subjects) > _MOST_AS_VECTORS
        whole.scatter(x[0], y[0], s=14, **dots)
        zoomed.scatter(x[0], y[0], s=28 if has_bars else 12, label=name, **dots)
        if has_bars:
            _cross(zoomed, x, y, fmt="none", ecolor=colour, alpha=0.3, elinewidth=1)
        reached.append(np.hstack([x[0], x[2], y[0], y[2]] if has_bars else [x[0], y[0]]).max())
        if len(measured.subjects) > 1:
            x, y = _columns([measured.plasticity]), _columns([measured.empowerment])
            _cross(zoomed, x, y, fmt="D", color="black", markerfacecolor=colour, zorder=3, label=f"{name}, mean")
            reached[-1] = max(reached[-1], x[2, 0], y[2, 0])

    edge = min(1.08 * max(reached), bound) or bound
    for axes, extent, title in ((whole, bound, "All that is possible"), (zoomed, edge, "Zoomed")):
        limits = (-0.03 * extent, 1.02 * extent)
        axes.set(xlim=limits, ylim=limits, title=title)
    whole.plot([0, edge, edge, 0, 0], [0, 0, edge, edge, 0], color="black", linewidth=0.8, linestyle="--")
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1.2, handletextpad=0.3)
    return figure


def _figure(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.6, height))
    return figure, figure.subplots()


def _columns(estimates: Iterable[Estimate]) -> Any:
    """The values, the lows and the highs."""
    return np.array([(each.value, each.low, each.high) for each in estimates]).T


def _cross(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    axes.errorbar(x[0], y[0], xerr=abs(x[1:] - x[0]), yerr=abs(y[1:] - y[0]), **style)


def _legend(axes: Axes, named: Mapping[str, object], place: Any) -> None:
    if len(named) > 1:
        axes.legend(loc=place)
