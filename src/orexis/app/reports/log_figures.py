"""The pictures of a measured log."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from orexis.app.reports.canvas import (
    COLOURS,
    GREY,
    MOST_AS_VECTORS,
    columns,
    cross,
    dots,
    one_panel,
    triangle_panels,
    zoom_to,
)
from orexis.app.reports.page import fitted
from orexis.measures.estimator.pool_rates import MEASURES
from orexis.measures.measurements.result import Measurement, named
from orexis.measures.measurements.summing import Rates

MOST_WITH_BARS = 5  # subjects; the bars of more would hide the points
_MOST_WINDOWS_WITH_BARS = 12
_CONTROL_COLOUR = "#495057"


def triangle(measured: Measurement) -> Figure:
    bound, count = measured.bound or 1.0, len(measured.subjects)
    figure, whole, zoomed = triangle_panels(bound, "bits a step")
    sets = list(_coloured(measured))
    means = [(colour, mean) for _, colour, _, mean in sets if mean and count > 1]
    size, alpha = (30, 0.7) if count <= 60 else (12, 0.5)
    for _, colour, subjects, _ in sets:
        x, y = _places(subjects)
        whole.scatter(x[0], y[0], **dots(count, color=colour, alpha=alpha, zorder=2.5))
        zoomed.scatter(x[0], y[0], **dots(count, color=colour, alpha=alpha, zorder=2.5, s=size))
        if count <= MOST_WITH_BARS:
            cross(zoomed, x, y, fmt="none", ecolor=colour, alpha=alpha, elinewidth=1.2, zorder=1.8)
    for colour, mean in means:
        bars = colour if len(means) > 1 else "black"
        cross(zoomed, *_places([mean]), fmt="D", color=colour, ecolor=bars, mec="black", markersize=8, zorder=3)
    zoom_to(whole, zoomed, bound, *_to_keep_in_view(measured.subjects, [mean for _, mean in means]))

    symbols = [_symbol("Mean", "D", "black", markerfacecolor="white")] if means else []
    if measured.control:
        _draw_control(measured.control, whole, zoomed)
        symbols.append(_symbol("Mismatched control", "X", _CONTROL_COLOUR))
    _draw_key(figure, [_symbol(name, "o", colour) for name, colour, _, _ in sets], symbols)
    return figure


def _to_keep_in_view(subjects: Sequence[Rates], means: Sequence[Rates]) -> Iterator[Any]:
    """The places along each axis: every point, and the ends of the bars."""
    # A tiny group's bars may run off the edge, or they would squeeze a crowd of points together.
    whole = [*subjects, *means] if len(subjects) <= MOST_WITH_BARS else [x for x in means if not x.too_little_data]
    for name in MEASURES:
        ends = [end for each in whole for end in (each.estimates[name].low, each.estimates[name].high)]
        yield [each.estimates[name].value for each in (*subjects, *means)] + ends


def _draw_control(control: Rates, whole: Axes, zoomed: Axes) -> None:
    """Beneath the subjects. The zoomed panel has it only if it has its point, since a stray bar would puzzle."""
    x, y = _places([control])
    is_in_view = zoomed.viewLim.contains(x[0, 0], y[0, 0])
    for axes in (whole, zoomed) if is_in_view else (whole,):
        cross(axes, x, y, fmt="X", color=_CONTROL_COLOUR, markersize=7, elinewidth=1, zorder=1.5)


def _symbol(label: str, marker: str, colour: str, **style: Any) -> Line2D:
    return Line2D([], [], label=label, marker=marker, color=colour, linestyle="", **style)


def _draw_key(figure: Figure, groups: Sequence[Line2D], symbols: Sequence[Line2D]) -> None:
    """The groups fill two columns, and the other symbols have the third to themselves."""
    rows = 1 if len(groups) == 1 else max(math.ceil(len(groups) / 2), 2)
    key = [*groups, *[_symbol("", "", "none")] * (-len(groups) % rows), *symbols]
    key += [_symbol("", "", "none")] * (-len(key) % rows)
    figure.set_figheight(figure.get_figheight() + 0.4 * (rows - 1))
    labels = [str(each.get_label()) for each in key]
    figure.legend(key, labels, loc="outside lower center", ncols=len(key) // rows, handletextpad=0.3)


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
        yield "In no group", GREY, others, None


def _places(rates: Sequence[Rates]) -> tuple[Any, Any]:
    return columns(each.plasticity for each in rates), columns(each.empowerment for each in rates)


def over_time(measured: Measurement) -> Figure:
    figure, axes = one_panel(3.8)
    windows, count = measured.windows, len(measured.estimates)
    middles = np.array([(each.first + each.last) / 2 for each in windows])
    for i, (name, colour) in enumerate(zip(measured.estimates, COLOURS, strict=False)):
        y = columns(each.estimates[name] for each in windows)
        if len(windows) <= _MOST_WINDOWS_WITH_BARS:
            shift = 0.012 * windows[-1].last * (i - (count - 1) / 2)  # so that no bar hides another
            axes.errorbar(middles + shift, y[0], abs(y[1:] - y[0]), fmt="o-", color=colour, label=named(name))
        else:
            axes.plot(middles, y[0], ".-", color=colour, label=named(name))
            axes.fill_between(middles, y[1], y[2], color=colour, alpha=0.2, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set(xlabel=f"Step of the {'session' if measured.design.within_sessions else 'log'}", ylabel="Bits a step")
    axes.set_xlim(0, 1.03 * windows[-1].last)  # with room for the shifted bars of a short last window
    figure.legend(loc="outside lower center", ncols=2)
    return figure
