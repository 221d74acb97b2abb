"""The parts of a report's page."""

import textwrap
from collections.abc import Mapping, Sequence, Sized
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
    code: Mapping[str, str] = field(default_factory=dict)  # by the sentence that introduces it
    table: list[list[str]] | None = None


@dataclass(frozen=True)
class Page:
    summary: Summary
    sections: list[Section]
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)  # by file stem


def only_first(most: int, among: Sized, noun: str) -> list[str]:
    """A paragraph for a figure that has room for only so many."""
    return [f"The figure has the first {most} of {len(among):,} {noun}."] if len(among) > most else []


def fitted(label: str, width: int = 32) -> str:
    """A user's label for a figure, in up to two lines. A longer one loses its middle, as names often differ last."""
    text = "".join(each if each.isprintable() else " " for each in label)
    lines = textwrap.wrap(text, width)
    return "\n".join(lines if len(lines) <= 2 else [lines[0], f"…{text[1 - width :]}"])


def as_cells(**estimates: Estimate) -> dict[str, object]:
    """Three columns of a table for each estimate."""
    return {
        column: value
        for name, each in estimates.items()
        for column, value in ((name, each.value), (f"{name}_low", each.low), (f"{name}_high", each.high))
    }
