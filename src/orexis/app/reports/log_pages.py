"""The page of a measured log."""

from collections import Counter
from collections.abc import Iterator, Sequence

from orexis.app.reports import comparison_figures, log_figures
from orexis.app.reports.page import TRIANGLE, Page, Section, only_first
from orexis.logs.log import reason_in_words
from orexis.measures.measurements.methods import methods_of
from orexis.measures.measurements.result import Measurement, named, shown_p
from orexis.measures.measurements.statistics.comparisons import Comparison
from orexis.measures.measurements.statistics.reliability import BETWEEN_SESSIONS, SPLIT_HALF
from orexis.measures.measurements.tables import TABLES

_MEASURES = ["Plasticity [95% interval]", "Empowerment [95% interval]"]
_MOST_ON_THE_PAGE = 500


def measurement_page(result: Measurement) -> Page:
    tables = {"subject-rates" if name == "subjects" else name: list(rows(result)) for name, rows in TABLES.items()}
    return Page(result.summary(most=0), list(_sections(result)), tables)


def _sections(result: Measurement) -> Iterator[Section]:
    control = "The control pairs actions with observations that they never met, so it should be at zero."
    has_bars = len(result.subjects) <= log_figures.MOST_WITH_BARS
    bars = "Bars are 95% intervals." if has_bars else "Dots are subjects, and diamonds means with 95% intervals."
    text = f"{TRIANGLE} {bars} {control if result.control else ''}".strip()
    yield Section("The subjects", [text], ("triangle", log_figures.triangle(result)))
    if result.groups:
        rows = [[each.name, f"{each.subjects:,}", *each.cells()] for each in result.groups]
        figure = "groups", comparison_figures.by_group(result)
        shown = ["Dots are subjects' raw values, and diamonds their means with 95% intervals."]
        shown += only_first(comparison_figures.MOST_GROUPS, result.groups, "groups")
        yield Section("Groups", shown, figure, table=[["Group", "Subjects", *_MEASURES], *rows])
    if result.conditions:
        yield _conditions(result)
    yield from _curves(result)
    yield from _tests(result)
    if rows := result.reliability_rows():
        yield Section("Reliability", list(_on_reliability(result)), table=[["Kind", "Subjects", *_MEASURES], *rows])
    if result.windows:
        text = "Each window is fitted afresh, as the mean over the subjects who reach it, with its 95% interval."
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


def _conditions(result: Measurement) -> Section:
    rows = [[each.name, f"{each.subjects:,}", *each.cells()] for each in result.conditions]
    for group in result.groups:
        rows += [[f"{each.name}, {group.name}", f"{each.subjects:,}", *each.cells()] for each in group.conditions]
    text = [
        "Each thin line joins one subject's raw values, and diamonds are means with 95% intervals. The tests compare "
        "subjects with themselves, so conditions can differ even where these intervals overlap.",
        *only_first(comparison_figures.MOST_CONDITIONS, result.conditions, "conditions"),
    ]
    figure = "conditions", comparison_figures.by_condition(result)
    return Section("Conditions", text, figure, table=[["Condition", "Subjects", *_MEASURES], *rows])


def _curves(result: Measurement) -> Iterator[Section]:
    band = (
        "The band is the 95% interval of the fitted mean at each point. Where it reaches 0, it also covers any rate "
        "too weak to find."
    )
    texts = {
        "covariate": f"Dots are subjects' raw values, and the line is the fitted slope. {band}",
        "formula": f"Dots are raw values. The formula's curve is averaged over its other columns. {band}",
    }
    for source, text in texts.items():
        curves = [each for each in result.curves if each.source == source]
        for i, name in enumerate(dict.fromkeys(each.along for each in curves), 1):
            figure = comparison_figures.along([each for each in curves if each.along == name])
            heading = f"Along {name}" if source == "covariate" else f"The formula along {name}"
            yield Section(heading, [text], (f"{source}-{i}", figure))


def _tests(result: Measurement) -> Iterator[Section]:
    def table(tests: Sequence[Comparison]) -> list[list[str]]:
        rows = [[f"{named(x.measure)}: {x.label}", str(x.estimate or ""), shown_p(x.p_value)] for x in tests]
        return [["Comparison", "Bits a step [95% interval]", "p"], *rows]

    of_formula = [each for each in result.comparisons if each.kind in ("coefficient", "term")]
    if others := [each for each in result.comparisons if each.kind not in ("coefficient", "term")]:
        text = "The subject is the unit."
        pairs = Counter((each.measure, each.paired) for each in others if each.kind == "difference")
        if max(pairs.values(), default=0) > 1:
            text += " Pairs' p-values are corrected for their number, and their intervals are not."
        yield Section("Tests", [text], table=table(others))
    if of_formula:
        text = (
            f"The formula is {result.design.formula}, and the subject is the unit. A coefficient is the change in the "
            "rate for one unit of its column. One such as x[T.b] is the difference between b and x's reference level."
        )
        yield Section("Regression", [text], table=table(of_formula))


def _on_reliability(result: Measurement) -> Iterator[str]:
    yield "At 1, the rates rank these subjects the same way every time. At 0, their differences are all chance."
    kinds = {each.kind for each in result.reliability}
    if SPLIT_HALF in kinds:
        yield "Split-half reliability is that of a whole log, from the agreement between alternate blocks of its steps."
    if BETWEEN_SESSIONS in kinds:
        yield "Between-session reliability is that of a single session, from the agreement among a subject's sessions."
    if any("none" in row for row in result.reliability_rows()):
        yield "A rate has none if it isn't shown to be above 0, or if the subjects don't differ in it at all."
