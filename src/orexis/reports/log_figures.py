"""The pictures of a measured log."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from orexis.measurements.result import Measurement, named
from orexis.measurements.summing import Rates
from orexis.reports.canvas import COLOURS, MOST_AS_VECTORS, columns, cross, dots, one_panel, triangle_panels, zoom_to
from orexis.reports.page import fitted

_MOST_WITH_BARS = 30


def triangle(measured: Measurement) -> Figure:
    bound, count = measured.bound or 1.0, len(measured.subjects)
    figure, whole, zoomed = triangle_panels(bound, "bits a step")
    has_bars, key = count <= _MOST_WITH_BARS, []
    marked: list[Rates] = []  # those whose whole intervals must show
    for name, colour, subjects, mean in _coloured(measured):
        x, y = _places(subjects)
        style = dots(count, color=colour, alpha=0.75 if has_bars else 0.5)
        whole.scatter(x[0], y[0], **style)
        zoomed.scatter(x[0], y[0], **style).set_sizes([28 if has_bars else 12])
        key.append((Line2D([], [], color=colour, marker="o", linestyle=""), name))
        if has_bars:
            cross(zoomed, x, y, fmt="none", ecolor=colour, alpha=0.3, elinewidth=1)
            # A short log's bars may run off the edge, or they would squeeze all the other points together.
            marked += [each for each in subjects if not each.too_little_data]
        if mean and count > 1:
            cross(zoomed, *_places([mean]), fmt="D", color="black", markerfacecolor=colour, zorder=3)
            marked.append(mean)
    if count > 1:
        key.append((Line2D([], [], color="black", marker="D", markerfacecolor="white", linestyle=""), "Mean"))
    if measured.control:
        for axes in (whole, zoomed):
            cross(axes, *_places([measured.control]), fmt="X", color="black", zorder=3)
        key.append((Line2D([], [], color="black", marker="X", linestyle=""), "Mismatched control"))

    x, y = _places(measured.subjects)
    bars_x, bars_y = _places(marked or measured.subjects)
    zoom_to(whole, zoomed, bound, np.append(x[0], bars_x), np.append(y[0], bars_y))
    figure.legend(*zip(*key, strict=True), loc="outside lower center", ncols=3, columnspacing=1.2, handletextpad=0.3)
    return figure


def _coloured(measured: Measurement) -> Iterator[tuple[str, str, Sequence[Rates], Rates | None]]:
    """Sets of subjects, each with its name, colour and mean: the groups, if there are colours enough."""
    is_dense = len(measured.subjects) > MOST_AS_VECTORS  # the last colour would hide the others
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
