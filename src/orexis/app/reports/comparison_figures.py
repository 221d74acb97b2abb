"""The pictures of a log's groups, conditions and fitted curves. Each has a panel for each measure."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from orexis.app.reports.canvas import COLOURS, GREY, MOST_AS_VECTORS, ROUND_STEPS, WIDTH, columns, dots
from orexis.app.reports.page import fitted
from orexis.core.random_streams import draw, to_uniform
from orexis.measures.estimator.pool_rates import MEASURES
from orexis.measures.measurements.entries import Group, Subject
from orexis.measures.measurements.result import Measurement, named
from orexis.measures.measurements.statistics.trends import FittedCurve

MOST_GROUPS = 24
MOST_CONDITIONS = 12
_ROOM_FOR_NAMES = 28  # characters that fit side by side under a panel


def by_group(measured: Measurement) -> Figure:
    groups = measured.groups[:MOST_GROUPS]
    figure, place = Figure(figsize=(WIDTH, 1.2 + 0.55 * len(groups))), {x.name: i for i, x in enumerate(groups)}
    shown = [each for each in measured.subjects if each.is_in_mean and each.group in place]
    jitter = to_uniform(draw(np.zeros(1, np.uint64), np.arange(len(shown), dtype=np.uint64))) - 0.5
    heights = np.array([place[each.group or ""] for each in shown]) + jitter / 2
    has_colours = len(measured.groups) <= len(COLOURS)  # the same as in the other pictures
    colours = [COLOURS[place[each.group or ""] if has_colours else 0] for each in shown]
    for axes, name in _panels(figure, sharey=True):
        axes.scatter([each.raw[name] for each in shown], heights, **dots(len(shown), color=colours, alpha=0.6))
        x = columns(each.estimates[name] for each in groups)
        axes.errorbar(x[0], range(len(groups)), xerr=abs(x[1:] - x[0]), fmt="D", color="black")
        axes.set(xlabel=f"{named(name)} (bits a step)", ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(range(len(groups)), [fitted(each.name, 20) for each in groups])
        _finish_rate_axis(axes, "x")
    return figure


def by_condition(measured: Measurement) -> Figure:
    """Each subject is a line across its conditions, in its group's colour if there are colours enough."""
    names = [each.name for each in measured.conditions[:MOST_CONDITIONS]]
    is_crowded = len(names) * max(map(len, names)) > _ROOM_FOR_NAMES
    figure, sets = Figure(figsize=(WIDTH, 4.6 if is_crowded else 4)), list(_sets_of_subjects(measured))
    for axes, measure in _panels(figure):
        for i, (label, colour, subjects, means) in enumerate(sets):
            shift = 0.3 * ((i + 0.5) / len(sets) - 0.5)
            place = {name: at + shift for at, name in enumerate(names)}
            _draw_subjects(axes, subjects, measure, place, colour)
            if shown := [each for each in means if each.name in place]:
                x, y = [place[each.name] for each in shown], columns(each.estimates[measure] for each in shown)
                style: dict[str, Any] = {"color": colour, "ecolor": "black", "markeredgecolor": "black", "zorder": 3}
                axes.errorbar(x, y[0], abs(y[1:] - y[0]), fmt="D-", linewidth=2, elinewidth=1.2, label=label, **style)
        slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
        axes.set_xticks(range(len(names)), [fitted(name, 18) for name in names], **slant)
        axes.set(xlim=(-0.4, len(names) - 0.6), ylabel=f"{named(measure)} (bits a step)")
        _finish_rate_axis(axes, "y")
    if len(sets) > 1:
        _legend(figure, figure.axes[0].containers)
    return figure


def _sets_of_subjects(measured: Measurement) -> Iterator[tuple[str, str, Sequence[Subject], Sequence[Group]]]:
    """Each with its name, its colour, and its mean in each condition."""
    if not 1 < len(measured.groups) <= len(COLOURS):
        yield "Subjects", COLOURS[0], measured.subjects, measured.conditions
        return
    for group, colour in zip(measured.groups, COLOURS, strict=False):
        yield fitted(group.name, 20), colour, [x for x in measured.subjects if x.group == group.name], group.conditions
    names = {group.name for group in measured.groups}
    if others := [each for each in measured.subjects if each.group not in names]:
        yield "In no group", GREY, others, ()


def _draw_subjects(axes: Axes, subjects: Sequence[Subject], measure: str, place: dict[str, float], colour: str) -> None:
    lines = [
        [(place[each.name], each.raw[measure]) for each in subject.conditions if each.is_in_mean and each.name in place]
        for subject in subjects
    ]
    if not (points := [point for line in lines for point in line]):
        return
    alpha = float(np.clip(6 / len(lines), 0.04, 0.3))
    is_dense = len(points) > MOST_AS_VECTORS
    axes.add_collection(LineCollection([*filter(None, lines)], color=colour, alpha=alpha, lw=0.8, rasterized=is_dense))
    axes.scatter(*np.transpose(points), **dots(len(points), color=colour, s=10, alpha=1.5 * alpha))


def along(curves: Sequence[FittedCurve]) -> Figure:
    """Curves along one column, with their bands and their subjects."""
    has_levels, levels = curves[0].level is not None, len({each.level for each in curves})
    figure = Figure(figsize=(WIDTH, 3.4 + (0.4 * _legend_rows(levels) if has_levels else 0)))
    for axes, measure in _panels(figure):
        shown = [each for each in curves if each.measure == measure]
        for curve, colour in zip(shown, COLOURS, strict=False):
            value, low, high = columns(curve.fitted)
            axes.scatter(curve.x, curve.y, **dots(len(curve.x), color=colour, zorder=1.5))  # above every band
            axes.plot(curve.grid, value, color=colour, label=fitted(curve.level or "", 20))
            axes.fill_between(curve.grid, low, high, color=colour, alpha=0.2 / len(shown) ** 0.7, linewidth=0)
        _keep_points_in_view(axes, shown)
        _finish_rate_axis(axes, "y")
        axes.locator_params("x", nbins=5, steps=ROUND_STEPS)
        axes.set(xlabel=fitted(curves[0].along), ylabel=f"{named(measure)} (bits a step)")
    if has_levels:
        _legend(figure, figure.axes[0].lines[:levels])
    return figure


def _keep_points_in_view(axes: Axes, curves: Sequence[FittedCurve]) -> None:
    """A band can be vast where few subjects lie. It then runs off the edge, and doesn't flatten everything else.

    A band that reaches 0 also covers rates too weak to find, which can lie far above every point. That much shows.
    """
    tops_where_zero = ([each.high for each in curve.fitted if each.low <= 0] for curve in curves)
    y = np.concatenate([*(curve.y for curve in curves), [min(tops) for tops in tops_where_zero if tops]])
    if room := 0.5 * np.ptp(y):
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, y.min() - room), min(top, y.max() + room))


def _finish_rate_axis(axes: Axes, axis: Literal["x", "y"]) -> None:
    """Gives it a few round ticks, and a line at 0 if that is in view."""
    axes.locator_params(axis, nbins=5 if axis == "x" else 6, steps=ROUND_STEPS)
    low, high = axes.get_xlim() if axis == "x" else axes.get_ylim()
    if low < 0 < high:
        (axes.axvline if axis == "x" else axes.axhline)(0, color=GREY, linewidth=0.8, zorder=0)


def _legend(figure: Figure, handles: Sequence[Any]) -> None:
    """The labels are given outright, since Matplotlib would skip one that starts with an underscore."""
    labels = [each.get_label() for each in handles]
    figure.legend(
        list(handles), labels, loc="outside lower center", ncols=math.ceil(len(labels) / _legend_rows(len(labels)))
    )


def _legend_rows(entries: int) -> int:
    """Three long names are as many as fit across."""
    return math.ceil(entries / 3)


def _panels(figure: Figure, **sharing: Any) -> Iterator[tuple[Axes, str]]:
    return zip(figure.subplots(1, 2, gridspec_kw={"wspace": 0.06}, **sharing), MEASURES, strict=True)
