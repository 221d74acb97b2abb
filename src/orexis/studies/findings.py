"""What a study found."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from orexis.core.estimate import Estimate
from orexis.core.result import Result, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Study(Result):
    """`rows` share their keys. `verdict` is worked out from them, and `draw` fills an empty Matplotlib figure."""

    main_table = "rows"

    question: str
    method: str
    rows: Sequence[Mapping[str, str | float | Estimate]]
    verdict: str
    draw: Callable[["Figure"], None]

    @staticmethod
    def judged(claims: Mapping[str, bool]) -> str:
        """A verdict from a paper's claims, each with whether the data bear it out."""
        return " ".join(f"{claim}: {'yes' if holds else 'no, unlike the paper'}." for claim, holds in claims.items())

    @staticmethod
    def answered(claims: Mapping[str, bool | None]) -> str:
        """A verdict from hypotheses, each with whether the data bear it out, or None where they leave it open."""
        return " ".join(
            f"{claim}: {'unclear' if holds is None else 'yes' if holds else 'no'}." for claim, holds in claims.items()
        )

    @staticmethod
    def agreed(answers: Iterable[bool | None]) -> bool | None:
        """The answer that several cases all give, or None where they differ."""
        distinct = set(answers)
        return distinct.pop() if len(distinct) == 1 else None

    def to_dict(self) -> dict[str, Any]:
        rows = [{name: x.to_dict() if isinstance(x, Estimate) else x for name, x in row.items()} for row in self.rows]
        return {"question": self.question, "method": self.method, "verdict": self.verdict, "rows": rows}

    def summary(self) -> Summary:
        cells = [[_cell(x) for x in row.values()] for row in self.rows]
        return Summary(self.question, [list(self.rows[0]), *cells], [self.verdict, self.method])


def _cell(x: str | float | Estimate) -> str:
    """A small value isn't shown as 0, unless it is as small as a rounding error."""
    if isinstance(x, str | Estimate):
        return str(x)
    return f"{x:.1g}" if 1e-9 < abs(x) < 1e-4 else f"{round(x, 4):g}"
