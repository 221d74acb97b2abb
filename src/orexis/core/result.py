"""What every command returns: data for programs, and one summary for terminals, notebooks and reports."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, ClassVar

from orexis.core.errors import unknown

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Summary:
    """A small table whose first row is its header, with a title above and notes below. All of it is plain text."""

    title: str
    rows: list[list[str]]
    notes: list[str]


class Result(ABC):
    main_table: ClassVar[str | None] = None  # the list in the JSON that `to_frame` gives by default

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as JSON types, as `--json` prints it."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def to_frame(self, table: str | None = None) -> "pd.DataFrame":
        """The JSON's single values as one row of a pandas frame, or else the rows of its list `table`.

        A nested key's column is named by its path, as in `fitness_low`.
        """
        import pandas as pd

        whole = pd.json_normalize(self.to_dict(), sep="_")
        lists = {name: cells[0] for name, cells in whole.items() if isinstance(cells[0], list)}
        tables = {name: rows for name, rows in lists.items() if all(isinstance(row, dict) for row in rows)}
        if (table := table or self.main_table) is None:
            return whole.drop(columns=list(lists))
        if table not in tables:
            raise unknown("table", str(table), tables)
        return pd.json_normalize(tables[table], sep="_")

    def __repr__(self) -> str:
        summary = self.summary()
        widths = [max(map(len, column)) for column in zip(*summary.rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in summary.rows]
        return "\n".join([summary.title, "", *lines, "", *summary.notes])

    def _repr_html_(self) -> str:
        summary = self.summary()
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for row, tag in zip(summary.rows, ["th"] + ["td"] * len(summary.rows), strict=False)
        )
        notes = "".join(f"<p>{escape(note)}</p>" for note in summary.notes)
        return f"<p><strong>{escape(summary.title)}</strong></p><table>{rows}</table>{notes}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
