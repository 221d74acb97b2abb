"""The pictures of an agent whose rules are known."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from orexis.app.reports.canvas import COLOURS, WIDTH, columns, cross, legend, one_panel, triangle_panels, zoom
from orexis.measures.profiles.curve import Curve
from orexis.measures.profiles.results import Profile

_MOST_WITH_MARKERS = 40
_MOST_DRAWN = 200
_STAGES = 8  # of a path


def point_in_triangle(profile: Profile) -> Figure:
    bound = profile.bound or 1.0
    figure, whole, zoomed = triangle_panels(bound, "bits")
    x, y = columns([profile.plasticity.estimate]), columns([profile.empowerment.estimate])
    for axes in (whole, zoomed):
        cross(axes, x, y, fmt="o", color=COLOURS[0])
        if ceiling := profile.ceiling:
            axes.plot([0, max(bound - ceiling.value, 0)], [ceiling.value] * 2, ":", color=COLOURS[1], label="Ceiling")
    edge = min(1.3 * max(x.max(), y.max()), bound) or bound
    zoom(whole, zoomed, bound, edge, edge)
    if profile.ceiling:
        figure.legend(*whole.get_legend_handles_labels(), loc="outside lower center")
    return figure


def terms_by_step(profile: Profile) -> Figure:
    figure, axes = one_panel(3.6)
    for each, colour in zip((profile.plasticity, profile.empowerment), COLOURS, strict=False):
        if each.steps:
            rows = np.column_stack([each.steps, each.by_step])
            groups = np.array_split(rows, min(len(rows), _MOST_DRAWN))
            steps, value, low, high = np.array([group.mean(axis=0) for group in groups]).T
            axes.plot(
                steps, value, color=colour, marker="o" if len(rows) <= _MOST_WITH_MARKERS else "", label=each.name
            )
            axes.fill_between(steps, low, high, color=colour, alpha=0.25, linewidth=0)
    axes.set(xlabel="Step", ylabel="Bits", ylim=(0, None))
    axes.xaxis.set(major_locator=MaxNLocator(integer=True, min_n_ticks=1), major_formatter="{x:,.0f}")
    axes.legend()
    return figure


def path_through_triangle(curves: Mapping[str, Curve]) -> Figure:
    first = next(iter(curves.values()))
    bound = first.bound or 1.0
    figure, whole, zoomed = triangle_panels(bound, "bits a window")
    right = top = 0.0
    for (name, curve), colour in zip(curves.items(), COLOURS, strict=False):
        values = np.array([[each.value for each in window.estimates.values()] for window in curve.curve])
        # The first window is often unlike any other, so it stands alone. The rest are averaged into stages.
        stages = np.array_split(values[1:], min(_STAGES, len(values) - 1)) if len(values) > 1 else []
        x, y, ceiling, potential = np.array([values[0], *(stage.mean(axis=0) for stage in stages)]).T
        whole.plot(x, y, color=colour, marker="o", markersize=3)
        whole.plot([0, max(bound - potential.mean(), 0)], [potential.mean()] * 2, "-.", color=colour, linewidth=1)
        zoomed.scatter(values[:, 0], values[:, 1], s=8, color=colour, alpha=0.25, linewidths=0)
        zoomed.plot(x, y, color=colour, marker=".", label=name if len(curves) > 1 else None)
        zoomed.plot(x[0], y[0], "o", color=colour, markerfacecolor="white", markersize=8)
        zoomed.plot(x[-1], y[-1], "s", color=colour, markersize=7)
        for axes in (whole, zoomed):
            axes.plot([0, max(bound - ceiling[-1], 0)], [ceiling[-1]] * 2, ":", color=colour)
        right, top = max(right, values[:, 0].max()), max(top, values[:, 1].max())
        top = max(top, ceiling[-1] if ceiling[-1] < 2 * top else 0)
    zoom(whole, zoomed, bound, 1.1 * right or bound, 1.1 * top or bound)
    zoomed.plot([], [], "o", color="black", markerfacecolor="white", label="Birth")
    for style, label in (("s", "End of life"), (":", "Last ceiling"), ("-.", "Potential")):
        zoomed.plot([], [], style, color="black", label=label)
    figure.legend(loc="outside lower center", ncols=3 if len(curves) > 1 else 4, columnspacing=1.2)
    return figure


def measures_over_life(curves: Mapping[str, Curve]) -> Figure:
    figure = Figure(figsize=(WIDTH, 5.4))
    upper, lower = figure.subplots(2, sharex=True)
    for (name, curve), colour in zip(curves.items(), COLOURS, strict=False):
        steps = [(each.first + each.last) / 2 for each in curve.curve]
        for axes, measure in ((upper, "plasticity"), (lower, "empowerment")):
            value, low, high = columns(each.estimates[measure] for each in curve.curve)
            axes.plot(steps, value, color=colour, marker=".", label=name if axes is upper else None)
            axes.fill_between(steps, low, high, color=colour, alpha=0.25, linewidth=0)
        lower.plot(steps, [each.ceiling.value for each in curve.curve], ":", color=colour)
        upper.set_ylabel(f"{curve.plasticity_name}\n(bits a window)")
    windows = [each for curve in curves.values() for each in curve.curve]
    top, ceilings = max(each.empowerment.high for each in windows), [each.ceiling.value for each in windows]
    is_far = 0 < 2 * top < min(ceilings)  # and would flatten the curve
    lower.plot([], [], ":", color="black", label=f"Ceiling: {min(ceilings):.3g} or more" if is_far else "Ceiling")
    top = top if is_far else max(top, *ceilings)
    lower.set(xlabel="Step", ylabel="Empowerment\n(bits a window)", ylim=(0, 1.25 * top or 1))
    lower.xaxis.set_major_formatter("{x:,.12g}")
    lower.legend(loc="upper right")
    upper.set_ylim(0, None)
    legend(upper, curves, "best")
    return figure
