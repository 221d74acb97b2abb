"""The pictures of a measured log."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from orexis.core.luck import draw, uniform
from orexis.information.subject_rates import MEASURES
from orexis.measurements.result import Measurement, named
from orexis.measurements.summing import Rates
from orexis.reports.canvas import COLOURS, WIDTH, columns, cross, one_panel, triangle_panels, zoom
from orexis.reports.page import fitted

_MOST_WITH_BARS = 30
_MOST_AS_VECTORS = 2_000
MOST_GROUPS = 24


def triangle(measured: Measurement) -> Figure:
    bound, count = measured.bound or 1.0, len(measured.subjects)
    figure, whole, zoomed = triangle_panels(bound, "bits a step")
    has_bars, reached, key = count <= _MOST_WITH_BARS, 0.0, []
    for name, colour, subjects, mean in _coloured(measured):
        x, y = _places(subjects)
        dots = _dots(count)
        dots.update(color=colour, alpha=0.75 if has_bars else 0.5)
        whole.scatter(x[0], y[0], **dots)
        zoomed.scatter(x[0], y[0], **dots).set_sizes([28 if has_bars else 12])
        key.append((Line2D([], [], color=colour, marker="o", linestyle=""), name))
        if has_bars:
            cross(zoomed, x, y, fmt="none", ecolor=colour, alpha=0.3, elinewidth=1)
        reached = max(reached, np.max([x, y] if has_bars else [x[0], y[0]]))
        if mean and count > 1:
            cross(zoomed, *_places([mean]), fmt="D", color="black", markerfacecolor=colour, zorder=3)
            reached = max(reached, mean.plasticity.high, mean.empowerment.high)
    if count > 1:
        key.append((Line2D([], [], color="black", marker="D", markerfacecolor="white", linestyle=""), "Mean"))
    if measured.control:
        cross(zoomed, *_places([measured.control]), fmt="X", color="black", zorder=3)
        key.append((Line2D([], [], color="black", marker="X", linestyle=""), "Mismatched control"))

    edge = min(1.08 * reached, bound) or bound
    zoom(whole, zoomed, bound, edge, edge)
    figure.legend(*zip(*key, strict=True), loc="outside lower center", ncols=3, columnspacing=1.2, handletextpad=0.3)
    return figure


def _coloured(measured: Measurement) -> Iterator[tuple[str, str, Sequence[Rates], Rates | None]]:
    """Sets of subjects, each with its name, colour and mean: the groups, if there are colours enough."""
    is_dense = len(measured.subjects) > _MOST_AS_VECTORS  # the last colour would hide the others
    if is_dense or not 1 < len(measured.groups) <= len(COLOURS):
        yield "Subjects", COLOURS[0], measured.subjects, measured
        return
    for group, colour in zip(measured.groups, COLOURS, strict=False):
        yield fitted(group.name, 20), colour, [x for x in measured.subjects if x.group == group.name], group
    names = {group.name for group in measured.groups}
    if others := [each for each in measured.subjects if each.group not in names]:
        yield "In no group", "#868e96", others, None


def _places(rates: Sequence[Rates]) -> tuple[Any, Any]:
    return columns(each.plasticity for each in rates), columns(each.empowerment for each in rates)


def by_group(measured: Measurement) -> Figure:
    groups = measured.groups[:MOST_GROUPS]
    figure, place = Figure(figsize=(WIDTH, 1.2 + 0.55 * len(groups))), {x.name: i for i, x in enumerate(groups)}
    shown = [each for each in measured.subjects if each.is_in_mean and each.group in place]
    jitter = uniform(draw(np.zeros(1, np.uint64), np.arange(len(shown), dtype=np.uint64))) - 0.5
    heights = np.array([place[each.group or ""] for each in shown]) + jitter / 2
    for axes, name in _panels(figure, sharey=True):
        axes.scatter([each.estimates[name].value for each in shown], heights, **_dots(len(shown)))
        x = columns(each.estimates[name] for each in groups)
        axes.errorbar(x[0], range(len(groups)), xerr=abs(x[1:] - x[0]), fmt="D", color="black")
        axes.set(xlabel=f"{named(name)} (bits a step)", ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(range(len(groups)), [fitted(each.name, 20) for each in groups])
    return figure


def along(measured: Measurement, covariate: str) -> Figure:
    figure = Figure(figsize=(WIDTH, 3.4))
    shown = [each for each in measured.subjects if each.is_in_mean and each.covariates[covariate] is not None]
    x = np.array([each.covariates[covariate] for each in shown], np.float64)
    slopes = {each.measure: each.estimate for each in measured.comparisons if each.of == (covariate,)}
    for axes, name in _panels(figure):
        y = np.array([each.estimates[name].value for each in shown])
        axes.scatter(x, y, **_dots(len(shown)))
        if slope := slopes.get(name):
            ends = np.array([x.min(), x.max()])
            axes.plot(ends, y.mean() + slope.value * (ends - x.mean()), color="black")
        axes.set(xlabel=fitted(covariate), ylabel=f"{named(name)} (bits a step)")
    return figure


def over_time(measured: Measurement) -> Figure:
    figure, axes = one_panel(3.8)
    middles = [(each.first + each.last) / 2 for each in measured.windows]
    for name, colour in zip(measured.estimates, COLOURS, strict=False):
        value, low, high = columns(each.estimates[name] for each in measured.windows)
        axes.plot(middles, value, ".-", color=colour, label=named(name))
        axes.fill_between(middles, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.set(xlabel=f"Step of the {'session' if measured.design.within_sessions else 'log'}", ylabel="Bits a step")
    axes.set_ylim(bottom=0)
    figure.legend(loc="outside lower center", ncols=len(measured.estimates))
    return figure


def _panels(figure: Figure, **sharing: Any) -> Iterator[tuple[Axes, str]]:
    return zip(figure.subplots(1, 2, **sharing), MEASURES, strict=True)


def _dots(count: int) -> dict[str, Any]:
    return {"s": 16, "color": COLOURS[0], "linewidths": 0, "alpha": 0.5, "rasterized": count > _MOST_AS_VECTORS}
