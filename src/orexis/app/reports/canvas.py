"""What all the pictures share."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from orexis.core.errors import InputError
from orexis.core.estimate import Estimate

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
GREY = "#868e96"
MARKERS = ("o", "s")
WIDTH = 7.6
MOST_AS_VECTORS = 2_000  # points; a figure with more holds them as an image
ROUND_STEPS = (1, 2, 5, 10)  # between ticks; 2.5 would add a digit to every label
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "figure.constrained_layout.use": True,
    "font.size": 11,
    "legend.frameon": False,
    "svg.hashsalt": "orexis",
    "text.parse_math": False,
}


def one_panel(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height))
    return figure, figure.subplots()


def draw_triangle(axes: Axes, bound: float, unit: str = "bits") -> None:
    """Shades where plasticity and empowerment can lie, given the `bound` on their sum, and names the axes."""
    if isinstance(bound, bool) or not (isinstance(bound, Real) and 0 <= float(bound) < np.inf):
        raise InputError(f"A triangle's bound is a number from 0, such as a profile's bound, not {bound!r}.")
    axes.fill([0, bound, 0], [0, 0, bound], facecolor="#f1f3f5", edgecolor=GREY, zorder=0)
    axes.set(xlabel=f"Plasticity ({unit})", ylabel=f"Empowerment ({unit})")


def triangle_panels(bound: float, unit: str) -> tuple[Figure, Axes, Axes]:
    """For the whole triangle, and beside it a part. `zoom` then says which."""
    figure = Figure(figsize=(WIDTH, 4.7))
    whole, zoomed = figure.subplots(1, 2)
    for axes in (whole, zoomed):
        draw_triangle(axes, bound, unit)
        axes.set(box_aspect=1)
    return figure, whole, zoomed


def zoom(whole: Axes, zoomed: Axes, bound: float, right: float, top: float, left: float = 0, bottom: float = 0) -> None:
    for axes, x, y, title in ((whole, bound, bound, "All that is possible"), (zoomed, right, top, "Zoomed")):
        axes.set(xlim=(-0.03 * x, 1.02 * x), ylim=(-0.03 * y, 1.02 * y), title=title)
    whole.plot(
        [left, right, right, left, left],
        [bottom, bottom, top, top, bottom],
        color="black",
        linewidth=0.8,
        linestyle="--",
    )


def zoom_to(whole: Axes, zoomed: Axes, bound: float, x: Any, y: Any) -> None:
    """As `zoom`, with each axis fitted to its own points."""
    (left, right), (bottom, top) = _around(x, bound), _around(y, bound)
    outline = np.clip([right, top, left, bottom], -0.02 * bound, 1.01 * bound)  # within the whole panel
    zoom(whole, zoomed, bound, *outline)
    zoomed.set(xlim=(left, right), ylim=(bottom, top))
    zoomed.locator_params(nbins=5, steps=ROUND_STEPS)


def _around(values: Any, bound: float) -> tuple[float, float]:
    low, high = float(np.min(values)), float(np.max(values))
    margin = 0.08 * (high - low) or 0.01 * bound
    return low - margin, high + margin


def dots(count: int, **changes: Any) -> dict[str, Any]:
    """The style of a scatter plot with so many points."""
    style = {"s": 16, "color": COLOURS[0], "linewidths": 0, "alpha": 0.5, "rasterized": count > MOST_AS_VECTORS}
    return {**style, **changes}


def columns(estimates: Iterable[Estimate]) -> Any:
    """The values, the lows and the highs."""
    return np.array([(each.value, each.low, each.high) for each in estimates]).T


def cross(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    axes.errorbar(x[0], y[0], xerr=abs(x[1:] - x[0]), yerr=abs(y[1:] - y[0]), **style)


def draw_estimates(axes: Axes, x: Sequence[Any], y: Iterable[Estimate], style: str = "o", **options: Any) -> None:
    """Points with their intervals as bars or, for a line without markers, as a band. `x` may be numbers, estimates
    or names."""
    if all(isinstance(each, str) for each in x):
        axes.set_xticks(range(len(x)), x, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.5, len(x) - 0.5)
        x = list(range(len(x)))
    across = columns(each if isinstance(each, Estimate) else Estimate(each, each, each) for each in x)
    if style.strip("-:"):
        cross(axes, across, columns(y), fmt=style, **options)
    else:
        value, low, high = columns(y)
        (line,) = axes.plot(across[0], value, style, **options)
        axes.fill_between(across[0], low, high, color=line.get_color(), alpha=0.25, linewidth=0)


def legend(axes: Axes, named: Mapping[str, object], place: Any) -> None:
    if len(named) > 1:
        axes.legend(loc=place)
