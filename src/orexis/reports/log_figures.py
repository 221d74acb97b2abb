"""The pictures of a measured log."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from orexis.core.luck import draw, uniform
from orexis.information.subject_rates import MEASURES
from orexis.measurements.result import Measurement, named
from orexis.reports.canvas import COLOURS, WIDTH, columns, cross, one_panel, triangle_panels, zoom

_MOST_WITH_BARS = 30
_MOST_AS_VECTORS = 2_000
_MOST_GROUPS = 24
_LONGEST_LABEL = 24


def triangle(measured: Measurement) -> Figure:
    bound = measured.bound or 1.0
    figure, whole, zoomed = triangle_panels(bound, "bits a step")
    x = columns(subject.plasticity for subject in measured.subjects)
    y = columns(subject.empowerment for subject in measured.subjects)
    has_bars = len(measured.subjects) <= _MOST_WITH_BARS
    dots: dict[str, Any] = {"color": COLOURS[0], "linewidths": 0, "alpha": 0.75 if has_bars else 0.4}
    dots["rasterized"] = len(measured.subjects) > _MOST_AS_VECTORS
    whole.scatter(x[0], y[0], s=14, **dots)
    zoomed.scatter(x[0], y[0], s=28 if has_bars else 12, label="Subjects", **dots)
    if has_bars:
        cross(zoomed, x, y, fmt="none", ecolor=COLOURS[0], alpha=0.3, elinewidth=1)
    reached = np.hstack([x[0], x[2], y[0], y[2]] if has_bars else [x[0], y[0]]).max()
    if len(measured.subjects) > 1:
        x, y = columns([measured.plasticity]), columns([measured.empowerment])
        cross(zoomed, x, y, fmt="D", color="black", markerfacecolor=COLOURS[0], zorder=3, label="Their mean")
        reached = max(reached, x[2, 0], y[2, 0])

    if measured.control:
        x, y = columns([measured.control.plasticity]), columns([measured.control.empowerment])
        cross(zoomed, x, y, fmt="X", color=COLOURS[1], zorder=3, label="Mismatched control")

    edge = min(1.08 * reached, bound) or bound
    zoom(whole, zoomed, bound, edge, edge)
    figure.legend(loc="outside lower center", ncols=3, columnspacing=1.2, handletextpad=0.3)
    return figure


def by_group(measured: Measurement) -> Figure:
    groups = measured.groups[:_MOST_GROUPS]
    figure, place = Figure(figsize=(WIDTH, 1.2 + 0.55 * len(groups))), {x.name: i for i, x in enumerate(groups)}
    shown = [each for each in measured.subjects if each.is_in_mean and each.group in place]
    jitter = uniform(draw(np.zeros(1, np.uint64), np.arange(len(shown), dtype=np.uint64))) - 0.5
    heights = np.array([place[each.group or ""] for each in shown]) + jitter / 2
    for axes, name in _panels(figure, sharey=True):
        axes.scatter([each.estimates[name].value for each in shown], heights, **_dots(len(shown)))
        x = columns(each.estimates[name] for each in groups)
        axes.errorbar(x[0], range(len(groups)), xerr=abs(x[1:] - x[0]), fmt="D", color="black")
        axes.set(xlabel=f"{named(name)} (bits a step)", ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(range(len(groups)), [each.name[:_LONGEST_LABEL] for each in groups])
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
        axes.set(xlabel=covariate, ylabel=f"{named(name)} (bits a step)")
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
