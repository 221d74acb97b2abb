"""The page of a measured log."""

from collections.abc import Iterator

from orexis.logs.log import reason_in_words
from orexis.measurements.methods import methods_of
from orexis.measurements.result import Measurement, named, shown_p
from orexis.measurements.summing import Rates
from orexis.reports import log_figures
from orexis.reports.page import TRIANGLE, Page, Row, Section, as_cells, only_first

_MEASURES = ["Plasticity [95% interval]", "Empowerment [95% interval]"]
_MOST_ON_THE_PAGE = 500


def measurement_page(result: Measurement) -> Page:
    subjects: list[Row] = [
        {"subject": each.subject, "steps": each.steps, "sessions": each.sessions}
        | _cells(each)
        | ({"group": each.group or ""} if result.groups else {})
        | {f"covariate {name}": value for name, value in each.covariates.items()}
        for each in result.subjects
    ]
    groups: list[Row] = [{"group": each.name, "subjects": each.subjects} | _cells(each) for each in result.groups]
    windows: list[Row] = [
        {"first": x.first, "last": x.last, "subjects": x.subjects} | _cells(x) for x in result.windows
    ]
    tests: list[Row] = [
        {"measure": each.measure, "comparison": each.label, "subjects": each.subjects}
        | (as_cells(bits=each.estimate) if each.estimate else dict.fromkeys(("bits", "bits_low", "bits_high")))
        | {"p": each.p_value}
        for each in result.comparisons
    ]
    tables = {"subject-rates": subjects, "groups": groups, "comparisons": tests, "windows": windows}
    return Page(result.summary(most=0), list(_sections(result)), tables)


def _cells(rates: Rates) -> dict[str, object]:
    tests = {f"{name}_p": value for name, value in rates.p_values.items()}
    return as_cells(**rates.estimates) | tests | {"too_little_data": rates.too_little_data}


def _sections(result: Measurement) -> Iterator[Section]:
    control = "The control pairs actions with observations that they never met, so it should be at zero."
    text = f"{TRIANGLE} Bars are 95% intervals. {control if result.control else ''}".strip()
    yield Section("The subjects", [text], ("triangle", log_figures.triangle(result)))
    if result.groups:
        rows = [[each.name, f"{each.subjects:,}", *each.cells()] for each in result.groups]
        figure = "groups", log_figures.by_group(result)
        shown = ["Dots are subjects, and diamonds their means with 95% intervals."]
        shown += only_first(log_figures.MOST_GROUPS, result.groups, "groups")
        yield Section("Groups", shown, figure, table=[["Group", "Subjects", *_MEASURES], *rows])
    for i, name in enumerate(result.subjects[0].covariates, 1):
        yield Section(f"Along {name}", ["Dots are subjects."], (f"covariate-{i}", log_figures.along(result, name)))
    if result.comparisons:
        rows = [
            [f"{named(x.measure)}: {x.label}", str(x.estimate or ""), shown_p(x.p_value)] for x in result.comparisons
        ]
        text = "The subject is the unit. Pairs' p-values are corrected for their number, and their intervals are not."
        yield Section("Tests", [text], table=[["Comparison", "Bits a step [95% interval]", "p"], *rows])
    if result.windows:
        text = "Each window is fitted afresh, as the mean over the subjects who reach it. Bands are 95% intervals."
        yield Section("Over time", [text], ("windows", log_figures.over_time(result)))
    if result.dropped:
        rows = [[reason_in_words(why).capitalize(), f"{count:,}"] for why, count in result.design.dropped.items()]
        yield Section("Rows dropped", [], table=[["Reason", "Rows"], *rows])
    yield Section("Methods", [methods_of(result)])
    if len(result.subjects) > _MOST_ON_THE_PAGE:
        yield Section("Each subject", ["They are in subject-rates.csv."])
    elif len(result.subjects) > 1:
        rows = [[each.subject, f"{each.steps:,}", *each.cells()] for each in result.subjects]
        yield Section("Each subject", [], table=[["Subject", "Steps", *_MEASURES], *rows])
