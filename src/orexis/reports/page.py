"""The parts of a report's page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from orexis.core.estimate import Estimate
from orexis.core.result import Summary

Row = Mapping[str, object]

TRIANGLE = (
    "Plasticity is how far what an agent sees shapes what it does, and empowerment how far what it does shapes what "
    "it sees. Their sum can't pass the triangle's long side."
)


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: Sequence[str]
    figure: tuple[str, Figure] | None = None  # with its file's stem
    command: str | None = None
    table: list[list[str]] | None = None


@dataclass(frozen=True)
class Page:
    summary: Summary
    sections: list[Section]
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)  # by file stem


def as_cells(**estimates: Estimate) -> dict[str, object]:
    """Three columns of a table for each estimate."""
    return {
        column: value
        for name, each in estimates.items()
        for column, value in ((name, each.value), (f"{name}_low", each.low), (f"{name}_high", each.high))
    }
