"""The pages of profiles."""

from collections.abc import Mapping

from orexis.app.reports import profile_figures as figures
from orexis.app.reports.page import TRIANGLE, Page, Row, Section, as_cells
from orexis.measures.profiles.curve import Curve
from orexis.measures.profiles.results import Profile

_PARTICLES = (
    "Each term is a difference of two entropies. Particle filters give a lower and an upper bound on each, and an "
    "interval spans both bounds and their 95% sampling error. The learner's first values, its first observation and "
    "the world that it was born into count as given."
)


def profile_page(result: Profile) -> Page:
    both, sections = (result.plasticity, result.empowerment), []
    if result.kind == "behavioural":
        ceiling = "The ceiling is the entropy of the agent's actions, given the whole past."
        text = f"{TRIANGLE} {ceiling}" if result.ceiling else TRIANGLE
        sections.append(Section("In the triangle", [text], ("triangle", figures.point_in_triangle(result))))
    rows = [{"measure": x.name, "step": step} | as_cells(bits=term) for x in both for step, term in x.terms.items()]
    if rows:
        text = "What each step adds. Over long intervals, each point is the mean of neighbouring steps."
        sections.append(Section("Step by step", [text], ("terms", figures.terms_by_step(result))))
    if any(each.method == "particles" for each in both):
        sections.append(Section("Method", [_PARTICLES]))
    return Page(result.summary(), sections, {"terms": rows})


def curve_page(result: Curve) -> Page:
    curves = {"agent": result}
    return Page(result.summary(), [*curve_sections(curves), Section("Method", [_PARTICLES])], curve_tables(curves))


def curve_sections(curves: Mapping[str, Curve], *notes: str) -> list[Section]:
    first = next(iter(curves.values()))
    windows = f"Each point is {first.point_in_words}."
    over_life = "profile-over-life", figures.measures_over_life(curves)
    sections = [Section("Plasticity and empowerment over the life", [f"{windows} Bands are 95% intervals."], over_life)]
    if first.kind != "behavioural":  # the triangle bounds no other kind
        return sections
    reading = (
        "Faint dots are the curve's points, and the line joins the means of neighbours. Empowerment can't pass the "
        "ceiling, which is the entropy of the agent's actions given the whole past, whatever its reward. The "
        "potential is what the best agent would have in the same states, on average over the life."
    )
    path = "triangle", figures.path_through_triangle(curves)
    return [Section("The path through the triangle", [TRIANGLE, reading, *notes], path), *sections]


def curve_tables(curves: Mapping[str, Curve]) -> dict[str, list[Row]]:
    return {
        "profile-over-life": [
            {"learner": name, "first": each.first, "last": each.last} | as_cells(**each.estimates)
            for name, curve in curves.items()
            for each in curve.curve
        ]
    }
