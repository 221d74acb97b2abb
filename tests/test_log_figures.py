"""What the pictures of a measured log keep in view, and what they leave out."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib import style
from matplotlib.colors import to_hex
from test_structure import copiers

import orexis
from orexis.app.reports import comparison_figures, log_figures
from orexis.app.reports.canvas import STYLE, columns
from orexis.measures.measurements.statistics.trends import FittedCurve


def measure(subjects, groups=0, **options):
    """Copiers, whose empowerment is truly 0."""
    table = copiers(np.linspace(0.05, 0.25, subjects), 120)
    table["age"] = 10 + table["subject"]
    if groups:
        table["site"] = np.char.add("The University Hospital in Town No. ", (table["subject"] % groups).astype(str))
        options["group"] = "site"
    return orexis.measure(table, "a", "o", subject="subject", workers=1, **options)


@pytest.fixture(scope="module")
def measured():
    return measure(24, groups=4, covariate="age", formula="age * site", window=120)


def bars_in(axes):
    return [bar for each in axes.containers for lines in each.lines[2] for bar in lines.get_segments()]


def test_the_band_of_a_rate_near_zero_is_whole(measured):
    curves = [each for each in measured.curves if each.source == "covariate"]
    bottom, top = comparison_figures.along(curves).axes[1].get_ylim()
    _, lows, highs = columns(curves[1].fitted)
    assert bottom < lows.min() < 0 < highs.max() < top


def test_a_band_that_flares_where_subjects_are_few_does_not_flatten_the_points():
    x = np.linspace(0, 1, 20)
    fitted = tuple(orexis.Estimate(0.2, 0.2 - reach, 0.2 + reach) for reach in 0.05 + 20 * x**2)
    curve = FittedCurve("plasticity", "formula", "age", None, x, fitted, x, 0.4 * x)
    figure = comparison_figures.along([curve, replace(curve, measure="empowerment")])
    assert np.ptp(figure.axes[0].get_ylim()) < 1.2


def test_among_many_subjects_only_the_mean_has_bars_and_the_zoom_fits_the_points():
    found = measure(20, control=False)
    zoomed = log_figures.triangle(found).axes[1]
    assert len(bars_in(zoomed)) == 2
    assert np.ptp(zoomed.get_xlim()) < 1.3 * np.ptp([each.plasticity.value for each in found.subjects])
    assert found.empowerment.high < zoomed.get_ylim()[1] < max(each.empowerment.high for each in found.subjects) / 2


@pytest.mark.parametrize(("subjects", "bars"), [(1, 2), (3, 8)])
def test_a_few_subjects_have_their_bars_whole(subjects, bars):
    zoomed = log_figures.triangle(measure(subjects, control=False)).axes[1]
    assert len(bars_in(zoomed)) == bars
    assert all(zoomed.viewLim.contains(*end) for bar in bars_in(zoomed) for end in bar)


def test_a_control_outside_the_zoom_leaves_no_stray_bar_in_it():
    whole, zoomed = log_figures.triangle(measure(20)).axes
    assert zoomed.get_xlim()[0] > 0.02
    assert (len(bars_in(whole)), len(bars_in(zoomed))) == (2, 2)


def test_a_group_has_one_colour_in_every_picture(measured):
    in_triangle = [to_hex(each.get_facecolor()[0]) for each in log_figures.triangle(measured).axes[0].collections[:4]]
    points = comparison_figures.by_group(measured).axes[0].collections[0]
    rows = points.get_offsets()[:, 1].round().astype(int)
    assert [*map(to_hex, points.get_facecolor())] == [in_triangle[row] for row in rows]


def test_a_single_window_shows_its_intervals(measured):
    (window,) = measured.windows
    shown = [bar[:, 1] for bar in bars_in(log_figures.over_time(measured).axes[0])]
    assert np.array(shown) == pytest.approx(columns(window.estimates.values())[1:].T)


def test_a_legend_of_long_names_fits_across_its_figure(measured):
    with style.context(STYLE, after_reset=True):
        curves = [each for each in measured.curves if each.source == "formula"]
        for figure in (comparison_figures.along(curves), log_figures.triangle(measured)):
            figure.draw_without_rendering()
            box = figure.legends[0].get_window_extent()
            assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
