"""The page of a study."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from orexis.app.reports.canvas import WIDTH
from orexis.app.reports.page import Page, Row, Section, as_cells
from orexis.core.estimate import Estimate
from orexis.core.result import Summary
from orexis.studies.findings import Study


def study_page(result: Study) -> Page:
    result.draw(figure := Figure(figsize=(WIDTH, 4.4)))
    summary = result.summary()
    verdict, *method = summary.notes
    sections = [
        Section("The figure", [], ("study", figure)),
        Section("The numbers", [], table=summary.rows),
        Section("Method", method),
    ]
    sampled = {name for row in result.rows for name, cell in row.items() if isinstance(cell, Estimate)}
    return Page(Summary(summary.title, [], [verdict]), sections, {"study": [_row(x, sampled) for x in result.rows]})


def _row(given: Mapping[str, object], sampled: set[str]) -> Row:
    """A column in which any cell is sampled has an interval's two more, even where they are blank."""
    row: dict[str, object] = {}
    for name, cell in given.items():
        if isinstance(cell, Estimate):
            row |= as_cells(**{name: cell})
        else:
            row |= {name: cell} | ({f"{name}_low": "", f"{name}_high": ""} if name in sampled else {})
    return row
