"""Potential empowerment as a picture of a grid world."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from orexis.app.reports.canvas import WIDTH
from orexis.app.reports.page import fitted
from orexis.core.errors import InputError
from orexis.measures.capacities.result import Capacity, WorldCapacity

_MOST_LABELLED = 16  # cells across
MOST_PANELS = 12
# Short of its darkest blues, on which black walls can't be seen.
_COLOURS = ListedColormap(colormaps["YlGnBu_r"](np.linspace(0.22, 1, 256))).with_extremes(bad="black")


def draw_map(world: WorldCapacity, axes: Axes, **style: Any) -> AxesImage:
    """Draws one of a `Capacity`'s `worlds` on Matplotlib axes. `style` goes to `imshow`, whose image is returned."""
    if not world.cells:
        raise InputError(f"{world.name} isn't a grid world, so it has no map.")
    matrix, (top, left) = world.map, np.min(list(world.cells), axis=0)
    low, high = np.nanmin(matrix), np.nanmax(matrix)
    if high - low < 1e-6:  # rounding must not be drawn as a pattern
        style |= {"vmin": low - 0.5, "vmax": low + 0.5}
    extent = left - 0.5, left + matrix.shape[1] - 0.5, top + matrix.shape[0] - 0.5, top - 0.5
    usual: dict[str, Any] = {"cmap": _COLOURS, "extent": extent, "interpolation": "nearest"}
    image = axes.imshow(matrix, **(usual | style))
    walls = [[(c - 0.5 + across, r - 0.5 + down), (c + 0.5, r + 0.5)] for (r, c), (down, across) in _walls(world)]
    width = min(30 / max(matrix.shape), 3)
    axes.add_collection(LineCollection(walls, colors="black", linewidths=width, capstyle="projecting"), autolim=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    axes.spines[:].set_visible(True)
    return image


def capacity_maps(capacity: Capacity) -> Figure:
    worlds = capacity.worlds[:MOST_PANELS]
    across = min(len(worlds), 3)
    down, (rows, columns) = math.ceil(len(worlds) / across), worlds[0].map.shape
    figure = Figure(figsize=(WIDTH, down * (np.clip(6.2 / across * rows / columns, 1.5, 8) + 0.6)))
    panels = [figure.add_subplot(down, across, i + 1) for i in range(len(worlds))]
    values = [value for each in worlds for value in each.cells.values()]
    for axes, world in zip(panels, worlds, strict=True):
        image = draw_map(world, axes, vmin=min(values), vmax=max(values))
        if len(worlds) > 1:
            axes.set_title(fitted(world.name, 26), fontsize=9)
        elif max(rows, columns) <= _MOST_LABELLED:
            darkest, lightest = image.get_clim()
            for (row, column), value in world.cells.items():
                ink = "black" if value > 0.75 * darkest + 0.25 * lightest else "white"
                axes.text(column, row, f"{value:.2f}", color=ink, ha="center", va="center", fontsize=8)
    figure.colorbar(image, ax=panels, label="Bits", shrink=0.85)
    return figure


def _walls(found: WorldCapacity) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """Each cell, with the direction down or across in which its neighbour can't be reached, or can't reach it."""
    world, phase = found.world, found.world.phases[0]
    origin = phase.row // len(world.actions)
    moved = (world.start[origin] > 0) & (origin != phase.next_state)
    pairs = zip(origin[moved].tolist(), phase.next_state[moved].tolist(), strict=True)
    open_ways = {(world.states[source].cell, world.states[reached].cell) for source, reached in pairs}
    return [
        (cell, (down, across))
        for cell in found.cells
        for down, across in ((1, 0), (0, 1))
        if (other := (cell[0] + down, cell[1] + across)) in found.cells
        and not {(cell, other), (other, cell)} <= open_ways
    ]
