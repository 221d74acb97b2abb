"""What a study found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from orexis.core.result import Result, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """`rows` share their keys. `verdict` is worked out from them, and `draw` fills an empty Matplotlib figure."""

    question: str
    method: str
    rows: Sequence[Mapping[str, str | float]]
    verdict: str
    draw: Callable[["Figure"], None]

    def to_dict(self) -> dict[str, Any]:
        rows = [dict(row) for row in self.rows]
        return {"question": self.question, "method": self.method, "verdict": self.verdict, "rows": rows}

    def summary(self) -> Summary:
        cells = [[x if isinstance(x, str) else f"{round(x, 4):g}" for x in row.values()] for row in self.rows]
        return Summary(self.question, [list(self.rows[0]), *cells], [self.verdict, self.method])
