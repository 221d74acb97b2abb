"""A measurement as plain tables, for `to_frame` and for the report's CSV files."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from orexis.core.estimate import Estimate
from orexis.logs.source import folded
from orexis.measures.measurements.entries import Subject, SubjectInCondition
from orexis.measures.measurements.summing import Rates

if TYPE_CHECKING:
    from orexis.measures.measurements.result import Measurement

Row = dict[str, object]


def _subjects(result: "Measurement") -> Iterator[Row]:
    for each in result.subjects:
        row: Row = {"subject": each.subject, "steps": each.steps, "sessions": each.sessions}
        yield _with_traits(row | _rates(each) | {"in_mean": each.is_in_mean}, result, each)


def _subject_conditions(result: "Measurement") -> Iterator[Row]:
    for subject in result.subjects:
        for each in subject.conditions:
            row: Row = {"subject": subject.subject, "condition": each.name, "steps": each.steps}
            yield _with_traits(row | _rates(each) | {"in_mean": each.is_in_mean}, result, subject, each)


def _groups(result: "Measurement") -> Iterator[Row]:
    for each in result.groups:
        yield {"group": each.name, "subjects": each.subjects} | _rates(each)


def _conditions(result: "Measurement") -> Iterator[Row]:
    for each in result.conditions:
        yield {"condition": each.name, "subjects": each.subjects} | _rates(each)


def _group_conditions(result: "Measurement") -> Iterator[Row]:
    for group in result.groups:
        for each in group.conditions:
            yield {"group": group.name, "condition": each.name, "subjects": each.subjects} | _rates(each)


def _windows(result: "Measurement") -> Iterator[Row]:
    for each in result.windows:
        yield {"first": each.first, "last": each.last, "subjects": each.subjects} | _rates(each)


def _comparisons(result: "Measurement") -> Iterator[Row]:
    for each in result.comparisons:
        row: Row = {"measure": each.measure, "comparison": each.label, "subjects": each.subjects}
        yield row | _interval("bits", each.estimate) | {"p": each.p_value, "kind": each.kind, "left_out": each.left_out}


def _reliability(result: "Measurement") -> Iterator[Row]:
    for each in result.reliability:
        row: Row = {"measure": each.measure, "kind": each.kind, "subjects": each.subjects}
        yield row | _interval("reliability", each.estimate)


def _curves(result: "Measurement") -> Iterator[Row]:
    for each in result.curves:
        row: Row = {"measure": each.measure, "source": each.source, "along": each.along, "level": each.level}
        for at, fitted in zip(each.grid.tolist(), each.fitted, strict=True):
            yield row | {"at": at} | _interval("bits", fitted)


TABLES: dict[str, Callable[["Measurement"], Iterator[Row]]] = {
    "subjects": _subjects,
    "subject-conditions": _subject_conditions,
    "groups": _groups,
    "conditions": _conditions,
    "group-conditions": _group_conditions,
    "windows": _windows,
    "comparisons": _comparisons,
    "reliability": _reliability,
    "curves": _curves,
}


def _interval(name: str, estimate: Estimate | None) -> Row:
    cells = (None, None, None) if estimate is None else (estimate.value, estimate.low, estimate.high)
    return dict(zip((name, f"{name}_low", f"{name}_high"), cells, strict=True))


def _rates(rates: Rates) -> Row:
    row: Row = {}
    for name, estimate in rates.estimates.items():
        row |= _interval(name, estimate)
    row |= {f"{name}_raw": value for name, value in rates.raw.items()}
    row |= {f"{name}_p": value for name, value in rates.p_values.items()}
    return row | {"too_little_data": rates.too_little_data}


def _with_traits(row: Row, result: "Measurement", subject: Subject, within: SubjectInCondition | None = None) -> Row:
    """Adds the user's own columns. One whose name is taken, such as `steps`, is called `covariate steps`."""
    row = row | ({"group": subject.group} if result.groups else {})
    covariates = [folded(name) for name in subject.covariates]
    variables = {**subject.variables, **(within.variables if within else {})}
    traits = {**subject.covariates, **{name: x for name, x in variables.items() if folded(name) not in covariates}}
    return row | {f"covariate {name}" if name in row else name: value for name, value in traits.items()}
